#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string_view>

#include "pipeline/text/ascii.h"

namespace oddline {

// As std::from_chars() reads a fixed number. With up to 15 digits one division gives the same, much sooner.
inline std::from_chars_result read_number(std::string_view text, double& value) {
  constexpr std::size_t kExactDigits = 15;
  const char* const end = text.data() + text.size();
  std::uint64_t digits = 0;
  double divisor = 1;
  const char* at = text.data();
  for (; at != end && ascii::is_digit(*at); ++at) digits = 10 * digits + (*at - '0');
  if (at != text.data() && at != end && *at == '.') {
    for (++at; at != end && ascii::is_digit(*at); ++at, divisor *= 10) digits = 10 * digits + (*at - '0');
  }
  if (at == text.data() || at > text.data() + std::min(text.size(), kExactDigits))
    return std::from_chars(text.begin(), end, value, std::chars_format::fixed);
  value = static_cast<double>(static_cast<std::int64_t>(digits)) / divisor;
  return {at, std::errc()};
}

// What an integer is off by once it is a double, as a 64-bit id is.
inline std::int16_t remainder_of(std::uint64_t integer) {
  const auto rounded = static_cast<double>(integer);
  return static_cast<std::int16_t>(integer - (rounded < 0x1p64 ? static_cast<std::uint64_t>(rounded) : 0));
}

}  // namespace oddline
