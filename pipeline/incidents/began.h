#pragma once

#include <algorithm>

#include "pipeline/incidents/symptom.h"

namespace oddline {

// Whether the finding is part of what is wrong, and not a new line that merely came during it.
inline bool is_trouble(const Finding& finding, const Incident& incident) {
  return finding.severity != Severity::info || incident.severity == Severity::info;
}

// When its trouble began, which may be long before it was noticed. What had long been smouldering, and came
// to light only after something else, does not date it.
inline Time began_of(const Incident& incident) {
  const auto counts = [&](const Finding& finding) {
    return is_trouble(finding, incident) && finding.since != Time{};
  };
  const Finding* first = nullptr;
  for (const Finding& finding : incident.findings) {
    if (counts(finding) && (first == nullptr || finding.raised < first->raised)) first = &finding;
  }
  if (first == nullptr) return incident.opened;
  Time began = first->since;
  for (const Finding& finding : incident.findings) {
    if (counts(finding) && first->since - finding.since <= kAftermath) began = std::min(began, finding.since);
  }
  return began;
}

}  // namespace oddline
