#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "config/endpoint.h"
#include "config/kafka_config.h"
#include "config/values.h"
#include "pipeline/settings.h"

// The entries of `sources`. docs/sources.md describes every key.
namespace oddline {

class YamlValue;

enum class SourceType { tcp, udp, unix_socket, syslog, http, file, standard_input, journal, kafka };

// For the types syslog and unix_socket. Unless it is set, syslog takes both kinds at an address and
// datagrams at a path, as /dev/log does, and unix_socket takes a stream.
enum class SocketKind { usual, stream, datagram };

// How messages are set apart on a syslog connection (RFC 6587).
enum class SyslogFraming { detect, newline, counted };

struct ListenerConfig {
  Endpoint endpoint;
  SocketKind kind = SocketKind::usual;
  SyslogFraming framing = SyslogFraming::detect;
  std::optional<TlsFiles> tls;
  std::size_t max_connections = 4096;

  bool operator==(const ListenerConfig&) const = default;
};

struct IngestConfig {
  Secret token;                              // Empty: one is made in the state directory.
  bool anonymous = false;                    // Asks for no token. Never beyond loopback.
  std::size_t max_request_bytes = 32 << 20;  // Before and after decompression.

  bool operator==(const IngestConfig&) const = default;
};

struct TailConfig {
  std::vector<std::string> paths;    // Absolute glob patterns; "**" stands for any folders.
  std::vector<std::string> exclude;  // Patterns for a file's name or its whole path.
  std::size_t max_files = 10'000;
  Duration poll_interval = std::chrono::seconds{5};  // Finds what the kernel did not announce.
  Duration partial_line_timeout = std::chrono::seconds{10};
  Duration history = std::chrono::days{28};  // How far back a first start learns rotated files.

  bool operator==(const TailConfig&) const = default;
};

struct JournalConfig {
  std::string directory;           // Empty: this machine's journal.
  std::vector<std::string> units;  // Glob patterns. Empty: all.
  std::vector<std::string> exclude_units;
  std::size_t history_entries = 200'000;  // How many of the newest entries a first start learns.

  bool operator==(const JournalConfig&) const = default;
};

struct SourceConfig {
  SourceType type = SourceType::tcp;
  std::string name;  // Unique. Labels its metrics and keys its stored positions.
  std::string stream;
  ReaderSettings reader;

  // Only the parts that belong to the type are used.
  ListenerConfig listener;
  IngestConfig ingest;
  TailConfig tail;
  JournalConfig journal;
  KafkaSourceConfig kafka;

  bool operator==(const SourceConfig&) const = default;
};

// Throws ConfigError. The result has been through name_sources().
std::vector<SourceConfig> read_sources(const YamlValue& list);

// Fills each empty `stream` and `name`, such as "file:app" or "tcp:127.0.0.1:5140".
void name_sources(std::vector<SourceConfig>& sources);

// What splits the source's stream unless the configuration says otherwise: the unit, for the journal.
StreamKey default_stream_key(const SourceConfig& source);

}  // namespace oddline
