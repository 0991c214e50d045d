#pragma once

#include <string>
#include <string_view>

#include "pipeline/parse/timestamp.h"
#include "pipeline/records/record.h"

namespace oddline {

Level level_of_syslog_severity(int severity);

// Reads a message that starts with "<PRI>", in either RFC's layout, and moves `record.message` past the
// header. What cannot be read stays in the message. RFC 5424's structured data is appended to `fields`.
// Returns false, changing nothing, if there is no priority.
bool parse_syslog(Record& record, TimestampParser& times, std::string& fields);

// Reads the "host tag[pid]: " that follows the time in syslog files and in RFC 3164.
// If `certain` is false, it does so only when both parts are unmistakable.
bool parse_syslog_origin(Record& record, bool certain);

}  // namespace oddline
