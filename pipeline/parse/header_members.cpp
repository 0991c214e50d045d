#include "pipeline/parse/header_members.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "pipeline/parse/levels.h"
#include "pipeline/text/ascii.h"

namespace oddline {
namespace {

constexpr std::size_t kLongestDate = 10;

void set_once(std::string_view& member, std::string_view value) {
  if (member.empty()) member = value;
}

}  // namespace

std::optional<double> number_in(const Field& field) {
  if (!std::isnan(field.number)) return field.number;
  const std::string_view text = field.text;
  if (text.empty() || ascii::is_letter(text.front())) return std::nullopt;
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

bool HeaderMembers::take(const Field& field, Meaning& meaning) {
  took_time_ = false;
  switch (meaning) {
    case Meaning::time:
    case Meaning::date:
      return take_time(field, meaning);
    case Meaning::spare_time:
      spare_time_ = field;
      meaning = Meaning::ignored;
      return false;
    case Meaning::zone:
      zone_ = field.text;
      meaning = Meaning::none;
      return !clock_.empty();
    case Meaning::nanoseconds:
      if (had_time_ || !record_.time || std::isnan(field.number) || field.number < 0 || field.number >= 1e9)
        return false;
      *record_.time += Duration(static_cast<int>(field.number / 1e6));
      return true;
    case Meaning::level_letter:
      if (field.text.size() <= 2 && take_level(field, meaning)) return true;
      meaning = Meaning::none;
      return false;
    case Meaning::level:
    case Meaning::severity_number:
      return take_level(field, meaning);
    case Meaning::host:
      set_once(record_.host, field.text);
      return false;
    case Meaning::name:
      // Bunyan writes it first.
      if (record_.time || record_.level != Level::unknown) meaning = Meaning::none;
      if (meaning == Meaning::name) set_once(record_.program, field.text);
      return false;
    case Meaning::program:
    case Meaning::provider:
      if (field.key == "SYSLOG_IDENTIFIER") record_.program = {};
      // Heroku's router gives a duration as "service".
      if (!field.text.ends_with("ms") || !ascii::is_digit(field.text.front()))
        set_once(record_.program, field.text);
      return false;
    case Meaning::unit:
      set_once(record_.unit, field.text);
      return false;
    case Meaning::container:
      set_once(record_.container, field.text);
      return false;
    default:
      return false;
  }
}

bool HeaderMembers::take_time(const Field& field, Meaning meaning) {
  std::string_view text = field.text;
  if (constexpr std::string_view kDotNetDate = "/Date("; text.starts_with(kDotNetDate))
    text.remove_prefix(kDotNetDate.size());
  if (meaning == Meaning::time && text.size() >= 7 && (text[1] == ':' || text[2] == ':')) {
    clock_ = text;
    return true;
  }
  if (meaning == Meaning::date && text.size() <= kLongestDate && ascii::has_any<'-', '/'>(text)) {
    date_ = text;
    return true;
  }
  std::optional<Time> time;
  if (const auto stamp = times_.parse(text, record_.arrival)) {
    time = stamp->time;
  } else if (const auto number = number_in(field)) {
    time = TimestampParser::from_epoch(*number);
  }
  if (!record_.time) record_.time = time;
  return took_time_ = time.has_value();
}

// A name outranks a number, since each library has its own numbers.
bool HeaderMembers::take_level(const Field& field, Meaning meaning) {
  Level level = Level::unknown;
  if (const auto number = number_in(field); !number) {
    level = stated_level(field.text);
    has_named_level_ = has_named_level_ || level != Level::unknown;
  } else if (meaning == Meaning::level_letter) {
    return false;
  } else if (has_named_level_) {
    return true;
  } else if (is_windows_event_ && *number < 10) {
    level = level_of_windows_event(*number);
  } else {
    level = meaning == Meaning::level ? level_numbered(*number) : level_of_opentelemetry_severity(*number);
  }
  if (level != Level::unknown) record_.level = level;
  return level != Level::unknown;
}

void HeaderMembers::finish() {
  if (!record_.time && clock_.empty() && !spare_time_.key.empty())
    take_time(spare_time_, Meaning::spare_time);
  if (clock_.empty() || record_.time) return;
  fmt::memory_buffer whole;
  for (const std::string_view part : {date_, std::string_view(" "), clock_, std::string_view(" "), zone_})
    whole.append(part);
  if (const auto stamp = times_.parse(ascii::trim({whole.data(), whole.size()}), record_.arrival))
    record_.time = stamp->time;
}

}  // namespace oddline
