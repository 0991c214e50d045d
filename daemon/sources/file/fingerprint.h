#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace oddline::tail {

// The hash of some bytes at some place in a file.
struct Sample {
  static constexpr std::uint64_t kMaxBytes = 1024;

  std::uint64_t start = 0;
  std::uint64_t size = 0;
  std::uint64_t hash = 0;

  std::uint64_t end() const { return start + size; }
  bool is_in(int fd) const;
  bool operator==(const Sample&) const = default;
};

// Recognises content under any name and inode, by its first line and by its last known bytes. It holds no
// log text, so it may be stored.
struct Fingerprint {
  Sample head;
  Sample tail;

  // Of the bytes from `start` to `end`; nothing if there are none or the file no longer has them.
  static std::optional<Fingerprint> take(int fd, std::uint64_t start, std::uint64_t end);

  bool empty() const { return head.size == 0; }
  bool is_in(int fd) const { return head.is_in(fd) && tail.is_in(fd); }
  bool operator==(const Fingerprint&) const = default;
};

// What is stored about a file beside its offset. It has no device number, which may change at a reboot.
struct Cursor {
  std::uint64_t inode = 0;
  Fingerprint fingerprint;
  std::uint64_t history_end = 0;  // The bytes before it are learned without alerting.
  std::string real_path;

  std::string encode() const;
  static std::optional<Cursor> decode(const std::string& text);
  bool operator==(const Cursor&) const = default;
};

// Up to `size` bytes; fewer at the end of the file, or on an error, which then is in errno.
std::string read_at(int fd, std::uint64_t offset, std::uint64_t size);
std::size_t read_at(int fd, std::uint64_t offset, std::span<char> buffer);

// The first offset from `offset` on that is not in a run of NULs. A writer without O_APPEND leaves such a
// run when its file is truncated.
std::uint64_t skip_hole(int fd, std::uint64_t offset);

}  // namespace oddline::tail
