#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/sink_config.h"
#include "config/source_config.h"
#include "config/values.h"
#include "pipeline/settings.h"

// The configuration file as validated plain values. docs/configuration.md describes every key.
namespace oddline {

inline constexpr std::string_view kDefaultConfigPath = "/etc/oddline/oddline.yaml";

// The listener for metrics, health, the API and the page.
struct HttpConfig {
  Address listen{.port = 9514};
  std::string external_url;  // As configured, without a trailing slash. See base_url().
  std::optional<TlsFiles> tls;
  std::string token_file;  // Empty: a token is made in the state directory at first start.

  // Where a browser finds the page: `external_url`, or else an address made from `listen`.
  std::string base_url() const;
  bool operator==(const HttpConfig&) const = default;
};

enum class LogLevel { debug, info, warning, error };

struct StreamConfig {
  StreamSettings settings;
  std::string model;  // The path of a trained model, or empty.

  bool operator==(const StreamConfig&) const = default;
};

struct Limits {
  Duration incident_retention = std::chrono::days(90);
  std::size_t max_incidents = 100'000;
  std::size_t max_outbox = 10'000;  // Alerts per queue.
  std::size_t max_memory = 512 << 20;

  bool operator==(const Limits&) const = default;
};

struct Config {
  std::string state_dir = "/var/lib/oddline";
  HttpConfig http;
  LogLevel log_level = LogLevel::info;
  std::size_t workers = 0;  // Threads that score streams. 0: chosen from the number of cores.
  Limits limits;
  std::map<std::string, StreamConfig> streams;
  std::vector<SourceConfig> sources;
  std::vector<SinkConfig> sinks;  // A file without the key `sinks` gets one stdout sink.

  // The entry of `streams`, or the defaults for the sources that feed it.
  StreamConfig stream(const std::string& name) const;
  // The largest body that an HTTP source takes, or 0.
  std::size_t largest_request() const;
  bool operator==(const Config&) const = default;
};

// Both throw a message with file and line. They check values only: no secret is read, no port opened.
Config load_config(const std::string& path);
Config parse_config(const std::string& yaml, const std::string& path,
                    std::size_t available_memory = SIZE_MAX);

}  // namespace oddline
