#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "pipeline/detector/describing.h"
#include "pipeline/detector/detector.h"
#include "pipeline/model/ranking.h"
#include "pipeline/model/similarity.h"
#include "pipeline/terms/text_tokenizer.h"
#include "pipeline/text/ascii.h"
#include "pipeline/text/redaction.h"
#include "pipeline/vector/weighting.h"

namespace oddline {
namespace {

bool contains_ignoring_case(std::string_view text, std::string_view part) {
  const auto same = [](char a, char b) { return ascii::to_lower(a) == ascii::to_lower(b); };
  return part.empty() || std::search(text.begin(), text.end(), part.begin(), part.end(), same) != text.end();
}

}  // namespace

StreamStatus Detector::status() const {
  return {.name = name_,
          .records = model_.totals.records,
          .learning = learning_,
          .terms = model_.vocabulary().terms().size(),
          .patterns = model_.patterns().size(),
          .open_incidents = incidents_.open_count(),
          .evicted = evicted_,
          .memory_bytes = sizeof(*this) + model_.memory_bytes(),
          .last_record = model_.totals.records > 0 ? std::optional(last_time_) : std::nullopt,
          .muted_until = incidents_.muted() ? std::optional(incidents_.muted_until) : std::nullopt};
}

Activity Detector::activity() const {
  Activity activity = rates_.activity(clock_.now());
  activity.start = clock_.to_log_time(activity.start);
  return activity;
}

Explanation Detector::explain(std::string_view text) {
  TextTokenizer tokenizer;
  Draft draft{std::move(tokenizer.tokenize(text))};
  model_.mask(draft);
  model_.fold();
  text = tokenizer.record().text;
  const Pattern* known = model_.find(draft.pattern_id);
  // A rare pattern is scored as it would be now: held against its words only while its incident lasts.
  const bool is_resting = known != nullptr && !known->routine && known->answer == Answer::none &&
                          !incidents_.is_open(known->incident);
  const Judgement judgement = judge(model_, marks_, policy_, draft, text,
                                    is_resting ? Newness::unseen : newness_of(known), clock_.now());
  Explanation explanation{.text = excerpt(text, kShownBytes),
                          .pattern = draft.masked_text(),
                          .level = std::string(name_of(draft.level)),
                          .label = judgement.label,
                          .score = judgement.score.total(),
                          .threshold = judgement.threshold,
                          .bias = judgement.score.bias,
                          .nearest_routine = nearest_routine(model_, draft)};
  explanation.terms = explain_terms(judgement.score, explanation.text);

  std::string& reason = explanation.reason;
  if (const std::string* rule = judgement.by_rule ? nullptr : policy_.ignore.match(text)) {
    reason = "matches the ignore rule " + *rule;
  } else if (judgement.anomalous() && !may_report(judgement, draft)) {
    reason = "the stream is still learning";
  } else if (is_resting && !judgement.asked_for() && judgement.answer == Answer::none &&
             clock_.now() - known->last_seen < quiet_spell_after(known->episodes, known->text.failure)) {
    reason = fmt::format("seen recently; it is news again after {} away",
                         format_duration(quiet_spell_after(known->episodes, known->text.failure)));
  } else if (judgement.anomalous()) {
    explanation.anomalous = true;
    reason = known != nullptr && incidents_.is_open(known->incident)
                 ? "part of open incident " + format_id(known->incident)
                 : reason_for(judgement, known);
  } else if (judgement.answer == Answer::normal) {
    reason = "marked as normal";
  } else if (known != nullptr && known->routine) {
    reason = fmt::format("routine: seen {} times", known->count);
  } else {
    reason = "not different enough from what the stream has seen";
  }
  return explanation;
}

std::vector<TermReport> Detector::terms(std::size_t limit) {
  model_.fold();
  std::map<std::uint64_t, TermReport> marked;
  for (const MarkRule& rule : marks_.rules(model_)) {
    for (const auto& [hash, text] : rule.words()) marked[hash] = {.term = text, .learned = rule.weight()};
  }
  std::vector<std::pair<std::uint64_t, const Term*>> commonest;
  for (const auto& [hash, term] : model_.vocabulary().terms()) {
    if (term.frequency > 0 && !marked.contains(hash)) commonest.emplace_back(hash, &term);
  }
  keep_first(commonest, limit, [](const auto& a, const auto& b) {
    return std::tie(b.second->frequency, a.second->text) < std::tie(a.second->frequency, b.second->text);
  });

  std::vector<TermReport> reports;
  const auto add = [&](TermReport report, const Term* term) {
    if (term != nullptr) {
      report.frequency = term->frequency;
      report.first_seen = term->first_seen;
    }
    report.idf = inverse_document_frequency(Idf::smooth, model_.totals.documents, report.frequency);
    if (reports.size() < limit) reports.push_back(std::move(report));
  };
  for (const auto& [hash, report] : marked) add(report, model_.vocabulary().find(hash));
  for (const auto& [hash, term] : commonest) add({.term = term->text}, term);
  return reports;
}

PatternReport Detector::report(const Pattern& pattern) const {
  Activity trend = rates_.trend(pattern, clock_.now());
  trend.start = clock_.to_log_time(trend.start);
  return {.id = format_id(pattern.id),
          .pattern = pattern.text.masked,
          .example = pattern.text.example,
          .level = std::string(name_of(pattern.text.level)),
          .count = pattern.count,
          .first_seen = pattern.text.first_seen,
          .last_seen = std::max(pattern.text.first_seen, clock_.to_log_time(pattern.last_seen)),
          .routine = pattern.routine,
          .trend = std::move(trend)};
}

std::vector<PatternReport> Detector::patterns(const PatternQuery& query) {
  std::vector<const Pattern*> found;
  for (const auto& [id, pattern] : model_.patterns()) {
    if (query.new_since && pattern.text.first_seen < *query.new_since) continue;
    if (contains_ignoring_case(pattern.text.example, query.containing)) found.push_back(&pattern);
  }
  keep_first(found, query.limit, [](const Pattern* a, const Pattern* b) {
    return std::tie(a->count, a->id) > std::tie(b->count, b->id);
  });
  std::vector<PatternReport> reports;
  reports.reserve(found.size());
  for (const Pattern* pattern : found) reports.push_back(report(*pattern));
  return reports;
}

std::vector<PatternReport> Detector::similar_patterns(std::string_view text, std::size_t limit) {
  model_.fold();
  std::vector<PatternReport> reports;
  for (const WordVector::Match& match : WordVector(model_, model_.draft_of(text)).nearest(limit)) {
    reports.emplace_back(report(*match.pattern)).similarity = match.cosine;
  }
  return reports;
}

std::vector<double> Detector::similarities(std::string_view text, const std::vector<std::string>& others) {
  model_.fold();
  const WordVector vector(model_, model_.draft_of(text));
  std::vector<double> cosines;
  cosines.reserve(others.size());
  for (const std::string& other : others) cosines.push_back(vector.cosine(model_.draft_of(other)));
  return cosines;
}

Mark Detector::add_mark(Mark mark) {
  Mark added = marks_.add(std::move(mark));
  if (added.verdict == Verdict::normal) {
    for (auto& [id, pattern] : model_.patterns()) {
      if (incidents_.is_open(pattern.incident)) pattern.answer = Answer::ask_again;
    }
    incidents_.resolve_covered(
        [&](const Finding& finding) -> bool { return covered_by(added, {finding.text}).front(); });
  }
  ask_marks_again();
  return added;
}

bool Detector::remove_mark(std::string_view id) {
  if (!marks_.remove(id)) return false;
  ask_marks_again();
  return true;
}

// The next record of each pattern that a mark has decided, or now names, is scored afresh.
void Detector::ask_marks_again() {
  model_.shapes.forget_passes();
  std::set<std::uint64_t> named;
  for (const MarkRule& rule : marks_.rules(model_)) named.insert(rule.message_id());
  for (auto& [id, pattern] : model_.patterns()) {
    if (pattern.answer == Answer::none && !named.contains(pattern.text.message_id)) continue;
    pattern.answer = Answer::ask_again;
    model_.note_change(pattern);
  }
}

std::vector<bool> Detector::covered_by(const Mark& mark, const std::vector<std::string>& texts) {
  std::vector<MarkRule> rules;
  rules.reserve(mark.texts.size());
  for (const std::string& text : mark.texts) rules.emplace_back(mark.verdict, model_.draft_of(text));
  std::vector<bool> covered;
  covered.reserve(texts.size());
  for (const std::string& text : texts) {
    const Draft draft = model_.draft_of(text);
    covered.push_back(std::any_of(rules.begin(), rules.end(),
                                  [&](const MarkRule& rule) { return rule.covers(draft, true); }));
  }
  return covered;
}

void Detector::mute_until(Time until) {
  incidents_.muted_until = until;
  changed_ = true;
}

}  // namespace oddline
