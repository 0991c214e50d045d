#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>

#include "config/config.h"
#include "daemon/engine/source_set.h"
#include "daemon/engine/status.h"
#include "daemon/engine/stored_outbox.h"
#include "daemon/engine/stream_set.h"
#include "daemon/engine/write_outage.h"

namespace oddline {

// Joins sources, streams, the store and the alert routes:
//
//   sources (I/O thread) -> StreamWorkers (pool) -> Committer (its thread) -> store -> routes (their threads)
//
// Use it on the I/O thread, except where noted. Its life is start(), then tick() and reload() at will,
// then stop_sources() and close(). The caller holds the StateLock.
class Engine {
 public:
  // Both throw a message for the operator, or DamagedState.
  Engine(IoContext& io, Config config, MakePartitionedSource make_partitioned = {});
  void start();
  ~Engine();

  // Call it once a second. False if a stream has made no progress since the last call.
  bool tick();

  // Changes over to the configuration that `load` returns, disturbing only the sources and routes that
  // differ. Calls `done`, now or later, with why the old configuration stays, or else an empty text.
  // Nothing else may be reloaded or stopped until then.
  void reload(const std::function<Config()>& load, const std::function<void(const std::string&)>& done);

  void stop_sources(Callback done);
  // Commits all that was taken in and ends the threads. Returns why that could not be stored, or an empty
  // text.
  std::string close();

  const Config& config() const { return config_; }
  AlertRouter& router() { return router_; }

  // The rest are thread-safe.
  EngineStatus status() const;
  const StreamSet& streams() const { return streams_; }
  const Store& store() const { return store_; }

  std::vector<Deploy> deploys() const;  // Oldest first.
  // Waits for the commit, so not for the I/O thread. False if that failed, and will be tried again.
  bool add_deploy(const Deploy& deploy) const;
  const AlertRouter& router() const { return router_; }
  bool remove_deploy(const Deploy& deploy) const;

 private:
  void apply_to_streams_and_routes(const Config& config);
  void switch_sources(const Config& config, const std::function<void(const std::string&)>& done);
  void resolve_orphaned_incidents();
  bool commit_and_wait(Changes changes) const;
  std::vector<SinkStatus> sink_status() const;

  const Time started_;
  Config config_;
  const std::shared_ptr<MemoryBudget> memory_;
  Store store_;
  WorkerPool pool_;
  mutable Committer committer_;
  StoredOutbox outbox_;
  AlertRouter router_;
  WriteOutage write_outage_;
  std::shared_ptr<Episodes> episodes_;
  StreamSet streams_;
  SourceSet sources_;

  std::atomic<bool> running_ = false;
  mutable std::mutex mutex_;
  std::string reload_problem_;
};

}  // namespace oddline
