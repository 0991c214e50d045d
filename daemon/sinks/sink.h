#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "pipeline/incidents/incident.h"

// The contract between alert routes and the engine.
namespace oddline {

// An alert that is durable and waits for one destination.
struct QueuedAlert {
  std::uint64_t sequence = 0;  // Ascending within its queue, also over restarts.
  Time queued;                 // By the wall clock.
  IncidentEvent::Type type = IncidentEvent::Type::opened;
  Incident incident;
};

// The durable queues, one per destination, as their senders see them. Thread-safe.
class Outbox {
 public:
  virtual ~Outbox() = default;

  // The oldest alerts of `queue` with a sequence above `after`.
  virtual std::vector<QueuedAlert> read(const std::string& queue, std::uint64_t after, std::size_t limit) = 0;
  // Forgets alerts that need no more sending. After a crash they may be read once more.
  virtual void remove(const std::string& queue, const std::vector<std::uint64_t>& sequences) = 0;
  // Whether an alert that was read has left the queue since, as it does when its partition moves away.
  virtual bool has_lost(const std::string& queue, std::uint64_t sequence) = 0;

  // What a route must remember over a restart, by key. A note is as durable as a removal made after it.
  virtual std::map<std::string, std::string> notes(const std::string& queue, std::string_view prefix) = 0;
  virtual void put_note(const std::string& queue, const std::string& key,
                        std::string value) = 0;  // "" erases.
};

}  // namespace oddline
