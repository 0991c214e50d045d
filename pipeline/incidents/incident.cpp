#include "pipeline/incidents/incident.h"

namespace oddline {

std::string_view name_of(Kind kind) {
  switch (kind) {
    case Kind::surge:
      return "surge";
    case Kind::silence:
      return "silence";
    default:
      return "unusual";
  }
}

std::string_view name_of(Severity severity) {
  return severity == Severity::critical ? "critical" : "warning";
}

}  // namespace oddline
