#include "daemon/sinks/test_alert.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "config/yaml_value.h"
#include "daemon/sinks/memory_outbox.h"
#include "daemon/sinks/routing.h"
#include "daemon/sinks/sender.h"

namespace oddline {
namespace {

Incident made_up_incident(const TestAlertOptions& options, Time now) {
  const Kind kind = options.kind.value_or(Kind::unusual);
  return {.id = fmt::format("{:016x}", now.time_since_epoch().count()),
          .stream = options.stream.value_or("test"),
          .severity = options.severity.value_or(Severity::warning),
          .kind = kind,
          .opened = now,
          .last_seen = now,
          .count = 1,
          .findings = {{.kind = kind,
                        .severity = options.severity.value_or(Severity::warning),
                        .title = "This is a test alert from oddline. Nothing is wrong.",
                        .text = "This is a test alert from oddline. Nothing is wrong.",
                        .reason = "someone ran oddline test-alert",
                        .time = now}}};
}

std::vector<SinkConfig> chosen_sinks(const Config& config, const std::vector<std::string>& chosen) {
  if (config.sinks.empty()) throw std::runtime_error("the configuration has no sinks");
  if (chosen.empty()) return config.sinks;
  YamlValue::Names names;
  for (const SinkConfig& sink : config.sinks) names.push_back(sink.name);
  std::vector<SinkConfig> sinks;
  for (const std::string& name : chosen) {
    const auto sink = std::ranges::find(config.sinks, name, &SinkConfig::name);
    if (sink == config.sinks.end()) {
      throw std::runtime_error(fmt::format("no sink is named \"{}\"; {}", name, suggest(name, names)));
    }
    sinks.push_back(*sink);
  }
  return sinks;
}

// Only the conditions that the options speak of.
SinkConfig with_conditions(SinkConfig sink, const TestAlertOptions& options) {
  if (!options.stream) sink.match.streams.clear();
  if (!options.kind) sink.match.kinds.clear();
  if (!options.severity) sink.match.severities.clear();
  return sink;
}

std::string_view afterwards(const SinkConfig& sink) {
  if (std::holds_alternative<AlertmanagerSink>(sink.target)) return "; it stops firing by itself";
  if (std::holds_alternative<PagerDutySink>(sink.target)) return "; resolve it in PagerDuty";
  return "";
}

bool try_destination(Destination destination, const Incident& incident, const TestAlertOptions& options,
                     std::ostream& report) {
  destination.sink.digest = Duration(0);
  const DeliveryClock clock;
  MemoryOutbox outbox;
  outbox.add(destination.queue, {.incident = incident}, clock.wall());
  DeliveryHealth health(destination.queue, std::string(destination.sink.type()), clock);
  const auto sender = make_sender({destination, outbox, health, clock});
  // A step does one thing, such as putting the alert into a digest.
  while (sender->step({}) <= clock.steady() && health.status().problem.empty()) {
  }
  const std::string problem = health.status().problem;
  report << destination.queue << ": "
         << (problem.empty() ? fmt::format("delivered{}", afterwards(destination.sink))
                             : "FAILED: " + problem)
         << '\n'
         << std::flush;
  if (options.on_outcome) options.on_outcome(destination.queue, problem);
  return problem.empty();
}

}  // namespace

bool send_test_alert(const Config& config, const TestAlertOptions& options, std::ostream& report) {
  spdlog::set_level(spdlog::level::off);  // The report says it all.
  const Incident incident = made_up_incident(options, DeliveryClock().wall());
  std::vector<bool> delivered;
  for (const SinkConfig& sink : chosen_sinks(config, options.sinks)) {
    if (!wants(with_conditions(sink, options), {.incident = incident})) {
      report << sink.name << ": skipped, its match excludes this incident\n";
      continue;
    }
    try {
      for (const Destination& destination : destinations_of(sink, config.http.base_url())) {
        delivered.push_back(try_destination(destination, incident, options, report));
      }
    } catch (const std::runtime_error& error) {
      report << sink.name << ": FAILED: " << error.what() << '\n';
      delivered.push_back(false);
    }
  }
  return !delivered.empty() && std::ranges::count(delivered, false) == 0;
}

}  // namespace oddline
