#include "pipeline/series/peaks.h"

#include <algorithm>
#include <cmath>

#include "pipeline/series/tuning.h"

namespace oddline {
namespace {

using namespace tuning;

constexpr std::size_t kMostPeaks = 24;

double faded(float size, Time at, Time now) {
  return size * std::exp2(-1.0 * abs(now - at) / kHabitHalfLife);
}

bool are_days_apart(Time one, Time other) { return abs(one - other) > 12h; }

bool is_same_time_of_day(Time one, Time other) {
  constexpr Duration kSlack = kSeasonSlack * 5 / 4;
  return (abs(one - other) + kSlack) % 24h <= 2 * kSlack && are_days_apart(one, other);
}

}  // namespace

void Peaks::add(double size, Time began, Duration length, bool is_taught) {
  if (kOverHabit * size <= 1) return;
  const double bar = std::max(1.0, kOverHabit * habit_at_any_time(began));
  const double first_minutes = size * kLongestExcuse / std::max(length, kLongestExcuse);
  const auto excuse = static_cast<float>(std::clamp(first_minutes, std::min(bar, size), size));
  // They are kept with the largest excuse first. All fade alike, so time does not change that order.
  const auto place = std::ranges::partition_point(
      peaks_, [&](const Peak& peak) { return faded(peak.excuse, peak.began, began) > excuse; });
  peaks_.insert(place, {began, static_cast<float>(size), excuse, is_taught || size < bar});
  if (peaks_.size() <= kMostPeaks) return;
  peaks_.erase(std::ranges::min_element(
      peaks_, {}, [&](const Peak& peak) { return faded(peak.size, peak.began, began); }));
}

double Peaks::bar(Time began) const {
  if (peaks_.empty()) return 1;
  return std::max(1.0, kOverHabit * std::max(habit_at_any_time(began), habit_on_schedule(began)));
}

double Peaks::habit_at_any_time(Time now) const {
  for (std::size_t rank = 0; rank < peaks_.size(); ++rank) {
    const Peak& peak = peaks_[rank];
    if (peak.is_harmless || rank + 1 == kFlapsOfHabit || are_days_apart(peak.began, peaks_.front().began))
      return faded(peak.excuse, peak.began, now);
  }
  return 0;
}

double Peaks::habit_on_schedule(Time now) const {
  double habit = 0;
  for (const Peak& peak : peaks_) {
    if (peak.size <= habit || !is_same_time_of_day(peak.began, now)) continue;
    const double size = faded(peak.size, peak.began, now);
    if (size <= habit) continue;
    for (const Peak& other : peaks_) {
      if (other.size > habit && is_same_time_of_day(other.began, peak.began))
        habit = std::min(size, double{other.size});
      if (habit == size) break;
    }
  }
  return habit;
}

}  // namespace oddline
