#pragma once

#include <string_view>

#include "pipeline/text/ascii.h"

// Ids look as random as secrets do, and a person needs them to follow an alert up.
namespace oddline {

inline constexpr ascii::ByteSet is_hex([](char c) {
  return ascii::is_digit(c) || (ascii::to_lower(c) >= 'a' && ascii::to_lower(c) <= 'f');
});

// The word, or the last part of a name in camel case, that only its number and a few marks follow.
std::string_view label_ending(std::string_view before);

// Whether the text ends in "request_id=", "traceId": ", "sha512-", "/orders/" or the like.
bool announces_an_id(std::string_view before);

// Whether `token`, a part of `text` that looks random, is an id by its label, its prefix or its form.
bool is_id(std::string_view text, std::string_view token);

// The same for a run of hexadecimal digits, which its place in a line may also give away.
bool is_hexadecimal_id(std::string_view text, std::string_view run);

}  // namespace oddline
