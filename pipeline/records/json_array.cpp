#include "pipeline/records/json_array.h"

#include "pipeline/text/cursor.h"

namespace oddline {

bool starts_json_elements(std::string_view text) {
  return (text.starts_with('[') || text.starts_with(',')) &&
         ascii::trim_front(text.substr(1)).starts_with("{\"");
}

std::string_view take_json_element(std::string_view& text) {
  if (!starts_json_elements(text)) return {};
  const std::string_view start = ascii::trim_front(text.substr(1));
  Cursor cursor(start);
  for (int depth = 0; cursor.take_until_any<'{', '}', '"'>(), !cursor.done();) {
    const char found = cursor.peek();
    cursor.advance(1);
    if (found == '"') {
      cursor.take_quoted();
      continue;
    }
    depth += found == '{' ? 1 : -1;
    if (depth == 0) {
      text = cursor.rest();
      return start.substr(0, start.size() - text.size());
    }
  }
  return {};
}

}  // namespace oddline
