#pragma once

#include <string>

#include "pipeline/detector/policy.h"
#include "pipeline/model/marks.h"
#include "pipeline/model/scoring.h"

namespace oddline {

struct Judgement {
  Score score;  // It points into the draft and the vocabulary.
  double threshold = 0;
  Answer answer = Answer::none;  // What the marks say.
  bool by_rule = false;
  bool by_classifier = false;
  std::string label;

  // A person wants to hear of it, so it alerts even while the stream is learning.
  bool asked_for() const { return by_rule || by_classifier || answer == Answer::anomaly; }
  bool anomalous() const { return score.total() >= threshold; }
};

// Scores a record with all three parts of the weights: novelty, the prior, and what was learned from
// a trained model, marks and `always` rules. The model must have been folded.
Judgement judge(const Model& model, Marks& marks, const Policy& policy, const Draft& draft,
                std::string_view text, Newness newness, Time now);

}  // namespace oddline
