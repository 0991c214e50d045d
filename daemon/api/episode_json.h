#pragma once

#include <boost/json/object.hpp>
#include <vector>

#include "pipeline/incidents/began.h"

// Puts episodes together from their stored incidents, for the API and for a report.
namespace oddline::api {

// In the shape of docs/api.md. There must be an incident, and none of severity `info`.
boost::json::object episode_json(std::vector<const Incident*> incidents);

}  // namespace oddline::api
