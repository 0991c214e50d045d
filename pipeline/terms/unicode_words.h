#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace oddline {

struct UnicodeWord {
  std::string_view spelling;  // A view of the text.
  std::string folded;         // Empty for a number, in any script's digits.
};

// The words of UTF-8 text by ICU's rules and dictionaries, without punctuation. Thread-safe.
std::vector<UnicodeWord> unicode_words(std::string_view text);

}  // namespace oddline
