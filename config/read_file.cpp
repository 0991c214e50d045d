#include "config/read_file.h"

#include <fmt/core.h>

#include <cerrno>
#include <fstream>
#include <system_error>

namespace oddline {

std::string read_small_file(const std::string& path, std::size_t max_bytes) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(max_bytes + 1, '\0');
  file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  if (file.good()) throw std::runtime_error(fmt::format("{} is larger than {} KiB", path, max_bytes / 1024));
  if (!file.eof()) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  return bytes.substr(0, static_cast<std::size_t>(file.gcount()));
}

}  // namespace oddline
