#pragma once

#include <string>

namespace oddline {

// The whole file. Throws std::runtime_error, naming the path, if it is unreadable or above `max_bytes`.
std::string read_small_file(const std::string& path, std::size_t max_bytes);

}  // namespace oddline
