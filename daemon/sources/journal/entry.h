#pragma once

#include <string>

#include "config/source_config.h"
#include "daemon/sources/journal/journal.h"

namespace oddline {

// The journal's current entry as a message for a Reader, or an empty string if it is not wanted.
std::string wanted_entry(const Journal& journal, const JournalConfig& wanted);

}  // namespace oddline
