#pragma once

#include <atomic>
#include <chrono>

#include "daemon/kafka/client/producer.h"
#include "daemon/kafka/source/fetcher.h"
#include "daemon/kafka/source/local_copy.h"
#include "daemon/kafka/source/membership.h"

namespace oddline::kafka {

using SteadyClock = std::chrono::steady_clock;

// What the partitions of one source share. It belongs to the source's thread, and outlives them.
struct Context {
  Context(const SourceConfig& source, const PartitionHost& engine)
      : name(source.name),
        stream(source.stream),
        config(source.kafka),
        host(engine),
        // Positions are stored under this name, so it must be the same on every instance.
        reading(std::make_shared<SourceContext>("kafka", source.reader)),
        membership(config),
        fetcher(config),
        // A write that may have landed is not tried again: a new claim finds out what became of it.
        changelog(config.cluster, config.changelog,
                  {{"retries", "0"},
                   {"allow.auto.create.topics", "false"},
                   {"queue.buffering.max.messages", "10000000"}}),
        local(host) {}

  const std::string name;
  const std::string stream;
  const KafkaSourceConfig config;
  const PartitionHost host;
  const std::shared_ptr<SourceContext> reading;
  Membership membership;
  Fetcher fetcher;
  Producer changelog;
  LocalCopy local;

  // What waits for all the workers.
  const std::shared_ptr<ChannelLoad> load = std::make_shared<ChannelLoad>();
  bool changelog_is_fit = false;  // No partition is taken up until it is.
  std::uint64_t bytes_read = 0;
  std::map<std::string, std::uint64_t> events;
  GroupStatus totals;
};

}  // namespace oddline::kafka
