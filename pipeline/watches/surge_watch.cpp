#include "pipeline/watches/surge_watch.h"

#include <fmt/core.h>

namespace oddline {
namespace {

using namespace tuning;

// Failures that are spread over many patterns are counted together.
struct FailureClass {
  std::string_view words;
  Measure measure;
  bool is_ours;  // Otherwise anybody can bring it about from outside.
  std::uint16_t from_status;
  std::uint16_t to_status;

  std::uint64_t id = hash_text(words);
};
// A failure is of the first that has its status.
const std::array kClasses = {
    FailureClass{"got a 5xx status", Measure::failed_requests, true, 500, UINT16_MAX},
    FailureClass{"got status 429", Measure::failed_requests, false, 429, 429},
    FailureClass{"got status 404", Measure::failed_requests, false, 404, 404},
    FailureClass{"were refused or given up (4xx)", Measure::failed_requests, false, 400, 499},
    FailureClass{"are errors", Measure::lines, true, 0, 399},
};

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

// A failure that has never come has its source's whole past without it.
void SurgeWatch::start_unseen(Series& series) const {
  const Counts& past = series.measure == Measure::lines ? pace_of(series).lines : pace_of(series).requests;
  series.usual = {0, past.count, past.seconds};
}

Series* SurgeWatch::start_pattern(const Sighting& seen) {
  Pattern& pattern = seen.pattern;
  if (pattern.text.status >= 400 || pattern.text.level == Level::debug || pattern.count <= kFewestLines)
    return nullptr;
  SeriesKey key{id_of(pattern.key()), Measure::lines, pattern.key()};
  // A line belongs to one program, but may be in many files.
  if (!seen.source.pace->origin.empty())
    key = {hash_pair(key.id, seen.source.id), key.measure, key.pattern, key.id, seen.source.id};
  return pattern.handles.lines = table.obtain(key, [&](Series& series) {
    start_unseen(series);
    // A new calm line was itself the news, and has no usual share until it has lived for a while.
    Counts& usual = series.usual;
    const double life = std::max(1.0, seconds_of(seen.now.log - pattern.text.first_seen));
    if (pattern.text.tone == Tone::calm && life < usual.seconds)
      usual = {0, usual.exposure * life / usual.seconds, life};
    const double earlier =
        static_cast<double>(pattern.count - pattern.this_step) * std::min(1.0, usual.seconds / life);
    usual.count = std::min(earlier, usual.exposure);
  });
}

void SurgeWatch::count_failure(Sighting& seen) {
  Pattern& pattern = seen.pattern;
  const std::uint16_t status = pattern.text.status;
  auto& [whole, part] = pattern.handles.failures;
  if (!is_traffic(pattern)) return;
  if (whole == nullptr) {
    const FailureClass& failures = *std::ranges::find_if(kClasses, [&](const FailureClass& each) {
      return status >= each.from_status && status <= each.to_status;
    });
    whole = table.obtain({failures.id, failures.measure}, [&](Series& series) { start_unseen(series); });
    if (whole == nullptr) return;
    if (const std::uint64_t source = seen.source.id; source != 0) {
      part = table.obtain({hash_pair(whole->id, source), whole->measure, 0, whole->id, source},
                          [&](Series& series) {
                            start_unseen(series);
                            series.name = "in " + seen.source.name;
                          });
    }
  }
  const bool is_sliced = status >= 500 && weight_of(pattern) > 0;
  const std::span<const Label> labels = is_sliced ? slices.labels(seen) : std::span<const Label>();
  for (Series* series : {whole, part}) {
    if (series == nullptr) continue;
    table.count(*series, 1);
    slices.blame(*series, seen);
    if (2 * pattern.this_step >= series->open.count)
      series->example.pattern = pattern.key();  // The commonest.
  }
  // One slice's chronic failures must not hide another's outage.
  for (const Label& label : labels) {
    if (label.sort == Label::Sort::source ||
        (label.sort == Label::Sort::field && slices.share_of(label, &pattern) == 0))
      continue;
    const SeriesKey key{hash_pair(whole->id, label.hash()), whole->measure, pattern.key(), whole->id};
    Series* const slice = table.obtain(key, [&](Series& series) {
      // A new pod or version takes over its part of the chronic failures, so it must learn its own share.
      if (label.sort == Label::Sort::route) start_unseen(series);
      series.name = label.phrase(seen.record.text);
    });
    if (slice == nullptr) continue;
    table.count(*slice, weight_of(pattern));
    keep_example(*slice, seen);
  }
}

// Of the lines or requests during its excursion.
double SurgeWatch::share_of(const Series& series) const {
  const auto total = series.measure == Measure::lines ? &Exposure::lines : &Exposure::requests;
  return std::min(1.0, series.run.counts.count /
                           std::max(1.0, pace_of(series).exposure.*total - series.run.start.*total));
}

// What comes on top of the usual traffic is a visitor's or a job's doing. What takes its place has gone wrong
// with it. Only steady traffic can tell the two apart, and only before its recent rate has caught up.
Harm SurgeWatch::harm_of_outsiders(const Series& series) const {
  const Excursion& run = series.run;
  if (table.setting.now - run.alarmed > kAtOnce) return run.harm;
  const double per_step = pace_of(series).lines.per_second() * seconds_of(kStep);
  const bool is_steady =
      pace_of(series).lines.dispersion() <= kSteadyDispersion * (1 + per_step * kLevelError * kLevelError);
  if (!is_steady || per_step < 1) return Harm::none;
  const double added = pace_of(series).exposure.surplus - run.start.surplus;
  const double extra = run.counts.count - run.expected;
  if (added < (1 - kMost) * extra || extra < kLargeShare / 2 * run.counts.exposure)
    return series.run.is_sudden() ? Harm::internal : Harm::minor;
  return share_of(series) >= kLargeShare ? Harm::minor : Harm::none;
}

Watch::Ruling SurgeWatch::rule_on_pattern(const Series& series, const Pattern& pattern) const {
  const Tone tone = pattern.text.tone;
  // A rare failure has a finding of its own. By the time that it is routine, this is its level.
  if (tone != Tone::calm && !scene.model.head_of(pattern).routine)
    return {Harm::internal, "the line is news by itself", true};
  if (series.run.signs < kStepsToLast) return {Harm::none, kTooBrief};
  Harm harm = tone >= Tone::failure   ? harm_of_failures(series)
              : scene.clock.is_real() ? harm_of_outsiders(series)
                                      : Harm::none;
  // One change may be spread over several patterns, as over tenants.
  double share = 0;
  for (const Series* other : table.notable())
    share += other->measure == Measure::lines && other->pattern != 0 && other->source == series.source
                 ? share_of(*other)
                 : 0;
  if (pattern.text.meaning.sense == Sense::outsider && harm != Harm::internal) harm = Harm::none;
  if (tone == Tone::calm && pattern.text.meaning.trouble < kLargeShare && share < kLargeShare)
    harm = series.usual.count >= kFewestSamples && harm == Harm::internal ? Harm::minor : Harm::none;
  return {harm, harm == Harm::none ? "so little of such a line does no harm" : ""};
}

Watch::Ruling SurgeWatch::rule_on(const Series& series) {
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
    const bool is_brief = series.pattern != 0 && series.run.signs < kStepsToLast;
    return {share_of(series) >= kFeltShare ? Harm::users
            : series.run.is_sudden()       ? Harm::internal
                                           : Harm::minor,
            is_brief ? kTooBrief : ""};
  }
  // One error's own finding says more than that there are errors.
  const bool is_one = shown == nullptr || !scene.model.head_of(*shown).routine ||
                      std::ranges::any_of(table.notable(), [&](const Series* other) {
                        return other->measure == Measure::lines && other->pattern != 0 &&
                               2 * other->run.counts.count >= series.run.counts.count;
                      });
  if (is_one) return {Harm::internal, "one line accounts for it", true};
  // Errors of many kinds say less than as many of one kind.
  const bool is_large =
      series.run.counts.count >= kFewestSamples &&
      share_of(series) * pace_of(series).lines.per_second() >= series.row().ratio * series.usual.per_second();
  return {harm_of_failures(series), is_large && series.run.signs >= kStepsToLast ? "" : "they are too few"};
}

void SurgeWatch::word(const Series& series, Finding& finding) const {
  show_rate(finding, series, series.usual.per_second(), table.setting.now);
  const FailureClass* failures = class_of(series);
  if (failures == nullptr) {
    finding.title = fmt::format("{} came {}{}", quote(series.pattern), finding.reason, where(series));
    return;
  }
  const bool is_of_requests = series.measure == Measure::failed_requests;
  const double all = (is_of_requests ? pace_of(series).requests : pace_of(series).lines).per_second();
  finding.title = fmt::format(
      "{}% of {} {}{}; usually {}%{}", round_rate(100 * share_of(series)),
      is_of_requests ? "requests" : "lines", failures->words, series.name.empty() ? "" : ' ' + series.name,
      round_rate(100 * std::min(1.0, series.usual.per_second() / std::max(all, 1e-9))), where(series));
}

void SurgeWatch::explain(Sighting& seen, std::vector<std::string>& sentences) const {
  double per_second = 0;
  for (const std::uint64_t id = id_of(seen.pattern.key()); const Series& series : table.all())
    per_second += series.family == id || (series.id == id && !table.stream.pace->mixes_files)
                      ? series.usual.per_second()
                      : 0;
  if (per_second > 0)
    sentences.push_back(fmt::format("its rate, usually {} a minute", round_rate(60 * per_second)));
}

}  // namespace oddline
