#pragma once

#include <atomic>
#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "config/source_config.h"
#include "daemon/engine/stream_worker.h"
#include "daemon/sources/source.h"

namespace oddline {

// Logs `problem` unless it is the one that the source has already.
void log_change_of_problem(const SourceStatus& source, const std::string& problem);

// Hands one source's batches to its stream's worker, and holds the source back when that falls behind.
// Each source and each channel has its own allowance of queued bytes, and all sources share one, so a flood
// delays only itself.
//
// Use it on the I/O thread, except for status(). Hold it in a shared_ptr.
class SourceIntake : public Intake, public std::enable_shared_from_this<SourceIntake> {
 public:
  static constexpr std::size_t kChannelBytes = 2 << 20;
  static constexpr std::size_t kSourceBytes = 8 << 20;

  // `post_to_io` is called from any thread.
  SourceIntake(const SourceConfig& config, std::shared_ptr<StreamWorker> worker,
               std::function<void(Task)> post_to_io);

  std::unique_ptr<Channel> open(std::string origin, std::string key) override;
  std::vector<StoredPosition> stored_positions() const override { return stored_positions_; }
  void forget(const std::string& key) override;
  void depart(const std::string& container) override { worker_->depart(container); }
  void set_problem(std::string text) override { set_problem(std::move(text), false); }
  void set_partial_problem(std::string text) override { set_problem(std::move(text), true); }
  void count(const char* event, std::uint64_t amount) override;

  // Resumes the waiting channels that have room, the longest waiting first. The worker's progress triggers
  // it; also call it now and then, for when the store works again.
  void resume_waiting();

  SourceStatus status() const;

 private:
  class QueueChannel;

  void set_problem(std::string text, bool is_partial);
  void resume_soon();

  const std::shared_ptr<SourceContext> context_;
  const std::shared_ptr<StreamWorker> worker_;
  const std::function<void(Task)> post_to_io_;
  const std::vector<StoredPosition> stored_positions_;

  std::list<QueueChannel*> waiting_;
  std::atomic<bool> wants_progress_ = false;  // Whether the worker should call resume_soon().
  std::atomic<bool> has_backlog_ = false;     // Whether the worker is fetching a channel's.
  MemoryShare::Claim queued_;
  std::atomic<std::uint64_t> total_bytes_ = 0;

  mutable std::mutex status_mutex_;
  SourceStatus status_;
};

}  // namespace oddline
