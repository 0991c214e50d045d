#include "pipeline/parse/formats/formats.h"
#include "pipeline/parse/levels.h"
#include "pipeline/parse/request.h"

namespace oddline::formats {
namespace {

// 'Started GET "/books" for 192.0.2.4 at 2026-03-01 08:00:01 +0000', perhaps after tags.
std::optional<Time> time_of_rails_request(const Record& record, Context& context) {
  Cursor cursor(ascii::before(record.message, '\n'));
  for (; cursor.peek() == '['; cursor.skip_blanks()) {
    cursor.take_until(']');
    cursor.skip(']');
  }
  if (!cursor.skip("Started ") || !is_http_method(cursor.take_until(' '))) return std::nullopt;
  const std::size_t at = cursor.rest().rfind(" at ");
  if (at == std::string_view::npos) return std::nullopt;
  const auto stamp = context.times.parse(cursor.rest().substr(at + 4), record.arrival);
  return stamp ? std::optional(stamp->time) : std::nullopt;
}

}  // namespace

[[gnu::flatten]] Read leading_time(Record& record, Context& context) {
  Cursor cursor(record.message);
  const bool bracketed = cursor.skip('[');
  const auto stamp = context.times.parse(cursor.rest(), record.arrival);
  if (!stamp) return Read::no;
  if (!record.time) record.time = stamp->time;
  if (record.format.empty()) record.format = "text with times";
  if (ascii::is_letter(cursor.peek()) && ascii::is_digit(cursor.peek(1))) {
    record.level = stated_level(cursor.rest().substr(0, 1));
    record.format = "glog";
  }
  cursor.advance(stamp->length);
  cursor.skip(bracketed ? ']' : ':');
  cursor.skip_blanks();
  record.message = cursor.rest();
  const bool is_syslog = !bracketed && stamp->style != Timestamp::Style::other && record.program.empty() &&
                         syslog_origin(record, stamp->style == Timestamp::Style::bsd_syslog);
  if (is_syslog) record.format = "syslog";
  return is_syslog ? Read::envelope : Read::header;
}

// "INFO 2024-...", "[main] [2024-...", "1:M 01 Jan 2024 ...", "7,2024-..."
void find_inner_time(Record& record, Context& context) {
  Cursor cursor(record.message.substr(0, 112));
  for (int word = 0; word < 5 && !cursor.done() && !record.time; ++word) {
    cursor.take_until_any<' ', '\t', ',', ';', '|', '[', '<', '"'>();
    cursor.take_while([](char c) { return !ascii::is_alnum(c); });
    // A bare number or time of day this far in is more likely part of the message.
    const auto stamp = context.times.parse(cursor.rest(), record.arrival);
    if (stamp && stamp->length >= 15 && Cursor(cursor).take_while(ascii::is_digit).size() < stamp->length)
      record.time = stamp->time;
  }
  if (!record.time) record.time = time_of_rails_request(record, context);
  if (record.time && record.format.empty()) record.format = "text with times";
}

// "web-1  | ", as `docker compose logs` writes before each line, or Foreman's "web.1  | ".
Read compose(Record& record, Context& context) {
  Cursor cursor(record.message);
  if (context.layer != 0 || !ascii::is_lower(cursor.peek())) return Read::no;
  cursor.take_while([](char c) { return ascii::is_alnum(c) || c == '-' || c == '_'; });
  if (ascii::is_digit(cursor.peek(1)) && cursor.skip('.')) cursor.take_while(ascii::is_digit);
  const std::string_view name(record.message.begin(), cursor.rest().begin());
  if (!cursor.skip(' ')) return Read::no;
  cursor.skip_blanks();
  if (!cursor.skip('|') || !(cursor.skip(' ') || cursor.done())) return Read::no;
  if (record.container.empty()) record.container = name;
  record.format = "docker compose";
  record.message = cursor.rest();
  return Read::envelope;
}

// "[pod/web-5d8f/app] ", as `kubectl logs --prefix` writes before each line.
Read kubectl(Record& record, Context& context) {
  Cursor cursor(record.message);
  if (context.layer != 0 || !cursor.skip("[pod/")) return Read::no;
  const std::string_view name = cursor.take_until_any<']', ' '>();
  if (!cursor.skip("] ")) return Read::no;
  if (record.container.empty()) record.container = name;
  record.format = "kubectl";
  record.message = cursor.rest();
  return Read::envelope;
}

}  // namespace oddline::formats
