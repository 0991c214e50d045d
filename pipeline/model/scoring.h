#pragma once

#include <cstdint>
#include <vector>

#include "pipeline/model/model.h"
#include "pipeline/settings.h"

namespace oddline {

struct WeightedTerm {
  std::uint64_t hash = 0;
  const Token* first = nullptr;   // Of the draft. Null for a term that only a rule or a trained model has.
  const Token* second = nullptr;  // Null unless it is a pair.
  const Term* known = nullptr;    // Of the vocabulary, until that changes.
  std::string name;               // Set only when `first` is null.
  double count = 1;
  double idf = 0;
  double value = 0;  // Its entry in the normalised TF-IDF vector.
  double novelty = 0;
  double prior = 0;
  double learned = 0;

  double contribution() const { return value * (novelty + prior + learned); }
  std::string text() const { return first != nullptr ? term_text(*first, second) : name; }
};

// score = bias + the sum over the terms of value * weight.
struct Score {
  double bias = 0;
  std::vector<WeightedTerm> terms;

  double total() const;
};

// Which terms count as new.
enum class Newness {
  none,      // The pattern is routine: no novelty and no prior.
  unseen,    // Those never seen, and those of a rare pattern that has been away for long.
  unproven,  // All that have never been part of a routine pattern, however often they came.
};

// The draft's TF-IDF vector, with no weights. The model must have been folded, here and below.
std::vector<WeightedTerm> vectorize(const Model& model, const Draft& draft);

Score score(const Model& model, const Draft& draft, Newness newness, Time now);

double threshold_for(Sensitivity sensitivity);

// How long something must stay away after its n-th outbreak to be news again.
Duration quiet_spell_after(int episodes, bool is_failure);

}  // namespace oddline
