#pragma once

#include <cstddef>
#include <filesystem>

namespace oddline {

// The lowest limit on memory of this process's control group and its ancestors, in version 1 or 2. SIZE_MAX
// if there is none. `root` is where /proc and /sys are.
std::size_t cgroup_memory_limit(const std::filesystem::path& root = "/");

}  // namespace oddline
