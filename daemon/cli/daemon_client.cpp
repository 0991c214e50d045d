#include "daemon/cli/daemon_client.h"

#include <fmt/core.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "config/config.h"
#include "daemon/api/api.h"
#include "daemon/api/control_socket.h"
#include "daemon/api/report_json.h"
#include "daemon/http/client.h"
#include "pipeline/text/printable.h"

namespace oddline {
namespace {

namespace fs = std::filesystem;

http::Response send(const std::string& state_dir, const http::Request& request) {
  try {
    return http::call(api::ControlSocketPath(state_dir).get(), request, std::chrono::minutes(5));
  } catch (const http::Unreachable& error) {
    if (error.os_error == ENOENT || error.os_error == ECONNREFUSED) {
      throw NotRunning(
          fmt::format("no daemon is running on {}; start one with `oddline run`, or choose "
                      "another with --config or --state-dir",
                      state_dir));
    }
    if (error.os_error != EACCES) throw;
    throw std::runtime_error(
        fmt::format("only root and the daemon's own user may ask the daemon on {}; try sudo", state_dir));
  }
}

}  // namespace

std::string user_state_dir() {
  if (const char* base = std::getenv("XDG_STATE_HOME"); base != nullptr && *base != '\0')
    return fs::path(base) / "oddline";
  const char* home = std::getenv("HOME");
  return fs::absolute(fs::path(home != nullptr ? home : ".") / ".local/state/oddline");
}

DaemonClient::DaemonClient(const DaemonChoice& choice) {
  if (!choice.state_dir.empty()) {
    state_dir_ = fs::absolute(choice.state_dir);
  } else if (!choice.config.empty()) {
    state_dir_ = load_config(choice.config).state_dir;
  } else {
    state_dir_ = user_state_dir();
    if (fs::exists(kDefaultConfigPath) && !is_running())
      state_dir_ = load_config(std::string(kDefaultConfigPath)).state_dir;
  }
}

bool DaemonClient::is_running() const {
  try {
    return send(state_dir_, {.path = "/healthz"}).status == 200;
  } catch (const std::runtime_error&) {
    return false;
  }
}

boost::json::value DaemonClient::call(const std::string& method, const std::string& path,
                                      const http::Fields& parameters) const {
  http::Request request{.method = method, .path = std::string(api::kPrefix) + path, .query = parameters};
  std::erase_if(request.query, [](const auto& parameter) { return parameter.second.empty(); });
  if (method == "POST") {
    boost::json::object body;
    for (const auto& [name, value] : std::exchange(request.query, {})) body[name] = value;
    request.body = boost::json::serialize(body);
  }
  const http::Response response = send(state_dir_, request);
  if (response.content_type != "application/json") {
    throw std::runtime_error(
        fmt::format("the daemon answered {}: {}", response.status, printable(response.body)));
  }
  boost::json::value answer = boost::json::parse(response.body);
  if (response.status != 200) throw std::runtime_error(printable(api::text_at(answer, "error")));
  return answer;
}

}  // namespace oddline
