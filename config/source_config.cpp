#include "config/source_config.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "config/yaml_value.h"
#include "pipeline/partition_name.h"

namespace oddline {
namespace {

using Names = YamlValue::Names;

const Names kTypeNames{"tcp", "udp", "unix", "syslog", "http", "file", "stdin", "journal", "kafka"};

Names own_keys(SourceType type) {
  switch (type) {
    case SourceType::tcp:
      return {"listen", "socket", "tls", "max_connections"};
    case SourceType::udp:
      return {"listen", "socket"};
    case SourceType::unix_socket:
      return {"path", "socket", "mode", "protocol", "max_connections"};
    case SourceType::syslog:
      return {"listen", "path", "socket", "mode", "protocol", "framing", "tls", "max_connections"};
    case SourceType::http:
      return {"listen", "path",      "socket",          "mode", "tls", "max_connections",
              "token",  "anonymous", "max_request_size"};
    case SourceType::file:
      return {"paths", "exclude", "max_files", "poll_interval", "partial_line_timeout", "history"};
    case SourceType::journal:
      return {"directory", "units", "exclude_units", "history_entries"};
    case SourceType::kafka:
      return {"brokers", "properties", "topic",       "changelog",
              "group",   "backlog",    "ignore_keys", "checkpoint_interval"};
    case SourceType::standard_input:
      break;
  }
  return {};
}

bool listens(SourceType type) {
  return type != SourceType::file && type != SourceType::standard_input && type != SourceType::journal &&
         type != SourceType::kafka;
}

std::uint16_t default_port(const SourceConfig& source) {
  if (source.type == SourceType::http) return 4318;
  if (source.type == SourceType::syslog) return source.listener.tls ? 6514 : 5514;
  return 5140;
}

ReaderSettings read_reader(const YamlValue& yaml) {
  ReaderSettings reader;
  if (auto value = yaml.find("encoding")) reader.encoding = value->checked_text(encoding_problem);
  if (auto value = yaml.find("timezone")) reader.timezone = value->checked_text(timezone_problem);
  if (auto value = yaml.find("date_order"))
    reader.date_order = value->choice<DateOrder>({"day-first", "month-first", "year-first"});
  if (auto value = yaml.find("max_line_size")) reader.max_line_bytes = value->size(64, 16 << 20);
  if (auto value = yaml.find("multiline_timeout")) {
    reader.multiline_timeout = value->duration(Duration(1), std::chrono::minutes(1));
  }
  return reader;
}

unsigned read_mode(const YamlValue& yaml) {
  unsigned mode = 0;
  if (!RE2::FullMatch(yaml.text(), "(?:0o?)?([0-7]{3})", RE2::Octal(&mode))) {
    yaml.fail("expected permissions in octal, such as 0660");
  }
  return mode;
}

Endpoint read_endpoint(const YamlValue& yaml, const SourceConfig& source) {
  const auto listen = yaml.find("listen");
  const auto socket = yaml.find("socket");
  const auto path = source.type == SourceType::unix_socket && !socket ? yaml.at("path") : yaml.find("path");
  if (int{listen.has_value()} + int{path.has_value()} + int{socket.has_value()} > 1) {
    yaml.fail("expected only one of listen, path and socket");
  }
  Endpoint endpoint{.address = {.port = default_port(source)}};
  if (listen) endpoint.address = listen->address();
  if (path) endpoint.path = path->path();
  if (socket) endpoint.activated = socket->text();
  if (auto mode = yaml.find("mode")) {
    if (!path) mode->fail("expected only together with path");
    endpoint.mode = read_mode(*mode);
  }
  return endpoint;
}

void read_listener(const YamlValue& yaml, SourceConfig& source) {
  ListenerConfig& listener = source.listener;
  if (auto value = yaml.find("tls")) listener.tls = value->tls();
  listener.endpoint = read_endpoint(yaml, source);
  if (auto value = yaml.find("protocol")) {
    const bool stream = value->one_of({"tcp", "udp", "stream", "datagram"}) % 2 == 0;
    if (!stream && listener.tls) value->fail("expected tcp, because TLS does not work over datagrams");
    listener.kind = stream ? SocketKind::stream : SocketKind::datagram;
  }
  if (auto value = yaml.find("framing")) {
    listener.framing = value->choice<SyslogFraming>({"detect", "newline", "counted"});
  }
  if (auto value = yaml.find("max_connections")) listener.max_connections = value->number(1, 1'000'000);
}

IngestConfig read_ingest(const YamlValue& yaml, const ListenerConfig& listener) {
  IngestConfig ingest;
  if (auto value = yaml.find("token")) ingest.token = value->secret();
  if (auto value = yaml.find("anonymous")) ingest.anonymous = value->flag();
  if (auto value = yaml.find("max_request_size")) ingest.max_request_bytes = value->size(1024, 256 << 20);

  if (ingest.anonymous && !ingest.token.empty()) yaml.fail("expected either token or anonymous, not both");
  const bool checks_certificates = listener.tls && !listener.tls->client_ca.empty();
  if (!listener.endpoint.address.is_loopback() && ingest.token.empty() && !checks_certificates) {
    yaml.fail("a listener beyond loopback needs authentication: expected token or tls.client_ca");
  }
  return ingest;
}

TailConfig read_tail(const YamlValue& yaml) {
  TailConfig tail;
  for (const YamlValue& path : yaml.at("paths").items()) tail.paths.push_back(path.path());
  if (tail.paths.empty()) yaml.at("paths").fail("expected at least one path");
  if (auto value = yaml.find("exclude")) tail.exclude = value->texts();
  if (auto value = yaml.find("max_files")) tail.max_files = value->number(1, 1'000'000);
  if (auto value = yaml.find("poll_interval")) {
    tail.poll_interval = value->duration(Duration(50), std::chrono::hours(1));
  }
  if (auto value = yaml.find("partial_line_timeout")) tail.partial_line_timeout = value->duration();
  if (auto value = yaml.find("history")) tail.history = value->duration(Duration(0));
  return tail;
}

JournalConfig read_journal(const YamlValue& yaml) {
  JournalConfig journal;
  if (auto value = yaml.find("directory")) journal.directory = value->path();
  if (auto value = yaml.find("units")) journal.units = value->texts();
  if (auto value = yaml.find("exclude_units")) journal.exclude_units = value->texts();
  if (auto value = yaml.find("history_entries")) journal.history_entries = value->number(1, 10'000'000);
  return journal;
}

SourceConfig read_source(const YamlValue& yaml) {
  SourceConfig source{.type = yaml.at("type").choice<SourceType>(kTypeNames)};
  Names keys{"type",     "name",       "stream",        "encoding",
             "timezone", "date_order", "max_line_size", "multiline_timeout"};
  std::ranges::copy(own_keys(source.type), std::back_inserter(keys));
  yaml.allow_keys(keys);

  if (auto value = yaml.find("name")) source.name = value->text();
  if (auto value = yaml.find("stream")) source.stream = value->text();
  source.reader = read_reader(yaml);
  if (listens(source.type)) read_listener(yaml, source);
  if (source.type == SourceType::http) source.ingest = read_ingest(yaml, source.listener);
  if (source.type == SourceType::file) source.tail = read_tail(yaml);
  if (source.type == SourceType::journal) source.journal = read_journal(yaml);
  if (source.type == SourceType::kafka) source.kafka = read_kafka_source(yaml);
  if (!partitioned_stream(source.stream).empty()) {
    yaml.at("stream").fail("a name that ends in @ and a number is kept for Kafka's partitions");
  }
  return source;
}

std::string type_name(SourceType type) { return std::string(kTypeNames[static_cast<std::size_t>(type)]); }

bool keeps_positions(SourceType type) { return type == SourceType::file || type == SourceType::journal; }

// Stored positions hang on the name, so it must outlast an edited list of paths or of sources.
std::string plain_name(const SourceConfig& source) {
  const std::string type = type_name(source.type);
  if (listens(source.type)) return type + ":" + source.listener.endpoint.text();
  return source.stream == type ? type : type + ":" + source.stream;
}

// A name that told two such sources apart by their order would pass to the other when the list is edited.
void check_name_is_own(const YamlValue& yaml, const SourceConfig& source, const SourceConfig& earlier) {
  if (source.name != earlier.name) return;
  yaml.fail(fmt::format(
      "an earlier source is also called \"{0}\", and stored positions hang on the name. Merge their {1} into "
      "one source, or give the new one a name of its own; the one that stays \"{0}\" keeps the positions",
      source.name, source.type == SourceType::journal ? "units" : "paths"));
}

// What follows a partition from machine to machine can hold nothing from another source.
void check_kafka_is_apart(const YamlValue& yaml, const SourceConfig& source, const SourceConfig& earlier) {
  if (source.type != SourceType::kafka && earlier.type != SourceType::kafka) return;
  if (source.stream == earlier.stream) yaml.fail("a kafka source needs a stream that no other source feeds");
  if (source.kafka.cluster.brokers != earlier.kafka.cluster.brokers) return;
  if (source.kafka.changelog == earlier.kafka.changelog) {
    yaml.at("changelog").fail("expected a changelog that no other source has");
  }
  if (source.kafka.group == earlier.kafka.group && source.kafka.topic == earlier.kafka.topic) {
    yaml.fail("an earlier source reads this topic in this group; expected another group");
  }
}

}  // namespace

std::vector<SourceConfig> read_sources(const YamlValue& list) {
  std::vector<SourceConfig> sources;
  for (const YamlValue& yaml : list.items()) {
    SourceConfig source = read_source(yaml);
    for (const SourceConfig& earlier : sources) {
      if (!source.name.empty() && source.name == earlier.name) {
        yaml.at("name").fail("expected a name that no other source has");
      }
      if (source.type == SourceType::standard_input && earlier.type == source.type) {
        yaml.fail("expected at most one stdin source");
      }
    }
    sources.push_back(std::move(source));
  }
  name_sources(sources);
  const std::vector<YamlValue> items = list.items();
  for (std::size_t i = 0; i < sources.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      check_name_is_own(items[i], sources[i], sources[j]);
      check_kafka_is_apart(items[i], sources[i], sources[j]);
    }
  }
  return sources;
}

void name_sources(std::vector<SourceConfig>& sources) {
  std::set<std::string> taken;
  for (const SourceConfig& source : sources) taken.insert(source.name);
  for (SourceConfig& source : sources) {
    if (source.stream.empty()) source.stream = type_name(source.type);
    if (!source.name.empty()) continue;
    const std::string base = plain_name(source);
    source.name = base;
    if (keeps_positions(source.type)) continue;
    for (int n = 2; !taken.insert(source.name).second; ++n) source.name = fmt::format("{}#{}", base, n);
  }
}

StreamKey default_stream_key(const SourceConfig& source) {
  return source.type == SourceType::journal ? StreamKey::unit : StreamKey::none;
}

}  // namespace oddline
