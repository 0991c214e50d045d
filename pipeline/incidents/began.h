#pragma once

#include <algorithm>

#include "pipeline/incidents/incident.h"

namespace oddline {

// Whether the finding is part of what is wrong, and not a new line that merely came during it.
inline bool is_trouble(const Finding& finding, const Incident& incident) {
  return finding.severity != Severity::info || incident.severity == Severity::info;
}

// When its trouble began, which may be long before it was noticed.
inline Time began_of(const Incident& incident) {
  Time began = Time::max();
  for (const Finding& finding : incident.findings) {
    if (is_trouble(finding, incident) && finding.since != Time{}) began = std::min(began, finding.since);
  }
  return began == Time::max() ? incident.opened : began;
}

}  // namespace oddline
