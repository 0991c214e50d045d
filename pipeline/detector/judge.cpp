#include "pipeline/detector/judge.h"

#include <algorithm>

namespace oddline {
namespace {

// A term from outside the record's own vector has the value 1.
void add_learned(Score& score, const std::string& name, double contribution) {
  const std::uint64_t hash = hash_text(name);
  const auto same = std::find_if(score.terms.begin(), score.terms.end(), [&](const WeightedTerm& term) {
    return term.second == nullptr ? term.hash == hash : term.text() == name;
  });
  if (same != score.terms.end()) {
    same->learned += contribution / same->value;
  } else {
    score.terms.push_back({.hash = hash, .name = name, .value = 1, .learned = contribution});
  }
}

// The model's margin is measured from the threshold, so its "anomaly" always alerts. Its "normal" only
// weighs the terms that it knows against the record's novelty: it has no say about what it never saw.
void apply_classifier(const Classifier& classifier, std::string_view text, Judgement& judgement) {
  const Classification result = classifier.classify(text);
  double margin = result.bias;
  for (const auto& [term, contribution] : result.contributions) margin += contribution;
  judgement.label = result.label;
  judgement.by_classifier = margin > 0;
  if (judgement.by_classifier) judgement.score.bias = judgement.threshold + result.bias;
  if (judgement.by_classifier || margin < result.bias) {
    for (const auto& [term, contribution] : result.contributions)
      add_learned(judgement.score, term, contribution);
  }
}

}  // namespace

Judgement judge(const Model& model, Marks& marks, const Policy& policy, const Draft& draft,
                std::string_view text, Newness newness, Time now) {
  Judgement judgement{score(model, draft, newness, now), threshold_for(policy.settings.sensitivity)};
  const double own_bias = judgement.score.bias;
  if (policy.classifier) apply_classifier(*policy.classifier, text, judgement);
  const MarkRule* rule = marks.match(model, draft, true);
  // A routine pattern that merely resembles a marked anomaly stays routine.
  if (rule != nullptr &&
      (rule->verdict() == Verdict::normal || newness != Newness::none || rule->covers(draft, false))) {
    judgement.score.bias = own_bias;
    for (WeightedTerm& term : judgement.score.terms) term.learned = 0;
    rule->apply(judgement.score);
    judgement.answer = rule->verdict() == Verdict::normal ? Answer::normal : Answer::anomaly;
  }
  if (const std::string* always = policy.always.match(text)) {
    judgement.by_rule = true;
    add_learned(judgement.score, "always=" + *always,
                std::max(judgement.threshold + 1 - judgement.score.total(), 1.0));
  }
  return judgement;
}

}  // namespace oddline
