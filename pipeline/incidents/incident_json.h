#pragma once

#include <string>
#include <string_view>

#include "pipeline/incidents/incident.h"

namespace boost::json {
class object;
class value;
}  // namespace boost::json

// Sinks, `scan --json` and the API all use one form, which json_form.h describes.
namespace oddline {

// An incident as an alert: one JSON object with the leading finding's members at the top, and the next nine
// under "others".
std::string to_json(const Incident& incident);

// One finding as a row of `scan --findings`: its own members, with its kind and severity, and where it
// belongs.
std::string to_json(const Incident& incident, const Finding& finding);

// The first as a tree, with all its findings.
boost::json::object to_json_tree(const Incident& incident);

// The inverses. They throw std::exception if it is no alert, or a member is of the wrong type.
Incident incident_from_json(std::string_view alert);
Incident incident_from_tree(const boost::json::value& alert);

}  // namespace oddline
