#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <variant>

#include "daemon/kafka/client/client.h"

namespace oddline::kafka {

// This instance's place in the consumer group. It fetches nothing, so neither back-pressure nor a restore can
// cost it that place. Not thread-safe.
class Membership {
 public:
  struct Assigned {
    std::set<int> partitions;  // All that it has now.
  };
  // It has no partition any more. The group waits for let_go().
  struct Revoked {
    bool lost = false;  // Others may have them already.
  };
  // The coordinator accepts a commit only from a member of the group's current generation.
  struct Committed {
    int partition = 0;
    std::int64_t claim = 0;
    std::string problem;
  };
  using News = std::variant<Assigned, Revoked, Committed>;

  explicit Membership(const KafkaSourceConfig& config);

  std::optional<News> poll();
  void let_go();
  // Tells the coordinator, so that the others need not wait for a timeout. Gives up after `patience`.
  void leave(Duration patience);

  // The committed offset serves tools that show lag; reading resumes from the changelog's. `floor` is where
  // the next owner may start to read that, and `claim` comes back in the news.
  void commit(int partition, std::int64_t offset, std::int64_t floor, std::int64_t claim);
  // The floors that were committed, as far as the coordinator tells within a few seconds.
  std::map<int, std::int64_t> floors(const std::set<int>& partitions);

  // Why it is in no group. Empty once it has an assignment.
  const std::string& problem() const { return problem_; }

 private:
  std::optional<News> read(rd_kafka_event_t* event);

  std::string topic_;
  std::string group_;
  Client client_;
  Queue events_;
  std::string problem_;
};

}  // namespace oddline::kafka
