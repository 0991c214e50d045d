#include "daemon/sinks/sender.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <stdexcept>

#include "daemon/sinks/alertmanager_sender.h"
#include "daemon/sinks/message_sender.h"
#include "pipeline/partition_name.h"

namespace oddline {
namespace {

void reveal(Secret& secret) { secret = Secret{.reference = secret.reveal()}; }

void reveal_url(Secret& url) {
  reveal(url);
  if (const std::string problem = url_problem(url.reference); !problem.empty()) {
    throw std::runtime_error(problem);
  }
}

void reveal_header(Secret& value) {
  reveal(value);
  if (value.reference.find_first_of("\r\n") != std::string::npos) {
    throw std::runtime_error("a token or header has several lines; expected one");
  }
}

template <typename Target>
void reveal_secrets(Target& target) {
  if constexpr (requires { target.url; }) reveal_url(target.url);
  if constexpr (requires { target.urls; }) std::ranges::for_each(target.urls, reveal_url);
  if constexpr (requires { target.routing_key; }) reveal(target.routing_key);
  if constexpr (requires { target.cluster; }) {
    for (auto& [name, value] : target.cluster.properties) reveal(value);
  }
  if constexpr (requires { target.http; }) {
    reveal_header(target.http.bearer_token);
    for (auto& [name, value] : target.http.headers) reveal_header(value);
  }
}

template <typename Work>
auto naming_the_sink(const SinkConfig& sink, const Work& work) {
  try {
    return work();
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("sink {}: {}", sink.name, error.what()));
  }
}

}  // namespace

std::vector<Destination> destinations_of(const SinkConfig& sink, const std::string& external_url) {
  Destination whole{sink.name, sink, external_url};
  naming_the_sink(sink, [&] { std::visit([](auto& target) { reveal_secrets(target); }, whole.sink.target); });
  const auto* alertmanager = std::get_if<AlertmanagerSink>(&whole.sink.target);
  if (alertmanager == nullptr) return {whole};

  std::vector<Destination> instances;
  for (const Secret& url : alertmanager->urls) {
    Destination& instance = instances.emplace_back(whole);
    if (instances.size() > 1) instance.queue += fmt::format("/{}", instances.size());
    std::get<AlertmanagerSink>(instance.sink.target).urls = {url};
  }
  return instances;
}

std::unique_ptr<Sender> make_sender(const SenderParts& parts) {
  const SinkConfig& sink = parts.destination.sink;
  return naming_the_sink(sink, [&]() -> std::unique_ptr<Sender> {
    return std::visit(
        [&]<typename Target>(const Target& target) -> std::unique_ptr<Sender> {
          if constexpr (std::is_same_v<Target, AlertmanagerSink>) {
            return std::make_unique<AlertmanagerSender>(parts, target);
          } else {
            return std::make_unique<MessageSender>(parts, make_transport(target));
          }
        },
        sink.target);
  });
}

bool matches(const RouteMatch& match, const Incident& incident) {
  const auto allows = [](const auto& list, const auto& accepts) {
    return list.empty() || std::ranges::any_of(list, accepts);
  };
  // "app" and "app/cron" also match "app@3/cron".
  std::string unpartitioned = incident.stream;
  if (const std::size_t length = partitioned_stream(incident.stream).size(); length != 0) {
    unpartitioned.erase(length, unpartitioned.find('/') - length);
  }
  const auto covers_stream = [&](const std::string& glob) {
    return fnmatch(glob.c_str(), incident.stream.c_str(), FNM_LEADING_DIR) == 0 ||
           fnmatch(glob.c_str(), unpartitioned.c_str(), FNM_LEADING_DIR) == 0;
  };
  return allows(match.streams, covers_stream) &&
         allows(match.kinds, [&](Kind kind) { return kind == incident.kind; }) &&
         allows(match.severities, [&](Severity severity) { return severity == incident.severity; });
}

}  // namespace oddline
