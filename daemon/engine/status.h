#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/memory/budget.h"
#include "daemon/sinks/router.h"
#include "pipeline/records/reader.h"
#include "pipeline/reports.h"

// What the daemon tells about itself, through `status` and the metrics. A problem is empty when all is well.
namespace oddline {

struct StorageStatus {
  std::string problem;
  std::size_t incidents = 0;
  std::uint64_t commits = 0;
  std::uint64_t failures = 0;
  double commit_seconds = 0;
  std::size_t unreadable = 0;
};

// A partition that is assigned to this process.
struct PartitionStatus {
  int number = 0;
  std::string stream;
  std::string state;  // "claiming", "restoring", "reading" or "waiting".
  std::string problem;
  std::int64_t offset = 0;          // Of the next message.
  std::int64_t checkpointed = 0;    // Where another owner would resume.
  std::optional<std::int64_t> lag;  // Messages not yet read, once that is known.
  double restored = 0;              // From 0 to 1.
};

struct GroupStatus {
  std::string group;
  std::string topic;
  std::vector<PartitionStatus> partitions;
  std::uint64_t checkpoints = 0;
  std::uint64_t changelog_bytes = 0;  // Written, before compression.
  std::uint64_t restores = 0;
  double restore_seconds = 0;
};

struct SourceStatus {
  std::string name;
  std::string stream;
  std::string problem;
  std::uint64_t bytes = 0;
  ReaderCounts read;
  std::map<std::string, std::uint64_t> events;
  std::optional<GroupStatus> kafka;
  bool problem_is_partial = false;  // Its other origins are being read.
};

// A configured stream.
struct WorkerStatus {
  std::vector<StreamStatus> streams;  // Itself, then its keyed streams.
  std::string model;
  std::string problem;
  std::uint64_t lines = 0;
  std::map<Kind, std::uint64_t> incidents_opened;
  std::string format;  // Of its last record.
};

struct SinkStatus : DestinationStatus {
  std::size_t backlog = 0;
  std::uint64_t dropped = 0;
};

struct EngineStatus {
  Time started;
  std::string not_ready;       // Why not.
  std::string reload_problem;  // Why the last reload was refused.
  StorageStatus storage;
  MemoryStatus memory;
  std::vector<WorkerStatus> workers;
  std::vector<SourceStatus> sources;
  std::vector<SinkStatus> sinks;
};

}  // namespace oddline
