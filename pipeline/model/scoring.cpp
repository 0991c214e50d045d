#include "pipeline/model/scoring.h"

#include <algorithm>
#include <cmath>

#include "pipeline/model/tuning.h"
#include "pipeline/vector/weighting.h"

namespace oddline {
namespace {

using Kind = Token::Kind;

#define kBaseBias P(BIAS, -0.5)
#define kCalmChurn P(CALM, 0.002)
#define kChurnBias P(CHURN, 0.8)
#define kMostSurprise P(CAP, 6)
#define kWordWeight P(WORD, 0.5)
#define kPairWeight P(PAIR, 0.12)
#define kMinorShare P(MINOR, 0.3)
#define kDebugShare P(DEBUG, 0.1)
#define kRareShare P(RARE, 0.2)
#define kFailurePrior P(FAIL, 2.5)
#define kSlotDamping P(SLOT, 0.5)

double prior_of(const Token& token, Level level) {
  if (token.kind != Kind::level) return token.failure ? kFailurePrior : 0;
  return level == Level::fatal     ? P(FATAL, 5)
         : level == Level::error   ? P(ERROR, 3)
         : level == Level::warning ? P(WARN, 1.5)
                                   : 0;
}

class Weigher {
 public:
  Weigher(const Model& model, const Draft& draft, Newness newness, Time now)
      : model_(model),
        draft_(draft),
        newness_(newness),
        now_(now),
        is_failure_(draft.is_failure()),
        churn_(model.totals.new_words.share(model.totals.records)) {
    find_surprises();
  }

  double bias() const { return kBaseBias - kChurnBias * std::log1p(churn_ / kCalmChurn); }

  void weigh(WeightedTerm& term) const {
    const double share = draft_.level == Level::debug ? kDebugShare : 1;
    const std::size_t at = term.first - draft_.tokens.data();
    if (term.second == nullptr) {
      term.novelty = share * kWordWeight * rarity(term.known) * surprises_[at];
      term.prior = share * prior_of(*term.first, draft_.level);
    } else {
      term.novelty = share * kPairWeight * rarity(term.known) * std::min(surprises_[at], surprises_[at + 1]);
    }
  }

 private:
  bool is_new(const Term* term) const {
    if (term == nullptr || term->frequency == 0) return true;
    if (term->routine) return false;
    return newness_ == Newness::unproven ||
           now_ - term->last_seen >= quiet_spell_after(term->episodes, is_failure_);
  }

  double rarity(const Term* term) const {
    if (is_new(term)) return 1;
    return term->frequency < 4 ? kRareShare / std::max(1.0, term->frequency) : 0;
  }

  // How surprising a new word would be at each place: -ln of the share of times that one has followed the
  // word before it. "Invalid user" is often followed by a new word; "closing because" is not.
  void find_surprises() {
    const double anywhere = std::min(kMostSurprise, -std::log(churn_ + 1e-9));
    const Term* context = nullptr;
    for (std::size_t i = 0; i < draft_.tokens.size(); ++i) {
      const Token& token = draft_.tokens[i];
      if (token.is_variable()) {
        surprises_.push_back(kMostSurprise);
        continue;
      }
      double surprise = anywhere;
      if (!is_new(context)) {
        surprise = std::clamp(std::log((context->frequency + 5) / (context->new_followers + 0.05)), 0.0,
                              kMostSurprise);
      }
      if (draft_.slots[i] != 0) surprise /= 1 + kSlotDamping * model_.slots().fillers(draft_.slots[i]);
      surprises_.push_back(token.kind == Kind::minor ? kMinorShare * surprise : surprise);
      context = model_.vocabulary().find(token.hash);
    }
  }

  const Model& model_;
  const Draft& draft_;
  Newness newness_;
  Time now_;
  bool is_failure_;
  double churn_;
  std::vector<double> surprises_;
};

}  // namespace

double Score::total() const {
  double sum = bias;
  for (const WeightedTerm& term : terms) sum += term.contribution();
  return sum;
}

std::vector<WeightedTerm> vectorize(const Model& model, const Draft& draft) {
  std::vector<WeightedTerm> terms;
  terms.reserve(2 * draft.tokens.size());
  for_each_term(draft.tokens, [&](const Token& first, const Token* second) {
    const std::uint64_t hash = term_hash(first, second);
    const auto same =
        std::find_if(terms.begin(), terms.end(), [&](const WeightedTerm& term) { return term.hash == hash; });
    if (same != terms.end()) {
      ++same->count;
    } else {
      terms.push_back({hash, &first, second, model.vocabulary().find(hash)});
    }
  });
  std::vector<double> values;
  values.reserve(terms.size());
  for (WeightedTerm& term : terms) {
    const double frequency =
        term.known != nullptr ? std::min(term.known->frequency, model.totals.documents) : 0;
    term.idf = inverse_document_frequency(Idf::smooth, model.totals.documents, frequency);
    values.push_back(term_frequency(Tf::sublinear, term.count, 0, 0) * term.idf);
  }
  normalise_l2(values);
  for (std::size_t i = 0; i < terms.size(); ++i) terms[i].value = values[i];
  return terms;
}

Score score(const Model& model, const Draft& draft, Newness newness, Time now) {
  const Weigher weigher(model, draft, newness, now);
  Score result{weigher.bias(), vectorize(model, draft)};
  if (newness == Newness::none) return result;
  for (WeightedTerm& term : result.terms) weigher.weigh(term);
  return result;
}

double threshold_for(Sensitivity sensitivity) {
  return sensitivity == Sensitivity::high ? 1 : sensitivity == Sensitivity::low ? 3.5 : 2;
}

Duration quiet_spell_after(int episodes, bool is_failure) {
  const Duration first = std::chrono::hours(static_cast<int>(is_failure ? P(SPELL, 12) : P(SPELL2, 72)));
  return first * (1 << (2 * std::clamp(episodes - 1, 0, 8)));
}

}  // namespace oddline
