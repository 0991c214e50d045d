#pragma once

#include <map>
#include <string>
#include <vector>

#include "config/config.h"
#include "daemon/cli/scan.h"
#include "daemon/sources/past/past_log.h"

namespace oddline {

// Which logs a scan reads into which streams.
struct ScanPlan {
  struct Stream {
    StreamConfig config;
    std::vector<LogSpec> baselines;
    std::vector<LogSpec> logs;
  };
  std::map<std::string, Stream> streams;
  std::vector<SinkConfig> sinks;
  std::string state_dir;
  std::vector<std::string> warnings;  // Of what is configured and will not be read.
};

// From the files that the options name, or else from their configuration. Throws a message for the user.
ScanPlan plan_scan(const ScanOptions& options);

}  // namespace oddline
