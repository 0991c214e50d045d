#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/http/message.h"
#include "pipeline/time.h"

namespace oddline::api {

enum class Code {
  bad_request = 400,
  unauthorized = 401,
  not_found = 404,
  wrong_method = 405,
  internal = 500,
  unavailable = 503
};

// Becomes the answer {"error": what()}.
class Error : public std::runtime_error {
 public:
  Error(Code code, const std::string& message, std::vector<std::string> streams = {})
      : std::runtime_error(message), code(code), streams(std::move(streams)) {}
  Code code;
  std::vector<std::string> streams;  // If the request must name one of these.
};

// An age such as "2h", or a time such as "2026-03-04 09:00". With `at_end`, the last moment that it names.
std::optional<Time> parse_moment(const std::string& text, bool at_end = false);
inline constexpr const char* kMomentForms =
    "an age such as 2h, or a time such as 2026-03-04 09:00 or 2026-03-04T09:00:00Z";

// A request's query parameters and the members of its JSON body, as one set. An empty text counts as
// absent. Every method throws Error if a value is not what it should be.
class Parameters {
 public:
  using Names = std::vector<std::string_view>;

  // `id` is the variable part of the path.
  Parameters(const http::Request& request, const Names& allowed, std::string id);

  const std::string& id() const { return id_; }
  std::string text(std::string_view name) const;
  std::string required_text(std::string_view name) const;
  bool flag(std::string_view name) const;
  std::uint64_t number(std::string_view name, std::uint64_t fallback, std::uint64_t max) const;  // From 1.
  Duration duration(std::string_view name, Duration max) const;
  std::optional<Time> time(std::string_view name) const;
  // The last moment of the day, minute or second that is named, so that "until 09:04" includes 09:04:30.
  std::optional<Time> end_time(std::string_view name) const;
  bool is_age(std::string_view name) const;

  // `words` are in the order of the enumerators.
  template <typename Enum>
  std::optional<Enum> choice(std::string_view name, const Names& words) const {
    if (text(name).empty()) return std::nullopt;
    return static_cast<Enum>(index_among(name, words));
  }

 private:
  std::optional<Time> read_time(std::string_view name, bool at_end) const;
  std::size_t index_among(std::string_view name, const Names& words) const;
  [[noreturn]] void refuse(std::string_view name, const std::string& expected) const;

  std::string id_;
  http::Fields values_;
};

}  // namespace oddline::api
