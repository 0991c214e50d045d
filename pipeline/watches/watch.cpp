#include "pipeline/watches/watch.h"

#include <fmt/core.h>

#include <ranges>

namespace oddline {

std::string where(const Series& series) {
  if (!series.blame || series.blame->label == 0) return "";
  return (series.blame->is_of_all ? "; all of them " : "; most of them ") + series.blame->name;
}

std::string round_rate(double rate) {
  return rate >= 10 || rate < 0.0005 ? fmt::format("{:.0f}", rate)
                                     : fmt::format("{:.{}g}", rate, rate < 1 ? 1 : 2);
}

void show_rate(Finding& finding, const Series& series, double usual_per_second, Time now) {
  RateEvidence rate{60 * series.run.counts.per_second(), 60 * usual_per_second, 60 * usual_per_second,
                    series.history.sums_until(now)};
  const double last_minute = rate.recent[rate.recent.size() - 2];
  if (now - series.run.since >= tuning::kAtOnce && last_minute > 0) rate.observed = last_minute;
  if (series.measure == Measure::rate && 2 * (now - series.seen) > now - series.run.since) rate.observed = 0;
  finding.reason =
      fmt::format("{} a minute; usually {}", round_rate(rate.observed), round_rate(rate.usual_high));
  finding.evidence = std::move(rate);
}

void plot(Chart& chart, Time time, double value) {
  constexpr std::size_t kMostPoints = 96;
  std::vector<Chart::Point>& points = chart.points;
  if (!points.empty() && points.back().time > time) return;
  if (!points.empty() && points.back().time == time) points.pop_back();
  points.push_back({time, value});
  if (points.size() <= kMostPoints) return;
  // The points from before it and the latest are kept; of the others, that with the nearest neighbours goes.
  const auto width = [&](std::size_t i) { return points[i + 1].time - points[i - 1].time; };
  const auto middle = std::views::iota(History::kKept + 2, points.size() - History::kKept);
  points.erase(points.begin() + static_cast<std::ptrdiff_t>(std::ranges::min(middle, {}, width)));
}

}  // namespace oddline
