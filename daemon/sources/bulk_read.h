#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

// Large reads go into buffers that travel in a Batch to the worker and then come back, so their bytes are
// not copied, and only what the last read left unfilled is cleared. Thread-safe.
namespace oddline {

inline constexpr std::size_t kBulkBytes = 256 * 1024;

// `read` fills the start of kBulkBytes and returns how much. A small result is copied and holds no buffer.
std::string read_bulk(const std::function<std::size_t(std::span<char>)>& read);

// Takes the bytes of any batch that has been used, and keeps them if they are such a buffer.
void recycle(std::string bytes);

}  // namespace oddline
