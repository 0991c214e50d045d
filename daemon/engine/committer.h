#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "daemon/engine/status.h"
#include "storage/store.h"

namespace oddline {

// Called once: with true when something is durable, with false if it could not be stored for now.
using StoredReply = std::function<void(bool)>;

struct Submission {
  Changes changes;
  std::vector<StoredReply> replies;              // Answered after the first attempt.
  std::function<void(bool durable)> on_attempt;  // Called after every attempt, until one succeeds.
};

// The one thread that writes to the store, so that no stream waits for the disk. All that is submitted
// while it is busy goes into its next batch. A batch that fails is kept, and tried again every second.
// Thread-safe. Callbacks run on its thread and must not block.
class Committer {
 public:
  // `on_alerts` follows each commit that added to the outbox or ended a failure. The store must outlive this.
  Committer(Store& store, StoreLimits limits, std::function<void()> on_alerts);
  ~Committer();

  void submit(Submission submission);
  // Commits soon even if nothing is submitted, for the outbox's removals.
  void wake();
  void set_limits(StoreLimits limits);

  // While this holds, take in nothing more.
  bool failing() const { return failing_; }
  StorageStatus status() const;

  // Makes a last attempt and ends the thread.
  void stop();

 private:
  void run();
  std::string attempt(const std::vector<Submission>& batch, const StoreLimits& limits);
  void record_outcome(const std::string& problem, std::chrono::duration<double> took);
  void answer(std::vector<Submission>& batch);

  Store& store_;
  std::function<void()> on_alerts_;
  std::atomic<bool> failing_ = false;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Submission> waiting_;
  StoreLimits limits_;
  StorageStatus status_;
  bool woken_ = false;
  bool stopping_ = false;

  std::thread thread_;
};

}  // namespace oddline
