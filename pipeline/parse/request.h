#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "pipeline/record.h"

namespace oddline {

// An HTTP request, in whatever format it was logged.
struct Request {
  std::string_view method;  // Empty unless it is a standard one: scanners send any bytes in its place.
  std::string_view path;
  int status = 0;

  // Writes "method=GET status=200" to `out`. Nothing else is scored, because paths, referrers and user
  // agents are chosen by strangers and never settle.
  const std::string& message(std::string& out) const;
};

// "/a?b" of "https://example.com/a?b". Anything but an absolute URL stays as it is.
std::string_view path_of(std::string_view target);

bool is_http_method(std::string_view word);

// Fields describe a request if they hold a status, and a method or a path.
std::optional<Request> find_request(std::span<const Field> fields);

}  // namespace oddline
