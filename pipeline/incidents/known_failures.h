#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <mutex>

#include "pipeline/incidents/gated_mutex.h"
#include "pipeline/time.h"

namespace oddline {

// The failures that any stream has had, so that a new replica does not meet each for the first time again.
// Thread-safe.
class KnownFailures {
 public:
  // Times are the logs' own.
  void note(std::uint64_t pattern, Time time) {
    const std::lock_guard lock(mutex_);
    if (first_seen_.size() >= kMostFailures) first_seen_.clear();
    Time& first = first_seen_.try_emplace(pattern, time).first->second;
    first = std::min(first, time);
  }

  // Whether some stream had the pattern well before that time.
  bool knows(std::uint64_t pattern, Time time) const {
    const std::lock_guard lock(mutex_);
    const auto found = first_seen_.find(pattern);
    return found != first_seen_.end() && time - found->second > kSameEvent;
  }

 private:
  friend class Episodes;

  static constexpr std::size_t kMostFailures = 100'000;
  static constexpr Duration kSameEvent = std::chrono::minutes(2);

  mutable GatedMutex mutex_;
  boost::unordered_flat_map<std::uint64_t, Time> first_seen_;
};

}  // namespace oddline
