#include "pipeline/watches/novelty/decision.h"

#include <fmt/core.h>

#include <algorithm>

#include "pipeline/model/similarity.h"

namespace oddline {
namespace {

// Churn no longer counts against a line that has come this often.
constexpr std::uint64_t kRecordsToInsist = 10;
constexpr double kVariantCosine = 0.7;
constexpr double kNeighbourCosine = 0.1;  // Anything less alike is not worth showing.

bool is_variant_of(const Draft& draft, const WordVector::Match& match) {
  return match.cosine >= kVariantCosine && draft.tone() != Tone::calm &&
         draft.tone() == match.pattern->text.tone && !adds_failure_word(draft, *match.pattern);
}

// A term from outside the record's own vector has the value 1.
void add_learned(Score& score, const std::string& name, double contribution) {
  const auto same = std::ranges::find(score.terms, name, &WeightedTerm::text);
  if (same != score.terms.end()) {
    same->learned += contribution / same->value;
  } else {
    score.terms.push_back({.name = name, .value = 1, .learned = contribution});
  }
}

// The model's margin is measured from the threshold, so its "anomaly" always alerts. Its "normal" only
// weighs the terms that it knows against the record's novelty: it has no say about what it never saw.
void apply_classifier(const Policy& policy, std::string_view text, Decision& decision) {
  const Classification& result = policy.classifier->classify(text);
  const double margin = result.margin();
  decision.label = result.label;
  decision.by_classifier = margin > 0;
  if (decision.by_classifier) {
    const double own = decision.score.total() - decision.score.bias;
    decision.score.bias = policy.threshold() + result.bias - std::min(0.0, own);
  }
  if (decision.by_classifier || margin < result.bias) {
    decision.score.terms.reserve(decision.score.terms.size() + result.contributions.size());
    for (const auto& [term, contribution] : result.contributions)
      add_learned(decision.score, term, contribution);
  }
}

// A mark overrules a trained model, and "normal" also cancels all that speaks against the record.
void apply_mark(const MarkRule& rule, double own_bias, Decision& decision) {
  const bool is_normal = rule.verdict() == Verdict::normal;
  decision.answer = is_normal ? Answer::normal : Answer::anomaly;
  decision.by_classifier = false;
  decision.score.bias = is_normal ? std::min(0.0, own_bias) : std::max(0.0, own_bias);
  for (WeightedTerm& term : decision.score.terms) {
    if (is_normal) term.novelty = term.prior = 0;
    const bool is_marked =
        rule.words().empty() || (term.token != nullptr && rule.words().contains(term.token->hash));
    term.learned = is_marked ? rule.weight() : 0;
  }
}

// Finds the record's family and neighbour, and scores it by the fitted weights alone.
Decision weigh(const Scene& scene, const Draft& draft, Time now) {
  const Model& model = scene.model;
  const Features& weights = scene.policy.weights;
  const auto known = model.patterns().find(draft.pattern_id);
  Decision decision{.head = known != model.patterns().end() ? &model.head_of(known->second) : nullptr};
  const WordVector vector(model, draft);
  WordVector::Neighbours near = vector.neighbours(draft, decision.head);
  if (decision.head == nullptr && is_variant_of(draft, near.any))
    decision.head = &model.head_of(*near.any.pattern);
  if (decision.head != nullptr) decision.standing = standing_of(scene, *decision.head, now);
  // A family that has long been away is no neighbour of its own variant.
  if (decision.standing != Standing::routine && near.routine.pattern != nullptr &&
      &model.head_of(*near.routine.pattern) == decision.head)
    near.routine = vector.neighbours(draft, decision.head).routine;
  // A variant of an everyday failure may still be news, and is then a failure of its own.
  if (decision.standing == Standing::routine) near.routine = near.any;
  if (near.routine.cosine >= kNeighbourCosine) decision.neighbour = near.routine.pattern;

  // Whoever wrote "debug" did not think that anybody on call should read it.
  if ((decision.standing == Standing::routine && known != model.patterns().end()) ||
      draft.level == Level::debug) {
    decision.score = {std::min(0.0, weights[Feature::bias]), vectorize(model, draft)};
    return decision;
  }
  const bool is_first = decision.standing == Standing::unknown || decision.standing == Standing::routine;
  const Pattern* neighbour = draft.tone() == Tone::calm ? near.any.pattern : near.routine.pattern;
  decision.score =
      score(model, draft, neighbour, weights, is_first || decision.head->count < kRecordsToInsist);
  const double threshold = scene.policy.threshold();
  // No fit may hide a stated error that has no everyday error like it.
  const bool is_plain_error =
      draft.level >= Level::error && (neighbour == nullptr || neighbour->text.level < Level::error);
  // What has been an incident is one each time, however familiar its words have become.
  if (is_plain_error || (!is_first && decision.head->incident != 0))
    decision.score.bias += std::max(0.0, threshold + 0.01 - decision.score.total());
  const double churn = weights[Feature::trouble_churn] * decision.score.features[Feature::trouble_churn];
  decision.is_rare = draft.tone() != Tone::calm && decision.score.total() - churn >= threshold;
  if (decision.standing == Standing::routine && decision.score.total() >= threshold) {
    decision.standing = Standing::unknown;
    decision.head = nullptr;
  }
  return decision;
}

}  // namespace

std::string reason_to_ignore(const Policy& policy, const Record& record) {
  if (!is_ignored(policy, record)) return "";
  const std::string* rule = policy.ignore.match(record.text);
  return rule != nullptr ? "matches the ignore rule " + *rule : "oddline's own lines never alert";
}

Occurrence occurrence_of(const Record& record, const Draft& draft, bool is_new, Standing standing) {
  return {record,
          draft.pattern_id,
          draft.meaning,
          draft.level,
          draft.status,
          is_new,
          standing == Standing::routine};
}

Decision decide(Scene& scene, const Draft& draft, const Record& record, Time now) {
  const Policy& policy = scene.policy;
  const std::string_view text = record.text;
  Decision decision = weigh(scene, draft, now);
  if (draft.tone() != Tone::calm) {
    const bool is_new = !scene.model.patterns().contains(draft.pattern_id);
    decision.assessment =
        assess(scene, occurrence_of(record, draft, is_new, decision.standing),
               decision.head != nullptr ? decision.head->outbreaks.present : Outbreak(), now);
    decision.sign = decision.assessment.sign;
    // An outage, or a failure that lasts, is news however well known its words are.
    if (pressure_of(decision.sign) >= kPressureToAgree)
      decision.score.bias += std::max(0.0, policy.threshold() + 0.01 - decision.score.total());
  }
  const double own_bias = decision.score.bias;
  if (policy.classifier) apply_classifier(policy, text, decision);
  // A routine pattern that merely resembles a marked anomaly stays routine.
  const MarkRule* rule = scene.marks.match(scene.model, draft, true);
  decision.outgrows_mark = rule != nullptr && rule->is_outgrown_by(decision.assessment.outbreak);
  if (rule != nullptr && !decision.outgrows_mark &&
      (rule->verdict() == Verdict::normal || decision.standing != Standing::routine ||
       rule->covers(draft, false))) {
    apply_mark(*rule, own_bias, decision);
  }
  const bool is_muted = rule != nullptr && rule->mark().until;
  if (const std::string* always = is_muted ? nullptr : policy.always.match(text)) {
    decision.by_rule = true;
    add_learned(decision.score, "always=" + *always,
                std::max(policy.threshold() + 1 - decision.score.total(), 1.0));
  }
  const bool is_asked_for = decision.by_rule || decision.by_classifier || decision.answer == Answer::anomaly;
  // While a stream is learning, all is new, and only a plain failure is news.
  const bool is_plain = draft.tone() >= Tone::failure || draft.level >= Level::error;
  const bool may_report = !scene.learning || is_asked_for || is_plain;
  decision.reports = may_report && decision.score.total() >= policy.threshold();
  if (decision.reports && draft.tone() != Tone::calm)
    rank(decision.score, text, scene.incidents.failures_of_late(now), policy.weights, policy.threshold());
  decision.is_rare = decision.is_rare && (!scene.learning || is_plain);
  if (is_asked_for) decision.sign = {Harm::wanted, 1};
  if (!decision.reports) decision.assessment.outbreak.harm = decision.sign.harm = Harm::none;
  return decision;
}

std::string reason_for(const Decision& decision, const Scene& scene, Time now) {
  if (decision.reports) {
    if (decision.by_rule) return "matches an always rule";
    if (decision.answer == Answer::anomaly) return std::string(kMarkedAsAnomaly);
    if (decision.by_classifier) return "the trained model calls it an anomaly";
    if (const Outbreak& outbreak = decision.assessment.outbreak; outbreak.size > 1)
      return "it has gone on for " + format_duration(now - outbreak.began) +
             (decision.outgrows_mark ? ", which is more than was marked as normal" : "");
    return decision.head == nullptr ? "first time seen" : describe_return(*decision.head, now);
  }
  if (decision.answer == Answer::normal) return "marked as normal";
  if (decision.score.total() >= scene.policy.threshold()) return "the stream is still learning";
  if (decision.standing == Standing::routine)
    return fmt::format("routine: seen {} times", decision.head->count);
  return "not different enough from what the stream has seen";
}

}  // namespace oddline
