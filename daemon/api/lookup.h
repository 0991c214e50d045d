#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "daemon/api/parameters.h"
#include "daemon/engine/engine.h"

// How handlers get from the names in a request to streams and incidents. Each throws Error if there is no
// such thing. A StreamUse runs on the stream's worker while the caller waits.
namespace oddline::api {

using StreamUse = std::function<void(Stream&)>;

// The name in the `stream` parameter, or that of the only stream.
std::string chosen_stream(const Engine& engine, const Parameters& parameters);

void use_stream(const Engine& engine, const std::string& name, const StreamUse& use);
// That stream and those split from it; with an empty name, all streams.
void use_streams(const Engine& engine, const std::string& name, const StreamUse& use);

// What the chosen stream, or the one that it would send the text on to by its key, says of `text`. It asks
// for a stream if the text does not tell.
Explanation explain_text(const Engine& engine, const Parameters& parameters);

// Call the first before a change and the second after it, with the streams that it changed.
void require_writable(const Engine& engine);
void make_durable(const Engine& engine, const std::set<std::string>& changed = {});

StoredIncident incident_by_id(const Engine& engine, const std::string& id_or_prefix);
// The stream's newest incidents and all of its marked ones, newest first.
std::vector<StoredIncident> past_incidents(const Engine& engine, const std::string& stream,
                                           const std::vector<Mark>& marks);

// The incidents of episodes, by the episodes' ids.
using Members = std::map<std::string, std::vector<StoredIncident>>;
Members members_of(const Engine& engine, const std::vector<std::string>& episodes);
// The id may be that of any of its incidents.
std::vector<StoredIncident> episode_by_id(const Engine& engine, const std::string& id_or_prefix);

}  // namespace oddline::api
