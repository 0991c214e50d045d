#include "pipeline/model/scoring.h"

#include <algorithm>
#include <cmath>

#include "pipeline/vector/weighting.h"

namespace oddline {
namespace {

using Kind = Token::Kind;

// docs/scoring.md gives the formulas that these belong to.

// Where new words are commonplace, one more is less likely to matter; much less, if it sounds harmless.
constexpr double kBaseBias = -0.5;
constexpr double kCalmChurn = 0.002;
constexpr double kTroubleChurnBias = 0.8;
constexpr double kHarmlessChurnBias = 1.6;

// Surprise, in nats.
constexpr double kMostSurprise = 8;
constexpr double kSurpriseAfterNewWord = 4;
constexpr double kSurpriseOfVariable = 1.5;
constexpr double kPhraseBelow = 3;

// Novelty for each nat of surprise.
constexpr double kWordWeight = 0.5;
constexpr double kPairWeight = 0.16;

// Shares of the full weight.
constexpr double kMinorShare = 0.3;
constexpr double kRareShare = 0.2;
constexpr double kRareBelow = 4;
constexpr double kShareAfterEpisode = 0.5;
constexpr double kSlotDamping = 0.25;
constexpr int kFreeFillers = 3;

double share_of(Level level) { return level == Level::debug ? 0.1 : level == Level::info ? 0.8 : 1; }

double prior_of(const Token& token, Level level) {
  if (token.kind != Kind::level) return token.failure ? 2 : 0;
  return level == Level::fatal ? 5 : level == Level::error ? 3 : level == Level::warning ? 1.5 : 0;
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

  double bias() const {
    const bool is_trouble = is_failure_ || draft_.level == Level::warning;
    return kBaseBias -
           (is_trouble ? kTroubleChurnBias : kHarmlessChurnBias) * std::log1p(churn_ / kCalmChurn);
  }

  void weigh(WeightedTerm& term) const {
    const double share = share_of(draft_.level);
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
    if (term == nullptr) return true;
    if (term->routine_in != 0) return false;
    return newness_ == Newness::unproven || term->frequency == 0 ||
           now_ - term->last_seen >= quiet_spell_after(term->episodes, is_failure_);
  }

  double rarity(const Term* term) const {
    if (!is_new(term))
      return term->frequency > 0 && term->frequency < kRareBelow ? kRareShare / std::max(1.0, term->frequency)
                                                                 : 0;
    if (term == nullptr || newness_ == Newness::unproven) return 1;
    return std::pow(kShareAfterEpisode, std::max(0, term->episodes - 1));
  }

  // How surprising a new word would be after this one: -ln of the share of times that one has followed it,
  // as in Witten-Bell smoothing. "Invalid user" is often followed by a new word; "closing because" is not.
  double surprise_after(const Term* context, bool adjacent) const {
    if (is_new(context)) return std::min(kSurpriseAfterNewWord, -std::log(churn_ + 1e-9));
    const double most = context->precedes_variable && adjacent ? kSurpriseOfVariable : kMostSurprise;
    return std::clamp(std::log((context->frequency + 5) / (context->new_followers + 0.05)), 0.0, most);
  }

  void find_surprises() {
    const Token* previous = nullptr;
    const Term* context = nullptr;
    // A variable may be several words long, like a person's name. Its later words are as expected as its
    // first.
    struct {
      double surprise = 0;
      double rare_below = 0;
      int words_left = 0;
    } phrase;
    for (const Token& token : draft_.tokens) {
      if (token.is_variable()) {
        surprises_.push_back(kMostSurprise);
        phrase.words_left = 0;
        continue;
      }
      const bool adjacent = previous != nullptr && previous + 1 == &token;
      double surprise = surprise_after(context, adjacent);
      if (phrase.words_left > 0 && (is_new(context) || context->frequency < phrase.rare_below)) {
        surprise = std::min(surprise, phrase.surprise);
        --phrase.words_left;
      } else {
        const bool starts = adjacent && !previous->is_header() && !is_new(context) && surprise < kPhraseBelow;
        phrase = {surprise, starts ? context->frequency / 4 : 0, starts ? 2 : 0};
      }
      if (const std::uint64_t slot = draft_.slots[surprises_.size()]; slot != 0) {
        surprise /= 1 + kSlotDamping * std::max(0, model_.slots().fillers(slot) - kFreeFillers);
      }
      surprises_.push_back(token.kind == Kind::minor ? kMinorShare * surprise : surprise);
      previous = &token;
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
  const Duration first = std::chrono::days(is_failure ? 1 : 7);
  return first * (1 << (3 * std::clamp(episodes - 1, 0, 4)));
}

}  // namespace oddline
