#pragma once

#include <chrono>
#include <string>

namespace oddline {

// The pipeline never reads a clock: callers pass the time in.
using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

// RFC 3339 in UTC, such as "2026-03-04T09:00:01.250Z".
std::string format_time(Time time);

// For people, rounded: "45 s", "12 min", "3 h", "2 d".
std::string format_duration(Duration duration);

}  // namespace oddline
