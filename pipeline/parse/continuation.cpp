#include "pipeline/parse/continuation.h"

#include <re2/re2.h>

#include "pipeline/parse/timestamp.h"
#include "pipeline/text/chunks.h"
#include "pipeline/text/cursor.h"
#include "pipeline/text/lexicon.h"
#include "pipeline/text/literal_set.h"

namespace oddline {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view kPythonTrace = "Traceback (most recent call last)";
constexpr std::string_view kPythonStack = "['  File \"";  // A list of frames, printed as it is.

std::size_t indent_of(std::string_view line) { return line.size() - ascii::trim_front(line).size(); }
std::string_view last_line_of(std::string_view record) { return record.substr(record.rfind('\n') + 1); }
bool has_open_quote(std::string_view line) { return std::ranges::count(line, '"') % 2 == 1; }

// Some layouts pad their first column, so an indented line may still start a record.
bool starts_with_header(std::string_view line) {
  line = ascii::trim_front(line);
  const std::string_view word = ascii::before(line, ' ');
  return starts_with_timestamp(line) ||
         (std::all_of(word.begin(), word.end(), ascii::is_upper) && level_named(word) != Level::unknown);
}

// An uncaught exception is printed after whatever came last, and does not belong to a routine line.
bool announces_trace(std::string_view record) {
  static const LiteralSet trouble(
      {"err", "warn", "wrn", "fatal", "ftl", "crit", "severe", "fail", "exception", "panic"});
  return trouble.search(ascii::before(record, '\n'), [](std::size_t, int) { return true; });
}

// Java's or .NET's.
bool is_exception(std::string_view line) {
  static const RE2 name(R"([a-zA-Z]\w*(?:\.[\w$]+)+(?:Exception|Error|Throwable)(?: \(\w+\))?(?:: .*|:)?)");
  const std::string_view first = ascii::before(ascii::before(line, ' '), ':');
  return (first.ends_with("Exception") || first.ends_with("Error") || first.ends_with("Throwable")) &&
         RE2::FullMatch(line, name);
}

bool is_go_call(std::string_view line) {
  const std::string_view function = ascii::before(line, '(');
  return line.ends_with(')') && function.size() < line.size() && function.find(' ') == npos &&
         (function == "panic" || function.find('.') != npos);
}

bool is_goroutine_heading(std::string_view line) {
  return line.starts_with("goroutine ") && line.ends_with("]:");
}

bool is_rust_aside(std::string_view line) {
  return line == "stack backtrace:" || line.starts_with("note: run with `RUST_BACKTRACE");
}

bool is_php_heading(std::string_view line) { return line == "Stack trace:" || line == "[stacktrace]"; }

bool is_php_frame(std::string_view line) {
  Cursor cursor(line);
  return cursor.skip('#') && !cursor.take_while(ascii::is_digit).empty() && cursor.skip(' ');
}

bool is_ruby_frame(std::string_view line) {
  return line.ends_with('\'') && (line.find(":in `") != npos || line.find(":in '") != npos);
}

bool is_ruby_header(std::string_view line) { return line.substr(1).starts_with(", ["); }

// Rails puts the request's id before every line, even an empty one.
bool is_only_a_tag_of(std::string_view record, std::string_view line) {
  return line.starts_with('[') && line.ends_with(' ') && ascii::trim(line).ends_with(']') &&
         record.starts_with(ascii::trim(line));
}

bool is_base64(std::string_view line) {
  return std::ranges::all_of(line,
                             [](char c) { return ascii::is_alnum(c) || c == '+' || c == '/' || c == '='; });
}

bool opens_pem(std::string_view line) {
  if (!line.ends_with("-----")) return false;
  const std::size_t begin = line.rfind("-----BEGIN ");
  return begin != npos && line.find("-----END ", begin) == npos;
}

bool continues_pem(std::string_view line, Trace& trace) {
  if (line.starts_with("-----END ")) {
    trace = Trace::none;
    return true;
  }
  return is_base64(line) || line.starts_with("Proc-Type: ") || line.starts_with("DEK-Info: ") ||
         line.starts_with("Version: ") || line.starts_with("Comment: ");
}

bool continues_json(std::string_view record, std::string_view line, Trace& trace) {
  const std::string_view text = ascii::trim_front(line);
  if (indent_of(line) > indent_of(record) || text.starts_with('"')) return true;
  if (text.starts_with('}')) trace = Trace::none;
  return text.starts_with('}');
}

// Comments, a few settings, and one statement up to its semicolon.
bool continues_slow_query(std::string_view record, std::string_view line) {
  if (line.starts_with("# Time: ")) return false;
  const std::string_view last = last_line_of(record);
  if (line.starts_with("# User@Host: ")) return last.starts_with("# Time: ");
  return !last.ends_with(';') || last.starts_with("SET timestamp=") || last.starts_with("use ");
}

bool is_windows_event_heading(std::string_view line) {
  return line.starts_with("Event[") && (line.ends_with("]:") || line.ends_with(']'));
}

bool is_windows_event_row(std::string_view line) {
  return line.starts_with("Information,") || line.starts_with("Warning,") || line.starts_with("Error,") ||
         line.starts_with("Critical,") || line.starts_with("Audit Success,") ||
         line.starts_with("Audit Failure,");
}

bool is_erlang_heading(std::string_view line) {
  return line.starts_with('=') && line.substr(0, 24).find(" REPORT====") != npos;
}

// A time and a level, with the message on the lines below.
bool is_bare_header(std::string_view record) {
  if (!record.ends_with(' ') && !is_erlang_heading(record.substr(record.rfind(" =") + 1))) return false;
  const std::string_view header = ascii::trim(record);
  return starts_with_timestamp(header) &&
         (header.ends_with("====") ||
          (header.size() < 48 && level_named(header.substr(header.rfind(' ') + 1)) != Level::unknown));
}

// "/srv/app.py:12: UserWarning: ...". Its text may have several lines, and the source line ends it.
bool is_python_warning(std::string_view record) {
  static const RE2 heading(R"(\.py:\d+: \w*Warning: )");
  return record.find("Warning: ") != npos && record.find('\n') == npos && RE2::PartialMatch(record, heading);
}

bool is_running_text(std::string_view line) {
  return !stands_alone(line) && !starts_with_header(line) && trace_started_by(line) == Trace::none;
}

// A sentence that follows a dated complaint's last one, and is no complaint itself.
bool is_afterthought(std::string_view record, std::string_view line) {
  return record.ends_with('.') && line.size() > 1 && ascii::is_upper(line[0]) && ascii::is_lower(line[1]) &&
         record.find('\n') == npos && starts_with_timestamp(record) && announces_trace(record) &&
         is_running_text(line) && failure_part(line).empty();
}

// For the unindented lines of a stack trace.
bool continues_trace(std::string_view record, std::string_view line, Trace& trace) {
  // Where a block's last line may be missing, it must not swallow the rest of a log that has no headers.
  const auto is_within = [&](int lines) { return std::ranges::count(record, '\n') < lines; };
  switch (trace) {
    case Trace::report:
      return !starts_with_header(line) && !is_erlang_heading(line) &&
             (!line.starts_with('{') || !line.ends_with("\"}"));
    case Trace::python_warning:
      return is_running_text(line) && !is_python_warning(line) && is_within(16);
    case Trace::node:
      if (starts_with_header(line) || !is_within(4)) return false;
      if (names_node_error(line)) trace = Trace::none;
      return true;
    case Trace::python:
      if (starts_with_header(line)) return false;
      trace = Trace::python_ended;  // The first unindented line names the exception.
      return true;
    case Trace::python_ended:
      return line.starts_with("During handling of") || line.starts_with("The above exception");
    case Trace::go:
      return is_go_call(line) || line.starts_with("created by ") || line.starts_with("[signal ") ||
             line.starts_with("exit status ") || line.starts_with("runtime stack:");
    case Trace::php:
      return is_php_frame(line) || line.starts_with("Next ") || line.starts_with("[previous exception]") ||
             line.starts_with("\"}");
    case Trace::ruby:
      return !is_ruby_header(line) && !starts_with_header(line);
    case Trace::rust:
      trace = Trace::none;  // One line says why it panicked.
      return !starts_with_header(line);
    default:
      return false;
  }
}

// For lines that can join a record that is in no trace.
bool joins_by_itself(std::string_view record, std::string_view line, Trace& trace) {
  const auto enters = [&](Trace entered) {
    trace = entered;
    return true;
  };
  if (line.starts_with(kPythonTrace))
    return (trace == Trace::python_ended ? record.ends_with(':') : announces_trace(record)) &&
           enters(Trace::python);
  if (is_goroutine_heading(line)) return enters(Trace::go);
  if (is_php_heading(line)) return enters(Trace::php);
  if (line.starts_with("-----BEGIN ")) return record.ends_with(':');
  if (is_bare_header(record)) return !starts_with_header(line) && enters(Trace::report);
  if (is_python_warning(record))
    return is_running_text(line) && !is_python_warning(line) && enters(Trace::python_warning);
  if (line.starts_with("Node.js v")) return record.find("\n    at ") != npos;
  if (line.starts_with(kPythonStack) || is_afterthought(record, line)) return true;
  if (line.starts_with("Caused by:") || line.starts_with("--- End of ") || line.starts_with("</") ||
      is_rust_aside(line) || line.find_first_not_of("}]),; ") == npos || is_only_a_tag_of(record, line))
    return true;
  if (is_ruby_frame(line)) return is_ruby_frame(record) || record.ends_with(':') || record.ends_with(' ');
  return is_exception(line) && record.find('\n') == npos && announces_trace(record);
}

}  // namespace

Trace trace_started_by(std::string_view line) {
  if (opens_pem(line)) return Trace::pem;
  if (is_node_crash_site(line)) return Trace::node;
  const auto if_so = [](bool starts, Trace trace) { return starts ? trace : Trace::none; };
  switch (line.front()) {
    case 'T':
      return if_so(line.starts_with(kPythonTrace), Trace::python);
    case '=':
      return if_so(is_erlang_heading(line), Trace::report);
    case 'p':
    case 'f':
      return if_so(line.starts_with("panic: ") || line.starts_with("fatal error: "), Trace::go);
    case 't':
      return if_so(line.ends_with(':') && line.starts_with("thread '") && line.find(" panicked at ") != npos,
                   Trace::rust);
    case '#':
      return if_so(line.starts_with("# Time: ") || line.starts_with("# User@Host: "), Trace::slow_query);
    case ' ':
    case '\t':
    case '{':
      return if_so(ascii::trim(line) == "{", Trace::json);
    case 'E':
    case 'F':
      if (is_ruby_header(line)) return Trace::ruby;
      if (is_windows_event_heading(line)) return Trace::windows_event;
      [[fallthrough]];
    case 'A':
    case 'C':
    case 'I':
    case 'W':
      return if_so(is_windows_event_row(line) && has_open_quote(line), Trace::quoted_column);
    default:
      return Trace::none;
  }
}

bool continues(std::string_view record, std::string_view line, Trace& trace) {
  switch (trace) {
    case Trace::pem:
      return continues_pem(ascii::trim(line), trace);
    case Trace::json:
      return continues_json(record, line, trace);
    case Trace::slow_query:
      return continues_slow_query(record, line);
    case Trace::windows_event:
      return !is_windows_event_heading(line);
    case Trace::quoted_column:
      if (is_windows_event_row(line)) return false;
      if (has_open_quote(line)) trace = Trace::none;
      return true;
    default:
      break;
  }
  bool joins = false;
  if (!ascii::is_blank(line.front())) {
    joins = continues_trace(record, line, trace) || joins_by_itself(record, line, trace);
  } else if (ascii::is_blank(record.front())) {
    joins = is_stack_frame(line);
  } else {
    // The elements of an array are records.
    joins =
        !starts_with_header(line) && !(record.starts_with('{') && ascii::trim_front(line).starts_with('{'));
  }
  if (trace == Trace::php && (line.starts_with("  thrown in ") || line.starts_with("\"}")))
    trace = Trace::none;
  if (trace == Trace::python_warning && line.starts_with("  ") && indent_of(line) == 2) trace = Trace::none;
  if (joins && opens_pem(line)) trace = Trace::pem;
  return joins;
}

bool invites_details(std::string_view line) {
  // .NET's console puts every message under a line such as "info: Shop.Orders[0]".
  const bool is_dotnet_heading = line.ends_with(']') && line.size() > 6 && line.substr(4, 2) == ": ";
  return is_dotnet_heading || line.ends_with(':') || is_stack_frame(line) || announces_trace(line);
}

bool is_stack_frame(std::string_view line) {
  constexpr std::size_t kPemWidth = 64;
  const std::string_view text = ascii::trim_front(line);
  if (is_ruby_frame(text)) return true;
  if (text.size() == line.size()) {
    return is_go_call(line) || is_goroutine_heading(line) || line.starts_with("created by ") ||
           is_php_heading(line) || is_php_frame(line) || is_rust_aside(line) ||
           line.starts_with(kPythonStack) || line.starts_with("Node.js v") ||
           line.starts_with("--- End of ") || (line.size() >= kPemWidth && is_base64(line));
  }
  return text.starts_with("at ") || text.starts_with("... ") || text.starts_with("File \"") ||
         text.starts_with('/');
}

bool is_node_crash_site(std::string_view line) {
  if (line.empty() || !ascii::is_digit(line.back()) || line.find(' ') != npos) return false;
  static const RE2 site(R"((?:\S+\.[cm]?[jt]s|node:\S+|<\w+>|\[\w+\]):\d+)");
  return RE2::FullMatch(line, site);
}

bool names_node_error(std::string_view line) {
  const std::string_view name = Cursor(line).take_until_any<':', ' ', '\n'>();
  return name.ends_with("Error") || name.ends_with("Exception");
}

}  // namespace oddline
