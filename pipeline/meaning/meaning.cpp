#include "pipeline/meaning/meaning.h"

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <numeric>

#include "pipeline/meaning/model_bytes.h"
#include "pipeline/terms/meaning_terms.h"
#include "pipeline/text/hash.h"
#include "pipeline/text/lexicon.h"
#include "pipeline/trained/model_codec.h"

namespace oddline {
namespace {

constexpr std::array<std::string_view, 5> kSenseNames = {"", "harmless", "outsider", "failure", "outage"};

// The corpus has about as many failures as harmless lines. Of a real log's lines that have neither a level of
// trouble nor a word of it, very few are failures, so "harmless" and "outsider" start this far ahead.
constexpr double kPriorOfCalm = 3.5;

bool sounds_calm(const TokenizedRecord& record) {
  return record.level <= Level::info && std::ranges::none_of(record.tokens, [&](const Token& token) {
           return !is_chosen_by_a_user(token, record.level) && (token.failure || is_negation(token.term));
         });
}

const learning::Model& model() {
  static const learning::Model decoded = [] {
    learning::Model whole = learning::decode_model(meaning_model_bytes());
    whole.patterns = {};  // Only `oddline similar` reads them.
    return whole;
  }();
  return decoded;
}

std::size_t class_of(Sense sense) {
  return std::ranges::find(model().classes, kSenseNames.at(static_cast<std::size_t>(sense))) -
         model().classes.begin();
}

double prior_of(const TokenizedRecord& record, std::size_t label) {
  return (label == class_of(Sense::harmless) || label == class_of(Sense::outsider)) && sounds_calm(record)
             ? kPriorOfCalm
             : 0;
}

std::vector<double> scores_of(const TokenizedRecord& record, const SparseVector& input) {
  std::vector<double> scores = model().scorer.scores(input);
  for (std::size_t label = 0; label < scores.size(); ++label) scores[label] += prior_of(record, label);
  return scores;
}

// Of all that meaning_terms() reads.
std::uint64_t hash_of(const TokenizedRecord& record) {
  auto hash = static_cast<std::uint64_t>(record.level);
  for (const Token& token : record.tokens) {
    const unsigned traits =
        4 * static_cast<unsigned>(token.kind) + (token.quoted ? 2 : 0) + (token.failure ? 1 : 0);
    hash = hash_text(token.spelling, hash_pair(hash_pair(hash, traits), token.hash));
  }
  return hash;
}

MeaningEvidence weigh_terms(const TokenizedRecord& record, Sense sense) {
  constexpr std::size_t kMostTerms = 5;
  const Terms terms = meaning_terms(record);
  const SparseVector input = model().representation.input_for(terms);
  const std::size_t ahead = class_of(sense);
  const std::size_t behind = learning::best_class(scores_of(record, input), ahead);
  learning::Margin margin = model().explain(terms, input, ahead, behind);
  margin.bias += prior_of(record, ahead) - prior_of(record, behind);
  MeaningEvidence evidence{.sense = model().classes[ahead], .score = margin.bias, .bias = margin.bias};
  for (const auto& [term, contribution] : margin.contributions) {
    evidence.score += contribution;
    if (contribution > 0 && evidence.terms.size() < kMostTerms) {
      evidence.terms.push_back({term, contribution});
    } else {
      evidence.rest += contribution;
    }
  }
  return evidence;
}

}  // namespace

LineMeaning meaning_of(const TokenizedRecord& record) {
  const std::vector<double> scores =
      scores_of(record, model().representation.input_for(meaning_terms(record)));
  // Each class was fitted against the rest, so the lead of one over another counts the evidence twice.
  const auto odds = [&](Sense sense) { return std::exp(scores[class_of(sense)] / 2); };
  const double ours = odds(Sense::failure) + odds(Sense::outage);
  const double trouble = ours / (ours + odds(Sense::harmless) + odds(Sense::outsider));
  const auto likelier = [&](Sense first, Sense second) {
    return odds(first) > odds(second) ? first : second;
  };
  return {
      trouble > 0.5 ? likelier(Sense::outage, Sense::failure) : likelier(Sense::outsider, Sense::harmless),
      static_cast<float>(trouble), static_cast<float>(learning::lead_of(scores, class_of(Sense::outage)))};
}

MeaningEvidence explain_meaning(const TokenizedRecord& record, Sense sense) {
  // A failure that keeps coming back is explained each time.
  constexpr std::size_t kMostKept = 1024;
  thread_local boost::unordered_flat_map<std::uint64_t, MeaningEvidence, AlreadyHashed> kept;
  if (kept.size() >= kMostKept) kept.clear();
  const auto [evidence, is_new] =
      kept.try_emplace(hash_pair(hash_of(record), static_cast<std::uint64_t>(sense)));
  if (is_new) evidence->second = weigh_terms(record, sense);
  return evidence->second;
}

}  // namespace oddline
