#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "config/config.h"
#include "daemon/engine/partitioned_source.h"
#include "daemon/engine/source_intake.h"
#include "daemon/engine/stream_set.h"
#include "daemon/sources/make_source.h"

namespace oddline {

// What this process or its sinks write, and no source may therefore read.
std::vector<std::string> own_files(const Config& config);

// The running sources. Use it on the I/O thread, except for status().
class SourceSet {
 public:
  SourceSet(IoContext& io, const PartitionHost& host, MakePartitionedSource make_partitioned,
            std::shared_ptr<MemoryBudget> memory)
      : io_(io),
        host_(host),
        make_partitioned_(std::move(make_partitioned)),
        memory_(std::move(memory)),
        deadline_(io) {}

  // Starts each source of `config` that is not running, and returns the messages of those that cannot start.
  std::vector<std::string> start(const Config& config);

  // Stops the sources that `config` lacks or has otherwise, letting them hand over what has arrived, and
  // calls `done` later. Nothing else may be started or stopped meanwhile.
  void stop_others(const Config& config, Callback done);

  // Destroys them all without waiting for what has arrived.
  void clear();

  void resume_waiting();
  std::vector<SourceStatus> status() const;

 private:
  struct Running {
    SourceConfig config;
    std::vector<std::string> own_files;
    std::shared_ptr<SourceIntake> intake;  // Null for a PartitionedSource.
    std::unique_ptr<Source> source;
  };

  Running make_running(const SourceConfig& source, const SourceEnvironment& environment);

  IoContext& io_;
  const PartitionHost host_;
  const MakePartitionedSource make_partitioned_;
  const std::shared_ptr<MemoryBudget> memory_;
  mutable std::mutex mutex_;  // Not needed to read on the I/O thread.
  std::vector<Running> running_;
  std::vector<Running> stopping_;
  Timer deadline_;
};

}  // namespace oddline
