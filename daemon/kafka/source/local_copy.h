#pragma once

#include <map>
#include <set>
#include <string>

#include "daemon/engine/partitioned_source.h"
#include "daemon/kafka/changelog/format.h"

namespace oddline::kafka {

// The partitions' share of this machine's store. As changelog entries, a partition is its stored keys and
// values, and the alerts that still wait in the outbox: so an alert is either delivered or passed on.
// Not thread-safe. Methods throw if the store fails.
class LocalCopy {
 public:
  using AlertSlot = std::pair<std::string, std::uint64_t>;  // A queue and a sequence number.
  using AlertSlots = std::set<AlertSlot>;

  explicit LocalCopy(const PartitionHost& host) : host_(host) {}

  // Puts these entries in place of the state, open incidents and waiting alerts of a partition that has no
  // worker, and waits until that is durable.
  void replace(const std::string& stream, const Entries& entries);

  // Catches up with the outbox.
  void refresh_alerts();
  const AlertSlots& waiting_alerts(const std::string& stream) { return waiting_[stream]; }
  // Adds what turns the alerts `carried` so far into those that wait now, and updates `carried`.
  void add_alerts(const std::string& stream, AlertSlots& carried, Delta& delta);

 private:
  void commit(Changes changes);

  PartitionHost host_;
  std::map<std::string, std::uint64_t> seen_;  // The newest sequence of each queue.
  std::map<std::string, AlertSlots> waiting_;
};

}  // namespace oddline::kafka
