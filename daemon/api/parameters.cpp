#include "daemon/api/parameters.h"

#include <cctz/time_zone.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <charconv>

#include "config/values.h"
#include "daemon/engine/clock.h"

namespace oddline::api {
namespace {

namespace json = boost::json;

void add_body(const std::string& body, http::Fields& values) {
  json::error_code error;
  const json::value parsed = json::parse(body, error);
  if (error || !parsed.is_object())
    throw Error(Code::bad_request, "the request must be a JSON object in UTF-8");
  for (const auto& [name, value] : parsed.get_object()) {
    if (value.is_structured())
      throw Error(Code::bad_request, fmt::format("{:?} must be a single value", std::string(name)));
    if (!value.is_null())
      values[name] = value.is_string() ? std::string(value.get_string()) : json::serialize(value);
  }
}

}  // namespace

Parameters::Parameters(const http::Request& request, const Names& allowed, std::string id)
    : id_(std::move(id)), values_(request.query) {
  if (!request.body.empty()) add_body(request.body, values_);
  for (const auto& [name, value] : values_) {
    if (std::ranges::count(allowed, name) != 0) continue;
    throw Error(Code::bad_request,
                fmt::format("unknown parameter {:?}; this takes {}", name,
                            allowed.empty() ? "none" : fmt::to_string(fmt::join(allowed, ", "))));
  }
}

void Parameters::refuse(std::string_view name, const std::string& expected) const {
  const std::string value = text(name);
  throw Error(Code::bad_request, fmt::format("{}: expected {}{}", name, expected,
                                             value.empty() ? "" : fmt::format(", not {:?}", value)));
}

std::string Parameters::text(std::string_view name) const {
  const auto found = values_.find(name);
  return found != values_.end() ? found->second : "";
}

std::string Parameters::required_text(std::string_view name) const {
  std::string value = text(name);
  if (value.find_first_not_of(" \t\r\n") == std::string::npos) refuse(name, "a text that is not blank");
  return value;
}

bool Parameters::flag(std::string_view name) const {
  return choice<bool>(name, {"false", "true"}).value_or(false);
}

std::uint64_t Parameters::number(std::string_view name, std::uint64_t fallback, std::uint64_t max) const {
  const std::string digits = text(name);
  if (digits.empty()) return fallback;
  std::uint64_t value = 0;
  const char* end = digits.data() + digits.size();
  if (std::from_chars(digits.data(), end, value).ptr != end || value == 0 || value > max) {
    refuse(name, fmt::format("a whole number from 1 to {}", max));
  }
  return value;
}

Duration Parameters::duration(std::string_view name, Duration max) const {
  const std::optional<Duration> value = parse_duration(text(name));
  if (!value || *value > max) refuse(name, "a duration such as 30m or 2h, of up to " + format_duration(max));
  return *value;
}

std::optional<Time> Parameters::time(std::string_view name) const { return read_time(name, false); }

std::optional<Time> Parameters::end_time(std::string_view name) const { return read_time(name, true); }

bool Parameters::is_age(std::string_view name) const { return parse_duration(text(name)).has_value(); }

std::optional<Time> Parameters::read_time(std::string_view name, bool at_end) const {
  const std::string value = text(name);
  if (value.empty()) return std::nullopt;
  if (const auto moment = parse_moment(value, at_end)) return moment;
  refuse(name, kMomentForms);
}

std::optional<Time> parse_moment(const std::string& text, bool at_end) {
  using namespace std::chrono;
  if (const auto age = parse_duration(text)) return wall_time() - *age;
  for (const auto& [format, unit] :
       std::initializer_list<std::pair<const char*, Duration>>{{"%Y-%m-%dT%H:%M:%E*S%Ez", 1s},
                                                               {"%Y-%m-%dT%H:%M:%S", 1s},
                                                               {"%Y-%m-%dT%H:%M", 1min},
                                                               {"%Y-%m-%d %H:%M:%S", 1s},
                                                               {"%Y-%m-%d %H:%M", 1min},
                                                               {"%Y-%m-%d", 24h}}) {
    sys_seconds parsed;
    if (cctz::parse(format, text, cctz::local_time_zone(), &parsed) &&
        abs(parsed.time_since_epoch()) < years(10'000))
      return parsed + (at_end ? unit - 1ms : 0ms);
  }
  return std::nullopt;
}

std::size_t Parameters::index_among(std::string_view name, const Names& words) const {
  const auto found = std::ranges::find(words, text(name));
  if (found == words.end()) refuse(name, fmt::to_string(fmt::join(words, " or ")));
  return static_cast<std::size_t>(found - words.begin());
}

}  // namespace oddline::api
