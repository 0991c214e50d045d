#include "daemon/api/lookup.h"

#include <fmt/format.h>

#include <algorithm>

#include "pipeline/partition_name.h"

namespace oddline::api {
namespace {

constexpr std::size_t kPastIncidents = 2000;
constexpr std::size_t kShortestIdPrefix = 4;
constexpr std::size_t kNamesInMessage = 12;
constexpr Duration kChangelogPatience = std::chrono::seconds(10);

std::vector<std::string> stream_names(const Engine& engine) {
  std::vector<std::string> names;
  use_streams(engine, "", [&](Stream& stream) { names.push_back(stream.name()); });
  return names;
}

std::string offer(std::vector<std::string> names) {
  if (names.empty()) return "no source is configured";
  const bool more = names.size() > kNamesInMessage;
  if (more) names.resize(kNamesInMessage);
  return fmt::format("the streams are {}{}", fmt::join(names, ", "), more ? " and more" : "");
}

[[noreturn]] void refuse_stream(const Engine& engine, const std::string& name) {
  throw Error(Code::not_found, fmt::format("there is no stream {:?}; {}", name, offer(stream_names(engine))));
}

}  // namespace

std::string chosen_stream(const Engine& engine, const Parameters& parameters) {
  if (std::string name = parameters.text("stream"); !name.empty()) return name;
  std::vector<std::string> names = stream_names(engine);
  if (names.size() != 1) throw Error(Code::bad_request, "name a stream; " + offer(std::move(names)));
  return names.front();
}

void use_stream(const Engine& engine, const std::string& name, const StreamUse& use) {
  if (name.empty() || engine.streams().is_partitioned(name)) refuse_stream(engine, name);
  use_streams(engine, name, [&](Stream& stream) {
    if (stream.name() == name) use(stream);
  });
}

void use_streams(const Engine& engine, const std::string& name, const StreamUse& use) {
  bool found = false;
  const auto use_matching = [&](Pipeline& pipeline) {
    for (Stream* stream : pipeline.streams()) {
      if (!name.empty() && name != stream->name() && name != configured_stream(stream->name()) &&
          name != partitioned_stream(stream->name()))
        continue;
      found = true;
      use(*stream);
    }
  };
  if (name.empty() || engine.streams().is_partitioned(name)) {
    for (const auto& worker : engine.streams().all()) worker->call(use_matching);
  } else if (const auto worker = engine.streams().find(name)) {
    worker->call(use_matching);
  }
  if (!found && !name.empty()) refuse_stream(engine, name);
}

Explanation explain_text(const Engine& engine, const Parameters& parameters) {
  const std::string text = parameters.required_text("text");
  const std::string name = chosen_stream(engine, parameters);
  use_stream(engine, name, [](Stream&) {});
  Explanation explanation;
  if (const auto worker = engine.streams().find(name))
    worker->call([&](Pipeline& pipeline) { explanation = pipeline.explain(text, name); });
  if (explanation.undecided.empty()) return explanation;
  std::ranges::sort(explanation.undecided);
  throw Error(
      Code::bad_request,
      "the line does not say which stream it would come to, so name one; " + offer(explanation.undecided),
      explanation.undecided);
}

void require_writable(const Engine& engine) {
  const std::string problem = engine.status().storage.problem;
  if (!problem.empty())
    throw Error(Code::unavailable, "the state cannot be written at the moment: " + problem);
}

void make_durable(const Engine& engine, const std::set<std::string>& changed) {
  for (const auto& worker : engine.streams().all()) {
    if (worker->sync()) continue;
    throw Error(
        Code::unavailable,
        "the state cannot be written at the moment; any change is in force, and is stored once it can be");
  }
  if (engine.streams().await_copies(changed, kChangelogPatience)) return;
  throw Error(Code::unavailable,
              "Kafka has not confirmed the change. It is in force, but is lost if this instance restarts or "
              "loses the partition before the changelog can be written");
}

StoredIncident incident_by_id(const Engine& engine, const std::string& id_or_prefix) {
  if (auto whole = engine.store().find_incident(id_or_prefix)) return std::move(*whole);
  std::vector<StoredIncident> found;
  if (id_or_prefix.size() >= kShortestIdPrefix) {
    found = engine.store().list_incidents({.id_prefix = id_or_prefix, .limit = 2});
  }
  if (found.empty()) throw Error(Code::not_found, fmt::format("there is no incident {:?}", id_or_prefix));
  if (found.size() > 1) {
    throw Error(Code::bad_request,
                fmt::format("several incidents start with {}; give more digits", id_or_prefix));
  }
  return std::move(found.front());
}

std::vector<StoredIncident> past_incidents(const Engine& engine, const std::string& stream,
                                           const std::vector<Mark>& marks) {
  std::vector<StoredIncident> incidents =
      engine.store().list_incidents({.stream = stream, .with_keyed_streams = false, .limit = kPastIncidents});
  for (const Mark& mark : marks) {
    if (auto marked = engine.store().find_incident(mark.incident)) incidents.push_back(std::move(*marked));
  }
  std::ranges::sort(incidents, std::greater{}, &StoredIncident::sequence);
  incidents.erase(std::ranges::unique(incidents, {}, &StoredIncident::sequence).begin(), incidents.end());
  return incidents;
}

Members members_of(const Engine& engine, const std::vector<std::string>& episodes) {
  Members members;
  if (episodes.empty()) return members;
  for (StoredIncident& stored : engine.store().list_incidents(
           {.info = false, .episodes = {episodes.begin(), episodes.end()}, .limit = SIZE_MAX})) {
    std::vector<StoredIncident>& of_episode = members[stored.incident.episode_id()];
    of_episode.insert(of_episode.begin(), std::move(stored));
  }
  return members;
}

std::vector<StoredIncident> episode_by_id(const Engine& engine, const std::string& id_or_prefix) {
  Members members = members_of(engine, {id_or_prefix});
  if (members.empty())
    members = members_of(engine, {incident_by_id(engine, id_or_prefix).incident.episode_id()});
  if (members.empty()) throw Error(Code::not_found, "that incident has severity info, and is in no episode");
  return std::move(members.begin()->second);
}

}  // namespace oddline::api
