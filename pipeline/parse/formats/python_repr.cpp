#include "pipeline/parse/formats/python_repr.h"

#include "pipeline/text/cursor.h"

namespace oddline::formats {
namespace {

void add_string(std::string_view text, std::string& json) {
  json += '"';
  for (Cursor cursor(text); !cursor.done(); cursor.advance(1)) {
    if (cursor.skip('\\') && cursor.peek() != '\'' && cursor.peek() != '"') {
      // An escape that JSON lacks stays as it is written.
      json += std::string_view("\\nrt").find(cursor.peek()) != std::string_view::npos ? "\\" : "\\\\";
    }
    if (cursor.peek() == '"') json += '\\';
    json += cursor.peek();
  }
  json += '"';
}

std::string_view take_string(Cursor& cursor) {
  const char quote = cursor.peek();
  cursor.advance(1);
  const std::string_view rest = cursor.rest();
  while (!cursor.done() && cursor.peek() != quote) cursor.advance(cursor.peek() == '\\' ? 2 : 1);
  const std::string_view inside = rest.substr(0, rest.size() - cursor.rest().size());
  cursor.advance(1);
  return inside;
}

// A number, a constant or an object, with whatever its brackets hold.
std::string_view take_bare(Cursor& cursor) {
  int depth = 0;
  return cursor.take_while([&](char c) {
    const auto is_among = [c](std::string_view set) { return set.find(c) != std::string_view::npos; };
    if (depth == 0 && is_among(",:}])\n")) return false;
    depth += static_cast<int>(is_among("([{<")) - static_cast<int>(is_among(")]}>"));
    return true;
  });
}

}  // namespace

std::string json_of_python_repr(std::string_view text) {
  constexpr std::string_view kMarks = "{}[](),: \n";
  constexpr std::string_view kMarksInJson = "{}[][],: \n";
  std::string json;
  for (Cursor cursor(text); !cursor.done();) {
    if (cursor.skip(",)")) {
      json += ']';
    } else if (const std::size_t mark = kMarks.find(cursor.peek()); mark != std::string_view::npos) {
      json += kMarksInJson[mark];
      cursor.advance(1);
    } else if (cursor.peek() == '\'' || cursor.peek() == '"') {
      add_string(take_string(cursor), json);
    } else if (cursor.peek(1) == '\'') {
      cursor.advance(1);  // The prefix of b'bytes'.
    } else if (const std::string_view bare = take_bare(cursor); bare == "None") {
      json += "null";
    } else if (bare == "True" || bare == "False") {
      json += bare == "True" ? "true" : "false";
    } else if (cursor.peek() != ':' && bare.find_first_not_of("0123456789+-.e") == std::string_view::npos) {
      json += bare;
    } else {
      add_string(bare, json);
    }
  }
  return json;
}

}  // namespace oddline::formats
