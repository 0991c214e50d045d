#pragma once

#include "config/config.h"

namespace oddline {

// Sends spdlog's messages to stderr: with a time, or, if stderr is the journal, with a priority instead.
void open_own_log();
void set_log_level(LogLevel level);

}  // namespace oddline
