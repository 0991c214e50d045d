#include "pipeline/parse/request.h"

#include <array>
#include <cstring>

#include "pipeline/text/cursor.h"

namespace oddline {
namespace {

// Proxies log 0 for a request that got no answer.
std::optional<int> status_in(const Field& field) {
  int status = -1;
  if (Cursor cursor(field.text); field.number >= 0 && field.number < 1000) {
    status = static_cast<int>(field.number);
  } else if (!cursor.number(1, 3, status) || (!cursor.done() && cursor.peek() != ' ')) {
    return std::nullopt;
  }
  return status == 0 || status >= 100 ? std::optional(status) : std::nullopt;
}

}  // namespace

const std::string& Request::message(std::string& out) const {
  // Put together on the stack, since every line of an access log comes here.
  std::array<char, 32> text{"method=-"};
  char* end = text.data() + (method.empty() ? 8 : 7);
  for (const char c : method) *end++ = c;
  end = std::copy_n(" status=", 8, end);
  for (const int unit : {100, 10, 1}) *end++ = static_cast<char>('0' + status / unit % 10);
  return out.assign(text.data(), end - text.data());
}

std::string_view path_of(std::string_view target) {
  Cursor cursor(target);
  if (cursor.take_while(ascii::is_alnum).empty() || !cursor.skip("://")) return target;
  cursor.take_until_any<'/', '?'>();
  return cursor.peek() == '/' ? cursor.rest() : "/";
}

bool is_http_method(std::string_view word) {
  return word == "GET" || word == "POST" || word == "HEAD" || word == "PUT" || word == "DELETE" ||
         word == "PATCH" || word == "OPTIONS" || word == "CONNECT" || word == "TRACE";
}

std::optional<Request> find_request(std::span<const Field> fields) {
  Request request;
  std::optional<int> status;
  for (const Field& field : fields) {
    if (field.role == Field::Role::status && !status) status = status_in(field);
    if (field.role == Field::Role::method && is_http_method(field.text)) request.method = field.text;
    if (field.role == Field::Role::path && request.path.empty()) request.path = field.text;
  }
  // A path and a status of 0 are more likely a file and a program's exit status.
  if (!status || (request.method.empty() && (request.path.empty() || status == 0))) return std::nullopt;
  request.status = *status;
  return request;
}

}  // namespace oddline
