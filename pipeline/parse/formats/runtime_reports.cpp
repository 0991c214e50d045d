#include "pipeline/parse/continuation.h"
#include "pipeline/parse/formats/formats.h"
#include "pipeline/parse/levels.h"

// Reports of several lines whose first line does not say what happened.
namespace oddline::formats {

// "=ERROR REPORT==== 1-Mar-2026::08:00:01 ===", and the message on the lines below.
Read erlang_report(Record& record, Context& context) {
  Cursor cursor(record.message);
  cursor.skip('=');
  const std::string_view kind = cursor.take_while(ascii::is_upper);
  if (!cursor.skip(" REPORT====")) return Read::no;
  const auto stamp = context.times.parse(ascii::trim_front(cursor.take_until('\n')), record.arrival);
  if (stamp && !record.time) record.time = stamp->time;
  record.level = kind == "CRASH" || kind == "SUPERVISOR" ? Level::error
                 : kind == "PROGRESS"                    ? Level::info
                                                         : stated_level(kind);
  record.format = "Erlang";
  cursor.take_while([](char c) { return ascii::is_blank(c) || c == '\n'; });
  if (!cursor.done()) record.message = cursor.rest();
  return Read::all;
}

// Node.js shows the place and the source line of an uncaught exception above the exception itself.
Read node_crash(Record& record) {
  Cursor cursor(record.message);
  const std::string_view site = cursor.take_until_any<' ', '\n'>();
  if (cursor.peek() != '\n' || !is_node_crash_site(site)) return Read::no;
  for (; cursor.skip('\n'); cursor.take_until('\n')) {
    if (!names_node_error(cursor.rest())) continue;
    record.message = cursor.rest();
    record.level = Level::error;
    record.format = "Node.js";
    return Read::all;
  }
  return Read::no;
}

}  // namespace oddline::formats
