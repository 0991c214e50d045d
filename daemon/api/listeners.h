#pragma once

#include <optional>
#include <string>

#include "config/config.h"
#include "daemon/api/api.h"
#include "daemon/api/control_socket.h"
#include "daemon/api/sign_in.h"
#include "daemon/http/server.h"

namespace oddline::api {

// The file that holds the token for HTTP.
std::string token_path(const Config& config);

// The two ways in: the control socket, which its permissions guard, and HTTP, where the API needs the token.
// It belongs to the I/O thread. The engine must outlive it.
class Listeners {
 public:
  // Listens at once, or throws a message for the operator.
  Listeners(IoContext& io, const Engine& engine, Controls controls);

  // Stops listening, and calls `done` later, when every request under way is answered.
  void stop(const Callback& done);

 private:
  std::optional<http::Response> screen(const http::Request& request) const;
  void serve(const http::Request& request, const http::Respond& respond);
  http::Response make_sign_in_link();
  http::Response sign_in(const http::Request& request);

  const Engine& engine_;
  std::string token_;
  SignInCodes codes_;
  Api api_;
  ControlSocketPath socket_path_;
  http::Server control_;
  http::Server http_;
};

}  // namespace oddline::api
