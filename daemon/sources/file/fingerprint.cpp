#include "daemon/sources/file/fingerprint.h"

#include <fmt/core.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <sstream>

namespace oddline::tail {
namespace {

constexpr int kCursorVersion = 1;

Sample sample_of(std::uint64_t start, std::string_view bytes) {
  return {start, bytes.size(), XXH3_64bits(bytes.data(), bytes.size())};
}

}  // namespace

bool Sample::is_in(int fd) const { return size == 0 || sample_of(start, read_at(fd, start, size)) == *this; }

std::optional<Fingerprint> Fingerprint::take(int fd, std::uint64_t start, std::uint64_t end) {
  if (end <= start) return std::nullopt;
  const std::uint64_t size = std::min(end - start, Sample::kMaxBytes);
  const std::string head = read_at(fd, start, size);
  const std::string tail = read_at(fd, end - size, size);
  if (head.size() != size || tail.size() != size) return std::nullopt;
  const std::size_t line_end = std::min(head.find('\n', head.find_first_not_of("\r\n")), head.size() - 1);
  return Fingerprint{sample_of(start, head.substr(0, line_end + 1)), sample_of(end - size, tail)};
}

std::string Cursor::encode() const {
  const auto& [head, tail] = fingerprint;
  return fmt::format("{} {} {} {} {} {} {} {} {} {}", kCursorVersion, inode, head.start, head.size, head.hash,
                     tail.start, tail.size, tail.hash, history_end, real_path);
}

std::optional<Cursor> Cursor::decode(const std::string& text) {
  Cursor cursor;
  auto& [head, tail] = cursor.fingerprint;
  int version = 0;
  std::istringstream in(text);
  in >> version >> cursor.inode >> head.start >> head.size >> head.hash >> tail.start >> tail.size >>
      tail.hash >> cursor.history_end;
  std::getline(in.ignore(), cursor.real_path, '\0');
  if (!in || version != kCursorVersion || std::max(head.size, tail.size) > Sample::kMaxBytes)
    return std::nullopt;
  return cursor;
}

std::size_t read_at(int fd, std::uint64_t offset, std::span<char> buffer) {
  errno = 0;
  return std::max<ssize_t>(pread(fd, buffer.data(), buffer.size(), static_cast<off_t>(offset)), 0);
}

std::string read_at(int fd, std::uint64_t offset, std::uint64_t size) {
  std::string bytes(size, '\0');
  bytes.resize(read_at(fd, offset, bytes));
  return bytes;
}

std::uint64_t skip_hole(int fd, std::uint64_t offset) {
  // Fewer NULs may be the start of a character in UTF-16 or UTF-32.
  const std::string run(4, '\0');
  if (read_at(fd, offset, run.size()) != run) return offset;
  const off_t data = lseek(fd, static_cast<off_t>(offset), SEEK_DATA);
  if (data < 0 && errno == ENXIO) return std::max<off_t>(lseek(fd, 0, SEEK_END), 0);
  if (data > 0) offset = data;
  for (;;) {
    const std::string bytes = read_at(fd, offset, 64 * 1024);
    const std::size_t text = bytes.find_first_not_of('\0');
    if (text != std::string::npos || bytes.empty()) return offset + std::min(text, bytes.size());
    offset += bytes.size();
  }
}

}  // namespace oddline::tail
