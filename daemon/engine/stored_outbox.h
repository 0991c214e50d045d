#pragma once

#include "daemon/engine/committer.h"
#include "daemon/sinks/sink.h"

namespace oddline {

// The store's queues as the alert routes see them. The store and the committer must outlive it.
class StoredOutbox : public Outbox {
 public:
  StoredOutbox(Store& store, Committer& committer) : store_(store), committer_(committer) {}

  std::vector<QueuedAlert> read(const std::string& queue, std::uint64_t after, std::size_t limit) override;
  void remove(const std::string& queue, const std::vector<std::uint64_t>& sequences) override;
  bool has_lost(const std::string& queue, std::uint64_t sequence) override {
    return !store_.is_queued(queue, sequence);
  }

 private:
  Store& store_;
  Committer& committer_;
};

}  // namespace oddline
