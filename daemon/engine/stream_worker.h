#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/engine/committer.h"
#include "daemon/engine/model_file.h"
#include "daemon/engine/origin_table.h"
#include "daemon/engine/status.h"
#include "daemon/engine/worker_pool.h"

namespace oddline {

// Owns one Pipeline and the Readers that feed it, runs them on its task queue, and decides when to commit:
// at each tick, and sooner when an alert or a reply waits or much has piled up. It has one submission under
// way at most.
//
// Thread-safe. Requests take effect in the order made. Hold it in a shared_ptr.
class StreamWorker : public std::enable_shared_from_this<StreamWorker> {
 public:
  // Hears, on the task queue, of each commit once it is durable and before the next begins. `awaited` says
  // that it holds an alert, or that somebody waited for it.
  using Follower = std::function<void(Writes writes, bool awaited)>;

  struct Services {
    std::shared_ptr<TaskQueue> tasks;
    Committer& committer;
    std::function<std::vector<std::string>(const IncidentEvent&)> queues_for;
    Follower follower;  // Only a partition has one. Its time passes by Batch::tick alone.
    std::shared_ptr<MemoryBudget> memory = std::make_shared<MemoryBudget>();
    std::shared_ptr<Episodes> episodes;
  };

  // Loads the stream's state, or throws.
  StreamWorker(std::string name, const StreamSettings& settings, const Store& store, Services services);

  ChannelId open(OriginSpec spec);
  // `taken` is called when the batch's memory is free. It and Batch::on_stored are called on other threads.
  void push(ChannelId id, Batch batch, Task taken);
  // Takes turns with its other work at feeding the backlog, until that runs dry, input is paused or the
  // channel is closed. Then calls `done`, on another thread.
  void fetch(ChannelId id, BacklogReader backlog, Task done);
  void close(ChannelId id);
  void forget(OriginSpec spec);
  void depart(std::string container);

  // Tells it that a source is waiting for room, so that the lack of input is no silence.
  void note_held_back() { last_held_back_ = Clock::now(); }
  bool accepts_input() const { return !services_.committer.failing(); }
  const MemoryBudget& memory() const { return *services_.memory; }

  // Call it once a second. False if the last tick has not run yet.
  bool tick();
  void reconfigure(StreamSettings settings);
  void set_model(std::shared_ptr<ModelFile> model);

  // As of the last tick or refresh_status(), but for the count of lines, which is current.
  WorkerStatus status() const;

  // These block until the worker has done it, so never call them from a task. They pass on exceptions.
  void refresh_status();
  std::vector<StoredPosition> positions(const std::string& source);
  void call(const std::function<void(Pipeline&)>& use);
  // Waits until all that went before is durable. False if it cannot be stored for now.
  bool sync();
  // It starts no commit after this, whoever still holds it.
  void abandon();

 private:
  using Clock = std::chrono::steady_clock;

  template <typename Work>
  void post(Work work);
  template <typename Work>
  void post_after(Duration delay, Work work);
  void wait_for(const Task& task);

  void feed(ChannelId id, Batch batch);
  void acknowledge_when_stored(StoredReply reply);
  bool feed_backlog(ChannelId id, const BacklogReader& backlog);
  bool held_back_within(Duration period) const { return Clock::now() < last_held_back_.load() + period; }
  void mind_memory();
  void claim_learned();
  void pass_time();
  void attend();
  void commit();
  void after_attempt(bool durable);
  void publish_status();
  void swap_in_new_model();

  const std::string name_;
  const Services services_;
  std::atomic<ChannelId> last_channel_ = 0;
  std::atomic<bool> tick_waiting_ = false;
  std::atomic<Clock::time_point> last_held_back_;
  std::atomic<std::uint64_t> lines_ = 0;

  // Used by tasks only.
  Pipeline pipeline_;
  OriginTable origins_;
  Changes next_changes_;
  std::shared_ptr<ModelFile> model_ = std::make_shared<ModelFile>("");
  std::unique_ptr<char[]> backlog_buffer_;
  MemoryShare::Claim backlog_claim_{services_.memory->queues};
  MemoryShare::Claim learned_{services_.memory->learned};
  std::size_t grown_since_commit_ = 0;
  Clock::time_point next_memory_check_;
  std::vector<StoredReply> replies_;
  std::map<Kind, std::uint64_t> incidents_opened_;
  std::map<std::string, bool> was_learning_;
  Clock::time_point next_alert_commit_;
  bool commit_scheduled_ = false;
  bool release_scheduled_ = false;
  bool submitted_ = false;
  std::uint64_t submission_ = 0;            // The number of the one under way, or else of the next.
  std::shared_future<bool> first_attempt_;  // Of that one.
  bool abandoned_ = false;
  Task tell_follower_;  // Of the submission under way.

  mutable std::mutex status_mutex_;
  WorkerStatus status_;
};

}  // namespace oddline
