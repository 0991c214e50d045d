#include "config/cgroup.h"

#include <re2/re2.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>

namespace oddline {

std::size_t cgroup_memory_limit(const std::filesystem::path& root) {
  static const RE2 membership(R"(\d+:(|[^:]*memory[^:]*):/(.*))");
  std::size_t lowest = SIZE_MAX;
  std::ifstream groups(root / "proc/self/cgroup");
  std::string controllers;
  std::string name;
  for (std::string line; std::getline(groups, line);) {
    if (!RE2::FullMatch(line, membership, &controllers, &name)) continue;
    const char* file = controllers.empty() ? "memory.max" : "memory.limit_in_bytes";
    for (std::filesystem::path group = name;; group = group.parent_path()) {
      if (std::size_t bytes = 0; std::ifstream(root / "sys/fs/cgroup" / controllers / group / file) >> bytes)
        lowest = std::min(lowest, bytes);
      if (!group.has_relative_path()) break;
    }
  }
  return lowest;
}

}  // namespace oddline
