#pragma once

#include <map>
#include <mutex>

#include "daemon/engine/committer.h"
#include "daemon/sinks/sink.h"

namespace oddline {

// The store's queues as the alert routes see them, each followed by the alerts that could not be stored for
// it. The store and the committer must outlive it.
class StoredOutbox : public Outbox {
 public:
  StoredOutbox(Store& store, Committer& committer) : store_(store), committer_(committer) {}

  std::vector<QueuedAlert> read(const std::string& queue, std::uint64_t after, std::size_t limit) override;
  void remove(const std::string& queue, const std::vector<std::uint64_t>& sequences) override;
  bool has_lost(const std::string& queue, std::uint64_t sequence) override;
  std::map<std::string, std::string> notes(const std::string& queue, std::string_view prefix) override;
  void put_note(const std::string& queue, const std::string& key, std::string value) override;

  // Returns a ticket, which is in memory until its route has removed the alert.
  std::uint64_t add_in_memory(const std::string& queue, const IncidentEvent& event, Time now);
  bool is_in_memory(std::uint64_t ticket) const;
  void clear_memory();

 private:
  struct Unstored {
    std::string queue;
    QueuedAlert alert;  // Its sequence is 0 until it is first read.
  };

  Store& store_;
  Committer& committer_;
  mutable std::mutex mutex_;
  std::map<std::uint64_t, Unstored> unstored_;  // By ticket.
  std::uint64_t last_ticket_ = 0;
};

}  // namespace oddline
