#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "pipeline/time.h"

namespace oddline {

// One stream's time. It follows the log's own times, so a backlog read quickly keeps its real pace, but it
// never goes back: when the log does (another file, another host's zone), it carries on from where it was.
class StreamClock {
 public:
  // With `live`, arrival times stand in for missing ones; otherwise records are taken as evenly spaced.
  explicit StreamClock(bool live) : live_(live) {}

  Time now() const { return now_; }
  Time to_log_time(Time time) const { return time - offset_; }

  // Whether its pace means anything.
  bool is_real() const { return live_ || timed_; }

  // Returns false if the step was no real passing of time, so that a gap before this record means nothing.
  bool on_record(const std::optional<Time>& log_time, Time arrival) {
    const bool in_step = log_time && timed_ && abs(*log_time + offset_ - now_) <= kInStep;
    if (!in_step) return on_odd_record(log_time, arrival);
    now_ = std::max(now_, *log_time + offset_);
    behind_ = 0;
    ahead_ = false;
    anchor(arrival);
    return true;
  }

  // Follows the wall clock once nothing has arrived for `patience`. Shorter pauses leave no trace, so the
  // same input gives the same verdicts however it is paced.
  void on_tick(Time wall, Duration patience);

  void fields(auto& field) {
    field(1, now_);
    field(2, offset_);
    field(3, other_offsets_);
    field(4, timed_);
    field(5, behind_);
    field(6, ahead_);
  }

 private:
  static constexpr Duration kInStep = std::chrono::minutes(2);

  bool on_odd_record(const std::optional<Time>& log_time, Time arrival);
  void adopt(Time log_time);
  void anchor(Time wall) {
    anchor_ = now_;
    anchor_wall_ = wall;
  }

  bool live_;
  Time now_;
  Duration offset_{};
  std::array<Duration, 3> other_offsets_{};  // Of timelines that the log has left and may return to.
  bool timed_ = false;
  std::uint32_t behind_ = 0;
  bool ahead_ = false;
  Time anchor_;
  Time anchor_wall_;  // Zero after a restart.
};

}  // namespace oddline
