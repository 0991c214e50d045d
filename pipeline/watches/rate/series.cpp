#include "pipeline/watches/rate/series.h"

#include <algorithm>

namespace oddline {
namespace {

using namespace std::chrono;

constexpr double kEvidence = 15;  // Chance gives this about once in three million excursions.
constexpr double kOverPeak = 3;
constexpr double kBeyondDoubt = 4;  // Times the evidence that is needed.
constexpr float kCalmEnough = 4;
constexpr Duration kShortestPast = 5min;

// A rise goes on while three times the usual count explains it better than the usual one: 2 / ln 3.
constexpr double kRising = 1.82;
constexpr Duration kPause = 30s;
constexpr double kOvertaking = 5;
constexpr Duration kLongestDip = 70s;
constexpr Duration kRiseMemory = days(3);
constexpr double kFewestPastRecords = 100;

// A fall goes on while half the usual count explains it better: 1 / (2 ln 2).
constexpr double kFalling = 0.72;
constexpr double kRecovering = 0.78;
constexpr double kWellBelow = 0.65;
constexpr Duration kShortestFall = 10s;
constexpr Duration kLongestFall = 1h;  // Then it is the usual level.
constexpr Duration kFallMemory = 5min;
// The level climbs no faster than this, so that the end of a job or a rush is no drop.
constexpr double kMostGrowthPerHour = 0.4;
constexpr double kMostAhead = 1.3;  // The mean, of the level.
constexpr double kMostDispersion = 8;

double seconds_of(Duration span) { return duration<double>(span).count(); }

}  // namespace

void MinuteCounts::add(std::int64_t minute, std::uint32_t count) {
  if (minute - latest_ >= kKept) {
    counts_.fill(0);
  } else {
    while (latest_ < minute) counts_[place_of(++latest_)] = 0;
  }
  latest_ = minute;
  counts_[place_of(minute)] += count;
}

std::vector<double> MinuteCounts::up_to(std::int64_t minute) const {
  std::vector<double> counts;
  for (std::int64_t each = minute - kKept + 1; each <= minute; ++each)
    counts.push_back(each <= latest_ && each > latest_ - kKept ? counts_[place_of(each)] : 0);
  return counts;
}

double Stretch::evidence() const {
  return (count > 0 ? count * std::log(count / std::max(expected, 1e-9)) : 0) - (count - expected);
}

void Rise::learn(double count, Exposure exposure) {
  const double kept = seconds_of(kRiseMemory) / (seconds_of(kRiseMemory) + exposure.seconds);
  count_ = count_ * kept + count;
  past_ = Exposure{past_.records * kept, past_.seconds * kept} + exposure;
}

void Rise::end_run(Time now, const Limits& limits) {
  if (!run.alarmed || run.harmless || run.count < limits.outage) {
    if (run.count > 2) peak_.raise(run.evidence(), now);
    learn(run.count, run.exposure);
  }
  run = {};
}

// Returns whether the count is a sign of a rise.
bool Rise::take(double count, Exposure exposure, Time now, const Limits& limits) {
  // What has never come is taken to have half come, so that a short past proves little.
  const double expected = (count_ + 0.5) * std::max(exposure.records / std::max(1.0, past_.records),
                                                    exposure.seconds / std::max(1.0, past_.seconds));
  const bool has_grounds = past_.seconds >= seconds_of(kShortestPast) && past_.records >= kFewestPastRecords;
  const double at_its_pace = run.count > 0 ? (run.count - 1) / run.expected * expected : 0;
  if (run.count > 0) {
    run.calm = static_cast<float>(std::clamp(run.calm + at_its_pace / 2 - count, 0.0, 2.0 * kCalmEnough));
    const bool has_calmed =
        run.calm > kCalmEnough && (run.count < limits.fewest || now - run.last_sign >= kLongestDip);
    if (has_calmed || run.count + count <= kRising * (run.expected + expected)) end_run(now, limits);
  }
  const bool is_sign = has_grounds && count > kRising * expected && run.calm <= kCalmEnough;
  if (run.count == 0 && !is_sign) {
    learn(count, exposure);
    return false;
  }
  const Time began = now - duration_cast<Duration>(duration<double>(exposure.seconds));
  if (run.count == 0) run.since = began;
  // What follows a pause, or comes on top of a mild rise, may be an event of its own.
  if (is_sign && (now - run.last_sign > kPause ||
                  (count >= 3 && count > kOvertaking * at_its_pace && now - latest_.since > kPause)))
    latest_ = {.since = began};
  for (Stretch* stretch : {static_cast<Stretch*>(&run), &latest_}) {
    stretch->count += count;
    stretch->expected += expected;
    stretch->exposure = stretch->exposure + exposure;
  }
  if (is_sign && !run.alarmed && latest_.since > run.since && latest_.count >= 3 &&
      latest_.evidence() > run.evidence()) {
    learn(run.count - latest_.count, run.exposure - latest_.exposure);
    run = {latest_};
  }
  if (is_sign) run.last_sign = now;
  return is_sign;
}

std::optional<double> Rise::add(std::uint32_t count, Exposure step, Exposure total, Time now,
                                const Limits& limits) {
  // A rise that began among what was taught, and has raised no alarm there, is part of the usual level.
  if (run.unwanted && !run.alarmed && !limits.teaches) end_run(now, limits);
  const Exposure idle = total - step - std::exchange(seen_, total);
  if (idle.seconds > 0.001)
    take(0, idle, now - duration_cast<Duration>(duration<double>(step.seconds)), limits);
  const bool is_sign = take(count, step, now, limits);
  if (limits.teaches && !run.alarmed) run.unwanted = true;
  // A mild rise that has outlasted the past says more about the usual level than that did.
  if (!run.alarmed && run.exposure.seconds > past_.seconds) end_run(now, limits);
  if (!is_sign || run.count < limits.fewest) return std::nullopt;
  if (now - run.since > (limits.is_failure ? 24h : 1h)) {  // It is the usual level now.
    count_ = run.count;
    past_ = run.exposure;
    run = {};
    return std::nullopt;
  }
  const double excess = run.evidence() / std::max(kEvidence, limits.ratio * peak_.now(now));
  if (!run.alarmed) {
    const bool has_lasted = now - run.since >= limits.shortest || run.count >= limits.flood;
    // A failure that is already common cannot multiply, so beyond doubt it need only double.
    const double ratio = limits.is_failure && excess >= kBeyondDoubt ? limits.ratio / 2 : limits.ratio;
    if (excess < 1 || !has_lasted || run.count < ratio * run.expected) return std::nullopt;
    run.alarmed = true;
    const bool is_habit = recurrence_.is_habit_at(run.since) || limits.teaches;
    run.unwanted = is_habit;
    run.harmless = is_habit || (!limits.is_failure && recurrence_.in_a_row > 1);
  }
  return run.unwanted ? std::nullopt : std::optional(std::max(1.0, excess));
}

bool Fall::is_watched() const { return age_ >= 2 * kShortestPast && !is_too_bursty(); }

bool Fall::is_too_bursty() const { return dispersion_ > kMostDispersion; }

void Fall::allow(double level) {
  if (run.expected == 0) level_ = std::max(level_, std::min(mean_, level));
}

void Fall::lower_to(double level) {
  if (level_ <= level || run.incident != 0) return;
  level_ = mean_ = level;
  run = {};
}

void Fall::learn(double count, double units, Duration span) {
  age_ += span;
  const double weight = std::min(1.0, seconds_of(span) / seconds_of(std::min(age_, kFallMemory)));
  mean_ += weight * (count / units - mean_);
  const double most = level_ * (1 + kMostGrowthPerHour * seconds_of(span) / 3600);
  level_ = age_ < 2 * kShortestPast || level_ * units < 0.01 ? mean_ : std::min(mean_, most);
  mean_ = std::min(mean_, kMostAhead * level_);
}

std::optional<double> Fall::add(double count, double units, Duration span, Time now, double caution,
                                bool teaches) {
  if (units <= 0) return std::nullopt;
  const double expected = level_ * units;
  if (const double before = std::exchange(last_rate_, count / units) * units;
      count + before > 0 && !run.alarmed) {
    const double weight =
        seconds_of(span) / seconds_of(std::clamp<Duration>(age_ + span, span, span + 30min));
    dispersion_ += weight * ((count - before) * (count - before) / (count + before) - dispersion_);
  }
  if (run.expected > 0) {
    const double halfway = std::min(kRecovering, (1 + run.count / run.expected) / 2) * expected;
    run.calm = static_cast<float>(
        std::max(0.0, run.calm + (count - halfway) / std::sqrt(dispersion_ * expected + 1)));
    if (now - run.since > kLongestFall) {
      age_ = {};  // It is learned afresh, since a slow fall ends far below its average.
      run = {};
    } else if (run.calm > (run.alarmed ? 2 * kCalmEnough : kCalmEnough) ||
               run.count + count >= kFalling * (run.expected + expected)) {
      if (!run.alarmed || run.harmless) {
        // A long, mild one tells nothing of how bursty the count is.
        peak_.raise(run.evidence() * std::min(1.0, seconds_of(kFallMemory) / run.exposure.seconds), now);
        learn(run.count, run.exposure.records, run.last_sign - run.since);
      }
      run = {};
    }
  }
  const bool is_sign = age_ >= 1min && count < kFalling * expected;
  if (run.expected == 0 && !is_sign) {
    learn(count, units, span);
    return std::nullopt;
  }
  if (run.expected == 0) run.since = now - span;
  run.count += count;
  run.expected += expected;
  run.exposure = run.exposure + Exposure{units, seconds_of(span)};
  if (!is_sign) return std::nullopt;
  run.last_sign = now;
  if (run.calm > kCalmEnough / 4) return std::nullopt;  // One low count amid a recovery.
  const double excess =
      run.evidence() / caution / std::max(kEvidence * std::max(1.0, dispersion_), kOverPeak * peak_.now(now));
  if (!run.alarmed) {
    if (excess < 1 || now - run.since < kShortestFall || run.count > kWellBelow * run.expected)
      return std::nullopt;
    run.alarmed = true;
    run.unwanted = run.harmless = recurrence_.is_habit_at(run.since) || teaches || !is_watched();
  }
  return run.unwanted ? std::nullopt : std::optional(std::max(1.0, excess));
}

}  // namespace oddline
