#pragma once

#include <string>
#include <string_view>

#include "pipeline/record.h"

// One stream may hold several services. These name the one that wrote a record, so that it is judged and
// blamed as it would be in a stream of its own.
namespace oddline {

// The file's name up to its first digit or dot, so replicas and rotated files have the same: "api" for
// /var/log/api-2.log.1. Empty for a network peer.
std::string_view service_of_origin(std::string_view origin);

// Empty if it names none.
std::string_view program_of(const Record& record);

// Its program, or else the service of its origin. Redacted.
std::string component_of(const Record& record);

}  // namespace oddline
