#include "pipeline/model/fillers.h"

#include <algorithm>

#include "pipeline/model/slots.h"

namespace oddline {
namespace {

// For each place before, between and after the tokens: whether it is between two that have been neighbours.
using Joins = std::vector<bool>;

std::vector<Filler> lone_words(const Vocabulary& vocabulary, const std::vector<Token>& tokens,
                               const Joins& known_joins) {
  const auto is_new = [&](std::size_t i) {
    return i < tokens.size() && !tokens[i].is_variable() && vocabulary.find(tokens[i].hash) == nullptr;
  };
  std::vector<Filler> lone;
  std::size_t known = 0;
  std::size_t strange = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].is_variable() || tokens[i].is_header()) continue;
    if (known_joins[i] || known_joins[i + 1]) {
      ++known;
    } else if (!tokens[i].failure && !is_new(i - 1) && !is_new(i + 1)) {
      lone.push_back({i, i + 1});
    } else {
      strange += is_new(i) ? 1 : 0;
    }
  }
  if (known < lone.size() || strange * 4 > known) lone.clear();
  return lone;
}

// A phrase starts after a word that is in a known place, and ends before the next such token.
void add_phrases(const std::vector<Token>& tokens, const Joins& known_joins, std::vector<Filler>& fillers) {
  for (std::size_t begin = 2; begin < tokens.size(); ++begin) {
    if (!known_joins[begin - 1] || known_joins[begin] || tokens[begin - 1].kind != Token::Kind::word)
      continue;
    std::size_t end = begin;
    while (end < tokens.size() && !known_joins[end + 1]) ++end;
    if (end - begin >= 2 && end - begin <= Slots::kLongestPhrase) fillers.push_back({begin, end});
  }
}

}  // namespace

std::vector<Filler> find_fillers(const Vocabulary& vocabulary, const std::vector<Token>& tokens) {
  Joins known_joins(tokens.size() + 1);
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    known_joins[i] = vocabulary.find(term_hash(tokens[i - 1], &tokens[i])) != nullptr;
  }
  std::vector<Filler> fillers = lone_words(vocabulary, tokens, known_joins);
  add_phrases(tokens, known_joins, fillers);
  return fillers;
}

}  // namespace oddline
