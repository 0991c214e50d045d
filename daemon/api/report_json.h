#pragma once

#include <boost/json/object.hpp>
#include <boost/json/value.hpp>
#include <optional>
#include <string>

#include "pipeline/incidents/deploy.h"
#include "pipeline/incidents/incident.h"
#include "pipeline/reports.h"

// A stream's reports in the shapes of docs/api.md.
namespace oddline::api {

std::string_view name_of(Verdict verdict);

boost::json::object to_json(const Incident& incident);
boost::json::object to_json(const Deploy& deploy);
boost::json::object to_json(const Activity& activity);
boost::json::object to_json(const TermReport& term);
boost::json::object to_json(const Explanation& explanation);
boost::json::object to_json(const PatternReport& pattern);
boost::json::object to_json(const Mark& mark, const std::string& stream);

// The inverse, but for the terms' first sightings. Throws std::exception if a member is missing.
Explanation explanation_from_json(const boost::json::value& object);

// For optional members: each leaves `out` alone if there is no value.
void set_if_any(boost::json::object& out, std::string_view key, const std::string& text);
void set_if_any(boost::json::object& out, std::string_view key, std::optional<Time> time);

// A member that is a string; empty if it is absent.
std::string text_at(const boost::json::value& object, std::string_view key);

}  // namespace oddline::api
