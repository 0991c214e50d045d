#include "pipeline/watches/watch.h"

#include <fmt/core.h>

#include <ranges>

#include "pipeline/text/redaction.h"

namespace oddline {

const Pattern* Bench::pattern(std::uint64_t key) const { return scene.model.find_by_key(key); }

Finding Bench::finding_of(const Series& series) const {
  const Example& example = series.example;
  const Pattern* shown = pattern(example.pattern != 0 ? example.pattern : series.pattern);
  if (shown == nullptr) return scene.finding_of_stream();
  Finding finding = scene.finding_of(*shown);
  if (shown->sample.empty() && !series.last_beat.empty()) finding.text = series.last_beat;
  if (example.text.empty()) return finding;
  finding.text = excerpt(example.text, kContextBytes);
  finding.line = example.line;
  finding.time = example.time;
  return finding;
}

std::string Bench::quote(const Series& series) const {
  const Pattern* quoted = pattern(series.pattern);
  return quoted != nullptr ? Scene::quote(*quoted) : "a forgotten line";
}

std::string Bench::where(Series& series, const Slices::Sorter& is_bad) const {
  if (series.run.where.empty()) series.run.where = slices.explain(series.run.since, is_bad);
  return series.run.where.empty() ? "" : "; " + series.run.where;
}

std::string round_rate(double rate) {
  return rate >= 10 || rate < 0.0005 ? fmt::format("{:.0f}", rate)
                                     : fmt::format("{:.{}g}", rate, rate < 1 ? 1 : 2);
}

RateEvidence rate_of(const Series& series, double usual_per_second, Time now) {
  RateEvidence rate{60 * series.run.counts.per_second(), 60 * usual_per_second, 60 * usual_per_second,
                    series.history.sums_until(now)};
  const double last_minute = rate.recent[rate.recent.size() - 2];
  if (now - series.run.since >= tuning::kAtOnce && last_minute > 0) rate.observed = last_minute;
  if (series.measure == Measure::rate && 2 * (now - series.seen) > now - series.run.since) rate.observed = 0;
  return rate;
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

void SampleWeights::close_step(SeriesTable& table, const Step& step) {
  for (std::size_t i = 0; i < step.active.size() && !hits_.empty(); ++i) {
    const Pattern& busy = *step.active[i];
    if (busy.this_step <= Step::kSample) continue;
    for (const auto& [id, pattern] : hits_) {
      if (Series* series = pattern == busy.id ? table.find(id) : nullptr)
        table.count(*series, 1.0 * busy.this_step / Step::kSample - 1);
    }
  }
  hits_.clear();
}

}  // namespace oddline
