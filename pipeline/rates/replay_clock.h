#pragma once

#include <utility>

#include "pipeline/rates/stream_clock.h"

namespace oddline {

// Stands in for the wall clock when a log is read from a file. The time of all its records together tells
// that one of its keyed streams has stopped.
class ReplayClock {
 public:
  struct Step {
    Time arrival;
    bool after_gap = false;  // Such as the one between two files, which is no silence.
    bool ticks = false;      // True about once a minute.
  };

  Step on_record(Time log_time, Time arrival) {
    const bool after_gap = !clock_.on_record(log_time, arrival) || std::exchange(interrupted_, false);
    if (after_gap) skipped_ = clock_.now() - now_;
    now_ = clock_.now() - skipped_;
    const bool ticks = now_ >= next_tick_;
    if (ticks) next_tick_ = now_ + std::chrono::minutes(1);
    return {now_, after_gap, ticks};
  }

  // The next record does not follow on from the last one.
  void interrupt() { interrupted_ = true; }

 private:
  StreamClock clock_{false};
  Duration skipped_{};
  Time now_{std::chrono::days(1)};
  Time next_tick_;
  bool interrupted_ = false;
};

}  // namespace oddline
