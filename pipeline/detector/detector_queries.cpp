#include <fmt/core.h>

#include <algorithm>

#include "pipeline/detector/detector.h"
#include "pipeline/model/ranking.h"
#include "pipeline/model/similarity.h"
#include "pipeline/records/reader.h"
#include "pipeline/text/redaction.h"
#include "pipeline/text/search.h"
#include "pipeline/vector/weighting.h"
#include "pipeline/watches/novelty/phrases.h"

namespace oddline {
namespace {

// A record whose stream is not known may be the gravest of all.
auto gravity_of(const Explanation& said) {
  return std::tuple(
      !said.undecided.empty(), said.anomalous, said.anomalous && said.severity == name_of(Severity::critical),
      said.anomalous && said.severity == name_of(Severity::warning), said.anomalous ? said.score : 0);
}

// The line by which the query finds the pattern, if it does. `masked` is its text as a pattern would have it.
std::optional<std::string> line_found(const Pattern& pattern, const PatternQuery& query, const Search& search,
                                      const std::string& masked) {
  const PatternText& text = pattern.text;
  const auto has = [&](const std::string& line) {
    return search.matches(fold_case(text.masked + '\n' + line));
  };
  if (search.empty() || has(text.example)) return text.example;
  // A secret is not to be found by guessing at it.
  if (has(pattern.sample) && has(excerpt(pattern.sample, kContextBytes)))
    return excerpt(pattern.sample, kContextBytes);
  const auto known = query.known_lines.find(format_id(pattern.id));
  if (known != query.known_lines.end() && has(known->second)) return known->second;
  const bool is_phrase = masked.find(' ') != std::string::npos;
  return is_phrase && text.masked.find(masked) != std::string::npos ? std::optional(text.example)
                                                                    : std::nullopt;
}

}  // namespace

Explanation explain_records(std::string_view text, const StreamSettings& settings, Time wall,
                            const std::function<Explanation(const Record&)>& explain) {
  struct Explainer final : RecordConsumer {
    explicit Explainer(const std::function<Explanation(const Record&)>& each) : explain(each) {}
    void consume(const Record& record) override {
      if (Explanation next = explain(record); ++records == 1 || gravity_of(next) > gravity_of(chosen)) {
        chosen = std::move(next);
        line = record.line;
      }
    }

    const std::function<Explanation(const Record&)>& explain;
    Explanation chosen;
    std::uint64_t line = 0;
    std::size_t records = 0;
  } explainer(explain);
  Reader reader({.format = settings.format}, "");
  reader.feed(text, wall, explainer);
  reader.finish(wall, explainer);
  if (explainer.records == 0) explainer.consume({.arrival = wall});
  if (explainer.records > 1)
    explainer.chosen.reason +=
        fmt::format(" (line {}; the text is {} records)", explainer.line, explainer.records);
  return std::move(explainer.chosen);
}

Explanation Detector::explain(std::string_view text) {
  return explain_records(text, scene_.policy.settings, scene_.incidents.wall_time(),
                         [this](const Record& record) { return explain(record); });
}

StreamStatus Detector::status() const {
  StreamStatus status{
      .name = name_,
      .records = scene_.model.totals.records,
      .learning = scene_.learning,
      .terms = scene_.model.vocabulary().terms().size(),
      .patterns = scene_.model.patterns().size(),
      .open_incidents = scene_.incidents.open_count(),
      .evicted = evicted_,
      .memory_bytes = memory_bytes(),
      .last_record = scene_.model.totals.records > 0 ? std::optional(scene_.last.time) : std::nullopt,
      .muted_until = scene_.incidents.muted() ? std::optional(scene_.incidents.muted_until) : std::nullopt,
      .now = scene_.clock.moment().log};
  watches_.describe(status);
  return status;
}

Activity Detector::activity(const ActivityQuery& query) const {
  if (scene_.model.totals.records == 0) return {.step = std::chrono::minutes(1)};
  const Time now = scene_.clock.now();
  const Duration offset = now - scene_.clock.to_log_time(now);
  const ActivityLog::Window window{
      .first = query.since ? minute_of(*query.since + offset) : 0,
      .last = minute_of(query.until ? std::min(now, *query.until + offset) : now),
      .most_steps = query.most_steps};
  Activity activity = activity_.report(window, minute_of(now), minute_of(step_.last_record),
                                       scene_.role == Role::baseline ? 0 : step_.records);
  activity.start = scene_.clock.to_log_time(activity.start);
  return activity;
}

Time Detector::time_at(const Record& record) const {
  StreamClock clock = scene_.clock;
  if (record.time) clock.on_record(record);
  return clock.now();
}

// Calls use(draft, decision) while the scene is as the record would find it.
auto Detector::rehearse(const Record& record, Time now, auto use) {
  Draft draft;
  Tokenizer().tokenize(record, draft);
  scene_.model.mask(draft);
  scene_.model.fold();
  // The record itself may be the one that ends the learning.
  const bool was_learning = scene_.learning;
  if (was_learning) scene_.learning = is_still_learning(Role::live, now);
  auto result = use(draft, decide(scene_, draft, record, now));
  scene_.learning = was_learning;
  return result;
}

bool Detector::would_alert(const Record& record, const ShapeKey& shape) {
  finish_loading();
  const Time now = time_at(record);
  if (novelty_.is_plainly_quiet(record, shape, now) || is_ignored(scene_.policy, record) ||
      scene_.incidents.muted())
    return false;
  return rehearse(record, now, [](const Draft&, const Decision& decision) { return decision.reports; });
}

Explanation Detector::explain(const Record& record) {
  finish_loading();
  const Time now = time_at(record);
  return rehearse(record, now, [&](const Draft& draft, const Decision& decision) {
    return describe(record, draft, decision, now);
  });
}

Explanation Detector::describe(const Record& record, const Draft& draft, const Decision& decision, Time now) {
  Explanation explanation{.text = excerpt(record.text, kShownBytes),
                          .pattern = draft.masked_text(),
                          .level = std::string(name_of(draft.level)),
                          .label = decision.label,
                          .score = decision.score.total(),
                          .threshold = scene_.policy.threshold(),
                          .bias = decision.score.bias,
                          .anomalous = decision.reports,
                          .reason = reason_for(decision, scene_, now),
                          .stream = name_};
  explanation.terms = explain_terms(decision.score, explanation.text);
  if (decision.neighbour != nullptr) explanation.nearest_routine = decision.neighbour->text.example;
  if (decision.reports && decision.head != nullptr && scene_.incidents.is_open(decision.head->incident, now))
    explanation.reason = "part of open incident " + format_id(decision.head->incident);
  if (std::string ignored = reason_to_ignore(scene_.policy, record); !ignored.empty()) {
    explanation.anomalous = false;
    explanation.reason = std::move(ignored);
    return explanation;
  }
  explanation.meaning = explain_meaning(draft, draft.meaning.sense);
  if (decision.reports) {
    const Waking waking = decide_to_wake(std::array{Symptom{.stream = name_, .sign = decision.sign}});
    explanation.severity = name_of(waking.severity);
    explanation.verdict = waking.why;
  }
  const MarkRule* rule = scene_.marks.match(scene_.model, draft, true);
  if (rule != nullptr && rule->mark().until)
    explanation.reason = "muted until " + format_time(*rule->mark().until);
  if (Pattern* pattern = scene_.model.find(draft.pattern_id)) explain_watches(record, *pattern, explanation);
  if (explanation.anomalous && scene_.incidents.muted()) {
    explanation.anomalous = false;
    explanation.reason += ", but the stream is muted until " + format_time(scene_.incidents.muted_until);
  }
  return explanation;
}

void Detector::explain_watches(const Record& record, Pattern& pattern, Explanation& explanation) {
  watches_.explain(record, pattern, explanation);
  for (const Finding& value : explanation.odd_values) {
    const Mark* mark = scene_.marks.deciding(scene_.model, value);
    if (scene_.is_warming_up() ||
        (mark != nullptr ? mark->verdict == Verdict::normal : value.sign.excess == 0))
      continue;
    const Sign sign = mark != nullptr ? Sign{Harm::wanted, 1} : value.sign;
    if (explanation.anomalous && sign.harm == Harm::none) continue;
    const Waking waking =
        decide_to_wake(std::array{Symptom{.stream = name_, .kind = Kind::value, .sign = sign}});
    explanation.anomalous = true;
    explanation.severity = name_of(waking.severity);
    explanation.verdict = waking.why;
    explanation.reason = mark != nullptr ? fmt::format("{}; {}", value.title, kMarkedAsAnomaly) : value.title;
  }
}

std::vector<TermReport> Detector::terms(std::size_t limit) {
  scene_.model.fold();
  std::map<std::uint64_t, TermReport> marked;
  for (const MarkRule& rule : scene_.marks.rules(scene_.model)) {
    for (const auto& [hash, text] : rule.words()) marked[hash] = {.term = text, .learned = rule.weight()};
  }
  std::vector<std::pair<std::uint64_t, const Term*>> commonest;
  for (const auto& [hash, term] : scene_.model.vocabulary().terms()) {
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
    report.idf = inverse_document_frequency(Idf::smooth, scene_.model.totals.documents, report.frequency);
    if (reports.size() < limit) reports.push_back(std::move(report));
  };
  for (const auto& [hash, report] : marked) add(report, scene_.model.vocabulary().find(hash));
  for (const auto& [hash, term] : commonest) add({.term = term->text}, term);
  return reports;
}

PatternReport Detector::report(const Pattern& pattern) const {
  HourlyTrend hours = pattern.trend;
  if (pattern.this_step != 0) hours.add(minute_of(step_.last_record), pattern.this_step);
  Activity trend = hours.report(minute_of(scene_.clock.now()));
  trend.start = scene_.clock.to_log_time(trend.start);
  return {.id = format_id(pattern.id),
          .pattern = pattern.text.masked,
          .example = pattern.text.example,
          .level = std::string(name_of(pattern.text.level)),
          .count = pattern.count,
          .first_seen = pattern.text.first_seen,
          .last_seen = std::max(pattern.text.first_seen, scene_.clock.to_log_time(pattern.last_seen)),
          .routine = scene_.model.head_of(pattern).routine,
          .trend = std::move(trend)};
}

std::vector<PatternReport> Detector::patterns(const PatternQuery& query) {
  const Search search(query.containing);
  const std::string masked = scene_.model.draft_of(query.containing).masked_text();
  std::vector<const Pattern*> found;
  for (const auto& [id, pattern] : scene_.model.patterns()) {
    if (query.new_since && pattern.text.first_seen < *query.new_since) continue;
    if (!query.id_prefix.empty() && !format_id(id).starts_with(query.id_prefix)) continue;
    if (search.empty() || line_found(pattern, query, search, masked)) found.push_back(&pattern);
  }
  keep_first(found, query.limit, [](const Pattern* a, const Pattern* b) {
    return std::tie(a->count, a->id) > std::tie(b->count, b->id);
  });
  std::vector<PatternReport> reports;
  reports.reserve(found.size());
  for (const Pattern* pattern : found)
    reports.emplace_back(report(*pattern)).example = line_found(*pattern, query, search, masked).value_or("");
  return reports;
}

std::vector<PatternReport> Detector::similar_patterns(std::string_view text, std::size_t limit) {
  scene_.model.fold();
  std::vector<PatternReport> reports;
  for (const WordVector::Match& match :
       WordVector(scene_.model, scene_.model.draft_of(text)).nearest(limit)) {
    reports.emplace_back(report(*match.pattern)).similarity = match.cosine;
  }
  return reports;
}

std::vector<double> Detector::similarities(std::string_view text, const std::vector<std::string>& others) {
  scene_.model.fold();
  const WordVector vector(scene_.model, scene_.model.draft_of(text));
  std::vector<double> cosines;
  cosines.reserve(others.size());
  for (const std::string& other : others) cosines.push_back(vector.cosine(scene_.model.draft_of(other)));
  return cosines;
}

}  // namespace oddline
