#include <fmt/core.h>

#include <cmath>

#include "daemon/api/handlers.h"
#include "daemon/api/lookup.h"
#include "daemon/api/report_json.h"
#include "daemon/engine/clock.h"
#include "pipeline/model/ranking.h"
#include "pipeline/text/search.h"

namespace oddline::api {
namespace {

using namespace std::chrono_literals;

constexpr Duration kZoneStep = 15min;
constexpr Duration kFurthestZone = 26h;  // From any other.
constexpr Duration kUsualDelay = 2min;
constexpr std::size_t kMostNotes = 3;

// How far a log's times are ahead of the clock because they are in another zone. Zero if they do not look so.
Duration zone_shift(Duration ahead) {
  const Duration zone = std::llround(1.0 * ahead / kZoneStep) * kZoneStep;
  return abs(zone) <= kFurthestZone && abs(ahead - zone) <= kUsualDelay ? zone : Duration();
}

std::string note_on_clock(const std::string& stream, Duration ahead, bool is_allowed_for) {
  return fmt::format(
      "The times in {} are {} {} the clock, {}.{}", stream, format_duration(abs(ahead)),
      ahead > Duration() ? "ahead of" : "behind",
      is_allowed_for ? "so the age is counted by them" : "and what is new is judged by them",
      abs(ahead) <= kFurthestZone ? " If they are in another zone, set the source's timezone." : "");
}

// The lines in stored incidents that a search finds, by their patterns' ids.
std::map<std::string, std::string> lines_in_incidents(const Engine& engine, const Parameters& parameters) {
  std::map<std::string, std::string> lines;
  const Search search(parameters.text("q"));
  if (search.empty()) return lines;
  for (const StoredIncident& stored :
       engine.store().list_incidents({.stream = parameters.text("stream"), .text = parameters.text("q")})) {
    for (const Finding& finding : stored.incident.findings) {
      if (search.matches(fold_case(finding.text))) lines.emplace(finding.pattern, finding.text);
    }
  }
  return lines;
}

}  // namespace

Answer get_activity(const Engine& engine, const Parameters& parameters) {
  const std::string name = parameters.text("stream");
  const ActivityQuery query{.since = parameters.time("since"), .until = parameters.time("until")};
  Answer out;
  boost::json::array& streams = out["streams"].emplace_array();
  use_streams(engine, name, [&](Stream& stream) {
    if (!name.empty() && stream.name() != name) return;
    streams.emplace_back(to_json(stream.activity(query))).as_object()["name"] = stream.name();
  });
  return out;
}

Answer explain(const Engine& engine, const Parameters& parameters) {
  return to_json(explain_text(engine, parameters));
}

Answer list_near_misses(const Engine& engine, const Parameters& parameters) {
  const std::optional<Time> at = parameters.time("at");
  std::vector<std::pair<std::string, NearMiss>> found;
  use_streams(engine, parameters.text("stream"), [&](Stream& stream) {
    for (NearMiss& miss : stream.near_misses(at.value_or(stream.status().now)))
      found.emplace_back(stream.name(), std::move(miss));
  });
  keep_first(found, parameters.number("limit", 10, 1000), [](const auto& a, const auto& b) {
    return std::tie(a.second.excess, a.first, a.second.title) >
           std::tie(b.second.excess, b.first, b.second.title);
  });
  Answer out;
  boost::json::array& list = out["near_misses"].emplace_array();
  for (const auto& [stream, miss] : found) {
    list.push_back(boost::json::object{{"stream", stream},
                                       {"kind", name_of(miss.kind)},
                                       {"title", miss.title},
                                       {"since", format_time(miss.since)},
                                       {"until", format_time(miss.until)},
                                       {"excess", miss.excess},
                                       {"withheld", miss.withheld}});
  }
  return out;
}

Answer list_patterns(const Engine& engine, const Parameters& parameters) {
  const PatternQuery query{.new_since = parameters.time("new_since"),
                           .containing = parameters.text("q"),
                           .known_lines = lines_in_incidents(engine, parameters),
                           .limit = parameters.number("limit", 200, 10'000)};
  std::vector<std::pair<std::string, PatternReport>> found;
  std::map<std::pair<std::string, std::string>, Mark> in_force;  // By stream and pattern.
  std::vector<std::string> names;
  boost::json::array notes;
  use_streams(engine, parameters.text("stream"), [&](Stream& stream) {
    names.push_back(stream.name());
    PatternQuery own = query;
    const StreamStatus status = stream.status();
    const Duration ahead = status.now - wall_time();
    if (query.new_since && status.records > 0 && abs(ahead) >= kZoneStep - kUsualDelay) {
      if (parameters.is_age("new_since")) *own.new_since += zone_shift(ahead);
      if (notes.size() < kMostNotes)
        notes.emplace_back(note_on_clock(stream.name(), ahead, own.new_since != query.new_since));
    }
    for (PatternReport& pattern : stream.patterns(own)) {
      if (auto mark = stream.mark_in_force({.text = pattern.example}))
        in_force[{stream.name(), pattern.id}] = *std::move(mark);
      found.emplace_back(stream.name(), std::move(pattern));
    }
    keep_first(found, query.limit, [](const auto& a, const auto& b) {
      return std::tie(a.second.count, a.second.id, a.first) > std::tie(b.second.count, b.second.id, b.first);
    });
  });
  Answer out{{"notes", notes}};
  set_if_any(
      out, "stream",
      names.size() == 1 && parameters.text("stream").empty() ? names.front() : parameters.text("stream"));
  boost::json::array& list = out["patterns"].emplace_array();
  for (const auto& [stream, pattern] : found) {
    boost::json::object& entry = list.emplace_back(to_json(pattern)).as_object();
    entry["stream"] = stream;
    if (const auto mark = in_force.find({stream, pattern.id}); mark != in_force.end())
      entry["in_force"] = to_json(mark->second, stream);
  }
  return out;
}

Answer list_terms(const Engine& engine, const Parameters& parameters) {
  const std::size_t limit = parameters.number("limit", 100, 1'000'000);
  const std::string name = chosen_stream(engine, parameters);
  std::vector<TermReport> terms;
  use_stream(engine, name, [&](Stream& stream) { terms = stream.terms(limit); });
  Answer out;
  out["stream"] = name;
  boost::json::array& list = out["terms"].emplace_array();
  for (const TermReport& term : terms) list.emplace_back(to_json(term));
  return out;
}

}  // namespace oddline::api
