#include "tests/sinks/helpers.h"

#include <fmt/core.h>

#include <boost/asio/io_context.hpp>
#include <boost/json/parse.hpp>
#include <thread>

#include "config/yaml_value.h"
#include "daemon/http/server.h"

namespace oddline {

IncidentEvent opened(const std::string& id, const std::string& stream, const std::string& text) {
  const Time long_ago(std::chrono::days(10'000));
  Finding finding{.text = text, .reason = "first time seen", .time = long_ago, .score = 4.1, .threshold = 2};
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

std::vector<SinkConfig> sinks_from(const std::string& yaml) {
  return read_sinks(YamlValue::parse(yaml, "test.yaml"));
}

std::string text_at(const boost::json::value& value, std::string_view pointer) {
  return std::string(value.at_pointer(pointer).as_string());
}

struct Receiver::State {
  void handle(http::Request request, const http::Respond& respond) {
    const std::lock_guard lock(mutex);
    requests.push_back(std::move(request));
    if (response) {
      respond(*response);
    } else {
      unanswered.push_back(respond);
    }
  }

  IoContext io;
  std::mutex mutex;
  std::vector<http::Request> requests;
  std::optional<http::Response> response = http::Response{};
  std::vector<http::Respond> unanswered;
  http::Server server{io, {}, std::bind_front(&State::handle, this)};
  std::uint16_t port = server.port();
  std::jthread thread{[this] { io.run(); }};
};

Receiver::Receiver() : state_(std::make_unique<State>()) {}
Receiver::~Receiver() { state_->io.stop(); }

std::string Receiver::url(const std::string& path) const {
  return fmt::format("http://127.0.0.1:{}{}", state_->port, path);
}

void Receiver::answer(http::Response response) {
  const std::lock_guard lock(state_->mutex);
  state_->response = std::move(response);
}

void Receiver::never_answer() {
  const std::lock_guard lock(state_->mutex);
  state_->response.reset();
}

std::vector<http::Request> Receiver::requests() const {
  const std::lock_guard lock(state_->mutex);
  return state_->requests;
}

std::vector<boost::json::value> Receiver::bodies() const {
  std::vector<boost::json::value> bodies;
  for (const http::Request& request : requests()) bodies.push_back(boost::json::parse(request.body));
  return bodies;
}

SenderRig::SenderRig(const std::string& sink_yaml)
    : destination_(destinations_of(sinks_from(sink_yaml).at(0), kPage).at(0)) {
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
  health_ = std::make_unique<DeliveryHealth>(destination_.queue, "", clock);
  sender_ = make_sender({destination_, outbox_, *health_, clock});
}

}  // namespace oddline
