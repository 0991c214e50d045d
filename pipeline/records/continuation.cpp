#include "pipeline/records/continuation.h"

#include <re2/re2.h>

#include "pipeline/parse/timestamp.h"
#include "pipeline/text/ascii.h"
#include "pipeline/text/lexicon.h"

namespace oddline {
namespace {

constexpr std::string_view kPythonTrace = "Traceback (most recent call last)";

// Some layouts pad their first column, so an indented line may still start a record.
bool starts_with_header(std::string_view line) {
  line = ascii::trim_front(line);
  const std::string_view word = ascii::before(line, ' ');
  return starts_with_timestamp(line) ||
         (std::all_of(word.begin(), word.end(), ascii::is_upper) && level_named(word) != Level::unknown);
}

// An uncaught exception is printed after whatever came last, and does not belong to a routine line.
bool announces_trace(std::string_view record) {
  static const RE2 trouble("(?i)err|warn|fatal|crit|severe|fail|exception|panic");
  return RE2::PartialMatch(ascii::before(record, '\n'), trouble);
}

bool is_java_exception(std::string_view line) {
  static const RE2 name(R"([a-z]\w*(?:\.[\w$]+)+(?:Exception|Error|Throwable)(?:: .*|:)?)");
  const std::string_view first = ascii::before(line, ' ');
  return (first.ends_with(':') || first.size() == line.size()) && RE2::FullMatch(line, name);
}

bool is_go_call(std::string_view line) {
  const std::string_view function = ascii::before(line, '(');
  return line.ends_with(')') && function.size() < line.size() &&
         function.find(' ') == std::string_view::npos &&
         (function == "panic" || function.find('.') != std::string_view::npos);
}

bool is_goroutine_heading(std::string_view line) {
  return line.starts_with("goroutine ") && line.ends_with("]:");
}

bool continues_trace(std::string_view line, Trace& trace) {
  switch (trace) {
    case Trace::python:
      if (starts_with_header(line)) return false;
      trace = Trace::python_ended;  // The first unindented line names the exception.
      return true;
    case Trace::python_ended:
      return line.starts_with("During handling of") || line.starts_with("The above exception");
    case Trace::go:
      return is_go_call(line) || line.starts_with("created by ") || line.starts_with("[signal ") ||
             line.starts_with("exit status ") || line.starts_with("runtime stack:");
    default:
      return false;
  }
}

}  // namespace

Trace trace_started_by(std::string_view line) {
  if (line.starts_with(kPythonTrace)) return Trace::python;
  return line.starts_with("panic: ") || line.starts_with("fatal error: ") ? Trace::go : Trace::none;
}

bool continues(std::string_view record, std::string_view line, Trace& trace) {
  const char first = line.front();
  if (ascii::is_blank(first)) {
    return ascii::is_blank(record.front()) ? is_stack_frame(line) : !starts_with_header(line);
  }
  if (trace != Trace::none && continues_trace(line, trace)) return true;
  if (line.starts_with("Caused by: ")) return true;
  if (line.starts_with(kPythonTrace)) {
    if (trace == Trace::python_ended ? !record.ends_with(':') : !announces_trace(record)) return false;
    trace = Trace::python;
    return true;
  }
  if (!ascii::is_lower(first)) return false;
  if (is_goroutine_heading(line)) {
    trace = Trace::go;
    return true;
  }
  return is_java_exception(line) && record.find('\n') == std::string_view::npos && announces_trace(record);
}

bool is_stack_frame(std::string_view line) {
  const std::string_view text = ascii::trim_front(line);
  if (text.size() == line.size()) {
    return is_go_call(line) || is_goroutine_heading(line) || line.starts_with("created by ");
  }
  return text.starts_with("at ") || text.starts_with("... ") || text.starts_with("File \"") ||
         text.starts_with('/');
}

}  // namespace oddline
