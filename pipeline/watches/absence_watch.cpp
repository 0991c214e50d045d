#include "pipeline/watches/absence_watch.h"

#include <fmt/core.h>

namespace oddline {
namespace {

using namespace tuning;

// That a failure has stopped is good news.
bool can_be_missed(const PatternText& text) {
  return text.level != Level::debug && text.status < 400 &&
         (text.tone == Tone::calm || text.level == Level::info);
}

bool is_of_source(const Series& series) { return series.pattern == 0 && series.family == 0; }
bool is_of_peer(const Series& series) { return series.pattern == 0 && series.family != 0; }
bool has_stopped(const Series& series) {
  return series.measure != Measure::rate || series.run.ratio() < kLargeShare;
}

double missing_per_second(const Series& series) {
  const Excursion& run = series.run;
  if (series.measure != Measure::rate) return 1 / std::max(1.0, series.gaps.mean);
  return (run.expected - run.counts.count) / std::max(1.0, run.counts.seconds);
}

}  // namespace

Series* AbsenceWatch::series_of(const Pattern& pattern, std::uint64_t id, Measure measure) {
  return table.obtain({id, measure, pattern.key()}, [&](Series& series) {
    // A line that started late may be a job on its first run, and must outlast the time that it was missing.
    const Time first = series.born - (scene.clock.to_log_time(series.born) - pattern.text.first_seen);
    series.distrust(first, first - scene.began);
  });
}

// A visitor or a job may keep time too, for a while.
void AbsenceWatch::put_on_probation(Series& series) const {
  series.trusted = series.born + std::min<Duration>(series.born - scene.began, 2 * kAdoptMinorAfter);
}

Series* AbsenceWatch::rate_of(const Series& source) {
  return table.obtain({.id = rate_id(source.id), .measure = Measure::rate, .source = source.id},
                      [&](Series& series) {
                        series.name = source.name;
                        if (source.id != 0) put_on_probation(series);
                      });
}

// A silence that begins now is none. A line that is written all the time ends only a request or a job.
void AbsenceWatch::let_go(Sighting& seen) {
  const std::uint64_t count = seen.pattern.count;
  if (count > kFewestLines &&
      static_cast<double>(count) > kHardlyEver * static_cast<double>(scene.model.totals.records))
    return;
  const auto excuse = [&](Series* series) {
    if (series == nullptr) return;
    series->trusted = std::max(series->trusted, seen.now.stream + 2 * kShortestSilence);
    table.note_change(*series);
  };
  if (has_peers_) excuse(table.find(hash_text(slices.peer(seen).value)));
  if (!has_peers_) excuse(rate_of(table.stream));
  if (seen.source.id != 0) excuse(rate_of(seen.source));
}

bool AbsenceWatch::count_peer(Sighting& seen) {
  const Label peer = slices.peer(seen);
  if (peer.value.empty()) return has_peers_ && peer.key == "upstream";
  const std::uint64_t id = hash_text(peer.value);
  has_peers_ = has_peers_ || table.find(id) != nullptr || (only_peer_ != 0 && only_peer_ != id);
  only_peer_ = id;
  if (!has_peers_) return false;
  Series* const series = table.obtain({id, Measure::rate, 0, rate_id(0)},
                                      [&](Series& started) { started.name = peer.name(seen.record.text); });
  if (series == nullptr || !is_traffic(seen.pattern)) return true;
  series->source = seen.source.id;
  table.count(*series, weight_of(seen.pattern));
  return true;
}

void AbsenceWatch::follow_sender(Sighting& seen) {
  Pattern& pattern = seen.pattern;
  Handles& handles = pattern.handles;
  if (handles.beats == nullptr) handles.beats = table.find(pattern.key());
  if (handles.beats == nullptr) {
    handles.next_trial = can_be_missed(pattern.text) ? 2 * pattern.count : UINT64_MAX;
    return;
  }
  std::optional<std::uint64_t>& place = handles.beats->sender_place;
  if (!place) place = senders.hold_trial(seen);
  const std::uint64_t sender = place ? senders.sender_at(*place, seen) : 0;
  if (sender == 0) return;
  const SeriesKey key{hash_pair(pattern.key(), sender), Measure::beat_gap, pattern.key(), 0, seen.source.id};
  Series* const series = table.obtain(key, [&](Series& started) {
    started.name = senders.name_of(seen);
    started.family = has_peers_ ? hash_text(slices.peer(seen).value) : 0;
    put_on_probation(started);
  });
  // The choice was wrong unless most records keep their sender's time.
  Counts& timely = handles.beats->usual;
  timely.add({series != nullptr && series->gaps.beats > 1 && series->gaps.are_regular() ? 1.0 : 0, 1});
  if (timely.exposure >= kRateEvents * kFewestBeats && std::exchange(timely, {}).mean() < 0.5) {
    place.reset();
    handles.next_trial = 2 * pattern.count;
  }
  if (series == nullptr) return;
  // The pattern's records in one of its rounds.
  series->usual.count = static_cast<double>(pattern.count) - std::exchange(series->exposed, pattern.count);
  keep_example(*series, seen);
  table.beat(*series, seen.now.stream, seen.now.stream);
}

void AbsenceWatch::watch_pattern(Pattern& pattern, const Step& step) {
  Handles& handles = pattern.handles;
  const std::uint64_t source = handles.source != nullptr ? handles.source->id : 0;
  if (handles.beats == nullptr) handles.beats = series_of(pattern, pattern.key(), Measure::beat_gap);
  if (Series* beats = handles.beats) {
    // In a log whose times have no seconds, a few lines at random seem to come every minute.
    const auto& minutes = beats->history.minutes;
    if (pattern.last_seen - beats->seen == 1min &&
        pattern.last_seen == floor<std::chrono::minutes>(pattern.last_seen) &&
        pattern.this_step < kLeastBar && !minutes.empty() &&
        minutes.back().sum != static_cast<float>(pattern.this_step))
      beats->gaps = {};
    beats->source = source;
    beats->history.add(pattern.last_seen, pattern.this_step);
    table.beat(*beats, pattern.first_in_step, pattern.last_seen);
  }
  const auto count = static_cast<double>(pattern.count);
  if (!step.whole || pattern.text.tone != Tone::calm || count < kFewestSamples) return;
  // Thinner lines would take hours to be missed.
  if (handles.rate == nullptr &&
      count * seconds_of(kCalmTime) >= seconds_of(step.end.log - pattern.text.first_seen))
    handles.rate = series_of(pattern, rate_id(pattern.key()), Measure::rate);
  Series* const rate =
      handles.rate != nullptr ? handles.rate : handles.rate = table.find(rate_id(pattern.key()));
  if (rate == nullptr) return;
  if (const Duration absence = step.end.stream - rate->seen; absence > kRarestEvent && !rate->run.is_alarm())
    rate->distrust(step.end.stream, absence);
  rate->source = source;
  table.count(*rate, pattern.this_step);
}

void AbsenceWatch::close_step(const Step& step) {
  // A silence is not also a drop.
  Series& stream = table.stream;
  if (step.whole && step.span > Step::kLength &&
      (table.stream_gap <= kShortestSilence || !stream.is_ready() ||
       table.stream_gap <= stream.allowed_gap()))
    stream.pace->exposure.heard_seconds += seconds_of(step.span - Step::kLength);
  for (Pattern* pattern : step.active) {
    if (can_be_missed(pattern->text) && pattern->count >= kFewestLines) watch_pattern(*pattern, step);
  }
  for (Series* source : table.heard()) {
    const Pace::Open& open = source->pace->open;
    source->history.add(open.latest, open.records);
    table.beat(*source, open.first, open.latest);
    Series* const rate = rate_of(*source);
    if (rate != nullptr && step.whole) table.count(*rate, open.calm);
  }
}

// As when a release rewords a line. One that still comes has not been.
bool AbsenceWatch::is_reworded(const Series& series) const {
  const Duration length = table.setting.now - series.run.since;
  if (2 * (table.setting.now - series.seen) < length) return false;
  const Time log_since = scene.clock.to_log_time(series.run.since);
  return std::ranges::any_of(scene.model.patterns() | std::views::values, [&](const Pattern& other) {
    return other.text.first_seen > log_since - kAtOnce && other.text.tone == Tone::calm && other.count > 1 &&
           other.key() != series.pattern && other.last_seen > series.run.since + length / 2 &&
           2.0 * static_cast<double>(other.count) >= missing_per_second(series) * seconds_of(length);
  });
}

// As in a rollout. A newcomer takes the place of only one that has stopped.
bool AbsenceWatch::is_replaced(const Series& series) {
  const Time since = series.run.since;
  Series* newcomer = nullptr;
  for (Series& other : table.all()) {
    if (other.measure == series.measure && other.pattern == series.pattern && !other.name.empty() &&
        is_of_source(other) == is_of_source(series) &&
        other.born >= std::max(since - kWarmUp, series.born + kCalmTime) && other.seen > since &&
        !(has_stopped(series) && other.has_replaced) && (newcomer == nullptr || other.id < newcomer->id))
      newcomer = &other;
  }
  if (newcomer == nullptr) return false;
  newcomer->has_replaced = newcomer->has_replaced || has_stopped(series);
  newcomer->trusted = std::min(newcomer->trusted, newcomer->born);
  return true;
}

// If one timer writes the line and has not missed a beat, then what came round in it was only a number.
bool AbsenceWatch::is_no_sender(const Series& series) const {
  const Series* const line = table.find(series.pattern);
  const Pattern& written = *pattern(series.pattern);
  const double in_round = series.usual.count;
  if (line == nullptr || !line->sender_place || 2 * line->usual.count < line->usual.exposure) return true;
  if (!line->gaps.are_regular() || in_round * line->gaps.mean > kTight * series.gaps.mean) return false;
  const double rounds = seconds_of(written.last_seen - series.seen) / series.gaps.mean;
  return in_round > 0 && rounds > 1 &&
         static_cast<double>(written.count) - series.exposed > in_round * rounds - 0.5;
}

// Whether the other peers have taken all of its lines. Nothing while that is lost in the noise of theirs.
std::optional<bool> AbsenceWatch::is_taken_over(const Series& peer) const {
  const Exposure& now = table.stream.pace->exposure;
  const double missing = peer.run.expected - peer.run.counts.count;
  const double lost = peer.run.start.surplus - now.surplus;
  const double noise = std::sqrt(now.lines - peer.run.start.lines);
  if (lost > kMost * missing) return false;
  return missing >= kSteadyDispersion * noise ? std::optional(2 * lost < missing) : std::nullopt;
}

// Why it is only the mirror of something else, if it is.
std::string_view AbsenceWatch::explanation_of(const Series& series) const {
  const Series& source = table.source(series.source);
  if (series.pace) return "";
  if (source.id != 0 && source.seen <= series.run.since + kStep && source.is_ready())
    return "its source is silent";
  const bool is_rate = series.measure == Measure::rate;
  for (const Series* whole : {table.find(rate_id(0)), table.find(rate_id(source.id))}) {
    const double ebb =
        is_rate && !is_of_source(series) && whole != nullptr && whole->run.is_open() ? whole->run.ratio() : 1;
    if (ebb < 1 - kLargeShare && 2 * series.run.ratio() + kAlmostNone >= ebb)
      return "all traffic fell with it";
  }
  for (const Series* other : table.notable()) {
    const Excursion& run = other->run;
    const Kind kind = other->row().kind;
    const bool is_its_whole = series.pattern != 0 ? other->pattern == series.pattern && other->name.empty()
                                                  : other == &source && source.id != 0;
    if (is_its_whole && other != &series && (kind == Kind::silence || kind == Kind::drop) &&
        (run.incident != 0 || run.withheld == kAnswered))
      return "another finding tells of it";
    if (!is_rate || is_of_peer(series) || kind != Kind::surge || (run.harm == Harm::none && run.is_alarm()))
      continue;
    // Chance may have opened either of them a little earlier than the other.
    const double seconds =
        abs(run.since - series.run.since) <= kAtOnce ? series.run.counts.seconds : run.counts.seconds;
    if (2 * (run.counts.count - run.expected) >= missing_per_second(series) * seconds)
      return "other lines have taken its place";
  }
  return "";
}

Harm AbsenceWatch::harm_of_silence(const Series& series) const {
  const Excursion& run = series.run;
  if (!series.pace) {
    // A slow beat that has been known only for hours may be part of something that comes and goes.
    const bool is_proven = series.gaps.mean <= seconds_of(kCalmTime) + 1 ||
                           series.gaps.beats >= kRateEvents ||
                           series.gaps.beats * series.gaps.mean >= seconds_of(kLongestTrial);
    // A request that keeps time is somebody else's monitor or robot.
    const PatternText& text = pattern(series.pattern)->text;
    const bool is_ours = text.tone == Tone::calm && text.meaning.trouble < kLargeShare && text.status == 0 &&
                         text.meaning.sense != Sense::outsider;
    return is_proven && is_ours ? Harm::internal : Harm::minor;
  }
  const Duration deadline = duration_of(run.bar * seconds_of(series.allowed_gap()));
  const Profile::Outlook& gaps = series.profile.outlook(Profile::Of::gaps);
  const double gap = seconds_of(run.peaked - run.since);
  const bool is_unheard_of = gap > kOverHabit * gaps.of_late.value_or(0);
  const bool never_sleeps = gaps.of_late.value_or(0) <= seconds_of(kSeasonSlack);
  const bool was_steady =
      never_sleeps && duration_of(series.gaps.deadline()) <= kCalmTime && deadline <= kRarestEvent;
  if (deadline <= kAtOnce || (is_unheard_of && (was_steady || series.gaps.are_regular()))) return Harm::users;
  // A stream that fades out may be having its evening, and one that says little may have nothing to say.
  const Series* rate = table.find(rate_id(series.id));
  const double missed = rate != nullptr && gaps.usual ? gap * rate->expected_level() : 0;
  if (deadline <= kSeasonSlack && gaps.usual &&
      ((missed >= kManyLines * std::max(1.0, gap / seconds_of(kSeasonSlack))) ||
       (is_unheard_of && never_sleeps)))
    return Harm::users;
  return deadline <= kSeasonSlack && is_unheard_of ? Harm::minor : Harm::none;
}

Harm AbsenceWatch::harm_of_drop(const Series& series) const {
  const Excursion& run = series.run;
  const Profile::Outlook& outlook = series.profile.outlook(Profile::Of::rates);
  const bool is_busy =
      run.expected >= kManyLines * std::max(1.0, run.counts.seconds / seconds_of(kSeasonSlack));
  const bool was_so_yesterday = outlook.yesterday && 2 * run.counts.mean() >= *outlook.yesterday;
  // The baseline has followed an evening most of the way down.
  const bool had_faded =
      was_so_yesterday || kTight * run.expected < series.long_run.mean() * run.counts.exposure;
  if (!outlook.usual && !run.is_sudden())
    return has_stopped(series) && is_busy && !had_faded && is_of_source(series) ? Harm::minor : Harm::none;
  if (!outlook.usual && was_so_yesterday) return Harm::minor;
  if (is_of_source(series))
    return run.is_sudden() || (has_stopped(series) && is_busy) ? Harm::users
           : is_busy                                           ? Harm::minor
                                                               : Harm::none;
  // One sort of request may stop because whoever sent it has.
  const bool is_ours = series.pattern == 0 || pattern(series.pattern)->text.status == 0;
  if (has_stopped(series))
    return run.is_sudden() && is_ours   ? Harm::internal
           : run.is_sudden() || is_busy ? Harm::minor
                                        : Harm::none;
  // What a stream's lines are made of shifts all the time. A peer's part of the work does not, nor does a
  // line of ours that has been steady.
  const bool is_steady = series.pattern == 0 || (is_ours && series.dispersion() < kTight);
  return run.is_sudden() && is_steady ? Harm::minor : Harm::none;
}

Watch::Ruling AbsenceWatch::rule_on(const Series& series) {
  const Excursion& run = series.run;
  const Pattern* missed = pattern(series.pattern);
  if (series.pattern != 0 && (missed == nullptr || scene.model.is_superseded(*missed)))
    return {.is_adopted = true};
  for (const std::uint64_t id : {series.id, series.family, rate_id(series.source), rate_id(0)}) {
    if (const Series* whole = table.find(id); whole != nullptr && run.since < whole->trusted)
      return {.is_adopted = true};
  }
  // A file that only the baseline had is not missed.
  if (series.source != 0 && table.source(series.source).seen < scene.baseline_ended)
    return {.is_adopted = true};
  const bool is_fresh = table.setting.now - run.alarmed <= kAtOnce;
  const bool is_sender = series.pattern != 0 && !series.name.empty();
  if (is_fresh && (series.name.empty() ? series.pattern != 0 && is_reworded(series)
                                       : (is_sender && is_no_sender(series)) || is_replaced(series)))
    return {.is_adopted = true};
  Harm harm = series.measure == Measure::rate ? harm_of_drop(series) : harm_of_silence(series);
  // One program of many is not all that users get.
  if (is_of_source(series) && series.source != 0 && table.source(series.source).pace->origin.empty())
    harm = std::min(harm, Harm::internal);
  if (const std::string_view explanation = explanation_of(series); !explanation.empty())
    return {harm, explanation, true};
  if (is_of_peer(series) && has_stopped(series) && harm != Harm::none &&
      (run.incident == 0 ? is_fresh : run.harm == Harm::none)) {
    const std::optional<bool> has_left = run.incident != 0 ? true : is_taken_over(series);
    if (has_left != false) return {Harm::none, has_left ? "" : "the other peers may have taken its lines"};
  }
  return {harm, harm == Harm::none ? "such a lull may be the time of day, or chance" : ""};
}

void AbsenceWatch::word(const Series& series, Finding& finding) const {
  const Time now = table.setting.now;
  const Excursion& run = series.run;
  if (series.measure == Measure::rate) {
    show_rate(finding, series, run.expected / std::max(1.0, run.counts.seconds), now);
    const std::string what = series.pattern != 0   ? quote(series.pattern)
                             : series.name.empty() ? "lines"
                                                   : "lines of " + series.name;
    const bool has_left =
        is_of_peer(series) && run.is_alarm() && run.harm == Harm::none && run.withheld.empty();
    finding.title = has_left ? series.name + " has left, and the others have taken its lines"
                             : what + " fell to " + finding.reason;
    return;
  }
  const Duration gap = run.last_sign - run.since;
  const Series* rate = table.find(rate_id(series.id));
  const double per_second =
      std::max(1 / std::max(1.0, series.gaps.mean), rate != nullptr ? rate->usual.mean() : 0);
  const Duration usual = duration_of(series.gaps.are_regular() ? series.gaps.mean : 1 / per_second);
  const bool is_back = series.seen >= run.last_sign;
  const std::string length =
      fmt::format("for {}{}; usually every {}", format_duration(gap), is_back ? ", and is back" : "",
                  format_duration(std::max<Duration>(1s, usual)));
  const std::string from = series.name.empty() ? "" : "from " + series.name + ' ';
  finding.evidence =
      RateEvidence{0, 60 * per_second, 60 * per_second,
                   series.history.minutes.empty() ? std::vector<double>() : series.history.sums_until(now)};
  if (series.pattern != 0) {
    const std::string words = (is_back ? "did not come " : "has not come ") + from + length;
    finding.title = quote(series.pattern) + ' ' + words;
    finding.reason = "this line " + words;
    return;
  }
  finding.reason =
      (is_back ? series.name + (from.empty() ? "" : " ") + "was silent " : "nothing at all " + from) + length;
  finding.title = finding.reason;
  // The clock believes a long gap only at the second record after it, so the latest one ended the silence.
  if (const Time began = scene.clock.to_log_time(run.since);
      finding.time > began + gap / 2 && !finding.before.empty()) {
    finding.after = {std::exchange(finding.text, std::move(finding.before.back()))};
    finding.before.pop_back();
    finding.time = began;
    finding.line -= finding.line > 0 ? 1 : 0;
  }
}

void AbsenceWatch::explain(Sighting& seen, std::vector<std::string>& sentences) const {
  if (const Series* beats = table.find(seen.pattern.key()); beats != nullptr && beats->is_ready())
    sentences.push_back("that it comes every " +
                        format_duration(std::max<Duration>(1s, duration_of(beats->gaps.mean))));
}

}  // namespace oddline
