#include "pipeline/parse/formats/formats.h"

namespace oddline::formats {

bool take_pair(Cursor& cursor, std::string_view& key, std::string_view& value) {
  static constexpr ascii::ByteSet kInKey(
      [](char c) { return ascii::is_alnum(c) || c == '_' || c == '.' || c == '-' || c == '@'; });
  Cursor ahead = cursor;
  key = ahead.take_while(kInKey);
  if (key.empty() || !ahead.skip('=')) return false;
  value = ahead.skip('"') ? ahead.take_quoted() : ahead.take_until_any<' ', '\n'>();
  cursor = ahead;
  return true;
}

// The first line must be nothing but two or more pairs, or it is prose that happens to start with one.
Read logfmt(Record& record, Context& context) {
  Cursor cursor(record.message);
  int pairs = 0;
  for (std::string_view key, value; take_pair(cursor, key, value); cursor.skip_blanks(), ++pairs)
    context.members.add(key, value);
  if (pairs < 2 || (!cursor.done() && cursor.peek() != '\n') || !context.members.look_like_a_record()) {
    context.members.take_back();
    return Read::no;
  }
  context.members.add_later_lines(cursor.rest());
  context.members.holes.allow_plan();
  record.format = "logfmt";
  record.message = {};
  context.members.settle(record, context.times);
  return Read::all;
}

// "key:value", separated by tabs.
Read ltsv(Record& record, Context& context) {
  const std::string_view line = ascii::before(record.message, '\n');
  if (line.find('\t') == std::string_view::npos) return Read::no;
  bool is_labelled = true;
  for (Cursor cursor(line); is_labelled && !cursor.done(); cursor.skip('\t')) {
    const std::string_view key = cursor.take_until_any<':', ' ', '\t'>();
    is_labelled = cursor.skip(':') && cursor.peek() != ' ';
    context.members.add(key, cursor.take_until('\t'));
  }
  if (!is_labelled || !context.members.look_like_a_record()) {
    context.members.take_back();
    return Read::no;
  }
  context.members.add_later_lines(record.message.substr(line.size()));
  record.format = "LTSV";
  record.message = {};
  context.members.settle(record, context.times);
  return Read::all;
}

}  // namespace oddline::formats
