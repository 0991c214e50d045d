#include "pipeline/detector/describing.h"

#include <algorithm>
#include <cmath>

#include "pipeline/model/similarity.h"
#include "pipeline/text/ascii.h"

namespace oddline {
namespace {

constexpr std::size_t kMostTermsShown = 8;
constexpr double kLeastSimilarity = 0.1;
constexpr auto npos = std::string_view::npos;

std::size_t find_word(std::string_view text, std::string_view word, std::size_t from) {
  if (word.empty()) return npos;
  for (std::size_t at = text.find(word, from); at != npos; at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !ascii::is_alnum(text[at - 1])) && (end == text.size() || !ascii::is_alnum(text[end])))
      return at;
  }
  return npos;
}

std::pair<std::size_t, std::size_t> span_of(const WeightedTerm& term, std::string_view shown) {
  if (term.first == nullptr) return {};
  const bool is_pair = term.second != nullptr && !term.first->is_variable() && !term.second->is_variable();
  const std::string& first =
      (term.second != nullptr && term.first->is_variable() ? term.second : term.first)->spelling;
  // A value is looked for after its key, since "502" may stand elsewhere too.
  const std::string_view key = term.second == nullptr ? ascii::before(term.first->term, '=') : "";
  const std::size_t key_at = key.size() < term.first->term.size() ? find_word(shown, key, 0) : npos;
  std::size_t at = key_at != npos ? find_word(shown, first, key_at) : npos;
  if (at == npos) at = find_word(shown, first, 0);
  for (; at != npos; at = find_word(shown, first, at + 1)) {
    if (!is_pair) return {at, at + first.size()};
    const std::size_t next = find_word(shown, term.second->spelling, at + first.size());
    if (next != npos && next - at <= first.size() + 4) return {at, next + term.second->spelling.size()};
  }
  return {};
}

ExplainedTerm explain(const WeightedTerm& term, std::string_view shown) {
  ExplainedTerm explained{{.term = term.text(), .idf = term.idf, .learned = term.learned},
                          term.value,
                          term.novelty,
                          term.prior,
                          term.contribution()};
  if (term.known != nullptr) {
    explained.frequency = term.known->frequency;
    explained.first_seen = term.known->first_seen;
  }
  std::tie(explained.begin, explained.end) = span_of(term, shown);
  return explained;
}

std::vector<const WeightedTerm*> strongest_first(const Score& score) {
  std::vector<const WeightedTerm*> terms;
  terms.reserve(score.terms.size());
  for (const WeightedTerm& term : score.terms) terms.push_back(&term);
  std::stable_sort(terms.begin(), terms.end(), [](const WeightedTerm* a, const WeightedTerm* b) {
    return std::abs(a->contribution()) > std::abs(b->contribution());
  });
  return terms;
}

}  // namespace

std::vector<ExplainedTerm> explain_terms(const Score& score, std::string_view shown) {
  std::vector<ExplainedTerm> terms;
  for (const WeightedTerm* term : strongest_first(score)) terms.push_back(explain(*term, shown));
  return terms;
}

void add_terms(Finding& finding, const Score& score) {
  finding.score = score.total();
  finding.bias = score.bias;
  for (const WeightedTerm* term : strongest_first(score)) {
    if (term->contribution() <= 0 || finding.terms.size() == kMostTermsShown) {
      finding.rest += term->contribution();
      continue;
    }
    ExplainedTerm shown = explain(*term, finding.text);
    finding.terms.push_back({std::move(shown.term), shown.contribution, shown.frequency, shown.first_seen,
                             shown.begin, shown.end});
  }
}

Score share_among_words(const Model& model, const Draft& draft, double threshold, double excess) {
  Score score{.terms = vectorize(model, draft)};
  std::erase_if(score.terms, [](const WeightedTerm& term) { return term.second != nullptr; });
  if (score.terms.empty()) score.terms.push_back({.name = "*", .value = 1});
  double squares = 0;
  for (const WeightedTerm& term : score.terms) squares += term.value * term.value;
  const double total = threshold + 0.01 + std::log2(std::max(1.0, excess));
  for (WeightedTerm& term : score.terms) term.novelty = total * term.value / squares;
  return score;
}

std::string nearest_routine(const Model& model, const Draft& draft) {
  const WordVector::Match nearest = WordVector(model, draft).nearest_routine(draft);
  return nearest.cosine < kLeastSimilarity ? "" : nearest.pattern->text.example;
}

}  // namespace oddline
