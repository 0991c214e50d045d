#pragma once

#include <cstdint>
#include <string_view>

#include "pipeline/text/ascii.h"

namespace oddline {

// The kind of stack trace that a record is in the middle of; their unindented lines differ.
enum class Trace : std::uint8_t { none, python, python_ended, go };

// A test cheap enough for every line. After a record that is in no trace, a line that passes it continues
// nothing and starts no trace.
inline bool stands_alone(std::string_view line) {
  const char first = line.front();
  return !ascii::is_blank(first) && !ascii::is_lower(first) && first != 'C' && first != 'T';
}

// The state after a record's first line.
Trace trace_started_by(std::string_view line);

// Whether the non-blank `line` belongs to `record`, the text held so far. If so, updates `trace`.
bool continues(std::string_view record, std::string_view line, Trace& trace);

// Whether the line only names a place in a program.
bool is_stack_frame(std::string_view line);

}  // namespace oddline
