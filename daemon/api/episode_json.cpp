#include "daemon/api/episode_json.h"

#include <algorithm>
#include <ranges>

namespace oddline::api {
namespace {

namespace json = boost::json;

// Each incident has the episode as it stood at its own last event. One that was muted has none.
Episode latest_story(const std::vector<const Incident*>& incidents) {
  const Incident& latest = *std::ranges::max(incidents, {}, [](const Incident* incident) {
    const Episode& story = incident->episode;
    return std::tuple(story.resolved, story.severity, story.cause_rank, story.streams.size(),
                      incident->last_seen);
  });
  if (!latest.episode.headline.empty()) return latest.episode;
  return {.id = latest.episode_id(),
          .headline = latest.stream + ": " + latest.lead().title,
          .streams = {latest.stream}};
}

// The finding whose title comes first in the headline, which may have cut it short. Of two, the earlier.
json::object cause_of(const Episode& story, const std::vector<const Incident*>& incidents) {
  constexpr std::size_t kLeastShown = 40;
  json::object cause;
  std::pair<std::size_t, std::ptrdiff_t> best{std::string::npos, 0};
  for (const Incident* incident : incidents) {
    for (const Finding& finding : incident->findings) {
      const std::string_view title(finding.title.data(), finding.title.find_last_not_of(". ") + 1);
      const std::size_t place = story.headline.find(": " + std::string(title.substr(0, kLeastShown)));
      if (place == std::string::npos) continue;
      const std::string_view told = std::string_view(story.headline).substr(place + 2);
      const std::pair rank(place, title.begin() - std::ranges::mismatch(title, told).in1);
      if (rank >= best) continue;
      best = rank;
      cause = {{"incident", incident->id}, {"subject", finding.subject}};
    }
  }
  return cause;
}

json::object member_json(const Incident& incident) {
  return {{"id", incident.id},
          {"stream", incident.stream},
          {"kind", name_of(incident.kind)},
          {"severity", name_of(incident.severity)},
          {"state", incident.resolved ? "resolved" : "open"},
          {"began", format_time(began_of(incident))},
          {"last_seen", format_time(incident.last_seen)},
          {"count", incident.count},
          {"title", incident.lead().title}};
}

}  // namespace

json::object episode_json(std::vector<const Incident*> incidents) {
  std::ranges::sort(incidents, {},
                    [](const Incident* incident) { return std::pair(began_of(*incident), incident->id); });
  Episode story = latest_story(incidents);
  json::array members;
  for (const Incident* incident : incidents) {
    members.emplace_back(member_json(*incident));
    if (std::ranges::count(story.streams, incident->stream) == 0) story.streams.push_back(incident->stream);
  }
  json::object out{
      {"id", story.id},
      {"headline", story.headline},
      {"why", story.why},
      {"verdict", story.verdict},
      {"state", std::ranges::all_of(incidents, &Incident::resolved) ? "resolved" : "open"},
      {"severity", name_of(std::ranges::max(incidents, {}, &Incident::severity)->severity)},
      {"began", format_time(began_of(*incidents.front()))},
      {"last_seen", format_time(std::ranges::max(incidents, {}, &Incident::last_seen)->last_seen)},
      {"streams", json::array(story.streams.begin(), story.streams.end())}};
  if (out["state"] == "resolved") out["ending"] = name_of(story.ending);
  if (json::object cause = cause_of(story, incidents); !cause.empty()) out["cause"] = std::move(cause);
  out["incidents"] = std::move(members);
  return out;
}

}  // namespace oddline::api
