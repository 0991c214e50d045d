#pragma once

#include <map>
#include <string>

#include "config/values.h"

// The keys of the `kafka` source and sink. docs/scaling.md describes them.
namespace oddline {

class YamlValue;

struct KafkaCluster {
  std::string brokers;                       // "host:port,host:port"
  std::map<std::string, Secret> properties;  // librdkafka's own, such as those for TLS and SASL.

  bool operator==(const KafkaCluster&) const = default;
};

// What becomes of the messages that a partition already holds when the group first reads it.
enum class Backlog { learn, alert, skip };

struct KafkaSourceConfig {
  KafkaCluster cluster;
  std::string topic;
  std::string changelog;
  std::string group = "oddline";
  Backlog backlog = Backlog::learn;
  bool ignore_keys = false;  // Otherwise each message key has a stream of its own.
  Duration checkpoint_interval = std::chrono::seconds(10);

  bool operator==(const KafkaSourceConfig&) const = default;
};

struct KafkaSink {
  KafkaCluster cluster;
  std::string topic;

  bool operator==(const KafkaSink&) const = default;
};

// Both throw ConfigError. The caller has checked for unknown keys.
KafkaSourceConfig read_kafka_source(const YamlValue& yaml);
KafkaSink read_kafka_sink(const YamlValue& yaml);

}  // namespace oddline
