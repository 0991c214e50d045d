#include "tests/sinks/receiver.h"

#include <fmt/core.h>

#include <boost/asio/io_context.hpp>
#include <boost/json/parse.hpp>
#include <thread>

#include "daemon/http/server.h"

namespace oddline {

std::string text_at(const boost::json::value& value, std::string_view pointer) {
  return std::string(value.at_pointer(pointer).as_string());
}

struct Receiver::State {
  explicit State(std::optional<TlsFiles> files) : tls(std::move(files)) {}

  void handle(http::Request request, const http::Respond& respond) {
    const std::lock_guard lock(mutex);
    requests.push_back(std::move(request));
    if (rule) {
      respond(rule(requests.back()));
    } else {
      unanswered.push_back(respond);
    }
  }

  std::optional<TlsFiles> tls;
  IoContext io;
  std::mutex mutex;
  std::vector<http::Request> requests;
  std::function<http::Response(const http::Request&)> rule = [](const http::Request&) {
    return http::Response{};
  };
  std::vector<http::Respond> unanswered;
  http::Server server{io, {.tls = tls}, std::bind_front(&State::handle, this)};
  std::uint16_t port = server.port();
  std::jthread thread{[this] { io.run(); }};
};

Receiver::Receiver(const std::optional<TlsFiles>& tls) : state_(std::make_unique<State>(tls)) {}
Receiver::~Receiver() { state_->io.stop(); }

std::uint16_t Receiver::port() const { return state_->port; }

std::string Receiver::url(const std::string& path) const {
  return fmt::format("{}://127.0.0.1:{}{}", state_->tls ? "https" : "http", state_->port, path);
}

void Receiver::answer(http::Response response) {
  answer_with([response = std::move(response)](const http::Request&) { return response; });
}

void Receiver::answer_with(std::function<http::Response(const http::Request&)> rule) {
  const std::lock_guard lock(state_->mutex);
  state_->rule = std::move(rule);
}

void Receiver::never_answer() { answer_with(nullptr); }

std::vector<http::Request> Receiver::requests() const {
  const std::lock_guard lock(state_->mutex);
  return state_->requests;
}

std::vector<boost::json::value> Receiver::bodies() const {
  std::vector<boost::json::value> bodies;
  for (const http::Request& request : requests()) bodies.push_back(boost::json::parse(request.body));
  return bodies;
}

}  // namespace oddline
