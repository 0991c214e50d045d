#pragma once

#include <string>

#include "pipeline/record.h"

namespace oddline {

// One line that says what happened: the message with its error, after "GET /path 502" if it is a request.
// It is neither redacted nor cut.
std::string title_of(const Record& record);

}  // namespace oddline
