#include "daemon/api/listeners.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <boost/algorithm/string/predicate.hpp>

#include "daemon/engine/engine.h"
#include "daemon/engine/metrics.h"
#include "daemon/http/token.h"
#include "daemon/web/page.h"

namespace oddline::api {
namespace {

constexpr std::size_t kShortestToken = 16;

// There is no way to run without one, on loopback or beyond.
std::string load_token(const Config& config) {
  const std::string path = token_path(config);
  std::string token = config.http.token_file.empty() ? http::load_or_make_token(path)
                                                     : Secret{Secret::Place::file, path}.reveal();
  if (token.size() < kShortestToken || token.find_first_of(" \t\r\n") != std::string::npos) {
    throw std::runtime_error(fmt::format(
        "the HTTP listener needs authentication: {} must hold one token of at least {} characters", path,
        kShortestToken));
  }
  return token;
}

bool is_api(const http::Request& request) { return request.path.starts_with("/api/"); }

bool is_post_to(const http::Request& request, std::string_view path) {
  return request.method == "POST" && request.path == fmt::format("{}{}", kPrefix, path);
}

// What anyone who can connect may see. It holds no log text.
http::Response public_response(const Engine& engine, const http::Request& request) {
  if (request.method != "GET" && request.method != "HEAD")
    return {.status = 405, .body = "method not allowed\n"};
  if (request.path == "/healthz") return {.body = "ok\n"};
  if (request.path == "/readyz") {
    const std::string not_ready = engine.status().not_ready;
    if (not_ready.empty()) return {.body = "ready\n"};
    return {.status = 503, .body = "not ready: " + not_ready + "\n"};
  }
  if (request.path == "/metrics") {
    return {.content_type = "text/plain; version=0.0.4; charset=utf-8",
            .body = render_metrics(engine.status())};
  }
  if (auto file = web::page_file(request.path)) return std::move(*file);
  return {.status = 404, .body = "not found\n"};
}

}  // namespace

std::string token_path(const Config& config) {
  return config.http.token_file.empty() ? StatePaths{config.state_dir}.token().string()
                                        : config.http.token_file;
}

Listeners::Listeners(IoContext& io, const Engine& engine, Controls controls)
    : engine_(engine),
      token_(load_token(engine.config())),
      api_(engine, std::move(controls)),
      socket_path_(engine.config().state_dir),
      control_(io, {.endpoint = {.path = socket_path_.get(), .mode = 0600}},
               std::bind_front(&Listeners::serve, this)),
      http_(io,
            {.endpoint = {.address = engine.config().http.listen},
             .tls = engine.config().http.tls,
             .screen = std::bind_front(&Listeners::screen, this)},
            std::bind_front(&Listeners::serve, this)) {
  if (!http_.is_local() && !engine.config().http.tls) {
    spdlog::warn(
        "http.listen is beyond loopback and has no http.tls, so the token and log text travel unencrypted");
  }
}

void Listeners::stop(const Callback& done) {
  control_.stop([this, done] { http_.stop(done); });
}

// Bearer only: a browser would remember a password, and send it along with another site's requests.
std::optional<http::Response> Listeners::screen(const http::Request& request) const {
  if (!is_api(request) || is_post_to(request, "/sign-in")) return std::nullopt;
  if (boost::istarts_with(request.header("authorization"), "Bearer ") && http::shows_token(request, token_)) {
    return std::nullopt;
  }
  http::Response refusal =
      error_response({Code::unauthorized, "this needs the header Authorization: Bearer TOKEN"});
  refusal.headers["WWW-Authenticate"] = "Bearer";
  return refusal;
}

void Listeners::serve(const http::Request& request, const http::Respond& respond) {
  if (is_post_to(request, "/sign-in-link")) return respond(make_sign_in_link());
  if (is_post_to(request, "/sign-in")) return respond(sign_in(request));
  if (is_api(request)) return api_.handle(request, respond);
  respond(public_response(engine_, request));
}

// The code stands after the "#", which a browser sends to no server.
http::Response Listeners::make_sign_in_link() {
  const std::string code = codes_.issue(std::chrono::steady_clock::now());
  return json_response({{"url", fmt::format("{}/#/sign-in/{}", engine_.config().http.base_url(), code)},
                        {"valid_minutes", SignInCodes::kLifetime.count()}});
}

http::Response Listeners::sign_in(const http::Request& request) {
  if (codes_.redeem(request, std::chrono::steady_clock::now())) return json_response({{"token", token_}});
  return error_response({Code::unauthorized, "this link has been used, or is too old"});
}

}  // namespace oddline::api
