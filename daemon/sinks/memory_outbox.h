#pragma once

#include <map>
#include <mutex>

#include "daemon/sinks/sink.h"

namespace oddline {

// An outbox that lasts as long as the process, for trying a route without a state directory.
class MemoryOutbox final : public Outbox {
 public:
  void add(const std::string& queue, const IncidentEvent& event, Time now);

  std::vector<QueuedAlert> read(const std::string& queue, std::uint64_t after, std::size_t limit) override;
  void remove(const std::string& queue, const std::vector<std::uint64_t>& sequences) override;
  bool has_lost(const std::string& queue, std::uint64_t sequence) override;
  std::map<std::string, std::string> notes(const std::string& queue, std::string_view prefix) override;
  void put_note(const std::string& queue, const std::string& key, std::string value) override;

 private:
  std::mutex mutex_;
  std::uint64_t last_sequence_ = 0;
  std::map<std::string, std::map<std::uint64_t, QueuedAlert>> queues_;
  std::map<std::string, std::map<std::string, std::string>> notes_;
};

}  // namespace oddline
