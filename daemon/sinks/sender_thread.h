#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "daemon/sinks/sender.h"

namespace oddline {

// Drives one sender. It sleeps until it is woken or the sender's next step is due.
// wake() is for any thread; the rest is for the owner.
class SenderThread {
 public:
  // Both must outlive this.
  SenderThread(Sender& sender, DeliveryHealth& health) : sender_(sender), health_(health) {}

  void start();
  void wake();

  // From now on the thread ends as soon as nothing is due.
  void drain();
  // Waits for that until `deadline`, then abandons the delivery in progress. It does not wait further.
  void cancel_at(Instant deadline);
  void join();

 private:
  void run(const std::stop_token& cancel);
  Instant step(const std::stop_token& cancel);

  Sender& sender_;
  DeliveryHealth& health_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool woken_ = false;
  bool draining_ = false;
  bool ended_ = false;
  std::jthread thread_;  // Last, so that it is joined first.
};

}  // namespace oddline
