#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

#include "pipeline/text/ascii.h"

namespace oddline {

// Words that are seldom looked up, so that a search of their text is quick enough and needs no setting up.
class WordList {
 public:
  // They are in lower case, with a space before and after each.
  consteval explicit WordList(std::string_view spaced) : spaced_(spaced) {}

  // In any letter case.
  bool has(std::string_view word) const {
    std::array<char, 24> sought{' '};
    if (word.empty() || word.size() + 2 > sought.size() || ascii::has_any<' '>(word)) return false;
    *std::ranges::transform(word, &sought[1], ascii::to_lower).out = ' ';
    return memmem(spaced_.data(), spaced_.size(), sought.data(), word.size() + 2) != nullptr;
  }

 private:
  std::string_view spaced_;
};

}  // namespace oddline
