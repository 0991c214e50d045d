#include "pipeline/watches/rate/slump.h"

#include <algorithm>
#include <numeric>

namespace oddline {
namespace {

using namespace std::chrono;

constexpr Duration kPeriod = 5min;
constexpr std::array<std::size_t, 2> kWidths = {2, 6};  // In periods.
constexpr std::size_t kSpans = 12;
constexpr std::size_t kKept = (kSpans + 1) * kWidths.back() + 1;
constexpr double kFewestExpected = 100;  // Records.
// A slump is this share of the usual rate and of the lowest, and so many deviations of their logarithms down.
constexpr double kOfUsual = 0.25;
constexpr double kOfLowest = 0.5;
constexpr double kDeviations = 5;
constexpr double kExpectedFall = 0.4;  // A milder one is no reason to forget the past.
constexpr double kRecovered = 0.55;
constexpr Duration kLongestSlump = 90min;  // Then it is the usual level.

}  // namespace

double Slump::mean_rate(std::size_t width, std::size_t ago) const {
  const auto end = rates_.rbegin() + static_cast<std::ptrdiff_t>(ago);
  return std::accumulate(end, end + static_cast<std::ptrdiff_t>(width), 0.0) / static_cast<double>(width);
}

// The period before the latest span is left out, since the fall may have begun in it.
bool Slump::has_fallen(std::size_t width, double caution) {
  if (rates_.size() <= (kSpans + 1) * width) return false;
  const double latest = mean_rate(width, 0);
  level_ = mean_rate(kSpans * width, width + 1);
  if (latest > kOfUsual * level_ || level_ * duration<double>(width * kPeriod).count() < kFewestExpected)
    return false;
  double sum = 0;
  double squares = 0;
  for (std::size_t span = 1; span <= kSpans; ++span) {
    const double rate = mean_rate(width, span * width + 1);
    if (latest >= kOfLowest * rate) return false;
    sum += std::log(rate);
    squares += std::log(rate) * std::log(rate);
  }
  const double deviation = std::sqrt(std::max(0.0, squares - sum * sum / kSpans) / (kSpans - 1));
  return latest < std::exp(sum / kSpans - std::sqrt(caution) * kDeviations * deviation);
}

void Slump::lower_to(double level) {
  if (!run.alarmed && rates_.size() >= kSpans && level < kExpectedFall * mean_rate(kSpans, 0)) rates_.clear();
}

void Slump::follow_run(Time now) {
  if (now - run.since > kLongestSlump) {
    rates_.erase(rates_.begin(), rates_.begin() + static_cast<std::ptrdiff_t>(learned_));
  } else if (std::min(mean_rate(1, 0), mean_rate(1, 1)) < kRecovered * level_) {
    return;
  } else if (!run.unwanted) {
    rates_.resize(learned_);  // An outage must not excuse the next one.
  }
  run = {};
}

bool Slump::add(double count, Duration span, Time now, double caution, bool teaches) {
  count_ += count;
  span_ += span;
  if (run.alarmed) {
    run.count += count;
    run.exposure.seconds += duration<double>(span).count();
    run.last_sign = now;
  }
  if (span_ < kPeriod) return run.alarmed && !run.unwanted;
  rates_.push_back(
      static_cast<float>(std::exchange(count_, 0) / duration<double>(std::exchange(span_, {})).count()));
  if (run.alarmed) {
    follow_run(now);
    return run.alarmed && !run.unwanted;
  }
  if (rates_.size() > kKept) rates_.erase(rates_.begin(), rates_.end() - kKept);
  for (const std::size_t width : kWidths) {
    if (teaches || !has_fallen(width, caution)) continue;
    const Duration length = static_cast<int>(width) * kPeriod;
    run.since = now - length;
    run.exposure.seconds = duration<double>(length).count();
    run.count = mean_rate(width, 0) * run.exposure.seconds;
    run.alarmed = true;
    run.unwanted = recurrence_.is_habit_at(run.since);
    learned_ = rates_.size() - width - 1;
    return !run.unwanted;
  }
  return false;
}

}  // namespace oddline
