#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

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
};

struct SourceStatus {
  std::string name;
  std::string stream;
  std::string problem;
  std::uint64_t bytes = 0;
  ReaderCounts read;
  std::map<std::string, std::uint64_t> events;
};

// A configured stream.
struct WorkerStatus {
  std::vector<StreamStatus> streams;  // Itself, then its keyed streams.
  std::string model;
  std::string problem;
  std::uint64_t lines = 0;
  std::map<Kind, std::uint64_t> incidents_opened;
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
  std::vector<WorkerStatus> workers;
  std::vector<SourceStatus> sources;
  std::vector<SinkStatus> sinks;
};

}  // namespace oddline
