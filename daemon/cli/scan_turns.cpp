#include "daemon/cli/scan_turns.h"

#include <algorithm>
#include <thread>
#include <utility>
#include <vector>

namespace oddline {

thread_local Turns::Lane* Turns::own_ = nullptr;

void Turns::run(std::size_t streams, const std::function<void(std::size_t)>& work) {
  lanes_.clear();
  last_record_ = Time::min();
  for (std::size_t number = 0; number < streams; ++number) lanes_.emplace_back().number = number;
  std::vector<std::exception_ptr> failures(streams);
  const auto run_lane = [&](Lane& lane, const std::function<void()>& task) {
    own_ = &lane;
    try {
      task();
    } catch (...) {
      failures[lane.number] = std::current_exception();
      has_failed_ = true;
    }
    end_input();
    advance(Time::max());
    own_ = nullptr;
  };
  {
    std::vector<std::jthread> threads;
    for (Lane& lane : lanes_) {
      try {
        threads.emplace_back(run_lane, std::ref(lane), [&work, &lane] { work(lane.number); });
      } catch (const std::system_error& error) {
        // The others must not wait for it.
        run_lane(lane,
                 [&] { throw std::system_error(error.code(), "cannot start a thread for each stream"); });
      }
    }
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void Turns::advance(Time time) {
  const Time before = own_->time.load(std::memory_order_relaxed);
  if (time <= before) return;
  own_->has_turn = false;
  own_->time = time;
  if (const Time first = first_waiting_; before <= first && first <= time) {
    const std::lock_guard lock(mutex_);
    call_first();
  }
}

void Turns::wait() {
  if (own_ == nullptr || own_->has_turn) return;
  own_->has_turn = true;
  const Place place{own_->time, own_->number};
  if (is_first(place)) return;
  std::unique_lock lock(mutex_);
  waiting_.insert(place);
  first_waiting_ = waiting_.begin()->first;
  own_->called.wait(lock, [&] { return is_first(place); });
  waiting_.erase(place);
  first_waiting_ = waiting_.empty() ? Time::max() : waiting_.begin()->first;
}

void Turns::end_input() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(own_->is_reading, false)) last_record_ = std::max(last_record_, own_->time.load());
}

bool Turns::is_reached(Time time) {
  advance(time);
  wait();
  const std::lock_guard lock(mutex_);
  return last_record_ >= time || std::ranges::any_of(lanes_, &Lane::is_reading);
}

bool Turns::is_first(Place place) const {
  return std::ranges::all_of(lanes_,
                             [&](const Lane& lane) { return Place(lane.time, lane.number) >= place; });
}

void Turns::call_first() {
  if (!waiting_.empty() && is_first(*waiting_.begin())) lanes_[waiting_.begin()->second].called.notify_one();
}

}  // namespace oddline
