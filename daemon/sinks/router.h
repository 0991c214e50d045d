#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "config/sink_config.h"
#include "daemon/sinks/sink.h"

namespace oddline {

// One receiver of alerts. The counters run from when it was first configured in this process. Its problem and
// its last delivery outlast a restart.
struct DestinationStatus {
  std::string queue;    // The sink's name; a second Alertmanager URL is "<name>/2".
  std::string type;     // "file", "slack", ...
  std::string problem;  // Empty when healthy. It never holds a secret.
  std::uint64_t delivered = 0;
  std::uint64_t failures = 0;   // Attempts that will be repeated.
  std::uint64_t rejected = 0;   // Alerts that the receiver refused for good.
  std::uint64_t condensed = 0;  // Alerts that went into a digest.
  // Entries of the queue that are delivered, and kept only to keep an alert firing over a restart.
  // The backlog is the queue's length less this.
  std::uint64_t held = 0;
  std::optional<Time> last_delivery;
};

// Owns every alert route, each with a thread of its own, so that a dead receiver delays no other.
// Sending starts at once, with whatever the outbox still holds. Thread-safe, but reconfigure() and stop()
// must not overlap. The outbox must outlive it.
class AlertRouter {
 public:
  // Alerts link to incidents under `external_url`, unless it is empty. Throws a message for the operator if
  // a secret cannot be read or a file cannot be opened.
  AlertRouter(const std::vector<SinkConfig>& sinks, const std::string& external_url, Outbox& outbox);
  ~AlertRouter();

  // The queues in which to store this event. Ask for muted events too: some receivers need their end.
  std::vector<std::string> queues_for(const IncidentEvent& event) const;

  // For a start that reads old lines again. For a few minutes, it treats as muted the events of incidents
  // whose records all date from before `sent_until`. Call it before any thread may ask queues_for().
  void pass_over_replay(Time sent_until);

  // Call it after a commit that added to a queue. It does not block.
  void wake();

  // One per queue in use. Stored queues that are not among them have no reader any more.
  std::vector<DestinationStatus> status() const;

  // What `test-alert` met, from a process of its own; empty if it got through. It stands until the next
  // attempt at a delivery, or until the sink's settings change. False if no route has that queue.
  bool note_test(const std::string& queue, const std::string& problem) const;

  // Unchanged routes carry on undisturbed; secrets are read again. If it throws, nothing has changed.
  void reconfigure(const std::vector<SinkConfig>& sinks, const std::string& external_url);

  // Gives receivers about a second to take what is queued, then ends all use of the outbox.
  // Call it after the last commit. The destructor calls it too.
  void stop();

 private:
  struct Route;
  using Routes = std::vector<std::shared_ptr<Route>>;

  Routes routes() const;

  Outbox& outbox_;
  Time sent_until_;
  std::chrono::steady_clock::time_point replay_ends_;
  mutable std::mutex mutex_;
  Routes routes_;
};

}  // namespace oddline
