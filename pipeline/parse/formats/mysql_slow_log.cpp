#include "pipeline/parse/formats/formats.h"

namespace oddline::formats {
namespace {

// "Query_time: 2.9  Lock_time: 0.0 Rows_sent: 284"
void keep_measures(Cursor cursor, Members& members) {
  for (cursor.skip_blanks(); !cursor.done(); cursor.skip_blanks()) {
    std::string_view key = cursor.take_until(' ');
    if (!key.ends_with(':')) continue;
    key.remove_suffix(1);
    cursor.skip_blanks();
    members.keep(key, cursor.take_until(' '), look_up_key(key));
  }
}

}  // namespace

// Comment lines give the time and the measures, and the statement is the message.
Read mysql_slow_log(Record& record, Context& context) {
  if (!record.message.starts_with("# Time: ") && !record.message.starts_with("# User@Host: "))
    return Read::no;
  Cursor lines(record.message);
  std::optional<Time> time;
  for (Cursor ahead = lines; !ahead.done(); lines = ahead) {
    Cursor line(ahead.take_until('\n'));
    ahead.skip('\n');
    if (line.skip("# Time: ") || line.skip("SET timestamp=")) {
      const auto stamp = context.times.parse(line.rest(), record.arrival);
      if (stamp && !time) time = stamp->time;
    } else if (line.skip("# ")) {
      keep_measures(line, context.members);
    } else if (!line.skip("use ")) {
      break;
    }
  }
  if (!record.time) record.time = time;
  record.format = "MySQL slow log";
  if (!lines.done()) record.message = lines.rest();
  return Read::all;
}

}  // namespace oddline::formats
