#include "pipeline/model/similarity.h"

#include <algorithm>
#include <bitset>
#include <cmath>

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

void keep_best(std::vector<WordVector::Match>& matches, std::size_t limit) {
  const auto end = matches.begin() + static_cast<std::ptrdiff_t>(std::min(limit, matches.size()));
  std::partial_sort(matches.begin(), end, matches.end(), [](const auto& a, const auto& b) {
    return std::tie(a.cosine, a.pattern->id) > std::tie(b.cosine, b.pattern->id);
  });
  matches.erase(end, matches.end());
}

}  // namespace

WordVector::WordVector(const Model& model, const Draft& draft)
    : model_(model), pattern_id_(draft.pattern_id), words_(distinct_words(draft)) {
  for (const std::uint64_t word : words_) squared_length_ += squares_.emplace_back(squared_idf(word));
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

// Exact cosines need a look-up for each word, so a guess from the shared words alone picks the candidates.
std::vector<WordVector::Match> WordVector::nearest(std::size_t limit, bool only_routine) const {
  constexpr std::size_t kBuckets = 1024;
  std::array<float, kBuckets> squares{};
  for (std::size_t i = 0; i < words_.size(); ++i)
    squares[words_[i] % kBuckets] = static_cast<float>(squares_[i]);
  std::vector<Match> matches;
  for (const auto& [id, pattern] : model_.patterns()) {
    if (only_routine && (!pattern.routine || id == pattern_id_)) continue;
    float shared = 0;
    for (const std::uint64_t word : words_of(pattern)) shared += squares[word % kBuckets];
    if (shared > 0) matches.push_back({&pattern, shared * shared / static_cast<float>(pattern.text.words)});
  }
  keep_best(matches, 4 * limit + 12);
  for (Match& match : matches) match.cosine = cosine(*match.pattern);
  std::erase_if(matches, [](const Match& match) { return match.cosine == 0; });
  keep_best(matches, limit);
  return matches;
}

}  // namespace oddline
