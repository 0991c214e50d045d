#include "pipeline/model/activity_log.h"

#include <algorithm>
#include <functional>

#include "pipeline/state/codec.h"

namespace oddline {

void ActivityLog::add(std::int64_t minute, std::uint32_t count) {
  const std::int64_t hour = minute / 60;
  if (hours_.empty() || hours_.back().first < hour) hours_.emplace_back().first = hour;
  Hour& latest = hours_.back().second;
  latest.counts[minute % 60] += count;
  latest.saved.changed = true;
  while (hours_.begin()->first <= hour - kept_hours_) {
    if (hours_.begin()->second.saved.stored) erased_.push_back(hours_.begin()->first);
    hours_.pop_front();
  }
}

Activity ActivityLog::report(Window window, std::int64_t now, std::int64_t unlogged_minute,
                             std::uint32_t unlogged) const {
  const std::int64_t last_minute = window.last;
  std::int64_t first = unlogged_minute;
  if (!hours_.empty()) {
    const auto& [hour, oldest] = *hours_.begin();
    first = hour * 60 + (std::ranges::find_if(oldest.counts, std::identity()) - oldest.counts.begin());
  }
  first = std::max({first, window.first, now - kept_hours_ * 60});
  if (first > last_minute) return {Time(std::chrono::minutes(first)), std::chrono::minutes(1)};
  std::int64_t step = 1;
  for (const std::int64_t longer : {2, 5, 10, 15, 30, 120, 360, 1440}) {
    if (last_minute - first >= window.most_steps * step) step = longer;
  }
  first -= first % step;
  Activity activity{Time(std::chrono::minutes(first)), std::chrono::minutes(step),
                    std::vector<std::uint32_t>((last_minute - first) / step + 1)};
  const auto count = [&](std::int64_t minute, std::uint32_t records) {
    if (minute >= first && minute <= last_minute) activity.counts[(minute - first) / step] += records;
  };
  for (const auto& [hour, entry] : hours_) {
    for (std::int64_t minute = 0; minute < 60; ++minute) count(hour * 60 + minute, entry.counts[minute]);
  }
  count(unlogged_minute, unlogged);
  return activity;
}

void ActivityLog::clear() {
  for (const auto& [hour, entry] : hours_) erased_.push_back(hour);
  hours_.clear();
}

void ActivityLog::save(StreamWriter& writer) {
  for (const std::int64_t hour : erased_) writer.erase(Table::activity, hour);
  erased_.clear();
  for (auto hour = hours_.rbegin(); hour != hours_.rend() && hour->second.saved.changed; ++hour) {
    writer.put(Table::activity, hour->first, encode(hour->second));
    hour->second.saved = {.stored = true};
  }
}

void ActivityLog::load(std::uint64_t hour, std::string_view bytes) {
  const auto key = static_cast<std::int64_t>(hour);
  const auto place = std::ranges::lower_bound(hours_, key, {}, &decltype(hours_)::value_type::first);
  Hour& entry = hours_.emplace(place, key, Hour())->second;
  decode(bytes, entry);
  entry.saved.stored = true;
}

void HourlyTrend::add(std::int64_t minute, std::uint32_t count) {
  const std::int64_t hour = minute / 60;
  if (hour - latest_ >= kHours) {
    counts_.fill(0);
  } else {
    while (latest_ < hour) counts_[++latest_ % kHours] = 0;
  }
  latest_ = hour;
  counts_[hour % kHours] += count;
}

Activity HourlyTrend::report(std::int64_t last_minute) const {
  const std::int64_t first = last_minute / 60 - kHours + 1;
  Activity trend{Time(std::chrono::hours(first)), std::chrono::hours(1), {}};
  for (std::int64_t hour = first; hour < first + kHours; ++hour) {
    trend.counts.push_back(hour >= 0 && hour <= latest_ && hour > latest_ - kHours ? counts_[hour % kHours]
                                                                                   : 0);
  }
  return trend;
}

}  // namespace oddline
