#pragma once

#include <boost/json/object.hpp>

#include "pipeline/incidents/incident.h"

namespace oddline {

// An incident as an alert: the leading finding's members at the top, the rest under "others".
// Sinks, `scan --json`, the API and the state directory all use this one form.
boost::json::object to_json(const Incident& incident);

// The exact inverse. Throws std::exception if a member is missing or of the wrong type.
Incident incident_from_json(const boost::json::object& alert);

}  // namespace oddline
