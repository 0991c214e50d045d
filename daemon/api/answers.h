#pragma once

#include <boost/json/object.hpp>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "pipeline/reports.h"
#include "storage/incident_table.h"

namespace oddline {
class Engine;
}

namespace oddline::api {

// A mark as a person made it. One on an episode has a part in each of that episode's streams.
struct WholeMark {
  Mark mark;
  std::vector<std::string> streams;

  void add(const Mark& part, const std::string& stream);
  boost::json::object to_json() const;
};

// The marks and mutes in force, and what they say of the incidents that they were made on.
class Answers {
 public:
  // Of that stream and those split from it; with an empty name, of all.
  explicit Answers(const Engine& engine, const std::string& stream = "");

  std::vector<const WholeMark*> newest_first() const;
  // The newest that was made on the incident or its episode, or null. A mute does not count, and `normal`
  // only once such marks name every finding that is trouble.
  const Mark* verdict_on(const Incident& incident) const;

  // Adds `answers` to the JSON of an incident, or of the episode of several.
  void describe(std::span<const Incident* const> incidents, boost::json::object& out) const;
  boost::json::object incident_json(const StoredIncident& stored) const;

 private:
  std::vector<const Mark*> made_on(const Incident& incident) const;

  std::map<std::string, WholeMark> by_id_;
  std::multimap<std::string, const WholeMark*> by_origin_;  // By the id of its incident or episode.
};

}  // namespace oddline::api
