#include <algorithm>
#include <bit>

#include "daemon/api/answers.h"
#include "daemon/api/episode_json.h"
#include "daemon/api/handlers.h"
#include "daemon/api/lookup.h"
#include "daemon/api/report_json.h"
#include "daemon/engine/clock.h"
#include "pipeline/text/search.h"

namespace oddline::api {
namespace {

namespace json = boost::json;

// Deploys may have been marked or removed since the episode was last told. Its own sentence stands only where
// the log's times, being in another zone, lead to no deploy, and the one that it names is still there.
std::string with_deploy(const std::string& why, const std::string& sentence,
                        const std::vector<Deploy>& deploys) {
  const auto is_named = [&](const Deploy& deploy) { return why.ends_with("deploy of " + deploy.name + '.'); };
  if (sentence.empty() && std::ranges::any_of(deploys, is_named)) return why;
  const std::string own = why.substr(0, why.find(kDeploySentence));
  return own.empty() && !sentence.empty() ? sentence.substr(1) : own + sentence;
}

json::object stored_episode_json(const std::vector<StoredIncident>& members,
                                 const std::vector<Deploy>& deploys, const Answers& answers) {
  std::vector<const Incident*> incidents;
  std::vector<std::string> streams;
  Time began = Time::max();
  Time last_seen = Time::min();
  for (const StoredIncident& stored : members) {
    incidents.push_back(&stored.incident);
    streams.push_back(stored.incident.stream);
    began = std::min(began, began_of(stored.incident));
    last_seen = std::max(last_seen, stored.incident.last_seen);
  }
  json::object out = episode_json(incidents);
  out["muted"] = std::ranges::all_of(members, &StoredIncident::muted);
  answers.describe(incidents, out);
  out["why"] = with_deploy(text_at(out, "why"), deploy_sentence(deploys, streams, began, last_seen), deploys);
  if (!std::ranges::all_of(incidents, &Incident::resolved)) last_seen = std::max(last_seen, wall_time());
  json::array& near = out["deploys"].emplace_array();
  for (const Deploy& deploy : deploys) {
    const auto concerns = [&](const std::string& stream) { return deploy.concerns(stream); };
    if (deploy.time >= began - Deploy::kAftermath && deploy.time <= last_seen &&
        std::ranges::any_of(streams, concerns))
      near.emplace_back(to_json(deploy));
  }
  return out;
}

// The fewest findings, more or less, that show the words which were searched for.
json::array hits_in(const std::vector<StoredIncident>& members, const Search& search) {
  json::array hits;
  for (std::uint64_t missing = search.missing_from(""); missing != 0;) {
    json::object best;
    std::uint64_t fewest = missing;
    for (const StoredIncident& stored : members) {
      for (const Finding& finding : stored.incident.findings) {
        const std::uint64_t left = missing & search.missing_from(fold_case(searched_text(finding)));
        if (std::popcount(left) >= std::popcount(fewest)) continue;
        fewest = left;
        best = {{"incident", stored.incident.id},
                {"stream", stored.incident.stream},
                {"subject", finding.subject},
                {"title", finding.title},
                {"text", finding.text}};
      }
    }
    if (best.empty()) break;
    hits.emplace_back(std::move(best));
    missing = fewest;
  }
  return hits;
}

}  // namespace

Answer list_episodes(const Engine& engine, const Parameters& parameters) {
  const EpisodePage page =
      engine.store().list_episodes({.stream = parameters.text("stream"),
                                    .resolved = parameters.choice<bool>("state", {"open", "resolved"}),
                                    .since = parameters.time("since"),
                                    .until = parameters.end_time("until"),
                                    .text = parameters.text("q"),
                                    .severity = parameters.choice<Severity>("severity", severity_names()),
                                    .before = parameters.number("before", UINT64_MAX, UINT64_MAX),
                                    .limit = parameters.number("limit", 20, 200)});
  const Members members = members_of(engine, page.ids);
  const std::vector<Deploy> deploys = engine.deploys();
  const Answers answers(engine);
  const Search search(parameters.text("q"));

  Answer out{{"matching", {{"critical", page.critical}, {"warning", page.warning}}}};
  json::array& episodes = out["episodes"].emplace_array();
  for (const std::string& id : page.ids) {
    const auto found = members.find(id);
    if (found == members.end()) continue;  // It has just expired.
    json::object episode = stored_episode_json(found->second, deploys, answers);
    if (!search.empty()) episode["hits"] = hits_in(found->second, search);
    episodes.emplace_back(std::move(episode));
  }
  if (page.next) out["next"] = *page.next;
  return out;
}

Answer get_episode(const Engine& engine, const Parameters& parameters) {
  const std::vector<StoredIncident> incidents = episode_by_id(engine, parameters.id());
  const Answers answers(engine);
  Answer out = stored_episode_json(incidents, engine.deploys(), answers);
  for (json::value& member : out["incidents"].as_array()) {
    const auto stored = std::ranges::find(incidents, text_at(member, "id"),
                                          [](const StoredIncident& each) { return each.incident.id; });
    for (const auto& [key, value] : answers.incident_json(*stored)) member.as_object()[key] = value;
  }
  return out;
}

}  // namespace oddline::api
