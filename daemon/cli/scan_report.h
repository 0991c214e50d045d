#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "pipeline/pipeline.h"

namespace oddline {

// Collects what `scan --html` shows, in the shapes of the API, and writes it as one page.
class ScanReport {
 public:
  static constexpr Duration kCharted = std::chrono::days(366);

  // Throws a message for the user if the file cannot be written, or if that would destroy anything but HTML.
  explicit ScanReport(std::string path);

  // Beyond a limit, the oldest are only counted.
  void add(const Incident& incident);

  struct Input {
    std::vector<std::string> files;
    std::vector<std::string> baselines;
    std::uint64_t lines = 0;  // Without the baselines'.
  };
  void write(const std::vector<Stream*>& all, const Input& input, Time now) const;

 private:
  std::string path_;
  std::deque<Incident> incidents_;  // The last to end comes first.
  std::uint64_t incident_count_ = 0;
};

}  // namespace oddline
