#include "pipeline/watches/novelty/scoring.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "pipeline/model/similarity.h"
#include "pipeline/text/lexicon.h"
#include "pipeline/vector/weighting.h"

namespace oddline {
namespace {

// Churn counts from this many events, since any log that is not empty has had one.
constexpr double kSomeChurn = 2;
constexpr double kMostNewWords = 10;
constexpr std::uint64_t kFewestEveryday = 3;  // Records.

double idf_of(const Model& model, const Term* term) {
  const double frequency = term != nullptr ? std::min(term->frequency, model.totals.documents) : 0;
  return inverse_document_frequency(Idf::smooth, model.totals.documents, frequency);
}

bool holds(const Pattern* pattern, const Token& token) {
  return pattern != nullptr && std::ranges::count(words_of(*pattern), token.hash) != 0;
}

bool is_unseen(const Term* term) { return term == nullptr || term->routine_in == 0; }

// Whether a variable is known to stand between the token's neighbours, as a hash does that has no digit.
bool stands_for_a_variable(const Model& model, const std::vector<Token>& tokens, std::size_t i) {
  if (i == 0 || i + 1 == tokens.size() || tokens[i - 1].is_header()) return false;
  const Token variable;
  return !is_unseen(model.vocabulary().find(term_hash(tokens[i - 1], &variable))) &&
         !is_unseen(model.vocabulary().find(term_hash(variable, &tokens[i + 1])));
}

// From 0 to 1, for each token: how usual it is for a new word to stand there. "Invalid user" is often
// followed by one; "closing because" is not. A new word after a new word is as expected as that was, like a
// surname.
std::vector<double> expectedness(const Model& model, const Draft& draft) {
  std::vector<double> expected(draft.tokens.size());
  const Term* context = nullptr;
  double before = 0;
  for (std::size_t i = 0; i < draft.tokens.size(); ++i) {
    const Token& token = draft.tokens[i];
    if (token.is_variable()) continue;
    const bool follows_new = is_unseen(context) || (context->frequency < 2 && before > 0);
    if (stands_for_a_variable(model, draft.tokens, i) ||
        (!follows_new && context->precedes_variable && !draft.tokens[i - 1].is_variable())) {
      expected[i] = 1;
    } else if (follows_new) {
      expected[i] = 0.8 * before;
    } else {
      expected[i] = std::min(1.0, std::sqrt(context->new_followers / (context->frequency + 5)) * 2);
    }
    const double fillers = draft.slots[i] != 0 ? model.slots().fillers(draft.slots[i]) : 0;
    before = expected[i] = token.is_header() ? 0 : std::max(expected[i], fillers / (fillers + 2));
    context = model.vocabulary().find(token.hash);
  }
  return expected;
}

class Scorer {
 public:
  Scorer(Score& score, const Features& weights) : score_(score), weights_(weights) {}

  // Adds to a feature, and to the weight of the term that gave that.
  void add(Feature feature, double amount, WeightedTerm& term, double WeightedTerm::* part) {
    score_.features[feature] += amount;
    term.*part += weights_[feature] * amount / term.value;
  }

  // A feature that is 0 or 1 is shared among the terms that give it.
  void share(Feature feature, auto gives) {
    const auto count = static_cast<double>(std::ranges::count_if(score_.terms, gives));
    for (WeightedTerm& term : score_.terms) {
      if (gives(term)) add(feature, 1 / count, term, &WeightedTerm::prior);
    }
  }

  void add_to_bias(Feature feature, double amount) {
    score_.features[feature] += amount;
    score_.bias += weights_[feature] * amount;
  }

 private:
  Score& score_;
  const Features& weights_;
};

}  // namespace

double Score::total() const {
  double sum = bias;
  for (const WeightedTerm& term : terms) sum += term.contribution();
  return sum;
}

std::vector<WeightedTerm> vectorize(const Model& model, const Draft& draft) {
  std::vector<WeightedTerm> terms;
  terms.reserve(draft.tokens.size());
  double squares = 0;
  for (const Token& token : draft.tokens) {
    const auto is_same = [&](const WeightedTerm& term) { return term.token->hash == token.hash; };
    if (token.is_variable() || std::ranges::any_of(terms, is_same)) continue;
    const Term* known = model.vocabulary().find(token.hash);
    const double idf = terms.emplace_back(WeightedTerm{&token, known, {}, idf_of(model, known)}).idf;
    squares += idf * idf;
  }
  for (WeightedTerm& term : terms) term.value = term.idf / std::sqrt(squares);
  return terms;
}

bool adds_failure_word(const Draft& draft, const Pattern& pattern) {
  return std::ranges::any_of(draft.tokens,
                             [&](const Token& token) { return token.failure && !holds(&pattern, token); });
}

Score score(const Model& model, const Draft& draft, const Pattern* neighbour, const Features& weights,
            bool with_churn) {
  Score result{.terms = vectorize(model, draft)};
  Scorer scorer(result, weights);
  scorer.add_to_bias(Feature::bias, 1);
  // Churn raises the bar only for lines of the tone that has it, and never for a stated error.
  if (const Tone tone = draft.tone(); with_churn && draft.level < Level::error && draft.status < 500) {
    const double events = model.totals.churn.at(static_cast<std::size_t>(std::min(tone, Tone::failure)))
                              .events(model.totals.records);
    scorer.add_to_bias(tone == Tone::calm ? Feature::calm_churn : Feature::trouble_churn,
                       std::log(std::max(1.0, events / kSomeChurn)));
  }

  double neighbour_squares = 0;
  if (neighbour != nullptr) {
    for (const std::uint64_t word : words_of(*neighbour))
      neighbour_squares += std::pow(idf_of(model, model.vocabulary().find(word)), 2);
  }
  const std::vector<double> expected = expectedness(model, draft);
  std::vector<std::pair<WeightedTerm*, double>> new_words;
  for (WeightedTerm& term : result.terms) {
    // For unit vectors, 1 - x.r is the sum of x[t] * (x[t] - r[t]), so it falls on the words that differ.
    const bool is_shared = holds(neighbour, *term.token);
    const double theirs = is_shared ? term.idf / std::sqrt(neighbour_squares) : 0;
    const double share = term.value * term.value;
    scorer.add(Feature::distance, share - term.value * theirs, term, &WeightedTerm::novelty);
    if (is_shared) continue;
    if (is_unseen(term.known)) scorer.add(Feature::unseen, share, term, &WeightedTerm::novelty);
    const double as_expected = term.token->failure ? 0
                               : term.token->kind == Token::Kind::minor
                                   ? 1
                                   : expected[term.token - draft.tokens.data()];
    scorer.add(Feature::expected, share * as_expected, term, &WeightedTerm::novelty);
    if (is_unseen(term.known) && as_expected < 1) new_words.emplace_back(&term, 1 - as_expected);
  }
  double count = 0;
  for (const auto& [term, part] : new_words) count += part;
  for (const auto& [term, part] : new_words)
    scorer.add(Feature::new_words, std::log1p(std::min(count, kMostNewWords)) * part / count, *term,
               &WeightedTerm::novelty);

  scorer.share(Feature::failure, [](const WeightedTerm& term) { return term.token->failure; });
  scorer.share(Feature::new_failure, [&](const WeightedTerm& term) {
    return term.token->failure && !holds(neighbour, *term.token);
  });
  scorer.share(Feature::negation, [&](const WeightedTerm& term) {
    return is_negation(term.token->term) && !holds(neighbour, *term.token);
  });
  if (neighbour != nullptr && draft.tone() != Tone::calm && neighbour->text.tone >= draft.tone() &&
      neighbour->text.level >= draft.level && model.head_of(*neighbour).count >= kFewestEveryday &&
      result.features[Feature::new_failure] == 0)
    scorer.add_to_bias(Feature::everyday, 1 - result.features[Feature::distance]);
  const auto is_level = [](const WeightedTerm& term) { return term.token->kind == Token::Kind::level; };
  if (draft.level >= Level::error) scorer.share(Feature::error, is_level);
  if (draft.level == Level::warning) scorer.share(Feature::warning, is_level);
  return result;
}

void rank(Score& score, std::string_view text, std::size_t failures_before, const Features& weights,
          double threshold) {
  static const RE2 place(R"([/\\][\w-]+\.[A-Za-z]|\w\.[A-Za-z]+[:(]\[?\d)");
  constexpr std::size_t kSearchedBytes = 400;
  const double before = score.total();
  Scorer scorer(score, weights);
  scorer.add_to_bias(Feature::rank_place, RE2::PartialMatch(text.substr(0, kSearchedBytes), place) ? 1 : 0);
  scorer.add_to_bias(Feature::rank_aftermath, std::log1p(static_cast<double>(failures_before)));
  score.bias += std::max(0.0, std::min(before, threshold + 0.01) - score.total());
}

}  // namespace oddline
