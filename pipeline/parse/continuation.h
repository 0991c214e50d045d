#pragma once

#include <cstdint>
#include <string_view>

#include "pipeline/text/ascii.h"

namespace oddline {

// The kind of stack trace or other block that a record is in the middle of; their unindented lines differ.
// The numbers are stored.
enum class Trace : std::uint8_t {
  none,
  python,
  python_ended,
  go,
  php,
  ruby,
  rust,
  pem,
  json,
  slow_query,
  windows_event,
  quoted_column,
  report,
  python_warning,
  node,
};

// A test cheap enough for every line, which the usual headers pass. After a record that is in no trace, a
// line that passes it continues nothing and starts no trace.
inline bool stands_alone(std::string_view line) {
  const char first = line.front();
  if (line.back() == '-') return false;
  if (ascii::is_digit(first)) return true;
  if (line.size() < 16) return false;
  if (first == '[') return (ascii::is_digit(line[1]) || ascii::is_upper(line[1])) && line[9] != '-';
  if (first == '<') return ascii::is_digit(line[1]);
  if (first == '{') return line.back() == '}';
  return ascii::is_upper(first) && line[3] == ' ' && (ascii::is_digit(line[5]) || ascii::is_digit(line[9]));
}

// The state after a record's first line.
Trace trace_started_by(std::string_view line);

// Whether the non-blank `line` belongs to `record`, the text held so far. If so, updates `trace`.
bool continues(std::string_view record, std::string_view line, Trace& trace);

// Whether a line that starts no trace is of a kind that details often follow.
bool invites_details(std::string_view line);

// Whether the line only names a place in a program, or is otherwise not worth scoring.
bool is_stack_frame(std::string_view line);

// "/srv/app.js:12", with which Node.js starts to tell of an uncaught exception, and "TypeError: ...".
bool is_node_crash_site(std::string_view line);
bool names_node_error(std::string_view line);

}  // namespace oddline
