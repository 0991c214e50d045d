#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <vector>

#include "pipeline/reports.h"
#include "pipeline/state/change_log.h"

namespace oddline {

// A stream's records per minute over its recent past.
class ActivityLog {
 public:
  void keep(Duration past) { kept_hours_ = past / std::chrono::hours(1); }

  // `minute` never goes back.
  void add(std::int64_t minute, std::uint32_t count);

  struct Window {
    std::int64_t first = 0;  // Both minutes are part of it.
    std::int64_t last = 0;
    std::int64_t most_steps = 0;
  };
  // What is kept of the window at the minute `now`, with `unlogged_minute` holding the further records
  // `unlogged`.
  Activity report(Window window, std::int64_t now, std::int64_t unlogged_minute,
                  std::uint32_t unlogged) const;

  void clear();
  std::size_t memory_bytes() const { return hours_.size() * sizeof(*hours_.begin()); }

  void save(StreamWriter& writer);
  void load(std::uint64_t hour, std::string_view bytes);

 private:
  struct Hour {
    std::array<std::uint32_t, 60> counts{};
    Saved saved;

    void fields(auto& field) { field(1, counts); }
  };

  std::deque<std::pair<std::int64_t, Hour>> hours_;  // In order.
  std::vector<std::int64_t> erased_;
  std::int64_t kept_hours_ = 0;
};

// One pattern's records per hour over the last day.
class HourlyTrend {
 public:
  void add(std::int64_t minute, std::uint32_t count);
  Activity report(std::int64_t last_minute) const;

  void fields(auto& field) {
    field(1, latest_);
    field(2, counts_);
  }

 private:
  static constexpr std::int64_t kHours = 24;

  std::int64_t latest_ = 0;
  std::array<std::uint32_t, kHours> counts_{};
};

}  // namespace oddline
