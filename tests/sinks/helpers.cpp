#include "tests/sinks/helpers.h"

#include "config/yaml_value.h"

namespace oddline {

IncidentEvent opened(const std::string& id, const std::string& stream, const std::string& text) {
  const Time long_ago(std::chrono::days(10'000));
  Finding finding{.title = text,
                  .text = text,
                  .reason = "first time seen",
                  .time = long_ago,
                  .score = 4.1,
                  .threshold = 2};
  finding.terms = {{.term = "read-only", .contribution = 2.3}, {.term = "disk", .contribution = 1.8}};
  return {.incident = {.id = id,
                       .stream = stream,
                       .opened = long_ago,
                       .last_seen = long_ago,
                       .count = 1,
                       .findings = {finding}}};
}

IncidentEvent joined(IncidentEvent event) {
  event.type = IncidentEvent::Type::joined;
  ++event.incident.count;
  return event;
}

IncidentEvent critical(IncidentEvent event) {
  event.incident.severity = Severity::critical;
  return event;
}

IncidentEvent resolved(IncidentEvent event) {
  event.type = IncidentEvent::Type::resolved;
  event.incident.resolved = true;
  return event;
}

IncidentEvent info(IncidentEvent event) {
  event.incident.severity = event.incident.findings[0].severity = Severity::info;
  return event;
}

Outage::Outage()
    : cause(opened("e1", "db", "shutting down")), effect(opened("e2", "app", "connection refused")) {
  Episode episode{.id = "e1",
                  .headline = "db: shutting down",
                  .why = "it came first",
                  .began = Time(std::chrono::days(20'000)) + std::chrono::seconds(1),
                  .streams = {"db"},
                  .verdict = "it has lasted",
                  .cause = "db-down"};
  cause.incident.episode = episode;
  episode.headline += ". Then app failed to connect";
  episode.streams.emplace_back("app");
  no_news = joined(cause);
  cause_ends = resolved(cause);
  effect_ends = resolved(effect);
  for (IncidentEvent* event : {&effect, &no_news, &cause_ends, &effect_ends})
    event->incident.episode = episode;
  effect.incident.episode.news = "app failed to connect";
  effect_ends.incident.episode.resolved = true;
}

std::vector<SinkConfig> sinks_from(const std::string& yaml) {
  return read_sinks(YamlValue::parse(yaml, "test.yaml"));
}

SenderRig::SenderRig(const std::string& sink_yaml, bool tells_real_time)
    : tells_real_time_(tells_real_time),
      destination_(destinations_of(sinks_from(sink_yaml).at(0), kPage).at(0)) {
  restart();
}

void SenderRig::run(Duration length) {
  const Instant end = steady() + length;
  for (Instant next = sender_->step({}); next <= end; next = sender_->step({})) {
    elapsed_ += std::max(Duration(0), std::chrono::ceil<Duration>(next - steady()));
  }
  elapsed_ += std::chrono::ceil<Duration>(end - steady());
}

void SenderRig::restart() {
  const DeliveryClock& clock = *this;
  sender_.reset();
  health_ = std::make_unique<DeliveryHealth>(destination_.queue, "", clock, &outbox_);
  sender_ = make_sender({destination_, outbox_, *health_, clock});
}

}  // namespace oddline
