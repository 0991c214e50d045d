#pragma once

#include <string_view>

#include "pipeline/record.h"

// The ways in which formats state a level.
namespace oddline {

// For text in the place of a level, where more is accepted than in prose: "E", "erro", "fail", "ERROR+4".
Level stated_level(std::string_view text);

// Syslog counts down from 7, pino and bunyan up in tens, and Monolog in hundreds.
Level level_numbered(double number);

// Windows counts from 1 for critical; 0 is for audit events.
Level level_of_windows_event(double number);

Level level_of_opentelemetry_severity(double number);

}  // namespace oddline
