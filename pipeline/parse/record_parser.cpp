#include "pipeline/parse/record_parser.h"

namespace oddline {
namespace {

using formats::Context;
using formats::Read;

// What follows a line's first word, spaces aside. In prose it is a letter, which rules out most formats at
// the cost of looking at one word.
char mark_of(std::string_view line) {
  Cursor cursor(line);
  cursor.take_word();
  cursor.take_while([](char c) { return c == ' '; });
  return cursor.peek();
}

// An envelope mostly holds prose, so a second time is looked for only where it is likely.
bool may_start_with_time(std::string_view line) {
  return line.size() > 5 &&
         (ascii::is_digit(line[0]) ||
          (ascii::is_digit(line[3]) && ascii::is_digit(line[1]) && ascii::is_digit(line[4])));
}

Read by_first_byte(Record& record, Context& context) {
  switch (record.message.front()) {
    case '{':
    case '@':
      return formats::json(record, context);
    case '<':
      if (context.layer == 0 && formats::syslog(record, context) != Read::no) return Read::envelope;
      return formats::windows_event_xml(record, context);
    case '=':
      return formats::erlang_report(record, context);
    case 'm':
      return formats::repeated_message(record);
    case '[':
      return formats::kubectl(record, context);
    case '#':
      return formats::mysql_slow_log(record, context);
    default:
      return Read::no;
  }
}

Read by_mark(Record& record, Context& context, bool has_quote) {
  const char mark = mark_of(record.message);
  if (ascii::is_letter(mark) || ascii::is_beyond(mark)) return Read::no;
  const char first = record.message.front();  // A format that succeeds may leave no message.
  Read read = formats::fixed_layout(record, context, mark, has_quote);
  const auto otherwise = [&](auto format) {
    if (read == Read::no) read = format(record, context);
  };
  if (mark == ':' || mark == '|' || (mark == '.' && record.program == "LEEF")) otherwise(formats::cef);
  if (mark == '\t') otherwise(formats::zap_console);
  if (mark == '[' && first == 'E') otherwise(formats::windows_event_text);
  if (mark == '|' || mark == '-' || mark == '_' || mark == '.') otherwise(formats::compose);
  if (mark == ':' && ascii::is_lower(first)) otherwise(formats::ltsv);
  if (!ascii::is_digit(first) && (mark == '=' || mark == '_' || mark == '.' || mark == '-' || mark == '@'))
    otherwise(formats::logfmt);
  // Columns start with a separator that followed the time, with an address or a number, or with the request.
  if (first == ',' || first == ';' || first == '|' || mark == '/' ||
      (ascii::is_digit(first) && (mark == '.' || mark == ',' || mark == '|' || mark == '\t')))
    otherwise(formats::request_columns);
  return read;
}

Read by_punctuation(Record& record, Context& context) {
  const std::size_t quote = record.message.find('"');
  if (quote == std::string_view::npos) return by_mark(record, context, false);
  // Apache's and nginx's lines, with `+0000] "`, are too many to wait for all the rest.
  const bool is_common = quote > 8 && record.message[quote - 2] == ']' && record.message[quote - 8] == ' ';
  Read read = is_common ? formats::access_log(record, context, quote, true) : Read::no;
  if (read == Read::no) read = by_mark(record, context, true);
  return read == Read::no && !is_common ? formats::access_log(record, context, quote, false) : read;
}

}  // namespace

[[gnu::flatten]] RecordParser::Views RecordParser::parse(Record& record) {
  if (context_.members.in_use()) context_.members.clear();
  record.fields = {};
  record.format = {};
  enclosed_line_ = {};
  context_.has_lent = false;
  context_.layer = 0;
  const bool may_plan = uses_plans_ && context_.columns.empty();
  const bool had_time = record.time.has_value();
  Holes& holes = context_.members.holes;
  Read read = may_plan ? plans_.follow(record, context_) : Read::no;
  const bool is_planned = read != Read::no;
  holes.start(may_plan && !is_planned && plans_.wants_holes());
  do {
    if (!is_planned || context_.layer != 0) read = parse_layer(record, read);
    if (holes.allows_plan() && may_plan && context_.layer == 0)
      plans_.learn(record, had_time, read, context_);
    if (read == Read::envelope) enclosed_line_ = {record.message.data(), record.message.size()};
  } while (read >= Read::header && ++context_.layer < formats::kMostLayers);
  if (read == Read::no && (context_.layer == 0 || enclosed_line_.data() != nullptr))
    read = formats::node_crash(record);
  if (!record.time && read == Read::no) formats::find_inner_time(record, context_);
  if (record.format.empty()) record.format = "text";
  if (!context_.members.in_use()) return Views::of_text;
  context_.members.complete(record);
  return context_.has_lent ? Views::of_parser : Views::of_members;
}

// Takes one format off the message. `outer` is what came of the last attempt.
Read RecordParser::parse_layer(Record& record, Read outer) {
  const std::string_view whole = record.message;
  record.message = ascii::trim_front(whole);  // rsyslog leaves a space before a message.
  Read read = Read::no;
  if (!record.message.empty()) {
    if (context_.custom) read = formats::custom(record, context_);
    if (read == Read::no && !context_.columns.empty()) read = formats::w3c(record, context_);
    if (read == Read::no) read = by_first_byte(record, context_);
    if (read == Read::no && outer != Read::header &&
        (outer == Read::no || !record.time || may_start_with_time(record.message)))
      read = formats::leading_time(record, context_);
    if (read == Read::no) read = by_punctuation(record, context_);
  }
  if (read == Read::no) record.message = whole;
  return read;
}

}  // namespace oddline
