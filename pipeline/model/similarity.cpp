#include "pipeline/model/similarity.h"

#include <algorithm>

#include <cmath>

#include "pipeline/model/ranking.h"
#include "pipeline/vector/weighting.h"

namespace oddline {
namespace {

std::vector<std::uint64_t> distinct_words(const Draft& draft) {
  std::vector<std::uint64_t> words;
  for (const Token& token : draft.tokens) {
    if (!token.is_variable()) words.push_back(token.hash);
  }
  std::sort(words.begin(), words.end());
  words.erase(std::unique(words.begin(), words.end()), words.end());
  return words;
}

std::span<const std::uint64_t> words_of(const Pattern& pattern) {
  return std::span(pattern.text.terms)
      .first(std::min<std::size_t>(pattern.text.words, pattern.text.terms.size()));
}

}  // namespace

WordVector::WordVector(const Model& model, const Draft& draft)
    : model_(model), words_(distinct_words(draft)) {
  for (const std::uint64_t word : words_) squared_length_ += squared_idf(word);
}

double WordVector::squared_idf(std::uint64_t word) const {
  const Term* term = model_.vocabulary().find(word);
  const double idf =
      inverse_document_frequency(Idf::smooth, model_.totals.documents, term != nullptr ? term->frequency : 0);
  return idf * idf;
}

double WordVector::cosine(std::span<const std::uint64_t> words) const {
  double shared = 0;
  double squared_length = 0;
  for (const std::uint64_t word : words) {
    const double square = squared_idf(word);
    squared_length += square;
    if (std::binary_search(words_.begin(), words_.end(), word)) shared += square;
  }
  return shared == 0 ? 0 : std::min(1.0, shared / std::sqrt(squared_length * squared_length_));
}

double WordVector::cosine(const Draft& other) const { return cosine(distinct_words(other)); }
double WordVector::cosine(const Pattern& pattern) const { return cosine(words_of(pattern)); }

std::vector<WordVector::Match> WordVector::nearest(std::size_t limit) const {
  std::vector<Match> matches;
  for (const auto& [id, pattern] : model_.patterns()) {
    if (const double similarity = cosine(pattern); similarity > 0) matches.push_back({&pattern, similarity});
  }
  keep_first(matches, limit, [](const Match& a, const Match& b) {
    return std::tie(a.cosine, a.pattern->id) > std::tie(b.cosine, b.pattern->id);
  });
  return matches;
}

WordVector::Match WordVector::nearest_routine(const Draft& draft) const {
  Match best;
  std::vector<std::uint64_t> tried = {0, draft.pattern_id};
  for_each_term(draft.tokens, [&](const Token& first, const Token* second) {
    const Term* term = model_.vocabulary().find(term_hash(first, second));
    if (term == nullptr || std::find(tried.begin(), tried.end(), term->routine_in) != tried.end()) return;
    const auto found = model_.patterns().find(tried.emplace_back(term->routine_in));
    if (found == model_.patterns().end()) return;
    if (const double similarity = cosine(found->second); similarity > best.cosine)
      best = {&found->second, similarity};
  });
  return best;
}

}  // namespace oddline
