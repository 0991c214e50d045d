#pragma once

#include <cstddef>
#include <vector>

#include "pipeline/model/vocabulary.h"
#include "pipeline/terms/token.h"

namespace oddline {

// The tokens from `begin` up to `end` stand somewhere new in a record that is otherwise known, and so may be
// a variable.
struct Filler {
  std::size_t begin = 0;
  std::size_t end = 0;
};

// Single words and short phrases. The record's terms must not have been added to the vocabulary yet.
std::vector<Filler> find_fillers(const Vocabulary& vocabulary, const std::vector<Token>& tokens);

}  // namespace oddline
