#include <algorithm>
#include <numeric>

#include "daemon/api/answers.h"
#include "daemon/api/handlers.h"
#include "daemon/api/likeness.h"
#include "daemon/api/lookup.h"
#include "daemon/api/report_json.h"

namespace oddline::api {
namespace {

namespace json = boost::json;

json::array nearest_incidents(const Engine& engine, const std::string& name,
                              const std::vector<Finding>& findings, const std::string& excluded_id,
                              std::size_t limit) {
  std::vector<Mark> marks;
  use_stream(engine, name, [&](Stream& stream) { marks = stream.marks(); });
  std::vector<StoredIncident> past = past_incidents(engine, name, marks);
  std::erase_if(past, [&](const StoredIncident& stored) { return stored.incident.id == excluded_id; });

  std::vector<const Incident*> others;
  others.reserve(past.size());
  for (const StoredIncident& stored : past) others.push_back(&stored.incident);
  std::vector<double> cosines;
  use_stream(engine, name,
             [&](Stream& stream) { cosines = likeness(stream, findings, others, others.size()); });

  std::vector<std::size_t> order(past.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return cosines[i]; });
  const Answers answers(engine, name);
  json::array nearest;
  for (const std::size_t i : order) {
    if (nearest.size() == limit || cosines[i] <= 0) break;
    nearest.emplace_back(answers.incident_json(past[i])).as_object()["similarity"] = cosines[i];
  }
  return nearest;
}

Answer similar(const Engine& engine, const std::string& name, const std::vector<Finding>& findings,
               const std::string& excluded_id, const Parameters& parameters) {
  const std::size_t limit = parameters.number("limit", 5, 100);
  json::array patterns;
  use_stream(engine, name, [&](Stream& stream) {
    for (const PatternReport& pattern : stream.similar_patterns(findings.front().text, limit)) {
      if (pattern.similarity > 0)
        patterns.emplace_back(to_json(pattern)).as_object()["similarity"] = pattern.similarity;
    }
  });
  return {{"stream", name},
          {"patterns", patterns},
          {"incidents", nearest_incidents(engine, name, findings, excluded_id, limit)}};
}

}  // namespace

Answer list_incidents(const Engine& engine, const Parameters& parameters) {
  const std::size_t limit = parameters.number("limit", 100, 1000);
  const IncidentQuery query{.stream = parameters.text("stream"),
                            .kind = parameters.choice<Kind>("kind", kind_names()),
                            .resolved = parameters.choice<bool>("state", {"open", "resolved"}),
                            .since = parameters.time("since"),
                            .until = parameters.end_time("until"),
                            .text = parameters.text("q"),
                            .info = parameters.choice<bool>("info", {"false", "true"}),
                            .severity = parameters.choice<Severity>("severity", severity_names()),
                            .before = parameters.number("before", UINT64_MAX, UINT64_MAX),
                            .limit = limit + 1};
  std::vector<StoredIncident> found = engine.store().list_incidents(query);
  const bool more = found.size() > limit;
  if (more) found.pop_back();

  Answer out;
  const Answers answers(engine);
  json::array& incidents = out["incidents"].emplace_array();
  for (const StoredIncident& stored : found) incidents.emplace_back(answers.incident_json(stored));
  if (more) out["next"] = found.back().sequence;
  if (parameters.flag("count")) out["matching"] = engine.store().incident_count(query);
  out["stored"] = engine.store().incident_count();
  return out;
}

Answer get_incident(const Engine& engine, const Parameters& parameters) {
  const StoredIncident stored = incident_by_id(engine, parameters.id());
  Answer out = Answers(engine).incident_json(stored);
  use_streams(engine, "", [&](Stream& stream) {  // Its stream may have left the configuration.
    for (std::size_t i = 0; stream.name() == stored.incident.stream && i < stored.incident.findings.size();
         ++i) {
      if (const std::optional<Mark> mark = stream.mark_in_force(stored.incident.findings[i]))
        (i == 0 ? out : out.at("others").at(i - 1).as_object())["in_force"] = to_json(*mark, stream.name());
    }
  });
  return out;
}

Answer similar_to_incident(const Engine& engine, const Parameters& parameters) {
  const Incident incident = incident_by_id(engine, parameters.id()).incident;
  return similar(engine, incident.stream, incident.findings, incident.id, parameters);
}

Answer similar_to_text(const Engine& engine, const Parameters& parameters) {
  return similar(engine, chosen_stream(engine, parameters), {{.text = parameters.required_text("text")}}, "",
                 parameters);
}

}  // namespace oddline::api
