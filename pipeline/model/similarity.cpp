#include "pipeline/model/similarity.h"

#include <algorithm>
#include <cmath>

#include "pipeline/model/ranking.h"
#include "pipeline/vector/weighting.h"

namespace oddline {
namespace {

std::vector<std::uint64_t> distinct_words(const Draft& draft) {
  std::vector<std::uint64_t> words;
  words.reserve(draft.tokens.size());
  for (const Token& token : draft.tokens) {
    if (!token.is_variable()) words.push_back(token.hash);
  }
  std::sort(words.begin(), words.end());
  words.erase(std::unique(words.begin(), words.end()), words.end());
  return words;
}

}  // namespace

std::span<const std::uint64_t> words_of(const Pattern& pattern) {
  return std::span(pattern.text.terms)
      .first(std::min<std::size_t>(pattern.text.words, pattern.text.terms.size()));
}

WordVector::WordVector(const Model& model, const Draft& draft)
    : model_(model), words_(distinct_words(draft)) {
  squares_.reserve(words_.size());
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
    const auto own = std::ranges::find(words_, word);
    const double square = own != words_.end() ? squares_[own - words_.begin()] : squared_idf(word);
    squared_length += square;
    if (own != words_.end()) shared += square;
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

WordVector::Neighbours WordVector::neighbours(const Draft& draft, const Pattern* own) const {
  constexpr std::size_t kMostTried = 12;
  std::vector<Match> candidates;  // With votes in place of cosines.
  candidates.reserve(4 * kMostTried);
  const auto vote = [&](const Pattern* pattern, const Term& term) {
    if (pattern == nullptr || pattern->id == draft.pattern_id) return;
    const auto same = std::ranges::find(candidates, pattern, &Match::pattern);
    (same == candidates.end() ? candidates.emplace_back(Match{pattern}) : *same).cosine +=
        1 + 1 / std::sqrt(1 + term.frequency);
  };
  for_each_term(draft.tokens, [&](const Token& first, const Token* second) {
    const Term* term = model_.vocabulary().find(term_hash(first, second));
    if (term == nullptr) return;
    vote(term->newest, *term);
    const auto found = model_.patterns().find(term->routine_in);
    if (found != model_.patterns().end()) vote(&found->second, *term);
  });
  keep_first(candidates, kMostTried, [](const Match& a, const Match& b) {
    return std::tie(a.cosine, a.pattern->id) > std::tie(b.cosine, b.pattern->id);
  });
  Neighbours best;
  for (Match& match : candidates) {
    match.cosine = cosine(*match.pattern);
    const Pattern& head = model_.head_of(*match.pattern);
    if (match.cosine > best.any.cosine) best.any = match;
    if (match.cosine > best.routine.cosine && head.routine && &head != own) best.routine = match;
  }
  return best;
}

}  // namespace oddline
