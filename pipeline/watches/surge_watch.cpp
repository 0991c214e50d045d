#include "pipeline/watches/surge_watch.h"

#include <fmt/core.h>

namespace oddline {
namespace {

using namespace tuning;

constexpr std::uint64_t kFewestLines = 4;  // Most patterns come once.
constexpr std::size_t kFewValues = 32;
constexpr std::size_t kMostKeys = 64;

// Failures that are spread over many patterns are counted together.
struct FailureClass {
  std::string_view words;
  Measure measure;
  bool is_ours;  // Otherwise anybody can bring it about from outside.
  bool (*holds)(std::uint16_t status, Tone tone);

  std::uint64_t id() const { return hash_text(words); }
};
constexpr std::array kClasses = {
    FailureClass{"got a 5xx status", Measure::failed_requests, true,
                 [](std::uint16_t status, Tone) { return status >= 500; }},
    FailureClass{"got status 429", Measure::failed_requests, false,
                 [](std::uint16_t status, Tone) { return status == 429; }},
    FailureClass{"got status 404", Measure::failed_requests, false,
                 [](std::uint16_t status, Tone) { return status == 404; }},
    FailureClass{"were refused or given up (4xx)", Measure::failed_requests, false,
                 [](std::uint16_t status, Tone) {
                   return status >= 400 && status < 500 && status != 404 && status != 429;
                 }},
    FailureClass{"are errors", Measure::lines, true,
                 [](std::uint16_t status, Tone tone) { return status < 400 && tone >= Tone::failure; }},
};
constexpr const FailureClass& kServerErrors = kClasses.front();

// A trickle that took long to stand out is no emergency.
Harm harm_of_failures(const Series& series) {
  return series.run.is_sudden()                      ? Harm::internal
         : series.run.counts.count >= kFewestSamples ? Harm::minor
                                                     : Harm::none;
}

const FailureClass* class_of(const Series& series) {
  const auto* found =
      std::ranges::find(kClasses, series.family != 0 ? series.family : series.id, &FailureClass::id);
  return found == kClasses.end() ? nullptr : found;
}

}  // namespace

// A failure that has never come has the stream's whole past without it.
Series* SurgeWatch::start_unseen(std::uint64_t id, Measure measure, std::uint64_t pattern) {
  Series* const series = table.create(id, measure, pattern);
  const Counts& past = measure == Measure::lines ? table.pace.lines : table.pace.requests;
  if (series != nullptr) series->usual = {0, past.count, past.seconds};
  return series;
}

Series* SurgeWatch::start_pattern(const Pattern& pattern, Time now) {
  Series* const series = start_unseen(id_of(pattern.key()), Measure::lines, pattern.key());
  if (series == nullptr) return nullptr;
  // A new calm line was itself the news, and has no usual share until it has lived for a while.
  Counts& usual = series->usual;
  const double life = std::max(1.0, seconds_of(now - pattern.text.first_seen));
  if (pattern.text.tone == Tone::calm && life < usual.seconds)
    usual = {0, usual.exposure * life / usual.seconds, life};
  usual.count = static_cast<double>(pattern.count - pattern.this_step) * std::min(1.0, usual.seconds / life);
  return series;
}

bool SurgeWatch::has_few_values(const Label& label) {
  if (label.sort != Label::Sort::field) return true;
  if (label.value.find_first_not_of("0123456789abcdef.:") == std::string_view::npos &&
      std::ranges::count(label.value, '.') != 2)
    return false;  // An address or an id.
  if (values_.size() > kMostKeys) values_.clear();
  std::vector<std::uint64_t>& values = values_[hash_text(label.key)];
  if (values.size() <= kFewValues && std::ranges::count(values, label.hash()) == 0) {
    values.push_back(label.hash());
    return false;
  }
  return values.size() <= kFewValues;
}

// One slice's chronic failures must not hide another's outage.
bool SurgeWatch::observe(const Observation& seen, const Pattern& pattern,
                         std::span<const Variable> variables) {
  if (!kServerErrors.holds(pattern.text.status, pattern.text.tone)) return false;
  if (!is_traffic(pattern)) return true;
  for (const Label& label : labels_.read(seen.record, variables)) {
    const std::uint64_t id = hash_pair(kServerErrors.id(), label.hash());
    Series* series = table.find(id);
    if (series == nullptr && has_few_values(label)) {
      // A new pod or version takes over its part of the chronic failures, so it must learn its own share.
      series = label.sort == Label::Sort::route ? start_unseen(id, Measure::failed_requests, pattern.key())
                                                : table.create(id, Measure::failed_requests, pattern.key());
      if (series == nullptr) continue;
      series->family = kServerErrors.id();
      series->name = (label.sort == Label::Sort::field ? "with " : "on ") + label.name(seen.record.text);
    }
    if (series == nullptr) continue;
    weights_.count(table, *series, pattern);
    keep_example(*series, seen, pattern);
  }
  return true;
}

void SurgeWatch::close_step(const Step& step) {
  weights_.close_step(table, step);
  bool has_failures = false;
  for (const Pattern* pattern : step.active) {
    const PatternText& text = pattern->text;
    has_failures = has_failures || text.status >= 400 || text.tone >= Tone::failure;
    if (text.status >= 400 || text.level == Level::debug || pattern->count < kFewestLines) continue;
    Series* series = table.find(id_of(pattern->key()));
    if (series == nullptr) series = start_pattern(*pattern, step.end.log);
    if (series != nullptr) table.count(*series, pattern->this_step);
  }
  for (std::size_t i = 0; has_failures && i < kClasses.size(); ++i) {
    const FailureClass& failures = kClasses.at(i);
    double count = 0;
    const Pattern* commonest = nullptr;
    for (const Pattern* pattern : step.active) {
      if (!failures.holds(pattern->text.status, pattern->text.tone) || !is_traffic(*pattern)) continue;
      count += pattern->this_step;
      if (commonest == nullptr || pattern->this_step > commonest->this_step) commonest = pattern;
    }
    if (commonest == nullptr) continue;
    Series* series = table.find(failures.id());
    if (series == nullptr) series = start_unseen(failures.id(), failures.measure, 0);
    if (series == nullptr) continue;
    table.count(*series, count);
    series->example.pattern = commonest->key();
  }
}

// Of the lines or requests during its excursion.
double SurgeWatch::share_of(const Series& series) const {
  const auto total = series.measure == Measure::lines ? &Exposure::lines : &Exposure::requests;
  return std::min(
      1.0, series.run.counts.count / std::max(1.0, table.pace.exposure.*total - series.run.start.*total));
}

// What comes on top of the usual traffic is a visitor's or a job's doing. What takes its place has gone wrong
// with it. Only steady traffic can tell the two apart, and only before its recent rate has caught up.
Harm SurgeWatch::harm_of_outsiders(const Series& series) const {
  const Excursion& run = series.run;
  if (table.setting.now - run.alarmed > kAtOnce) return run.harm;
  const double per_step = table.pace.lines.per_second() * seconds_of(kStep);
  const bool is_steady =
      table.pace.lines.dispersion() <= kSteadyDispersion * (1 + per_step * kLevelError * kLevelError);
  if (!is_steady || per_step < 1) return Harm::none;
  const double added = table.pace.exposure.surplus - run.start.surplus;
  const double extra = run.counts.count - run.expected;
  if (2 * added < extra || extra < kLargeShare / 2 * run.counts.exposure)
    return series.run.is_sudden() ? Harm::internal : Harm::minor;
  return share_of(series) >= kLargeShare ? Harm::minor : Harm::none;
}

Watch::Ruling SurgeWatch::rule_on_pattern(Series& series, const Pattern& pattern) {
  const Tone tone = pattern.text.tone;
  // A rare failure has a finding of its own. By the time that it is routine, this is its level.
  if (tone != Tone::calm && !scene.model.head_of(pattern).routine)
    return {Harm::internal, "the line is news by itself", true};
  if (tone != Tone::calm && series.run.explained != Time{}) return {.is_adopted = true};
  if (series.run.signs < kStepsToLast) return {Harm::none, "it has not lasted"};
  Harm harm = tone >= Tone::failure   ? harm_of_failures(series)
              : scene.clock.is_real() ? harm_of_outsiders(series)
                                      : Harm::none;
  // One change may be spread over several patterns, as over tenants.
  double share = 0;
  for (const Series* other : table.notable())
    share += other->measure == Measure::lines && other->pattern != 0 ? share_of(*other) : 0;
  if (pattern.text.meaning.sense == Sense::outsider && harm != Harm::internal) harm = Harm::none;
  if (tone == Tone::calm && pattern.text.meaning.trouble < kLargeShare && share < kLargeShare)
    harm = series.usual.count >= kFewestSamples && harm == Harm::internal ? Harm::minor : Harm::none;
  if (harm == Harm::none) return {harm, "so little of such a line does no harm"};
  const bool is_brief = harm == Harm::minor && table.setting.now - series.run.since < kAtOnce;
  return {harm, is_brief ? "it has not lasted" : ""};
}

Watch::Ruling SurgeWatch::rule_on(Series& series) {
  const FailureClass* failures = class_of(series);
  const Pattern* shown = pattern(failures != nullptr ? series.example.pattern : series.pattern);
  if (failures == nullptr)
    return shown != nullptr ? rule_on_pattern(series, *shown) : Ruling{.is_adopted = true};
  if (!failures->is_ours) {
    const Harm harm = harm_of_outsiders(series);
    // Any scanner brings a burst of 404s.
    const bool is_told =
        harm == Harm::internal || (harm == Harm::minor && shown != nullptr && shown->text.status != 404 &&
                                   table.setting.now - series.run.since >= kAtOnce);
    return {harm, is_told ? "" : "it came on top of the usual traffic"};
  }
  if (failures->measure == Measure::failed_requests) {
    const bool is_brief = series.family != 0 && series.run.signs < kStepsToLast;
    return {share_of(series) >= kFeltShare ? Harm::users
            : series.run.is_sudden()       ? Harm::internal
                                           : Harm::minor,
            is_brief ? "it has not lasted" : ""};
  }
  // One error's own finding says more than that there are errors.
  const bool is_one = shown == nullptr || !scene.model.head_of(*shown).routine ||
                      std::ranges::any_of(table.notable(), [&](const Series* other) {
                        return other->measure == Measure::lines && other != &series &&
                               2 * other->run.counts.count >= series.run.counts.count;
                      });
  if (is_one) return {Harm::internal, "one line accounts for it", true};
  // Errors of many kinds say less than as many of one kind.
  const bool is_large =
      series.run.counts.count >= kFewestSamples &&
      share_of(series) * table.pace.lines.per_second() >= series.row().ratio * series.usual.per_second();
  return {harm_of_failures(series), is_large && series.run.signs >= kStepsToLast ? "" : "they are too few"};
}

void SurgeWatch::word(Series& series, Finding& finding) {
  const FailureClass* failures = class_of(series);
  const RateEvidence rate = rate_of(series, series.usual.per_second(), table.setting.now);
  finding.reason =
      fmt::format("{} a minute; usually {}", round_rate(rate.observed), round_rate(rate.usual_high));
  finding.evidence = rate;
  const bool is_of_requests = series.measure == Measure::failed_requests;
  if (failures == nullptr) {
    finding.title = fmt::format("{} came {}", quote(series), finding.reason);
  } else {
    const double all = (is_of_requests ? table.pace.requests : table.pace.lines).per_second();
    finding.title = fmt::format(
        "{}% of {} {}{}; usually {}%", round_rate(100 * share_of(series)),
        is_of_requests ? "requests" : "lines", failures->words, series.name.empty() ? "" : ' ' + series.name,
        round_rate(100 * std::min(1.0, series.usual.per_second() / std::max(all, 1e-9))));
  }
  if (series.family != 0 || (failures != nullptr && !is_of_requests)) return;
  finding.title += where(series, [&](const Slices::Sighting& seen) -> std::optional<bool> {
    if (failures == nullptr) return seen.pattern == series.pattern;
    return seen.status == 0 ? std::nullopt : std::optional(failures->holds(seen.status, Tone::calm));
  });
}

void SurgeWatch::explain(const Pattern& pattern, std::span<const Variable>,
                         std::vector<std::string>& sentences) const {
  if (const Series* series = table.find(id_of(pattern.key())); series != nullptr && series->usual.count > 0)
    sentences.push_back(
        fmt::format("its rate, usually {} a minute", round_rate(60 * series->usual.per_second())));
}

}  // namespace oddline
