#include "pipeline/parse/formats/formats.h"
#include "pipeline/parse/levels.h"
#include "pipeline/text/lexicon.h"

namespace oddline::formats {
namespace {

std::string_view header_word(Cursor& cursor) {
  const std::string_view word = cursor.take_until(' ');
  cursor.skip(' ');
  return word == "-" ? std::string_view() : word;
}

std::string_view unescape_parameter(std::string_view value, std::string& plain) {
  for (std::size_t i = 0; i < value.size(); ++i) {
    if (value[i] == '\\' && i + 1 < value.size() &&
        std::string_view(R"("\])").find(value[i + 1]) != std::string_view::npos)
      ++i;
    plain += value[i];
  }
  return plain;
}

// One `[id name="value" ...]`. Brackets around anything else are part of the message.
bool structured_element(Cursor& cursor, Members& members) {
  Cursor ahead = cursor;
  if (!ahead.skip('[')) return false;
  const auto in_name = [](char c) { return c != ' ' && c != ']' && c != '=' && c != '"'; };
  const std::string_view id = ahead.take_while(in_name);
  bool has_parameter = false;
  while (ahead.skip(' ')) {
    const std::string_view name = ahead.take_while(in_name);
    if (!ahead.skip('=')) return false;
    ahead.skip(' ');
    if (!ahead.skip('"')) return false;
    members.add(name, unescape_parameter(ahead.take_quoted(), members.scratch()));
    has_parameter = true;
  }
  if (!ahead.skip(']') || (!has_parameter && id.find('@') == std::string_view::npos)) return false;
  members.settle_as_minor();
  cursor = ahead;
  return true;
}

void parse_rfc5424(Cursor cursor, Record& record, Context& context) {
  if (const auto stamp = context.times.parse(header_word(cursor), record.arrival)) record.time = stamp->time;
  record.host = header_word(cursor);
  record.program = header_word(cursor);
  header_word(cursor);  // The process id.
  header_word(cursor);  // The message id.
  if (cursor.peek() == '-' && (cursor.peek(1) == ' ' || cursor.peek(1) == '\0')) cursor.advance(1);
  while (structured_element(cursor, context.members)) {
  }
  context.members.take_back();
  cursor.skip(' ');
  cursor.skip("\xEF\xBB\xBF");
  record.message = cursor.rest();
}

// "name:" or "name[pid]:". A word without either is taken as the program only if `certain`, and then
// also stays in the message.
bool parse_tag(Cursor cursor, Record& record, bool certain) {
  const Cursor start = cursor;
  const std::string_view name = cursor.take_until_any<':', '[', ' '>();
  const bool has_pid = cursor.skip('[');
  if (has_pid) cursor.take_while(ascii::is_digit);
  const bool closed = !has_pid || cursor.skip(']');
  const bool is_tag = closed && !name.empty() && (has_pid || certain || ascii::is_letter(name.front())) &&
                      (cursor.skip(':') ? has_pid || certain || cursor.peek() == ' ' : has_pid) &&
                      name.front() != '{' && (has_pid || level_named(name) == Level::unknown);
  if (!is_tag && !certain) return false;
  if (!name.starts_with('{')) record.program = name;
  cursor.skip(' ');
  record.message = is_tag ? cursor.rest() : start.rest();
  return true;
}

}  // namespace

// In either RFC's layout. What cannot be read stays in the message.
Read syslog(Record& record, Context& context) {
  Cursor cursor(record.message);
  int priority = 0;
  if (!cursor.skip('<') || !cursor.number(1, 3, priority) || priority > 191 || !cursor.skip('>'))
    return Read::no;
  record.level = level_numbered(priority % 8);
  record.format = "syslog";
  if (Cursor ahead = cursor;
      ahead.skip("1 ") && (ahead.peek() == '-' || starts_with_timestamp(ahead.rest()))) {
    parse_rfc5424(ahead, record, context);
    return Read::envelope;
  }
  cursor.skip_blanks();
  record.message = cursor.rest();
  if (const auto stamp = context.times.parse(cursor.rest(), record.arrival)) {
    record.time = stamp->time;
    record.message.remove_prefix(stamp->length);
    syslog_origin(record, true);
  } else {
    parse_tag(cursor, record, false);
  }
  return Read::envelope;
}

// rsyslog's "message repeated 3 times: [ the message]".
Read repeated_message(Record& record) {
  Cursor cursor(record.message);
  if (!cursor.skip("message repeated ") || cursor.take_while(ascii::is_digit).empty() ||
      !cursor.skip(" times: ["))
    return Read::no;
  std::string_view message = cursor.rest();
  if (message.ends_with(']')) message.remove_suffix(1);  // A long one is cut.
  record.message = ascii::trim(message);
  return Read::envelope;
}

[[gnu::flatten]] bool syslog_origin(Record& record, bool certain) {
  Cursor cursor(record.message);
  cursor.skip(':');
  cursor.skip_blanks();
  const Cursor start = cursor;
  const std::string_view host = cursor.take_until_any<' ', '\t', '[', '=', '"'>();
  const bool is_word = (cursor.done() || cursor.skip(' ')) && !host.empty() && !host.ends_with(':');
  // "connection lost: " is prose; "web1 kernel: " and "web sshd[7]: " are not.
  if (!certain && std::all_of(host.begin(), host.end(), ascii::is_letter) &&
      !ascii::before(cursor.rest(), ':').ends_with(']') && !cursor.rest().starts_with("kernel: "))
    return false;
  if (!is_word || (ascii::is_upper(host.front()) && level_named(host) != Level::unknown))
    return certain && parse_tag(start, record, false);
  // Cisco's firewalls put a colon where the tag would be.
  if (certain && cursor.skip(": ")) {
    record.message = cursor.rest();
  } else if (!parse_tag(cursor, record, certain)) {
    return false;
  }
  record.host = host;
  return true;
}

}  // namespace oddline::formats
