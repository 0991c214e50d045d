#pragma once

#include <string>
#include <string_view>

#include "pipeline/record.h"

namespace oddline {

inline constexpr std::size_t kTitleBytes = 300;

// What a record says, for a phone's lock screen: a trace's last exception and then its message, with no
// time, level, process id or UUID. It is redacted and cut.
std::string title_for(const Record& record);

bool names_an_exception(std::string_view title);
// Whether it begins with a request and its status, as in "GET /a 502".
bool is_title_of_request(std::string_view title);

}  // namespace oddline
