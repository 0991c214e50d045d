#include "daemon/sinks/sender.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "daemon/sinks/alertmanager_sender.h"
#include "daemon/sinks/message_sender.h"
#include "daemon/sinks/routing.h"

namespace oddline {
namespace {

void reveal(Secret& secret) { secret = Secret{.reference = secret.reveal()}; }

void reveal_url(Secret& url, std::string (*problem_of)(const std::string&)) {
  reveal(url);
  if (const std::string problem = problem_of(url.reference); !problem.empty()) {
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
  if constexpr (requires { target.url; })
    reveal_url(target.url, std::is_same_v<Target, MailSink> ? mail_url_problem : url_problem);
  if constexpr (requires { target.urls; }) {
    for (Secret& url : target.urls) reveal_url(url, url_problem);
  }
  if constexpr (requires { target.password; }) reveal(target.password);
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
    instance.queue = queues_of(sink).at(instances.size() - 1);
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
          } else if constexpr (std::is_same_v<Target, MailSink>) {
            return std::make_unique<MessageSender>(parts, make_transport(target, parts));
          } else {
            return std::make_unique<MessageSender>(parts, make_transport(target));
          }
        },
        sink.target);
  });
}

}  // namespace oddline
