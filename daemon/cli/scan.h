#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pipeline/settings.h"

namespace oddline {

struct ScanOptions {
  std::vector<std::string> files;  // None means standard input.
  std::vector<std::string> baselines;
  std::string config;         // The path of a configuration whose logs to replay instead, or empty.
  std::optional<Time> since;  // Earlier records are only learned.
  std::string stream;         // Empty to choose.
  std::string model;          // The path of a trained model, or empty.
  std::string html;           // The path of a report to write, or empty.
  ReaderSettings reader;
  StreamSettings settings;
  std::string weights;  // The path of a file of weights from scripts/fit-scorer, or empty.
  bool separate = false;
  bool findings = false;
  bool features = false;
  bool json = false;
  bool shows_all = false;
  bool fail_on_anomaly = false;
};

// Runs logs through the pipeline and prints what it finds. Returns the exit status.
int scan(const ScanOptions& options);

}  // namespace oddline
