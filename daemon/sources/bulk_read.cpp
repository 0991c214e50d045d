#include "daemon/sources/bulk_read.h"

#include <mutex>
#include <vector>

namespace oddline {
namespace {

constexpr std::size_t kMostSpares = 16;

std::mutex spares_mutex;
std::vector<std::string> spares;

std::string take_spare() {
  const std::lock_guard lock(spares_mutex);
  if (spares.empty()) return {};
  std::string spare = std::move(spares.back());
  spares.pop_back();
  return spare;
}

}  // namespace

std::string read_bulk(const std::function<std::size_t(std::span<char>)>& read) {
  std::string buffer = take_spare();
  buffer.resize(kBulkBytes);
  const std::size_t size = read(buffer);
  if (size >= kBulkBytes / 2) {
    buffer.resize(size);
    return buffer;
  }
  std::string bytes = buffer.substr(0, size);
  recycle(std::move(buffer));
  return bytes;
}

void recycle(std::string bytes) {
  if (bytes.capacity() != kBulkBytes) return;
  const std::lock_guard lock(spares_mutex);
  if (spares.size() < kMostSpares) spares.push_back(std::move(bytes));
}

}  // namespace oddline
