#include "config/config.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>

#include "config/cgroup.h"
#include "config/listener_clashes.h"
#include "config/read_file.h"
#include "config/yaml_value.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMaxConfigBytes = 1024 * 1024;

HttpConfig read_http(const YamlValue& value) {
  value.allow_keys({"listen", "external_url", "tls", "token_file"});
  HttpConfig http;
  if (const auto listen = value.find("listen")) http.listen = listen->address();
  if (const auto url = value.find("external_url")) {
    http.external_url = boost::trim_right_copy_if(url->checked_text(url_problem), boost::is_any_of("/"));
  }
  if (const auto tls = value.find("tls")) http.tls = tls->tls();
  if (const auto file = value.find("token_file")) http.token_file = file->path();
  return http;
}

constexpr std::size_t kLeastMemory = 128 << 20;

Limits read_limits(const YamlValue& value) {
  value.allow_keys({"incident_retention", "max_incidents", "max_outbox", "max_memory"});
  Limits limits;
  if (const auto age = value.find("incident_retention")) limits.incident_retention = age->duration(1s);
  if (const auto count = value.find("max_incidents")) limits.max_incidents = count->number(1, 10'000'000);
  if (const auto count = value.find("max_outbox")) limits.max_outbox = count->number(1, 1'000'000);
  if (const auto size = value.find("max_memory")) limits.max_memory = size->size(kLeastMemory, 1ULL << 40);
  return limits;
}

// A request takes several times its size while it is decoded. Whichever of the two limits is left at its
// default follows the other. Both stay a fifth below what the machine allows, since the kernel counts its own
// buffers for the process too.
void fit_to_memory(const std::optional<YamlValue>& max_memory, std::size_t available, Config& config) {
  constexpr std::size_t kRequestsInMemory = 16;
  std::size_t& limit = config.limits.max_memory;
  if (!max_memory) limit = std::max(limit, kRequestsInMemory * config.largest_request());
  const std::size_t wanted = limit;
  limit = std::clamp(available / 5 * 4, kLeastMemory, wanted);
  for (SourceConfig& source : config.sources) {
    std::size_t& size = source.ingest.max_request_bytes;
    if (source.type != SourceType::http) continue;
    if (max_memory && size > wanted / kRequestsInMemory && size != IngestConfig{}.max_request_bytes) {
      max_memory->fail(fmt::format("it must be at least {} times the max_request_size of source {}",
                                   kRequestsInMemory, source.name));
    }
    size = std::min(size, limit / kRequestsInMemory);
  }
}

std::vector<std::string> read_rules(const YamlValue& list) {
  std::vector<std::string> rules;
  for (const YamlValue& rule : list.items()) rules.push_back(rule.checked_text(rule_problem));
  return rules;
}

StreamConfig read_stream(const YamlValue& value, StreamConfig stream) {
  value.allow_keys({"sensitivity", "ignore", "always", "key", "session_key", "quiet_period", "max_streams",
                    "max_terms", "max_patterns", "model", "format"});
  StreamSettings& settings = stream.settings;
  if (const auto level = value.find("sensitivity")) {
    settings.sensitivity = level->choice<Sensitivity>({"low", "normal", "high"});
  }
  if (const auto rules = value.find("ignore")) settings.ignore = read_rules(*rules);
  if (const auto rules = value.find("always")) settings.always = read_rules(*rules);
  if (const auto key = value.find("key")) {
    settings.key = key->choice<StreamKey>({"none", "program", "host", "unit", "container"});
  }
  if (const auto key = value.find("session_key")) settings.session_key = key->text();
  if (const auto period = value.find("quiet_period")) settings.quiet_period = period->duration(1s, 168h);
  if (const auto count = value.find("max_streams")) settings.max_streams = count->number(1, 100'000);
  if (const auto count = value.find("max_terms")) settings.max_terms = count->number(1000, 100'000'000);
  if (const auto count = value.find("max_patterns")) settings.max_patterns = count->number(100, 10'000'000);
  if (const auto format = value.find("format")) settings.format = format->checked_text(format_problem);
  if (const auto model = value.find("model")) stream.model = model->path();
  return stream;
}

// Settings for a stream that no source feeds are a misspelling, which would silently do nothing.
void read_streams(const YamlValue& mapping, Config& config) {
  YamlValue::Names fed;
  for (const SourceConfig& source : config.sources) {
    if (std::ranges::find(fed, source.stream) == fed.end()) fed.push_back(source.stream);
  }
  for (const auto& [name, value] : mapping.entries()) {
    if (!fed.empty() && std::ranges::find(fed, name) == fed.end()) {
      value.fail("no source feeds this stream; " + suggest(name, fed));
    }
    config.streams[name] = read_stream(value, config.stream(name));
  }
  for (SourceConfig& source : config.sources)
    source.reader.format = config.stream(source.stream).settings.format;
}

}  // namespace

std::string HttpConfig::base_url() const {
  if (!external_url.empty()) return external_url;
  Address address = listen;
  if (address.host == "0.0.0.0" || address.host == "::") address.host = host_name();
  return fmt::format("{}://{}", tls ? "https" : "http", address.text());
}

StreamConfig Config::stream(const std::string& name) const {
  const auto found = streams.find(name);
  if (found != streams.end()) return found->second;
  StreamConfig defaults;
  for (const SourceConfig& source : sources) {
    if (source.stream == name && defaults.settings.key == StreamKey::none) {
      defaults.settings.key = default_stream_key(source);
    }
  }
  return defaults;
}

std::size_t Config::largest_request() const {
  std::size_t largest = 0;
  for (const SourceConfig& source : sources) {
    if (source.type == SourceType::http) largest = std::max(largest, source.ingest.max_request_bytes);
  }
  return largest;
}

Config parse_config(const std::string& yaml, const std::string& path, std::size_t available_memory) {
  const YamlValue root = YamlValue::parse(yaml, path);
  root.allow_keys({"state_dir", "http", "log_level", "workers", "limits", "streams", "sources", "sinks"});
  Config config;
  if (const auto directory = root.find("state_dir")) config.state_dir = directory->path();
  if (const auto http = root.find("http")) config.http = read_http(*http);
  if (const auto level = root.find("log_level")) {
    config.log_level = level->choice<LogLevel>({"debug", "info", "warning", "error"});
  }
  if (const auto workers = root.find("workers")) config.workers = workers->number(0, 256);
  const auto limits = root.find("limits");
  if (limits) config.limits = read_limits(*limits);
  if (const auto sources = root.find("sources")) {
    config.sources = read_sources(*sources);
    check_listeners_are_apart(config, *sources);
  }
  fit_to_memory(limits ? limits->find("max_memory") : std::nullopt, available_memory, config);
  if (const auto streams = root.find("streams")) read_streams(*streams, config);
  const auto sinks = root.find("sinks");
  config.sinks = sinks ? read_sinks(*sinks) : std::vector{SinkConfig{.name = "stdout"}};
  return config;
}

Config load_config(const std::string& path) {
  return parse_config(read_small_file(path, kMaxConfigBytes), path, cgroup_memory_limit());
}

}  // namespace oddline
