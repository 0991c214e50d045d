#pragma once

#include <string>

#include "daemon/engine/status.h"

namespace oddline {

// The Prometheus text exposition. Labels come from the configuration alone, so keyed streams, whose names
// are log text, count under their configured stream.
std::string render_metrics(const EngineStatus& status);

}  // namespace oddline
