#include "pipeline/parse/record_parser.h"

#include "pipeline/parse/access_log.h"
#include "pipeline/parse/cursor.h"
#include "pipeline/parse/syslog.h"

namespace oddline {
namespace {

Level glog_level(char letter) {
  switch (letter) {
    case 'F':
      return Level::fatal;
    case 'E':
      return Level::error;
    case 'W':
      return Level::warning;
    default:
      return Level::info;
  }
}

}  // namespace

[[gnu::flatten]] RecordParser::Views RecordParser::parse(Record& record) {
  views_ = Views::of_text;
  errors_.clear();
  fields_.clear();
  for (std::size_t layer = 0; layer < kMaxLayers && !record.message.empty(); ++layer) {
    if (!parse_layer(record, layer)) break;
  }
  if (!errors_.empty() || !fields_.empty()) add_members(record);
  return views_;
}

// They join the message's first line, ahead of any stack trace in it.
[[gnu::noinline]] void RecordParser::add_members(Record& record) {
  const std::string_view first_line = ascii::before(record.message, '\n');
  const std::string_view later_lines = record.message.substr(first_line.size());
  message_.assign(first_line).append(errors_);
  if (!first_line.empty()) message_ += kFieldsMark;
  record.message = message_.append(fields_).append(later_lines);
  views_ = Views::of_parser;
}

std::optional<Time> RecordParser::parse_time(std::string_view text, Time now) {
  const auto stamp = times_.parse(text, now);
  return stamp ? std::optional(stamp->time) : std::nullopt;
}

bool RecordParser::parse_layer(Record& record, std::size_t layer) {
  const char first = record.message.front();
  if (first == '{') {
    views_ = Views::of_parser;
    return field_parsers_[layer].parse_json(record, times_, errors_, fields_);
  }
  if (first == '<' && layer == 0 && parse_syslog(record, times_, fields_)) return true;
  // Inside a header there is mostly prose. A second time there would be masked anyway.
  const bool may_be_prose = layer > 0 && record.time && !ascii::is_digit(first);
  if (const std::optional<bool> nested = may_be_prose ? std::nullopt : parse_leading_time(record))
    return *nested;
  if (ascii::is_lower(first) && FieldParser::parse_logfmt(record, times_, errors_, fields_)) return false;
  if (may_be_prose) return false;
  if (parse_access_log(record, times_, request_)) {
    views_ = Views::of_parser;
    return false;
  }
  if (layer == 0 && parse_compose_prefix(record)) return true;
  if (!record.time) find_inner_time(record);
  return false;
}

std::optional<bool> RecordParser::parse_leading_time(Record& record) {
  Cursor cursor(record.message);
  cursor.skip_blanks();
  const bool bracketed = cursor.skip('[');
  const auto stamp = times_.parse(cursor.rest(), record.arrival);
  if (!stamp) return std::nullopt;
  if (!record.time) record.time = stamp->time;
  if (ascii::is_letter(cursor.peek()) && ascii::is_digit(cursor.peek(1)))
    record.level = glog_level(cursor.peek());
  cursor.advance(stamp->length);
  if (bracketed) cursor.skip(']');
  cursor.skip_blanks();
  record.message = cursor.rest();
  if (!bracketed && stamp->style != Timestamp::Style::other && record.program.empty() &&
      parse_syslog_origin(record, stamp->style == Timestamp::Style::bsd_syslog)) {
    return true;
  }
  return cursor.peek() == '{';
}

// "web-1  | ", as `docker compose logs` writes before each line.
bool RecordParser::parse_compose_prefix(Record& record) {
  Cursor cursor(record.message);
  if (!ascii::is_lower(cursor.peek())) return false;
  const std::string_view name =
      cursor.take_while([](char c) { return ascii::is_alnum(c) || c == '-' || c == '_'; });
  if (!cursor.skip(' ')) return false;
  cursor.skip_blanks();
  if (!cursor.skip("| ")) return false;
  record.container = name;
  record.message = cursor.rest();
  return true;
}

// "INFO 2024-...", "[main] [2024-...", "1:M 01 Jan 2024 ...": the time is one of the first few words.
void RecordParser::find_inner_time(Record& record) {
  Cursor cursor(record.message.substr(0, 96));
  for (int word = 0; word < 3 && !cursor.done() && !record.time; ++word) {
    cursor.take_until(' ');
    cursor.take_while([](char c) { return c == ' ' || c == '['; });
    // A bare number or time of day this far in is more likely part of the message.
    const auto stamp = times_.parse(cursor.rest(), record.arrival);
    if (stamp && stamp->length >= 15) record.time = stamp->time;
  }
}

}  // namespace oddline
