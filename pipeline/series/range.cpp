#include "pipeline/series/range.h"

#include <utility>

#include "pipeline/series/history.h"

namespace oddline {
namespace {

using namespace tuning;

constexpr double kMostValues = 100'000;  // Then the older half of their weight goes.
constexpr double kManyValues = 1000;     // From then on, one everyday value stands for
constexpr std::uint32_t kStride = 7;     // this many.

double widened_up(double value) { return value > 0 ? value * kWidening : value / kWidening; }

}  // namespace

double Range::median_outside() const {
  std::vector<double> sorted = outside;
  std::ranges::sort(sorted);
  return sorted.empty() ? last : sorted[sorted.size() / 2];
}

Counts Range::share_beyond(bool above, const Counts& before) const {
  const double count = above ? usual.count_above(high) : usual.count() - usual.count_above(low);
  return {count, usual.count(), seconds_of(std::max(kWarmUp, (next_review - born) / 2)),
          count * before.dispersion()};
}

void Range::learn(double value, Time now) {
  if (usual.count() == 0) {
    born = now;
    next_review = now + kWarmUp;
  }
  if (usual.count() < kManyValues || value < usual_low || value > usual_high) return usual.add(value);
  if (++unlearned == kStride) usual.add(value, std::exchange(unlearned, 0));
}

void Range::note(double value, bool is_calm) {
  // An outage's climb must not make a counter of it.
  rises += value > last && is_calm && usual.count() > 0 && !(is_ready && is_outside(value)) ? 1 : 0;
  falls += value < last ? 1 : 0;
  // A queue that fills up dips now and then. A level that only wavers falls too often to climb.
  climb =
      value < last ? std::clamp<std::uint32_t>(climb, 2, History::kKept) - 2 : climb + (value > last ? 1 : 0);
  last = value;
  if (!is_ready || !is_outside(value)) return;
  if (is_calm) outside.clear();
  if (outside.size() == History::kKept) outside.erase(outside.begin());
  outside.push_back(value);
}

bool Range::review(Time now, bool teaches) {
  const bool is_due = now >= next_review ||
                      (teaches && is_ready && (is_outside(last) || (lone_above > 0 && last > lone_above)));
  if (!is_due || usual.count() < (now - born < kWeek ? kFewestSamples : kFewestSlowValues)) return false;
  if (usual.count() > kMostValues) usual.halve();
  next_review = now + std::clamp<Duration>(now - born, kWarmUp, 24h);
  // A counter, an offset or a clock falls only when it starts over. A level that grows by fits is no counter.
  const bool is_counter =
      rises > 10 * falls &&
      (4.0 * rises > usual.count() || (falls == 0 && rises > 0 && usual.quantile(1) > 2 * usual.quantile(0)));
  // A total that is told once a day and hardly moves, such as a backup's size, is a level all the same.
  const bool is_level = seconds_of(now - born) > usual.count() * seconds_of(kSeasonSlack) &&
                        usual.quantile(1) <= kTight * usual.quantile(0);
  is_ready = !is_counter || is_level;
  usual_low = usual.quantile(0.05);
  usual_high = usual.quantile(0.95);
  low = -widened_up(-usual.quantile(0.1)) - resolution;
  high = widened_up(usual.quantile(0.9)) + 3 * resolution;
  const double allowance = 1 + kMostGrowthPerDay * (next_review - now) / 24h;
  most_high =
      most_high <= 0 || teaches ? kMostGrowth * high : std::min(kMostGrowth * high, allowance * most_high);
  if (most_high > 0) high = std::min(high, most_high);
  const double top = usual.quantile(0.99);
  const double bottom = usual.quantile(0.02);
  // A pause of the whole machine can add most of a second to anything.
  lone_above =
      bottom > 0 && top <= kTight * bottom ? usual.quantile(1) + std::max({top - bottom, top / 8, 1.0}) : 0;
  return true;
}

void Range::adopt(Time now) {
  constexpr int kMostHalvings = 16;
  for (int i = 0; i < kMostHalvings && usual.count() > 2 * std::max(unusual.count(), kFewestSamples); ++i)
    usual.halve();
  usual.merge(std::exchange(unusual, {}));
  most_high = 0;
  next_review = now;
}

}  // namespace oddline
