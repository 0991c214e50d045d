#include "pipeline/series/series.h"

#include <tuple>
#include <utility>

namespace oddline {

using namespace tuning;
using enum MeasureRow::Test;

bool Series::is_ready() const {
  if (range) return range->is_ready;
  if (row().test != deadline_passes)
    return usual.seconds >= seconds_of(kWarmUp) &&
           (row().test == rate_falls || usual.exposure >= kFewestSamples);
  // A daily job is known after a week.
  if (gaps.beats < kFewestBeats) return gaps.beats >= 7 && last - born >= kWeek && gaps.are_regular();
  if (last - born < kWarmUp / 2) return false;
  return gaps.are_regular() || (pace && (last - born >= 6 * kWarmUp || last - born >= 10 * allowed_gap()));
}

std::optional<Duration> Series::time_to_ready(Time now) const {
  const double done = range                           ? range->usual.count() / kFewestSamples
                      : row().test == deadline_passes ? 1.0 * gaps.beats / kFewestBeats
                      : row().test == rate_falls      ? 1
                                                      : usual.exposure / kFewestSamples;
  const bool is_disproved = (range && range->next_review > born + kWarmUp + kStep && done >= 1) ||
                            (measure == Measure::beat_gap && !gaps.are_regular());
  if (is_ready() || is_disproved || done * kFewestBeats < 1) return std::nullopt;
  const double age = std::max(usual.seconds, seconds_of(now - born));
  const Duration warm_up = pace && !gaps.are_regular() ? std::min(6 * kWarmUp, 10 * allowed_gap()) : kWarmUp;
  return std::max({kStep, warm_up - duration_of(age), duration_of(age / done - age)});
}

// The baseline's own error counts in its favour.
double Series::expected_level() const {
  const double error = std::sqrt(dispersion() * usual.count);
  const double exposure = std::max(usual.exposure, 1.0);
  if (row().test == share_rises) return (usual.count + error + 0.5) / exposure;
  // The end of a rush is no drop, and neither is the evening.
  const Profile::Outlook& outlook = profile.outlook(Profile::Of::rates);
  if (run.is_alarm()) return std::min(run.expected / run.counts.exposure, outlook.usual.value_or(INFINITY));
  return std::min(std::max(0.0, usual.count - error) / exposure,
                  outlook.usual.value_or(outlook.of_late.value_or(long_run.mean())));
}

Duration Series::allowed_gap() const {
  if (!pace) return duration_of(gaps.deadline());
  const Profile::Outlook& outlook = profile.outlook(Profile::Of::gaps);
  const double longest = outlook.usual.value_or(outlook.of_late.value_or(0));
  return duration_of(
      std::max(gaps.deadline(), (gaps.are_regular() ? kMissedBeats : kOverLongestGap) * longest));
}

double Series::excess() const {
  const double size = run.evidence / run.bar;
  return row().test == deadline_passes ? size : std::min(size, std::max(1.0, kExcessPerStep * run.signs));
}

bool Series::has_lasted(Time now) const {
  return now - run.alarmed >= (run.harm >= Harm::internal ? kAdoptAfter : kAdoptMinorAfter) &&
         (run.signs >= kFewestBeats || row().test != share_rises);
}

Time Series::deadline() const {
  if (row().test == share_rises || last == Time{} || run.is_alarm() || !is_ready()) return {};
  if (row().test == deadline_passes) return last + allowed_gap();
  const double level = expected_level() / dispersion();
  return level * seconds_of(kAdoptAfter) > kLeastBar ? last + duration_of(kNotable * kLeastBar / level)
                                                     : Time{};
}

// How much better the sample fits `ratio` times the level than the level. For a share, that ratio is of the
// odds.
double Series::log_likelihood_ratio(const Counts& sample, double level, double ratio) const {
  const double cost = row().test == share_rises ? std::log1p((ratio - 1) * level) : (ratio - 1) * level;
  return (sample.count > 0 ? sample.count * std::log(ratio) : 0) - sample.exposure * cost;
}

// The deadline moves, so the peak of a silence is kept as a multiple of the shortest one.
void Series::set_bar(const Setting& setting) {
  const double scale = row().test == deadline_passes ? 1.0 * allowed_gap() / kShortestSilence : 1;
  run.bar = setting.caution * std::max(1.0, peaks.bar(run.since) / scale);
}

bool Series::absorb(const Counts& idle, const Counts& step, const Setting& setting) {
  if (run.is_open() || usual.exposure < 1 || step.exposure < (row().test == share_rises ? step.count : 1))
    return false;
  const double exposure = idle.exposure + step.exposure;
  // The mean includes the sample, or a young one's error would pass for dispersion.
  const double level = (usual.count + step.count) / (usual.exposure + exposure);
  // Evidence grows only from about twice the level, or three quarters of a rate.
  const double rare = row().out_of != nullptr ? (idle.seconds + step.seconds) / seconds_of(kRarestEvent)
                                              : kRarestShare * exposure;
  const auto is_within = [&](double expected) { return step.count * (2 + level) <= 3 * expected; };
  const bool is_usual = row().test == rate_falls    ? step.count >= kMost * level * exposure
                        : step.count < kFewestLines ? is_within(std::max(level * exposure, rare))
                                                    : is_within(level * step.exposure);
  if (!is_usual) return false;
  const double miss = step.count - level * step.exposure;
  const double idle_miss = level * idle.exposure;
  const Counts both{step.count, exposure, idle.seconds + step.seconds,
                    miss * miss + idle_miss * idle_miss / std::max(1.0, idle.seconds / seconds_of(kStep))};
  if (row().test == rate_falls)
    profile.add(Profile::Of::rates, setting.now - duration_of(both.seconds), setting.now, both.count);
  learn(both);
  return true;
}

bool Series::weigh(Counts sample, bool is_idle, const Setting& setting) {
  const bool rises = row().test == share_rises;
  if (rises) sample.exposure = std::max(sample.exposure, sample.count);
  if (sample.exposure <= 0) return false;
  const double steps = is_idle ? std::max(1.0, sample.seconds / seconds_of(kStep)) : 1;
  const double miss =
      sample.count - sample.exposure * (usual.count + sample.count) / (usual.exposure + sample.exposure);
  sample.squares = miss * miss / steps;
  if (!rises)
    profile.add(Profile::Of::rates, setting.now - duration_of(sample.seconds), setting.now, sample.count);
  if ((!run.is_open() && (rises ? miss <= 0 : miss >= 0)) || !is_ready()) {
    learn(sample);
    return run.is_open();
  }
  double level = expected_level();
  // Rare events must not add up over days, nor a rare share over many values.
  const double floor =
      row().out_of != nullptr ? sample.seconds / seconds_of(kRarestEvent) / sample.exposure : kRarestShare;
  if (rises) level = std::min(std::max(level, floor), 1 - kRarestShare);
  const double so_far = run.is_open() ? run.ratio() : sample.mean() / std::max(level, 1e-9);
  const double ratio =
      rises ? std::clamp(so_far, row().ratio, kMostRatio) : std::clamp(so_far, 1 / kMostRatio, row().ratio);
  const double spread =
      std::max(dispersion(), 1 + level * sample.exposure / steps * kLevelError * kLevelError);
  double gain = log_likelihood_ratio(sample, level, ratio) / spread / kLeastBar;
  // A gap alone is for a deadline to judge.
  if (gain > 0) gain = is_idle ? std::min(gain, 2 * kNotable) : std::log1p(gain);
  if (run.is_open() || gain > 0) return follow_excursion(sample, level, gain, spread, setting);
  learn(sample);
  return false;
}

// It calms as the usual level fits better than that at its peak.
void Series::calm_down(const Counts& sample, double level, double gain, double spread) {
  const Counts tail = run.is_alarm() ? run.unlearned : Counts();
  const double at_peak =
      (run.counts.count - tail.count) / std::max(1e-9, run.counts.exposure - tail.exposure);
  const double ratio =
      row().test == share_rises
          ? std::max(at_peak / level * (1 - level) / std::max(kRarestShare, 1 - at_peak), row().ratio)
          : std::clamp(at_peak / level, 1 / kMostRatio, row().ratio);
  // Trouble that comes in pulses must stay away for longer.
  const bool is_unbroken = run.signs * kStep >= kMost * (run.peaked - run.since) && run.signs > kStepsToLast;
  const double most =
      gain > 0 ? -gain * kLeastBar
               : kCalmEvidence * sample.seconds / seconds_of(is_unbroken ? kStepsToLast * kStep : kCalmTime);
  run.calm = std::max(0.0, run.calm + std::min(-log_likelihood_ratio(sample, level, ratio) / spread, most));
}

bool Series::follow_excursion(const Counts& sample, double level, double gain, double spread,
                              const Setting& setting) {
  const bool rises = row().test == share_rises;
  if (!run.is_open()) run.since = setting.now - (rises ? kStep : duration_of(sample.seconds));
  // Most excursions come to nothing, so the bar is looked up only once the least one would make this notable.
  const double notable = kNotable * std::min(1.0, setting.caution);
  if (!run.is_alarm() && run.evidence < notable && run.evidence + gain >= notable) set_bar(setting);
  // Evidence that has drained ends all but an alarm.
  if (run.counts.exposure > 0 && level > 0 && (run.is_alarm() || run.evidence + gain > 0))
    calm_down(sample, level, gain, spread);
  run.evidence = std::max(0.0, run.evidence + gain);
  run.counts.add(sample);
  run.unlearned.add(sample);
  run.expected += level * sample.exposure;
  if (gain > 0) {
    ++run.signs;
    run.last_sign = setting.now;
    if (rises ? run.ratio() >= row().least_ratio : run.ratio() <= row().least_ratio) {
      if (run.evidence > run.peak) std::tie(run.peak, run.peaked) = std::pair(run.evidence, setting.now);
      if (!run.is_alarm() && !setting.teaches && run.evidence >= run.bar && (rises || run.signs > 1))
        run.alarmed = setting.now;
    }
    if (run.is_alarm() && run.peaked == setting.now) run.unlearned = {};
  }
  // The baseline lags behind an excursion, but follows a slow drift.
  if (setting.teaches ? !run.is_alarm() : is_learned() && 10 * run.unlearned.seconds > usual.seconds)
    learn(std::exchange(run.unlearned, {}));
  return run.calm >= kCalmEvidence ||
         (run.evidence == 0 && (!run.is_alarm() || setting.now - run.last_sign >= kRarestEvent));
}

// What only a habit excuses stays out of the baseline, so that the next has the same size, unless it is a
// slow decline.
bool Series::is_learned() const {
  return !run.is_alarm() &&
         (run.peak < 1 || (row().test == rate_falls && run.peaked - run.since > run.peak * kAtOnce));
}

void Series::learn(const Counts& counts) {
  // However thin it is, it remembers enough to judge by.
  if (row().test == share_rises)
    return usual.fold(counts, std::max(seconds_of(kShareMemory),
                                       kRateEvents * usual.seconds / std::max(1.0, usual.exposure)));
  const double enough = kRateEvents * dispersion() / std::max(1e-9, long_run.per_second());
  const double memory = std::clamp(enough, seconds_of(kRateMemory), seconds_of(kAdoptMinorAfter));
  usual.fold(counts, memory);
  long_run.fold(counts, kMostRatio * memory);
}

void Series::wait(const Setting& setting) {
  const double longest = std::max(seconds_of(kShortestSilence), kMissedBeats * gaps.mean);
  if (last == Time{} || (!run.is_open() && kOverHabit * seconds_of(setting.now - last) <= longest) ||
      !is_ready())
    return;
  const double size = 1.0 * (setting.now - last) / allowed_gap();
  if (!run.is_open()) {
    if (kOverHabit * size <= 1) return;
    run.since = last;
    set_bar(setting);
  }
  run.peak = run.evidence = std::max(run.evidence, size);
  run.peaked = run.last_sign = setting.now;
  if (!run.is_alarm() && !setting.teaches && size > run.bar) run.alarmed = setting.now;
}

void Series::distrust(Time now, Duration absence) {
  if (absence > 0s) trusted = std::max(trusted, now + std::min(kLongestTrial, kTrialOverAbsence * absence));
}

void Series::beat(Time first, Time latest) {
  const double gap = seconds_of(first - seen);
  // An outage must not lengthen the deadline. If it is a habit, its peaks will tell.
  if (pace && gaps.beats > 0 && (last == seen || last == Time{}) && run.harm < Harm::users)
    profile.add(Profile::Of::gaps, seen, first, gap);
  if (last == seen) {
    const double longest = gaps.are_regular() ? kTight * gaps.mean + 1 : gaps.deadline();
    const bool is_odd = gaps.beats >= kFewestBeats / 2 && gap > longest;
    // One beat that is late is for the peaks to remember. Two in a row are a new pace.
    const bool is_new_pace =
        std::exchange(was_late, is_odd) || (pace && !gaps.are_regular() && !run.is_alarm());
    if (!is_odd || is_new_pace) gaps.add(is_odd ? std::min(gap, gaps.deadline()) : gap);
    // What keeps time only now and then is no heartbeat.
    if (!pace && !gaps.are_regular() && gaps.beats >= kFewestBeats) distrust(first, first - born);
  }
  // It is back after it was given up.
  if (!pace && last == Time{} && seen > born) distrust(first, first - seen);
  last = seen = latest;
}

void Series::end_excursion(bool adopts, const Setting& setting) {
  const Duration length = run.peaked - run.since;
  peaks.add(row().test == deadline_passes ? 1.0 * length / kShortestSilence : run.peak, run.since, length,
            setting.teaches);
  if (adopts && row().test == deadline_passes) {
    last = {};
    if (!pace) gaps = {};
  } else if (adopts) {
    usual = long_run = {};
    if (row().test == share_rises) usual = {run.counts.count, run.counts.exposure, run.counts.seconds};
  } else if (is_learned() && row().test != deadline_passes) {
    learn(run.unlearned);
  }
  if (run.peak >= kNotable * run.bar) blame.reset();
  run = {};
}

std::size_t Series::memory_bytes() const {
  return sizeof(*this) + name.capacity() + example.text.capacity() + profile.memory_bytes() +
         peaks.memory_bytes() + history.minutes.capacity() * sizeof(History::Minute) +
         (range ? range->memory_bytes() : 0) + (pace ? sizeof(Pace) : 0);
}

}  // namespace oddline
