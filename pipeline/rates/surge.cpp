#include "pipeline/rates/surge.h"

#include <algorithm>

namespace oddline {
namespace {

constexpr std::int64_t kStageMinutes = 15;
constexpr double kOverTypical = 3;  // Odds also rise when the others fall, so the count itself must rise too.
constexpr int kSustainedMinutes = 3;
constexpr float kFewestWindows = 8;        // Before that, it has no usual rate.
constexpr double kFewestWithoutPast = 5;   // Times the fewest records.
constexpr double kFlood = 500;             // Records in the window.
constexpr std::int64_t kLullMinutes = 10;  // A surge that dips for no longer is still the same one.

// Three standard deviations around a Poisson count.
double at_least(double count) { return count < 2.25 ? 0 : std::pow(std::sqrt(count) - 1.5, 2); }
double at_most(double count) { return std::pow(std::sqrt(count) + 1.5, 2); }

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

double MinuteCounts::window() const {
  std::int64_t sum = 0;
#pragma GCC unroll 4
  for (std::int64_t back = 0; back < kWindow; ++back) sum += before_latest(back);
  return static_cast<double>(sum);
}

std::vector<double> MinuteCounts::oldest_first() const {
  std::vector<double> counts;
  for (std::int64_t back = kKept - 1; back >= 0; --back) counts.push_back(before_latest(back));
  return counts;
}

void SurgeWatch::Level::merge(const Level& other) {
  peak_odds = std::max(peak_odds, other.peak_odds);
  peak_count = std::max(peak_count, other.peak_count);
  sum += other.sum;
  windows += other.windows;
}

void SurgeWatch::age_to(std::int64_t minute) {
  const std::int64_t stages = minute / kStageMinutes - stage_;
  if (stages == 0) return;
  stage_ += stages;
  const float kept = remembered_after(std::chrono::minutes(stages * kStageMinutes));
  usual_ = {usual_.peak_odds * kept, usual_.peak_count * kept, usual_.sum * kept, usual_.windows * kept};
  usual_.merge(recent_[1]);
  if (stages > 1) usual_.merge(recent_[0]);
  recent_ = {Level{}, stages > 1 ? Level{} : recent_[0]};
}

double SurgeWatch::excess(double count, double odds, const Limits& limits) const {
  if (usual_.windows < kFewestWindows)
    return limits.flood_is_news ? count / std::max<double>(kFewestWithoutPast * limits.fewest,
                                                           limits.factor * usual_.peak_count)
                                : 0;
  return std::min(odds / (limits.factor * usual_.peak_odds + 1e-12),
                  count / (kOverTypical * usual_.typical()));
}

bool SurgeWatch::is_sustained(double count, const Limits& limits) const {
  if (limits.flood_is_news && count >= kFlood) return true;
  int high_minutes = 0;
  for (std::int64_t back = 0; back < MinuteCounts::kWindow; ++back) {
    high_minutes +=
        static_cast<float>(counts_.before_latest(back) * MinuteCounts::kWindow) > 2 * usual_.typical() ? 1
                                                                                                       : 0;
  }
  return count >= limits.fewest && high_minutes >= kSustainedMinutes;
}

std::optional<SurgeWatch::Surge> SurgeWatch::close_minute(std::uint32_t count, const MinuteCounts& total,
                                                          const Limits& limits) {
  const std::int64_t minute = total.latest();
  const Time now{std::chrono::minutes(minute)};
  counts_.add(minute, count);
  age_to(minute);
  const double window = counts_.window();
  const double odds = window < 3 ? 0 : at_least(window) / at_most(std::max(0.0, total.window() - window));
  const double over = excess(window, odds, limits);

  std::optional<Surge> started;
  const bool is_recent = minute - last_high_ <= kLullMinutes;
  if (is_recent ? over >= 0.5 : over >= 1 && is_sustained(window, limits)) {
    last_high_ = minute;
    if (!is_recent) {
      incident = 0;
      is_habit_ = recurrence_.is_habit_at(now) || limits.is_normal;
      if (!is_habit_) started = Surge{over, evidence()};
    }
  }
  if (started) recent_ = {};  // They hold its first minutes.
  // A surge that lasts a day is the new usual.
  if (minute - last_high_ > kLullMinutes || is_habit_ || now - recurrence_.last > std::chrono::days(1)) {
    const auto counted = static_cast<float>(window);
    recent_[0].merge({static_cast<float>(odds), counted, counted, 1});
  }
  return started;
}

RateEvidence SurgeWatch::evidence() const {
  const std::vector<double> recent = counts_.oldest_first();
  return {.observed = *std::max_element(recent.end() - MinuteCounts::kWindow, recent.end()),
          .usual_high = std::max(usual_.peak_count, usual_.typical()) / double{MinuteCounts::kWindow},
          .recent = recent};
}

}  // namespace oddline
