#pragma once

#include <functional>
#include <mutex>

namespace oddline {

// Guards what streams share. A scan sets the gate, and lets its streams through in the order of their logs'
// times, so that its result does not depend on which thread is quicker.
class GatedMutex {
 public:
  void lock() {
    if (gate) gate();
    mutex_.lock();
  }
  void unlock() { mutex_.unlock(); }

  std::function<void()> gate;

 private:
  std::mutex mutex_;
};

}  // namespace oddline
