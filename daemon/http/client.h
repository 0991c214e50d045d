#pragma once

#include <stdexcept>
#include <string>

#include "daemon/http/message.h"
#include "pipeline/time.h"

namespace oddline::http {

// No answer came.
class Unreachable : public std::runtime_error {
 public:
  Unreachable(const std::string& message, int os_error) : std::runtime_error(message), os_error(os_error) {}

  int os_error;  // ENOENT or ECONNREFUSED if nothing listens, EACCES if this user may not connect; or 0.
};

// Sends one request to a Unix socket and waits for the answer, of which `headers` stay empty.
// Throws Unreachable.
Response call(const std::string& socket_path, const Request& request,
              Duration timeout = std::chrono::seconds{60});

}  // namespace oddline::http
