#pragma once

#include <utility>

#include "pipeline/clock/stream_clock.h"

namespace oddline {

// Stands in for the wall clock when logs are read from files. The time of all their records together tells
// that one of their streams has stopped.
class ReplayClock {
 public:
  struct Step {
    Time arrival;
    bool after_gap = false;  // Such as the one between two files, which is no silence.
    bool ticks = false;      // True every few seconds.
  };

  Step on_record(const Record& record) {
    const bool after_gap =
        clock_.on_record(record) == StreamClock::Passage::unobserved || std::exchange(interrupted_, false);
    const Time now = clock_.now();
    const bool ticks = now >= next_tick_;
    if (ticks) {
      next_tick_ = now + std::chrono::seconds(5);
      clock_.take_bearings(record);
    }
    return {now, after_gap, ticks};
  }

  // Lets time pass without a record, by the clock of their arrivals. Returns how late it is then.
  Time on_tick(Time wall) {
    clock_.on_tick(wall);
    return clock_.now();
  }

  // The next record does not follow on from the last one.
  void interrupt() {
    interrupted_ = true;
    clock_.interrupt();
  }

 private:
  StreamClock clock_{false};
  Time next_tick_;
  bool interrupted_ = false;
};

}  // namespace oddline
