#include "daemon/api/mark_request.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <map>

#include "daemon/api/lookup.h"
#include "pipeline/incidents/began.h"
#include "pipeline/model/marks.h"

namespace oddline::api {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kShortestId = 4;
constexpr Duration kTogether = 1s;  // Findings this close to the first one were in the first alert.
constexpr Duration kUnseen = 30s;

int count_named(const Parameters& parameters) {
  return static_cast<int>(
      std::ranges::count_if(std::array{"episode", "incident", "text", "pattern"},
                            [&](const char* name) { return !parameters.text(name).empty(); }));
}

void require_id(std::string_view name, const std::string& id) {
  if (id.size() < kShortestId)
    throw Error(Code::bad_request,
                fmt::format("{}: expected four or more digits of an id, not {:?}", name, id));
}

// The subjects that the list stands for.
std::set<std::string> named_subjects(const std::vector<StoredIncident>& incidents, const std::string& list) {
  std::set<std::string> all;
  for (const StoredIncident& stored : incidents) {
    for (const Finding& finding : stored.incident.findings) all.insert(finding.subject);
  }
  std::vector<std::string> ids;
  boost::split(ids, list, [](char c) { return c == ','; });
  std::set<std::string> named;
  for (const std::string& id : ids) {
    require_id("findings", id);
    const auto is_meant = [&](auto subject) { return subject != all.end() && subject->starts_with(id); };
    const auto found = all.lower_bound(id);
    if (!is_meant(found))
      throw Error(Code::not_found,
                  fmt::format("incident {} shows no finding {:?}", incidents.front().incident.id, id));
    if (is_meant(std::next(found)))
      throw Error(Code::bad_request, fmt::format("several findings start with {}; give more digits", id));
    named.insert(*found);
  }
  return named;
}

// Whether the finding came after the first alert, and so lately that whoever answers may not have seen it.
// The effects of an outage keep coming, so an episode leaves out only a line that has made it one.
bool is_unseen(const Finding& finding, const std::vector<StoredIncident>& incidents, bool is_episode,
               Time now) {
  bool has_earlier = false;
  bool was_outage = false;
  for (const StoredIncident& stored : incidents) {
    for (const Finding& other : stored.incident.findings) {
      if (finding.raised - other.raised <= kTogether) continue;
      has_earlier = true;
      was_outage = was_outage || other.severity == Severity::critical;
    }
  }
  const bool is_news =
      is_episode ? finding.kind == Kind::unusual && finding.severity == Severity::critical && !was_outage
                 : finding.severity != Severity::info;
  return has_earlier && is_news && now - finding.raised < kUnseen;
}

std::vector<MarkRequest> read_findings(const Engine& engine, const Parameters& parameters, Mark blank) {
  const bool is_episode = !parameters.text("episode").empty();
  const std::vector<StoredIncident> incidents =
      is_episode ? episode_by_id(engine, parameters.text("episode"))
                 : std::vector{incident_by_id(engine, parameters.text("incident"))};
  const Incident& first = incidents.front().incident;
  (is_episode ? blank.episode : blank.incident) = is_episode ? first.episode_id() : first.id;
  const std::string list = parameters.text("findings");
  const std::set<std::string> named =
      list.empty() ? std::set<std::string>() : named_subjects(incidents, list);
  // A stream may have left the configuration, or have moved to another instance.
  std::map<std::string, Time> times;
  use_streams(engine, is_episode ? "" : first.stream,
              [&](Stream& stream) { times[stream.name()] = stream.status().now; });

  std::vector<MarkRequest> requests;
  for (const StoredIncident& stored : incidents) {
    const Incident& incident = stored.incident;
    if (!times.contains(incident.stream)) continue;
    auto request = std::ranges::find(requests, incident.stream, &MarkRequest::stream);
    if (request == requests.end())
      request = requests.insert(request, {.stream = incident.stream, .mark = blank});
    for (const Finding& finding : incident.findings) {
      const bool is_bystander = is_episode && finding.kind == Kind::unusual && !is_trouble(finding, incident);
      if (named.empty() ? is_bystander : !named.contains(finding.subject)) continue;
      const bool is_left_out = named.empty() && blank.verdict == Verdict::normal && !incident.resolved &&
                               is_unseen(finding, incidents, is_episode, times[incident.stream]);
      (is_left_out ? request->left_out : request->findings).push_back(finding);
    }
  }
  if (requests.empty()) throw Error(Code::not_found, "none of its streams is watched here now");
  return requests;
}

// The same answer to the same thing has the same id, so that giving it twice leaves one mark to undo.
std::string id_for(const MarkRequest& request) {
  const Mark& mark = request.mark;
  if (mark.episode.empty() && (mark.incident.empty() || mark.until)) return "";
  std::uint64_t id = hash_text(mark.incident + mark.episode, mark.until ? 2 : static_cast<int>(mark.verdict));
  for (const Finding& finding : request.findings) id += mark.episode.empty() ? hash_text(finding.subject) : 0;
  return format_id(id);
}

void read_pattern(const Engine& engine, const Parameters& parameters, MarkRequest& request) {
  const std::string id = parameters.text("pattern");
  require_id("pattern", id);
  const std::string name = parameters.text("stream");
  std::vector<std::pair<std::string, std::string>> found;  // Each is a stream and an example.
  use_streams(engine, name, [&](Stream& stream) {
    for (const PatternReport& pattern : stream.patterns({.id_prefix = id, .limit = 2}))
      found.emplace_back(stream.name(), pattern.example);
  });
  if (std::ranges::any_of(found, [&](const auto& each) { return each.first == name; }))
    std::erase_if(found, [&](const auto& each) { return each.first != name; });
  if (found.empty()) throw Error(Code::not_found, fmt::format("there is no pattern {:?}", id));
  if (found.size() > 1)
    throw Error(Code::bad_request,
                fmt::format("several patterns start with {}; name the stream, or give more digits", id));
  request.stream = found.front().first;
  request.findings.push_back({.text = found.front().second});
}

void read_line(const Engine& engine, const Parameters& parameters, MarkRequest& request) {
  const Explanation explanation = explain_text(engine, parameters);
  request.stream = explanation.stream;
  // Whoever answers a slow request means how slow it was, and not every request like it.
  if (!request.mark.until) request.findings = explanation.odd_values;
  (request.findings.empty() ? request.findings.emplace_back() : request.line.emplace()).text =
      explanation.text;
}

}  // namespace

bool names_something_to_mark(const Parameters& parameters) {
  return count_named(parameters) > 0 || !parameters.text("findings").empty();
}

std::vector<MarkRequest> read_mark_request(const Engine& engine, const Parameters& parameters,
                                           const Mark& blank) {
  const bool has_findings = !parameters.text("incident").empty() || !parameters.text("episode").empty();
  if (!has_findings && !parameters.text("findings").empty())
    throw Error(Code::bad_request, "findings: name their incident too");
  if (count_named(parameters) != 1)
    throw Error(Code::bad_request, "expected either an incident or a text or a pattern or an episode");
  std::vector<MarkRequest> requests{{.mark = blank}};
  if (has_findings) {
    requests = read_findings(engine, parameters, blank);
  } else if (!parameters.text("pattern").empty()) {
    read_pattern(engine, parameters, requests.front());
  } else {
    read_line(engine, parameters, requests.front());
  }
  for (MarkRequest& request : requests) {
    use_stream(engine, request.stream, [&](Stream& stream) {
      for (const Finding& finding : request.findings) stream.add_to(request.mark, finding);
    });
    if (!parameters.flag("dry_run") && blank.until != blank.made) request.mark.id = id_for(request);
  }
  return requests;
}

}  // namespace oddline::api
