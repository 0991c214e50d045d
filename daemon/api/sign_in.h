#pragma once

#include <chrono>
#include <deque>
#include <string>

#include "daemon/http/message.h"

namespace oddline::api {

// The codes in the links that `oddline ui` prints. A browser trades one for the token, once and soon, so
// what stays behind in its history or in a terminal opens nothing. Not thread-safe.
class SignInCodes {
 public:
  using Instant = std::chrono::steady_clock::time_point;

  static constexpr std::chrono::minutes kLifetime{10};
  static constexpr std::size_t kMostUnused = 32;  // One more ends the oldest.

  std::string issue(Instant now);

  // Whether the request shows a good code in place of a token. That uses the code up.
  bool redeem(const http::Request& request, Instant now);

 private:
  struct Code {
    std::string secret;
    Instant expires;
  };

  std::deque<Code> unused_;
};

}  // namespace oddline::api
