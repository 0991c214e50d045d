#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "pipeline/vector/term_index.h"

namespace oddline::learning {

inline constexpr std::size_t kMaxVectorValues = 150'000'000;

struct WordVectors {
  TermIndex words;
  std::size_t dimensions = 0;
  std::vector<float> values;  // Word after word.

  // Empty for a word that has no vector.
  std::span<const float> of(std::string_view word) const {
    const auto number = words.find(word);
    return number ? std::span(values).subspan(*number * dimensions, dimensions) : std::span<const float>();
  }
};

}  // namespace oddline::learning
