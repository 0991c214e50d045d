#include "daemon/api/api.h"

#include <fmt/core.h>

#include <boost/json/serialize.hpp>

#include "daemon/api/handlers.h"
#include "daemon/api/lookup.h"
#include "pipeline/text/cleaning.h"

namespace oddline::api {
namespace {

struct Route {
  std::string_view method;
  std::string_view path;  // A "*" stands for an id.
  Parameters::Names parameters;
  Answer (*handler)(const Engine&, const Parameters&) = nullptr;  // Null for those that use the Controls.
};

Answer make_snapshot(const Engine& engine, const Parameters&) {
  require_writable(engine);
  make_durable(engine);
  return {{"snapshot", engine.store().snapshot().string()}};
}

const std::vector<Route> kRoutes{
    {"GET", "/status", {}, get_status},
    {"POST", "/sink-tests", {"sink", "problem"}, note_sink_test},
    {"GET", "/activity", {"stream", "since", "until"}, get_activity},
    {"GET",
     "/episodes",
     {"stream", "state", "severity", "since", "until", "q", "limit", "before"},
     list_episodes},
    {"GET", "/episodes/*", {}, get_episode},
    {"GET", "/deploys", {}, list_deploys},
    {"POST", "/deploys", {"name", "stream", "at"}, add_deploy},
    {"DELETE", "/deploys/*", {}, remove_deploy},
    {"GET",
     "/incidents",
     {"stream", "kind", "info", "severity", "state", "since", "until", "q", "limit", "before", "count"},
     list_incidents},
    {"GET", "/incidents/*", {}, get_incident},
    {"GET", "/incidents/*/similar", {"limit"}, similar_to_incident},
    {"POST", "/similar", {"stream", "text", "limit"}, similar_to_text},
    {"POST", "/explain", {"stream", "text"}, explain},
    {"GET", "/near-misses", {"stream", "at", "limit"}, list_near_misses},
    {"GET", "/patterns", {"stream", "new_since", "q", "limit"}, list_patterns},
    {"GET", "/terms", {"stream", "limit"}, list_terms},
    {"GET", "/marks", {"stream"}, list_marks},
    {"POST",
     "/marks",
     {"verdict", "episode", "incident", "findings", "text", "pattern", "stream", "dry_run"},
     add_mark},
    {"DELETE", "/marks/*", {}, remove_mark},
    {"POST",
     "/mute",
     {"stream", "duration", "episode", "incident", "findings", "text", "pattern", "dry_run"},
     mute},
    {"POST", "/backup", {}, make_snapshot},
    {"POST", "/reload"},
    {"POST", "/restore"},
};

// Replaces the second segment of "/incidents/5c1f/similar" by "*", and returns it.
std::string take_id(std::string& path) {
  const std::size_t slash = path.find('/', 1);
  if (slash == std::string::npos) return "";
  std::string id = path.substr(slash + 1, path.find('/', slash + 1) - slash - 1);
  path.replace(slash + 1, id.size(), 1, '*');
  return id;
}

const Route& find_route(const std::string& method, const std::string& path) {
  bool known_path = false;
  for (const Route& route : kRoutes) {
    if (route.path != path) continue;
    if (route.method == (method == "HEAD" ? "GET" : method)) return route;
    known_path = true;
  }
  if (known_path) throw Error(Code::wrong_method, fmt::format("this path does not take {:?}", method));
  throw Error(Code::not_found, "there is no such path in the API");
}

void answer_errors(const http::Respond& respond, const Task& work) {
  try {
    work();
  } catch (const Error& error) {
    respond(error_response(error));
  } catch (const std::length_error& error) {  // A limit, such as that on marks.
    respond(error_response({Code::bad_request, error.what()}));
  } catch (const std::exception& error) {
    respond(error_response({Code::internal, error.what()}));
  }
}

}  // namespace

http::Response json_response(const Answer& answer, int status) {
  http::Response response{.status = status,
                          .content_type = "application/json",
                          .headers = {{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}}};
  // A problem may quote a file's name, and that may hold any bytes.
  std::string scratch;
  response.body = std::string(clean_text(boost::json::serialize(answer), scratch).text) + "\n";
  return response;
}

http::Response error_response(const Error& error) {
  Answer answer{{"error", error.what()}};
  if (!error.streams.empty())
    answer["streams"] = boost::json::array(error.streams.begin(), error.streams.end());
  return json_response(answer, static_cast<int>(error.code));
}

void Api::handle(const http::Request& request, const http::Respond& respond) {
  answer_errors(respond, [&] { dispatch(request, respond); });
}

void Api::dispatch(const http::Request& request, const http::Respond& respond) {
  std::string path = request.path.starts_with(kPrefix) ? request.path.substr(kPrefix.size()) : "";
  std::string id = take_id(path);
  const Route& route = find_route(request.method, path);
  Parameters parameters(request, route.parameters, std::move(id));

  if (route.handler != nullptr) {
    requests_->post([this, &route, parameters = std::move(parameters), respond] {
      answer_errors(respond, [&] { respond(json_response(route.handler(engine_, parameters))); });
    });
  } else if (route.path == "/reload") {
    controls_.reload([respond](const std::string& problem) {
      respond(problem.empty() ? json_response({}) : error_response({Code::bad_request, problem}));
    });
  } else if (std::filesystem::exists(StatePaths{engine_.config().state_dir}.staged_restore())) {
    respond(json_response({}));
    controls_.start_over();
  } else {
    throw Error(Code::bad_request, "no backup is waiting in the state directory; use `oddline restore`");
  }
}

}  // namespace oddline::api
