#pragma once

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <optional>

#include "daemon/engine/clock.h"

namespace oddline {

// The wall clock as streams see it. Tests stop it, so that their own pauses are no silence: all input then
// arrives at one time, and a pause lasts just long enough to end a backlog. Thread-safe.
class ArrivalClock {
 public:
  Time on_input() {
    if (!stopped_at_) return wall_time();
    last_input_ = wall_time();
    return *stopped_at_;
  }

  Time on_tick() const {
    return stopped_at_ ? *stopped_at_ + std::min(wall_time() - last_input_.load(), kLongestPause)
                       : wall_time();
  }

 private:
  static constexpr Duration kLongestPause = std::chrono::seconds(5);

  const std::optional<Time> stopped_at_ =
      std::getenv("ODDLINE_STOP_CLOCK") != nullptr ? std::optional(wall_time()) : std::nullopt;
  std::atomic<Time> last_input_ = wall_time();
};

}  // namespace oddline
