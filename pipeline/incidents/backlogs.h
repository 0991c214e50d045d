#pragma once

#include <atomic>
#include <cstddef>

#include "pipeline/time.h"

namespace oddline {

// Whether any of a daemon's streams is still reading the past, and so may yet come to an outage that another
// has already seen end. Times are the wall clock's. Thread-safe.
class Backlogs {
 public:
  void note_reading(Time now) { last_read_.store(now, std::memory_order_relaxed); }

  bool is_any_left(Time now) const {
    return streams > 1 && abs(now - last_read_.load(std::memory_order_relaxed)) < kLongestPause;
  }

  std::atomic<std::size_t> streams = 0;

 private:
  static constexpr Duration kLongestPause = std::chrono::seconds(3);

  std::atomic<Time> last_read_;
};

}  // namespace oddline
