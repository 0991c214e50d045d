#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "pipeline/text/ascii.h"

namespace oddline {

// Reads text from left to right. A step that fails consumes nothing; copy the cursor to try several.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : at_(text.data()), end_(text.data() + text.size()) {}

  bool done() const { return at_ == end_; }
  std::string_view rest() const { return {at_, static_cast<std::size_t>(end_ - at_)}; }
  // NUL past the end.
  char peek(std::ptrdiff_t ahead = 0) const { return ahead < end_ - at_ ? at_[ahead] : '\0'; }
  void advance(std::size_t count) { at_ += std::min(count, rest().size()); }

  bool skip(char wanted) {
    if (done() || *at_ != wanted) return false;
    ++at_;
    return true;
  }

  bool skip(std::string_view wanted) {
    if (!rest().starts_with(wanted)) return false;
    at_ += wanted.size();
    return true;
  }

  void skip_blanks() { take_while(ascii::is_blank); }

  std::string_view take_while(auto&& accepts) {
    const char* const begin = at_;
    while (at_ != end_ && accepts(*at_)) ++at_;
    return {begin, static_cast<std::size_t>(at_ - begin)};
  }

  std::string_view take_until(char end) {
    const std::string_view taken = ascii::before(rest(), end);
    at_ += taken.size();
    return taken;
  }

  // Up to the first of these characters.
  template <char... Ends>
  std::string_view take_until_any() {
    return take_until_where([](auto c) { return ((c == Ends) | ...); });
  }

  // Letters and digits, and bytes beyond ASCII.
  std::string_view take_word() {
    return take_until_where([](auto c) {
      return ((c < '0') | (c > '9')) & (((c | 0x20) < 'a') | ((c | 0x20) > 'z')) & ((c & 0x7F) == c);
    });
  }

  // From `fewest` to `most` digits.
  bool number(int fewest, int most, auto& value) {
    int count = 0;
    std::remove_reference_t<decltype(value)> read = 0;
#pragma GCC unroll 10
    for (; count < most; ++count) {
      if (!ascii::is_digit(peek(count))) break;
      read = read * 10 + (at_[count] - '0');
    }
    if (count < fewest) return false;
    at_ += count;
    value = read;
    return true;
  }

  // After an opening quote: up to the closing one, which is skipped. A backslash escapes what follows it.
  std::string_view take_quoted() {
    const char* const begin = at_;
    for (take_until_any<'"', '\\'>(); peek() == '\\'; take_until_any<'"', '\\'>()) advance(2);
    const std::string_view quoted(begin, at_ - begin);
    skip('"');
    return quoted;
  }

  // `is_end` is also asked about sixteen characters at once, so that a word's length is no branch.
  template <class IsEnd>
  std::string_view take_until_where(IsEnd is_end) {
    static constexpr ascii::ByteSet kGoesOn([](char c) { return IsEnd()(c) == 0; });
    const char* const begin = at_;
    if (end_ - at_ < 16) return take_while(kGoesOn);
    for (const char* const last = end_ - 16;; at_ = std::min(at_ + 16, last)) {
      Sixteen bytes;
      std::memcpy(&bytes, at_, sizeof bytes);
      if (const int found = first_of(is_end(bytes)); found < 16 || at_ == last) {
        at_ += found;
        return {begin, at_};
      }
    }
  }

 private:
  using Sixteen [[gnu::vector_size(16)]] = char;

  // The place of the first comparison that holds, or 16.
  static int first_of(auto compared) {
#ifdef __SSE2__
    return std::countr_zero(__builtin_ia32_pmovmskb128(std::bit_cast<Sixteen>(compared)) | 1U << 16U);
#else
    static_assert(std::endian::native == std::endian::little);
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2> >(compared);
    return (halves[0] != 0 ? std::countr_zero(halves[0]) : 64 + std::countr_zero(halves[1])) / 8;
#endif
  }

  const char* at_;
  const char* end_;
};

}  // namespace oddline
