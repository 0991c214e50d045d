#pragma once

#include <cstddef>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "pipeline/incidents/incident.h"

// An incident as the incident table, the outbox and a Kafka checkpoint hold it.
namespace oddline {

std::string encode_incident(const Incident& incident);
// Throws DamagedState unless the bytes are a whole incident, or the head of one with these findings.
Incident decode_incident(std::string_view stored, std::vector<Finding> findings = {});

// All but its findings.
std::string encode_head(const Incident& incident);

// An alert is its event's type, then its incident.
std::string encode_alert(IncidentEvent::Type type, std::string_view encoded_incident);
// Throws DamagedState. `findings` are for one that holds only its incident's head.
IncidentEvent decode_alert(std::string_view stored, std::vector<Finding> findings = {});

// The entries that were skipped because they cannot be decoded. Thread-safe.
class Unreadable {
 public:
  // Logs and counts each `entry` once, however often it is met.
  void note(const std::string& entry, const std::exception& why);
  std::size_t count() const;

 private:
  mutable std::mutex mutex_;
  std::set<std::string> entries_;
};

}  // namespace oddline
