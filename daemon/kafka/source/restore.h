#pragma once

#include "daemon/kafka/changelog/replay.h"
#include "daemon/kafka/source/context.h"

namespace oddline::kafka {

// Reads one changelog partition up to a claim.
class Restore {
 public:
  // `floor` is a hint: if no whole state lies between it and the claim, all of the partition is read.
  Restore(Fetcher& fetcher, int partition, std::int64_t floor, std::int64_t claim);

  // Call it after each Fetcher::deliver(). Null until it is done. Throws if the changelog cannot be read.
  Replay* poll();
  double progress() const;

 private:
  void start(std::int64_t from);
  void take(const rd_kafka_message_t& message);

  Fetcher& fetcher_;
  const int partition_;
  const std::int64_t claim_;
  std::int64_t from_ = 0;
  std::int64_t next_ = 0;
  Replay replay_;
  std::string failure_;
  std::optional<Fetcher::Reading> reading_;
};

}  // namespace oddline::kafka
