#pragma once

#include <string>
#include <vector>

#include "config/sink_config.h"

// Which sinks hear of which events.
namespace oddline {

// The stream of oddline's alerts about itself. They go to every sink, whatever it matches.
inline constexpr std::string_view kOwnStream = "(oddline)";

// Whether it is told of episodes, as a pager and a chat are, and not of each incident.
bool follows_episodes(const SinkConfig& sink);

// How grave it is to a person: as grave as its episode.
Severity severity_to_people(const Incident& incident);

bool matches(const SinkConfig& sink, const Incident& incident);

// A guess, for an episode that another process may have told the sink of.
bool may_know_episode(const SinkConfig& sink, const Incident& incident);

// Whether this is the last word on its episode. An incident without one is an episode by itself.
bool ends_episode(const Incident& incident);

// Ask for muted events too: some receivers need their end. A sink that follows episodes wants the end of
// every one, and its sender passes on those that it has told of.
bool wants(const SinkConfig& sink, const IncidentEvent& event);

// The sink's name, and then "<name>/2" and so on for further instances of an Alertmanager.
std::vector<std::string> queues_of(const SinkConfig& sink);

}  // namespace oddline
