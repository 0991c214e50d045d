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
  if (gaps.beats < kFewestBeats)
    return gaps.beats >= 7 && last - born >= std::chrono::weeks(1) && gaps.are_regular();
  if (last - born < kWarmUp / 2) return false;
  if (measure != Measure::stream_gap) return gaps.are_regular();
  return last - born >= 6 * kWarmUp || gaps.are_regular() || last - born >= 10 * allowed_gap();
}

std::optional<Duration> Series::time_to_ready(Time now) const {
  const bool is_timed = row().test == deadline_passes;
  const double samples = range                      ? range->usual.count()
                         : is_timed                 ? gaps.beats
                         : row().test == rate_falls ? kFewestSamples
                                                    : usual.exposure;
  const double needed = is_timed ? kFewestBeats : kFewestSamples;
  const bool is_disproved = (range && range->next_review > born + kWarmUp + kStep && samples >= needed) ||
                            (measure == Measure::beat_gap && !gaps.are_regular());
  if (is_ready() || is_disproved || samples < 2) return std::nullopt;
  const double age = std::max(usual.seconds, seconds_of(now - born));
  const Duration warm_up = measure == Measure::stream_gap && !gaps.are_regular()
                               ? std::min(6 * kWarmUp, 10 * allowed_gap())
                               : kWarmUp;
  return std::max({kStep, warm_up - duration_of(age), duration_of(age * (needed / samples - 1))});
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
  if (measure != Measure::stream_gap) return duration_of(gaps.deadline());
  const Profile::Outlook& outlook = profile.outlook(Profile::Of::gaps);
  const double longest = outlook.usual.value_or(outlook.of_late.value_or(0));
  return duration_of(
      std::max(gaps.deadline(), (gaps.are_regular() ? kMissedBeats : kOverLongestGap) * longest));
}

double Series::excess() const {
  const double size = run.evidence / run.bar;
  return row().test == deadline_passes ? size : std::min(size, std::max(1.0, kExcessPerStep * run.signs));
}

Time Series::deadline() const {
  if (last == Time{} || run.is_alarm() || row().test == share_rises || measure == Measure::stream_gap ||
      !is_ready())
    return {};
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
double Series::peak_scale() const {
  return row().test == deadline_passes ? 1.0 * allowed_gap() / kShortestSilence : 1;
}

void Series::open_excursion(Time since, const Setting& setting) {
  run.since = since;
  run.bar = setting.caution * std::max(1.0, peaks.bar(since) / peak_scale());
}

bool Series::weigh(Counts sample, bool is_idle, const Setting& setting) {
  const bool rises = row().test == share_rises;
  if (rises) sample.exposure = std::max(sample.exposure, sample.count);
  if (sample.exposure <= 0) return false;
  // The mean includes the sample, or a young one's error would pass for dispersion.
  const double miss =
      sample.count - sample.exposure * (usual.count + sample.count) / (usual.exposure + sample.exposure);
  sample.squares = miss * miss / (is_idle ? std::max(1.0, sample.seconds / seconds_of(kStep)) : 1);
  if (!rises)
    profile.add(Profile::Of::rates, setting.now - duration_of(sample.seconds), setting.now, sample.count);

  const bool may_be_sign = rises ? miss > 0 : miss < 0;
  if ((!run.is_open() && !may_be_sign) || !is_ready()) {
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
  const double expected = level * std::min(sample.exposure, sample.exposure * seconds_of(kStep) /
                                                                std::max(1.0, is_idle ? sample.seconds : 1));
  const double spread = std::max(dispersion(), 1 + expected * kLevelError * kLevelError);
  double gain = log_likelihood_ratio(sample, level, ratio) / spread / kLeastBar;
  // A gap alone is for a deadline to judge.
  if (gain > 0) gain = is_idle ? std::min(gain, 2 * kNotable) : std::log1p(gain);
  if (!run.is_open() && gain <= 0) {
    learn(sample);
    return false;
  }
  return follow_excursion(sample, level, gain, spread, setting);
}

bool Series::follow_excursion(const Counts& sample, double level, double gain, double spread,
                              const Setting& setting) {
  const bool rises = row().test == share_rises;
  if (!run.is_open()) run.since = setting.now - (rises ? kStep : duration_of(sample.seconds));
  // Most excursions come to nothing, so the bar is looked up only once the least one would make this notable.
  if (const double notable = kNotable * std::min(1.0, setting.caution);
      !run.is_alarm() && run.evidence < notable && run.evidence + gain >= notable)
    open_excursion(run.since, setting);
  if (run.counts.exposure > 0 && level > 0) {
    // It calms as the usual level fits better than that at its peak. In an alarm, `unlearned` is what came
    // since.
    const Counts tail = run.is_alarm() ? unlearned : Counts();
    const double at_peak =
        (run.counts.count - tail.count) / std::max(1e-9, run.counts.exposure - tail.exposure);
    const double ratio =
        rises ? std::max(at_peak / level * (1 - level) / std::max(kRarestShare, 1 - at_peak), row().ratio)
              : std::clamp(at_peak / level, 1 / kMostRatio, row().ratio);
    // Trouble that comes in pulses must stay away for longer.
    const bool is_unbroken =
        4 * run.signs * kStep >= 3 * (run.peaked - run.since) && run.signs > kStepsToLast;
    const double most = gain > 0 ? -gain * kLeastBar
                                 : kCalmEvidence * sample.seconds /
                                       seconds_of(is_unbroken ? kStepsToLast * kStep : kCalmTime);
    run.calm = std::max(0.0, run.calm + std::min(-log_likelihood_ratio(sample, level, ratio) / spread, most));
  }
  run.evidence = std::max(0.0, run.evidence + gain);
  run.counts.add(sample);
  run.expected += level * sample.exposure;
  unlearned.add(sample);
  if (gain > 0) {
    ++run.signs;
    run.last_sign = setting.now;
    if (rises ? run.ratio() >= row().least_ratio : run.ratio() <= row().least_ratio) {
      if (run.evidence > run.peak) std::tie(run.peak, run.peaked) = std::pair(run.evidence, setting.now);
      if (!run.is_alarm() && !setting.teaches && run.evidence >= run.bar && (rises || run.signs > 1))
        run.alarmed = setting.now;
    }
  }
  if (run.is_alarm() && run.peaked == setting.now && gain > 0) unlearned = {};
  // The baseline lags behind an excursion, but follows a slow drift.
  if (setting.teaches ? !run.is_alarm() : is_learned() && 10 * unlearned.seconds > usual.seconds)
    learn(std::exchange(unlearned, {}));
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
  const auto fold = [&](Counts& into, double memory) {
    into.add(counts, memory / (memory + counts.seconds));
  };
  if (row().test == share_rises) {
    // However thin it is, it remembers enough to judge by.
    const double enough = kRateEvents * usual.seconds / std::max(1.0, usual.exposure);
    return fold(usual, std::max(seconds_of(kShareMemory), enough));
  }
  const double enough = kRateEvents * dispersion() / std::max(1e-9, long_run.per_second());
  const double memory = std::clamp(enough, seconds_of(kRateMemory), seconds_of(kAdoptMinorAfter));
  fold(usual, memory);
  fold(long_run, kMostRatio * memory);
}

void Series::wait(const Setting& setting) {
  if (last == Time{} || (!run.is_open() && kOverHabit * (setting.now - last) <= kShortestSilence) ||
      !is_ready())
    return;
  const double size = 1.0 * (setting.now - last) / allowed_gap();
  if (!run.is_open() && kOverHabit * size <= 1) return;
  if (!run.is_open()) open_excursion(last, setting);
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
  if (measure == Measure::stream_gap && gaps.beats > 0 && (last == seen || last == Time{}) &&
      run.harm < Harm::users)
    profile.add(Profile::Of::gaps, seen, first, gap);
  if (last == seen) {
    const double longest = gaps.are_regular() ? kTight * gaps.mean() + 1 : gaps.deadline();
    const bool is_odd = gaps.beats >= kFewestBeats / 2 && gap > longest;
    // One beat that is late is for the peaks to remember. Two in a row are a new pace.
    const bool is_new_pace = std::exchange(was_late, is_odd) ||
                             (measure == Measure::stream_gap && !gaps.are_regular() && !run.is_alarm());
    if (!is_odd || is_new_pace) gaps.add(std::min(gap, is_odd ? gaps.deadline() : gap));
    // What comes and goes, or keeps time only now and then, is no heartbeat.
    const Duration absence = !gaps.are_regular() && gaps.beats >= kFewestBeats ? first - born
                             : gap > gaps.deadline() && first < trusted        ? first - last
                                                                               : 0s;
    if (measure == Measure::beat_gap) distrust(first, absence);
  }
  // It is back after it was given up.
  if (measure == Measure::beat_gap && last == Time{} && seen > born) distrust(first, first - seen);
  last = seen = latest;
}

void Series::end_excursion(bool adopts, const Setting& setting) {
  const Duration length = run.peaked - run.since;
  peaks.add(row().test == deadline_passes ? 1.0 * length / kShortestSilence : run.peak, run.since, length,
            setting.teaches);
  if (adopts && row().test == deadline_passes) {
    last = {};
    if (measure == Measure::beat_gap) gaps = {};
  } else if (adopts) {
    usual = long_run = {};
    if (row().test == share_rises) usual = {run.counts.count, run.counts.exposure, run.counts.seconds};
  } else if (is_learned()) {
    learn(unlearned);
  }
  unlearned = {};
  run = {};
}

std::size_t Series::memory_bytes() const {
  return sizeof(*this) + name.capacity() + example.text.capacity() + profile.memory_bytes() +
         peaks.memory_bytes() + history.minutes().capacity() * sizeof(History::Minute) +
         (range ? range->memory_bytes() : 0);
}

}  // namespace oddline
