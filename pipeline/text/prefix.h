#pragma once

#include <cstring>
#include <string_view>

namespace oddline {

// As starts_with(), for a prefix of a few bytes, where calling memcmp() would cost more than comparing them.
[[gnu::always_inline]] inline bool has_prefix(std::string_view text, std::string_view prefix) {
  const std::size_t size = prefix.size();
  if (size > text.size()) return false;
  const auto agree = [&](std::size_t at, std::size_t count) {
    return std::memcmp(text.data() + at, prefix.data() + at, count) == 0;
  };
  if (size < 4) return size == 0 || (agree(0, 1) && agree(size / 2, 1) && agree(size - 1, 1));
  if (size < 8) return agree(0, 4) && agree(size - 4, 4);
  for (std::size_t at = 0; at + 8 < size; at += 8) {
    if (!agree(at, 8)) return false;
  }
  return agree(size - 8, 8);
}

}  // namespace oddline
