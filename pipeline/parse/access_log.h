#pragma once

#include <string>

#include "pipeline/parse/timestamp.h"
#include "pipeline/records/record.h"

namespace oddline {

// Reads the common and combined formats of Apache and nginx. Only the method and the status are scored,
// as "method=GET status=200" in `scratch`: URLs and user agents are chosen by strangers and never settle.
// Returns false, changing nothing, for any other line.
bool parse_access_log(Record& record, TimestampParser& times, std::string& scratch);

}  // namespace oddline
