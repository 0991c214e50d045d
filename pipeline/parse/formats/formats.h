#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/parse/members.h"
#include "pipeline/parse/timestamp.h"
#include "pipeline/record.h"
#include "pipeline/text/cursor.h"

namespace re2 {
class RE2;
}
namespace simdjson::dom {
class parser;
}

// One function for each format. It looks at the start of `record.message`. If that is in its format, it
// fills in the record, names the format, and leaves in `message` what it did not take. Otherwise it changes
// nothing. RecordParser has the order in which they are tried.
namespace oddline::formats {

enum class Read {
  no,        // It is not in this format.
  all,       // The message is final.
  header,    // The message may be in another format.
  envelope,  // Likewise, and the message is a line that some program printed, perhaps one of a stack trace.
};

inline constexpr std::size_t kMostLayers = 4;

// What the formats of one origin share.
struct Context {
  explicit Context(const ReaderSettings& settings);
  ~Context();

  TimestampParser times;
  Members members;
  bool has_lent = false;  // The record has views of a JSON parser or of `columns`.
  std::size_t layer = 0;  // How many formats have been taken off the record.
  std::array<std::unique_ptr<simdjson::dom::parser>, kMostLayers> json;
  std::shared_ptr<const re2::RE2> custom;  // The stream's own format, if it has one.
  std::string columns;                     // As the last W3C header named them.
};

Read json(Record& record, Context& context);
Read zap_console(Record& record, Context& context);
Read logfmt(Record& record, Context& context);
Read ltsv(Record& record, Context& context);
Read syslog(Record& record, Context& context);
Read repeated_message(Record& record);
Read erlang_report(Record& record, Context& context);
Read node_crash(Record& record);
Read leading_time(Record& record, Context& context);
Read compose(Record& record, Context& context);
Read kubectl(Record& record, Context& context);
// `quote` is the place of the first one in the message. As the first choice, no layout has been tried on the
// line.
Read access_log(Record& record, Context& context, std::size_t quote, bool is_first_choice);
Read request_columns(Record& record, Context& context);
Read w3c(Record& record, Context& context);
Read cef(Record& record, Context& context);
Read mysql_slow_log(Record& record, Context& context);
Read windows_event_xml(Record& record, Context& context);
Read windows_event_text(Record& record, Context& context);
Read custom(Record& record, Context& context);
// The formats in the table of layouts.cpp. `mark` is what follows the message's first word, spaces aside.
Read fixed_layout(Record& record, Context& context, char mark, bool has_quote);

// Null for an empty expression. Any other must have passed format_problem().
std::shared_ptr<const re2::RE2> compile_custom(const std::string& expression);

// Returns true if the line is part of a W3C header, and notes the columns that it names.
bool w3c_directive(std::string_view line, Context& context);

// Keeps the method and the path of "GET /path HTTP/1.1", and returns the method if it is a standard one.
std::string_view keep_request_line(std::string_view line, Members& members);

// Reads the "host tag[pid]: " that follows the time in syslog files and in RFC 3164.
// If `certain` is false, it does so only when both parts are unmistakable.
bool syslog_origin(Record& record, bool certain);

// Finds a time among the first few words, and leaves the message as it is.
void find_inner_time(Record& record, Context& context);

// Takes `key=value` or `key="a value"` off the cursor. Returns false, taking nothing, for anything else.
bool take_pair(Cursor& cursor, std::string_view& key, std::string_view& value);

}  // namespace oddline::formats
