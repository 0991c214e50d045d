#include <charconv>

#include "pipeline/parse/formats/formats.h"

// CEF:0|vendor|product|version|event class|name|severity|key=a value key=...
// LEEF:2.0|vendor|product|version|event|separator|key=value..., where 1.0 has tabs and names no separator.
namespace oddline::formats {
namespace {

std::string_view take_column(Cursor& cursor) {
  const std::string_view start = cursor.rest();
  for (cursor.take_until_any<'|', '\\'>(); cursor.peek() == '\\'; cursor.take_until_any<'|', '\\'>())
    cursor.advance(2);
  return start.substr(0, start.size() - cursor.rest().size());
}

bool take_columns(Cursor& cursor, std::span<std::string_view> columns) {
  for (std::string_view& column : columns) {
    column = take_column(cursor);
    if (!cursor.skip('|')) return false;
  }
  return true;
}

Level level_of(std::string_view severity) {
  int number = 0;
  for (const auto& [name, its_number] : {std::pair("medium", 4), {"high", 7}, {"very-high", 9}}) {
    if (ascii::equals_lower(severity, name)) number = its_number;
  }
  Cursor(severity).number(1, 2, number);
  if (number >= 7) return number >= 9 ? Level::fatal : Level::error;
  return number >= 4 ? Level::warning : Level::info;
}

// A value may hold spaces, so it runs up to the next key.
void for_each_spaced_pair(std::string_view text, auto add) {
  std::string_view key;
  std::size_t value = 0;
  const auto add_up_to = [&](std::size_t end) {
    if (!key.empty()) add(key, ascii::trim(text.substr(value, end - value)));
  };
  for (std::size_t at = 0, word = 0; at < text.size(); ++at) {
    if (text[at] == ' ') word = at + 1;
    if (text[at] == '\\')
      ++at;
    else if (text[at] == '=' && word >= value && word < at) {
      add_up_to(word);
      key = text.substr(word, at - word);
      value = at + 1;
    }
  }
  add_up_to(text.size());
}

// "^|" or "x5E|". Otherwise it is a tab, and nothing is taken.
char take_separator(Cursor& cursor) {
  Cursor ahead = cursor;
  const std::string_view column = ahead.take_until_any<'|', '='>();
  if (!ahead.skip('|')) return '\t';
  cursor = ahead;
  if (column.size() == 1) return column.front();
  unsigned char code = '\t';
  const std::string_view digits = column.substr(column.find_first_of("xX") + 1);
  std::from_chars(digits.data(), digits.data() + digits.size(), code, 16);
  return static_cast<char>(code);
}

Read leef(Record& record, Context& context) {
  Cursor cursor(record.message);
  const bool was_taken_for_a_tag = record.program == "LEEF";
  if (!cursor.skip("LEEF:") && !was_taken_for_a_tag) return Read::no;
  std::array<std::string_view, 5> columns;
  if (!take_columns(cursor, columns)) return Read::no;
  const auto [version, vendor, product, product_version, event] = columns;
  if (record.program.empty() || was_taken_for_a_tag) record.program = product;
  record.format = "LEEF";
  record.message = event;
  const auto add = [&](std::string_view key, std::string_view value) {
    if (key == "sev") {
      record.level = level_of(value);
    } else if (key != "devTimeFormat") {
      context.members.add(key == "devTime" ? "time" : key, value);
    }
  };
  // A relay may have turned the tabs into spaces.
  if (const char separator = take_separator(cursor);
      cursor.rest().find(separator) == std::string_view::npos) {
    for_each_spaced_pair(cursor.rest(), add);
  } else {
    for (; !cursor.done(); cursor.advance(1)) {
      Cursor pair(cursor.take_until(separator));
      if (const std::string_view key = pair.take_until('='); pair.skip('=')) add(key, pair.rest());
    }
  }
  context.members.settle(record, context.times);
  return Read::all;
}

}  // namespace

Read cef(Record& record, Context& context) {
  Cursor cursor(record.message);
  const bool was_taken_for_a_tag = record.program == "CEF";
  if (!cursor.skip("CEF:") && !was_taken_for_a_tag) return leef(record, context);
  std::array<std::string_view, 7> columns;
  if (!take_columns(cursor, columns)) return Read::no;
  const auto [version, vendor, product, product_version, event_class, name, severity] = columns;
  if (record.program.empty() || was_taken_for_a_tag) record.program = product;
  record.level = level_of(severity);
  record.format = "CEF";
  record.message = name;
  context.members.keep("event_class", event_class, Field::Role::other);
  for_each_spaced_pair(cursor.rest(), [&](std::string_view key, std::string_view value) {
    context.members.add(key == "rt" ? "time" : key, value);
  });
  context.members.settle(record, context.times);
  return Read::all;
}

}  // namespace oddline::formats
