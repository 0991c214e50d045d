#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <set>

#include "pipeline/time.h"

namespace oddline {

// Runs each stream of a scan on a thread of its own, with one result however they are scheduled. A stream
// runs ahead freely, which keeps its model in the cache. Only to use what all share does it wait for its
// turn, which comes once every other has passed its time.
class Turns {
 public:
  // Calls `work` with each number below `streams`. When all have returned, it passes on the first exception.
  void run(std::size_t streams, const std::function<void(std::size_t)>& work);
  bool has_failed() const { return has_failed_; }

  // The rest is for those calls, each about its own stream.

  // Its time never goes back.
  void advance(Time time);
  // The turn lasts until it advances. Outside run(), it is always the caller's.
  void wait();
  // It has no more records.
  void end_input();
  // After end_input(): advances, and tells whether any stream has records until then.
  bool is_reached(Time time);

 private:
  struct Lane {
    std::size_t number = 0;
    std::atomic<Time> time = Time::min();
    bool has_turn = false;
    bool is_reading = true;  // Guarded by the mutex.
    std::condition_variable called;
  };
  using Place = std::pair<Time, std::size_t>;

  bool is_first(Place place) const;
  void call_first();

  static thread_local Lane* own_;
  std::deque<Lane> lanes_;
  std::atomic<bool> has_failed_ = false;
  std::atomic<Time> first_waiting_ = Time::max();

  std::mutex mutex_;
  std::set<Place> waiting_;
  Time last_record_ = Time::min();  // Of the streams whose input has ended.
};

}  // namespace oddline
