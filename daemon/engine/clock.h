#pragma once

#include "pipeline/time.h"

namespace oddline {

inline Time wall_time() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

}  // namespace oddline
