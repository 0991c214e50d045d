#pragma once

#include <string>
#include <string_view>

#include "pipeline/incidents/incident.h"

namespace oddline {

// An incident as an alert: one JSON object with the leading finding's members at the top, and the rest under
// "others". Sinks, `scan --json` and the API all use this one form.
inline constexpr std::size_t kFindingsOfAlert = 10;  // Further ones count as omitted.
std::string to_json(const Incident& incident, std::size_t most_findings = kFindingsOfAlert);

// One finding as a row of `scan --findings`: its own members, with its kind and severity, and where it
// belongs.
std::string to_json(const Incident& incident, const Finding& finding);

// The exact inverse of the first. Throws std::exception if a member is missing or of the wrong type.
Incident incident_from_json(std::string_view alert);

}  // namespace oddline
