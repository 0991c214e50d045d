#include "pipeline/watches/absence_watch.h"

#include <fmt/core.h>

namespace oddline {
namespace {

using namespace tuning;

constexpr std::uint64_t kFewestLines = 3;

// That a failure has stopped is good news.
bool can_be_missed(const PatternText& text) {
  return text.level != Level::debug && text.status < 400 &&
         (text.tone == Tone::calm || text.level == Level::info);
}

bool is_streams(const Series& series) { return series.pattern == 0 && series.family == 0; }

double missing_per_second(const Series& series) {
  const Excursion& run = series.run;
  if (series.measure != Measure::rate) return 1 / std::max(1.0, series.gaps.mean());
  return (run.expected - run.counts.count) / std::max(1.0, run.counts.seconds);
}

}  // namespace

Series* AbsenceWatch::find_or_start(std::uint64_t id, Measure measure, const Pattern* pattern) {
  if (Series* series = table.find(id)) return series;
  Series* const series = table.create(id, measure, pattern != nullptr ? pattern->key() : 0);
  if (series == nullptr || pattern == nullptr) return series;
  // A line that started late may be a job on its first run, and must outlast the time that it was missing.
  const Time first =
      table.setting.now - (scene.clock.to_log_time(table.setting.now) - pattern->text.first_seen);
  series->distrust(first, first - scene.began);
  return series;
}

// A line that is written all the time ends a request or a job, and not the program.
bool AbsenceWatch::says_farewell(const Pattern& pattern) const {
  return pattern.text.is_farewell &&
         (pattern.count <= kFewestLines || pattern.count * 500 <= scene.model.totals.records);
}

// The stream is ending on purpose, so a silence that begins now is none.
void AbsenceWatch::let_go() {
  for (const std::uint64_t id : {rate_id(0), gap_id(0)}) {
    Series* const series = table.find(id);
    if (series == nullptr) continue;
    series->trusted = table.setting.now + 2 * kShortestSilence;
    table.note_change(*series);
  }
}

bool AbsenceWatch::count_peer(const Observation& seen, const Pattern& pattern, const Label& peer) {
  if (peer.value.empty()) return has_peers_ && peer.key == "upstream";
  const std::uint64_t id = hash_text(peer.value);
  Series* series = table.find(id);
  has_peers_ = has_peers_ || series != nullptr || (only_peer_ != 0 && only_peer_ != id);
  only_peer_ = id;
  if (!has_peers_) return false;
  if (series == nullptr) {
    series = table.create(id, Measure::rate, 0, rate_id(0));
    if (series == nullptr) return true;
    series->name = peer.name(seen.record.text);
  }
  if (says_farewell(pattern)) series->trusted = seen.now.stream + 2 * kShortestSilence;
  if (pattern.this_step <= Step::kSample && is_traffic(pattern)) weights_.count(table, *series, pattern);
  return true;
}

bool AbsenceWatch::observe(const Observation& seen, const Pattern& pattern,
                           std::span<const Variable> variables) {
  if (!scene.clock.is_real()) return false;
  const Label peer = peer_of(seen.record, variables);
  const bool has_peer = count_peer(seen, pattern, peer);
  if (!can_be_missed(pattern.text)) return has_peer;
  const Senders::Found sender = senders.identify(seen, pattern);
  if (sender.id == 0) return has_peer || sender.is_wanted;
  Series* series = table.find(sender.id);
  if (series == nullptr) {
    series = table.create(sender.id, Measure::beat_gap, pattern.key(),
                          has_peers_ && !peer.value.empty() ? hash_text(peer.value) : 0);
    if (series == nullptr) return true;
    series->name = senders.name_of(seen.record);
    series->gaps = sender.gaps;
    if (sender.gaps.beats > 0) series->born -= duration_of(sender.gaps.beats * sender.gaps.mean());
    // A visitor may keep time too, for a while.
    series->trusted = series->born + std::min<Duration>(series->born - scene.began, 2 * kAdoptMinorAfter);
  }
  keep_example(*series, seen, pattern);
  table.beat(*series, seen.now.stream, seen.now.stream);
  return true;
}

void AbsenceWatch::watch_pattern(const Pattern& pattern, const Step& step) {
  if (Series* beats = find_or_start(gap_id(pattern.key()), Measure::beat_gap, &pattern)) {
    // In a log whose times have no seconds, a few lines at random seem to come every minute.
    const auto& minutes = beats->history.minutes();
    if (pattern.last_seen == floor<std::chrono::minutes>(pattern.last_seen) &&
        pattern.this_step < kLeastBar && pattern.last_seen - beats->seen == 1min && !minutes.empty() &&
        minutes.back().sum != static_cast<float>(pattern.this_step))
      beats->gaps = {};
    beats->history.add(pattern.last_seen, pattern.this_step);
    table.beat(*beats, pattern.first_in_step, pattern.last_seen);
    if (beats->gaps.are_regular()) {
      beats->example.text = pattern.sample;
      beats->example.line = pattern.sample_line;
      beats->example.time = scene.clock.to_log_time(pattern.first_in_step);
    } else {
      beats->example.text.clear();
    }
  }
  if (!step.whole || pattern.text.tone != Tone::calm || static_cast<double>(pattern.count) < kFewestSamples)
    return;
  Series* rate = table.find(rate_id(pattern.key()));
  // Thinner lines would take hours to be missed.
  if (rate == nullptr && static_cast<double>(pattern.count) * seconds_of(kCalmTime) >=
                             seconds_of(step.end.log - pattern.text.first_seen))
    rate = find_or_start(rate_id(pattern.key()), Measure::rate, &pattern);
  if (rate == nullptr) return;
  if (const Duration absence = step.end.stream - rate->seen; absence > kRarestEvent && !rate->run.is_alarm())
    rate->distrust(step.end.stream, absence);
  table.count(*rate, pattern.this_step);
}

void AbsenceWatch::close_step(const Step& step) {
  weights_.close_step(table, step);
  if (!scene.clock.is_real()) return;
  Series* const gaps = find_or_start(gap_id(0), Measure::stream_gap, nullptr);
  // A silence is not also a drop.
  if (step.whole && gaps != nullptr && (!gaps->is_ready() || table.stream_gap <= gaps->allowed_gap()))
    table.pace.exposure.heard_seconds += seconds_of(step.span - Step::kLength);
  if (step.active.empty()) return;
  double calm = 0;
  double lines = 0;
  Time first = Time::max();
  Time latest;
  for (const Pattern* pattern : step.active) {
    lines += pattern->this_step;
    calm += is_traffic(*pattern) && pattern->text.tone == Tone::calm ? pattern->this_step : 0;
    first = std::min(first, pattern->first_in_step);
    latest = std::max(latest, pattern->last_seen);
    if (can_be_missed(pattern->text) && pattern->count >= kFewestLines) watch_pattern(*pattern, step);
    if (!has_peers_ && says_farewell(*pattern)) let_go();
  }
  if (gaps != nullptr) {
    gaps->history.add(latest, lines);
    table.beat(*gaps, first, latest);
  }
  if (Series* rate = step.whole ? find_or_start(rate_id(0), Measure::rate, nullptr) : nullptr)
    table.count(*rate, calm);
}

void AbsenceWatch::pass_time(const Gap& gap) {
  Series* const gaps = table.find(gap_id(0));
  if (gaps == nullptr) return;
  table.stream_gap = gap.observed ? gap.now.stream - gaps->seen : Duration::max();
  if (table.stream_gap >= kStep) table.wait(*gaps);
}

// As in a rollout, or when a release rewords a line. A newcomer takes the place of only one that has stopped.
bool AbsenceWatch::is_replaced(const Series& series) {
  const Time since = series.run.since;
  const bool has_stopped = series.measure != Measure::rate || series.run.ratio() < kLargeShare;
  if (series.name.empty()) {
    // A line that still comes has not been reworded.
    if (2 * (table.setting.now - series.seen) < table.setting.now - since) return false;
    const Time log_since = scene.clock.to_log_time(since);
    const double missing = missing_per_second(series) * seconds_of(table.setting.now - since);
    return std::ranges::any_of(scene.model.patterns(), [&](const auto& entry) {
      const Pattern& other = entry.second;
      return other.text.first_seen > log_since - kAtOnce && other.text.tone == Tone::calm &&
             other.count > 1 && other.key() != series.pattern &&
             other.last_seen > (since + (table.setting.now - since) / 2) &&
             2.0 * static_cast<double>(other.count) >= missing;
    });
  }

  for (auto& [id, other] : table.all()) {
    if (other.measure != series.measure || other.pattern != series.pattern || other.name.empty() ||
        &other == &series || other.born < since - kWarmUp || other.born < series.born + kCalmTime ||
        other.seen <= since || (has_stopped && other.has_replaced))
      continue;
    other.has_replaced = other.has_replaced || has_stopped;
    other.trusted = std::min(other.trusted, other.born);
    return true;
  }
  return false;
}

// Why it is only the mirror of something else, if it is.
std::string_view AbsenceWatch::explanation_of(const Series& series) const {
  if (series.measure == Measure::stream_gap) return "";
  const double ratio = series.measure == Measure::rate ? series.run.ratio() : 0;
  if (const Series* stream = table.find(rate_id(0));
      stream != nullptr && stream != &series && series.measure == Measure::rate) {
    const double ebb = stream->run.is_open() ? stream->run.ratio() : 1;
    if (ebb < 1 - kLargeShare && 2 * ratio + kAlmostNone >= ebb) return "all traffic fell with it";
  }
  for (const Series* other : table.notable()) {
    const bool is_whole = other->pattern == series.pattern && series.pattern != 0 && other != &series &&
                          other->name.empty() && other->row().kind != Kind::surge &&
                          other->row().kind != Kind::value;
    if (is_whole && (other->run.incident != 0 || other->run.withheld == kAnswered))
      return "the line's own finding tells of it";
    if (series.measure != Measure::rate || !series.name.empty() || other->row().kind != Kind::surge) continue;
    const Excursion& surge = other->run;
    // Chance may have opened either of them a little earlier than the other.
    const double seconds =
        abs(surge.since - series.run.since) <= kAtOnce ? series.run.counts.seconds : surge.counts.seconds;
    if ((surge.harm != Harm::none || !surge.is_alarm()) &&
        2 * (surge.counts.count - surge.expected) >= missing_per_second(series) * seconds)
      return "other lines have taken its place";
  }
  return "";
}

Harm AbsenceWatch::harm_of(const Series& series) const {
  const Excursion& run = series.run;
  const bool is_sudden = run.is_sudden();
  if (series.measure == Measure::beat_gap) {
    // A request that keeps time is somebody else's monitor or robot.
    const PatternText& text = pattern(series.pattern)->text;
    // A slow beat that has been known only for hours may be part of something that comes and goes.
    const double interval = series.gaps.mean();
    const bool is_proven = interval <= seconds_of(kCalmTime) + 1 || series.gaps.beats >= kRateEvents ||
                           series.gaps.beats * interval >= seconds_of(kLongestTrial);
    return is_proven && text.tone == Tone::calm && text.meaning.trouble < kLargeShare && text.status == 0 &&
                   text.meaning.sense != Sense::outsider
               ? Harm::internal
               : Harm::minor;
  }
  if (series.measure == Measure::stream_gap) {
    const Duration deadline = duration_of(run.bar * seconds_of(series.allowed_gap()));
    const Profile::Outlook& gaps = series.profile.outlook(Profile::Of::gaps);
    const double gap = seconds_of(run.peaked - run.since);
    const bool is_unheard_of = gap > kOverHabit * gaps.of_late.value_or(0);
    const bool never_sleeps = gaps.of_late.value_or(0) <= seconds_of(kSeasonSlack);
    const bool was_steady =
        never_sleeps && duration_of(series.gaps.deadline()) <= kCalmTime && deadline <= kRarestEvent;
    if (deadline <= kAtOnce || (is_unheard_of && (was_steady || series.gaps.are_regular())))
      return Harm::users;
    // A stream that fades out may be having its evening, and one that says little may have nothing to say.
    const Series* rate = table.find(rate_id(0));
    const double missed = rate != nullptr && gaps.usual ? gap * rate->expected_level() : 0;
    if (deadline <= kSeasonSlack && gaps.usual &&
        (missed >= kManyLines * std::max(1.0, gap / seconds_of(kSeasonSlack)) ||
         (is_unheard_of && never_sleeps)))
      return Harm::users;
    return (series.gaps.are_regular() && 2 * gap > gaps.of_late.value_or(0)) ||
                   (deadline <= kSeasonSlack && is_unheard_of)
               ? Harm::minor
               : Harm::none;
  }
  const Profile::Outlook& outlook = series.profile.outlook(Profile::Of::rates);
  const bool has_stopped = run.ratio() < kLargeShare;
  const bool is_busy =
      run.expected >= kManyLines * std::max(1.0, run.counts.seconds / seconds_of(kSeasonSlack));
  const bool was_so_yesterday = outlook.yesterday && 2 * run.counts.mean() >= *outlook.yesterday;
  // The baseline has followed an evening most of the way down.
  const bool had_faded =
      was_so_yesterday || kTight * run.expected < series.long_run.mean() * run.counts.exposure;
  if (!outlook.usual && !is_sudden)
    return has_stopped && is_busy && !had_faded && is_streams(series) ? Harm::minor : Harm::none;
  if (!outlook.usual && was_so_yesterday) return Harm::minor;
  if (is_streams(series))
    return is_sudden || (has_stopped && is_busy) ? Harm::users : is_busy ? Harm::minor : Harm::none;
  // One sort of request may stop because whoever sent it has.
  const bool is_ours = series.pattern == 0 || pattern(series.pattern)->text.status == 0;
  if (has_stopped)
    return is_sudden && is_ours ? Harm::internal : is_sudden || is_busy ? Harm::minor : Harm::none;
  // What a stream's lines are made of shifts all the time. A peer's part of the work does not.
  const bool is_major =
      series.pattern == 0 || run.expected >= kLargeShare * (table.pace.exposure.lines - run.start.lines);
  return is_sudden && is_major ? Harm::minor : Harm::none;
}

Watch::Ruling AbsenceWatch::rule_on(Series& series) {
  const Pattern* missed = pattern(series.pattern);
  if (series.pattern != 0 && (missed == nullptr || scene.model.is_superseded(*missed)))
    return {.is_adopted = true};
  const Time since = series.run.since;
  for (const Series* whole : {&series, table.find(series.family), table.find(rate_id(0))}) {
    if (whole != nullptr && (whole->id != 0 || whole == &series) && since < whole->trusted)
      return {.is_adopted = true};
  }
  if (!is_streams(series) && table.setting.now - series.run.alarmed <= kAtOnce && is_replaced(series))
    return {.is_adopted = true};
  const Harm harm = harm_of(series);
  if (const std::string_view explanation = explanation_of(series); !explanation.empty())
    return {harm, explanation, true};
  return {harm, harm == Harm::none ? "such a lull may be the time of day, or chance" : ""};
}

void AbsenceWatch::word(Series& series, Finding& finding) {
  const Time now = table.setting.now;
  if (series.measure == Measure::rate) {
    const RateEvidence rate =
        rate_of(series, series.run.expected / std::max(1.0, series.run.counts.seconds), now);
    finding.reason =
        fmt::format("{} a minute; usually {}", round_rate(rate.observed), round_rate(rate.usual_low));
    finding.title = fmt::format("{} fell to {}",
                                series.pattern != 0   ? quote(series)
                                : series.name.empty() ? "lines"
                                                      : "lines of " + series.name,
                                finding.reason);
    finding.evidence = rate;
    return;
  }
  const Duration gap = series.run.last_sign - series.run.since;
  const Series* rate = series.name.empty() ? table.find(rate_id(series.pattern)) : nullptr;
  const double per_second =
      std::max(1 / std::max(1.0, series.gaps.mean()), rate != nullptr ? rate->usual.mean() : 0);
  const Duration usual = duration_of(series.gaps.are_regular() ? series.gaps.mean() : 1 / per_second);
  const bool is_back = series.seen >= series.run.last_sign;
  const std::string length =
      fmt::format("for {}{}; usually every {}", format_duration(gap), is_back ? ", and is back" : "",
                  format_duration(std::max<Duration>(1s, usual)));
  finding.evidence =
      RateEvidence{0, 60 * per_second, 60 * per_second,
                   series.name.empty() ? series.history.sums_until(now) : std::vector<double>()};
  if (series.pattern != 0) {
    const std::string words = fmt::format("{} {}{}", is_back ? "did not come" : "has not come",
                                          series.name.empty() ? "" : "from " + series.name + ' ', length);
    finding.title = quote(series) + ' ' + words;
    finding.reason = "this line " + words;
    return;
  }
  finding.title = finding.reason = (is_back ? "was silent " : "nothing at all ") + length;
  // The clock believes a long gap only at the second record after it, so the latest one ended the silence.
  if (const Time began = scene.clock.to_log_time(series.run.since);
      finding.time > began + gap / 2 && !finding.before.empty()) {
    finding.after = {std::exchange(finding.text, std::move(finding.before.back()))};
    finding.before.pop_back();
    finding.time = began;
    finding.line -= finding.line > 0 ? 1 : 0;
  }
}

void AbsenceWatch::explain(const Pattern& pattern, std::span<const Variable>,
                           std::vector<std::string>& sentences) const {
  if (const Series* beats = table.find(gap_id(pattern.key())); beats != nullptr && beats->is_ready())
    sentences.push_back("that it comes every " +
                        format_duration(std::max<Duration>(1s, duration_of(beats->gaps.mean()))));
}

}  // namespace oddline
