#pragma once

#include <chrono>
#include <mutex>
#include <string>

#include "daemon/sinks/router.h"

namespace oddline {

using Instant = std::chrono::steady_clock::time_point;

// Waits use the steady clock, so that setting the date delays no alert. Tests override both.
class DeliveryClock {
 public:
  virtual ~DeliveryClock() = default;
  virtual Instant steady() const { return std::chrono::steady_clock::now(); }
  virtual Time wall() const { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }
};

// How one attempt at delivery ended.
struct Outcome {
  enum class Result {
    delivered,
    failed,    // It may work later, or once the operator has fixed an address or a token.
    rejected,  // The receiver will never take this very message.
  };
  Result result = Result::delivered;
  std::string problem;  // Never a secret. A delivery has one if it has not reached every recipient yet.
  Duration retry_after{0};
  bool shorter_may_do = false;  // It was rejected, perhaps for its size or for the log text in it.

  static Outcome failure(std::string problem) { return {Result::failed, std::move(problem)}; }
  static Outcome system_failure(const std::string& action);  // With errno's text.
  bool failed() const { return result == Result::failed; }
};

// One destination's counters and backoff. It logs when the problem changes. Thread-safe.
class DeliveryHealth {
 public:
  // With `notes`, which must outlive it, the problem and the last delivery are kept there.
  DeliveryHealth(std::string queue, std::string type, const DeliveryClock& clock, Outbox* notes = nullptr);

  // `alerts` were tried for the first time or again; repeats of delivered ones do not count.
  void record(const Outcome& outcome, std::uint64_t alerts = 1);
  void note_test(const std::string& problem);
  void count_condensed(std::uint64_t alerts);
  void set_held(std::uint64_t entries);
  void forget_problem();  // For when the destination's settings have changed.

  Instant retry_at() const;  // Nothing may be sent earlier.
  DestinationStatus status() const;

 private:
  void keep();

  const DeliveryClock& clock_;
  Outbox* notes_;
  mutable std::mutex mutex_;
  DestinationStatus status_;
  Duration backoff_{0};
  Instant retry_at_;
};

}  // namespace oddline
