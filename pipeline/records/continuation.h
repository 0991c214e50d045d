#pragma once

#include <cstdint>
#include <string_view>

namespace oddline {

// The kind of stack trace that a record is in the middle of; their unindented lines differ.
enum class Trace : std::uint8_t { none, python, python_ended, go };

// The state after a record's first line.
Trace trace_started_by(std::string_view line);

// Whether the non-blank `line` belongs to `record`, the text held so far. If so, updates `trace`.
bool continues(std::string_view record, std::string_view line, Trace& trace);

// Whether the line only names a place in a program.
bool is_stack_frame(std::string_view line);

}  // namespace oddline
