#pragma once

#include <memory>
#include <string>
#include <vector>

#include "config/sink_config.h"

namespace oddline {

// Routes events as the daemon would, with its budgets and digests, but by the log's time and to nobody. It
// reads no secret and opens nothing.
class DryRun {
 public:
  struct Message {
    Time time;
    Severity severity = Severity::info;
    IncidentEvent::Type type = IncidentEvent::Type::opened;
    std::string summary;  // Fit for a terminal.
  };
  struct Inbox {
    SinkConfig sink;
    std::vector<Message> messages;
  };

  explicit DryRun(const std::vector<SinkConfig>& sinks);
  ~DryRun();

  void add(const IncidentEvent& event, Time now);
  // Also sends what is still waiting for its time.
  std::vector<Inbox> finish();

 private:
  class Route;
  std::vector<std::unique_ptr<Route>> routes_;
};

}  // namespace oddline
