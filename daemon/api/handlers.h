#pragma once

#include <boost/json/object.hpp>

#include "daemon/api/parameters.h"

namespace oddline {
class Engine;
}

// One function per request of docs/api.md. They run on the API's thread, one at a time, may wait for a
// stream's worker, and throw Error to refuse.
namespace oddline::api {

using Answer = boost::json::object;

// status_json.cpp
Answer get_status(const Engine& engine, const Parameters& parameters);
Answer note_sink_test(const Engine& engine, const Parameters& parameters);

// episodes.cpp
Answer list_episodes(const Engine& engine, const Parameters& parameters);
Answer get_episode(const Engine& engine, const Parameters& parameters);

// deploys.cpp
Answer remove_deploy(const Engine& engine, const Parameters& parameters);
Answer add_deploy(const Engine& engine, const Parameters& parameters);
Answer list_deploys(const Engine& engine, const Parameters& parameters);

// incidents.cpp
Answer list_incidents(const Engine& engine, const Parameters& parameters);
Answer get_incident(const Engine& engine, const Parameters& parameters);
Answer similar_to_incident(const Engine& engine, const Parameters& parameters);
Answer similar_to_text(const Engine& engine, const Parameters& parameters);

// inspection.cpp
Answer get_activity(const Engine& engine, const Parameters& parameters);
Answer explain(const Engine& engine, const Parameters& parameters);
Answer list_near_misses(const Engine& engine, const Parameters& parameters);
Answer list_patterns(const Engine& engine, const Parameters& parameters);
Answer list_terms(const Engine& engine, const Parameters& parameters);

// feedback.cpp
Answer add_mark(const Engine& engine, const Parameters& parameters);
Answer list_marks(const Engine& engine, const Parameters& parameters);
Answer remove_mark(const Engine& engine, const Parameters& parameters);
Answer mute(const Engine& engine, const Parameters& parameters);

}  // namespace oddline::api
