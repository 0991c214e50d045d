#include "pipeline/incidents/incident_json.h"

#include <array>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/value.hpp>
#include <stdexcept>

#include "pipeline/parse/cursor.h"

namespace oddline {
namespace {

namespace json = boost::json;

constexpr std::size_t kMostMembers = 36;

std::string text_of(const json::value& value) { return std::string(value.as_string()); }

std::string optional_text(const json::object& object, std::string_view key) {
  const json::value* value = object.if_contains(key);
  return value != nullptr ? text_of(*value) : "";
}

std::vector<std::string> texts_of(const json::value& value) {
  std::vector<std::string> texts;
  for (const json::value& text : value.as_array()) texts.push_back(text_of(text));
  return texts;
}

// The inverse of format_time(). An alert holds dozens of times, and a general parser took most of reading it.
Time time_of(const json::value& value) {
  using namespace std::chrono;
  Cursor cursor(value.as_string());
  std::array<int, 7> parts{};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (!cursor.number(2, 5, parts[i]) || !cursor.skip("--T::.Z"[i]))
      throw std::invalid_argument("not a time: " + text_of(value));
  }
  return sys_days(year(parts[0]) / parts[1] / parts[2]) + hours(parts[3]) + minutes(parts[4]) +
         seconds(parts[5]) + Duration(parts[6]);
}

Kind kind_of(const json::value& value) {
  for (const Kind kind : {Kind::unusual, Kind::surge, Kind::silence}) {
    if (text_of(value) == name_of(kind)) return kind;
  }
  throw std::invalid_argument("not a kind of anomaly: " + text_of(value));
}

void add_term(json::object& out, const TermContribution& term) {
  out.reserve(5);
  out.emplace("term", term.term);
  out.emplace("contribution", term.contribution);
  out.emplace("frequency", term.frequency);
  if (term.first_seen) out.emplace("first_seen", format_time(*term.first_seen));
  if (term.end > term.begin) out["span"] = {term.begin, term.end};
}

TermContribution term_from_json(const json::object& in) {
  TermContribution term{.term = text_of(in.at("term")),
                        .contribution = in.at("contribution").to_number<double>(),
                        .frequency = in.at("frequency").to_number<double>()};
  if (const json::value* time = in.if_contains("first_seen")) term.first_seen = time_of(*time);
  if (const json::value* span = in.if_contains("span")) {
    term.begin = span->at(0).to_number<std::size_t>();
    term.end = span->at(1).to_number<std::size_t>();
  }
  return term;
}

// The leading finding shares its object with the incident, so its kind and count have keys of their own.
void add_finding(json::object& out, const Finding& finding) {
  out.reserve(kMostMembers);
  out["text"] = finding.text;
  out["reason"] = finding.reason;
  out["line"] = finding.line;
  out["origin"] = finding.origin;
  out["time"] = format_time(finding.time);
  for (const auto& [key, value] : {std::pair{"level", &finding.level}, std::pair{"host", &finding.host},
                                   std::pair{"program", &finding.program}, std::pair{"label", &finding.label},
                                   std::pair{"nearest_routine", &finding.nearest_routine}}) {
    if (!value->empty()) out[key] = *value;
  }
  out["score"] = finding.score;
  out["threshold"] = finding.threshold;
  out["bias"] = finding.bias;
  json::array& terms = out["terms"].emplace_array();
  for (const TermContribution& term : finding.terms)
    add_term(terms.emplace_back(nullptr).emplace_object(), term);
  out["rest"] = finding.rest;
  out["pattern"] = finding.pattern;
  out["pattern_kind"] = name_of(finding.kind);
  out["pattern_count"] = finding.count;
  out["before"] = json::array(finding.before.begin(), finding.before.end(), out.storage());
  out["after"] = json::array(finding.after.begin(), finding.after.end(), out.storage());
  if (const auto& rate = finding.rate) {
    out["rate"] = json::object{{"observed", rate->observed},
                               {"usual_low", rate->usual_low},
                               {"usual_high", rate->usual_high},
                               {"recent", json::array(rate->recent.begin(), rate->recent.end())}};
  }
}

Finding finding_from_json(const json::object& in) {
  Finding finding{.kind = kind_of(in.at("pattern_kind")),
                  .pattern = text_of(in.at("pattern")),
                  .text = text_of(in.at("text")),
                  .reason = text_of(in.at("reason")),
                  .origin = text_of(in.at("origin")),
                  .line = in.at("line").to_number<std::uint64_t>(),
                  .time = time_of(in.at("time")),
                  .level = optional_text(in, "level"),
                  .host = optional_text(in, "host"),
                  .program = optional_text(in, "program"),
                  .label = optional_text(in, "label"),
                  .count = in.at("pattern_count").to_number<std::uint64_t>(),
                  .score = in.at("score").to_number<double>(),
                  .threshold = in.at("threshold").to_number<double>(),
                  .bias = in.at("bias").to_number<double>(),
                  .rest = in.at("rest").to_number<double>(),
                  .nearest_routine = optional_text(in, "nearest_routine"),
                  .before = texts_of(in.at("before")),
                  .after = texts_of(in.at("after"))};
  for (const json::value& term : in.at("terms").as_array()) {
    finding.terms.push_back(term_from_json(term.as_object()));
  }
  if (const json::value* rate = in.if_contains("rate")) {
    finding.rate = RateEvidence{.observed = rate->at("observed").to_number<double>(),
                                .usual_low = rate->at("usual_low").to_number<double>(),
                                .usual_high = rate->at("usual_high").to_number<double>()};
    for (const json::value& count : rate->at("recent").as_array()) {
      finding.rate->recent.push_back(count.to_number<double>());
    }
  }
  return finding;
}

}  // namespace

json::object to_json(const Incident& incident) {
  // One arena for its hundreds of small values.
  json::object out({{"id", incident.id},
                    {"kind", name_of(incident.kind)},
                    {"stream", incident.stream},
                    {"state", incident.resolved ? "resolved" : "open"},
                    {"severity", name_of(incident.severity)},
                    {"opened", format_time(incident.opened)},
                    {"last_seen", format_time(incident.last_seen)},
                    {"count", incident.count}},
                   json::make_shared_resource<json::monotonic_resource>(16 * 1024));
  add_finding(out, incident.lead());
  json::array related(out.storage());
  json::array others(out.storage());
  for (std::size_t i = 1; i < incident.findings.size(); ++i) {
    related.emplace_back(incident.findings[i].line);
    add_finding(others.emplace_back(json::object{}).as_object(), incident.findings[i]);
  }
  out["related"] = std::move(related);
  out["others"] = std::move(others);
  return out;
}

Incident incident_from_json(const json::object& alert) {
  Incident incident{.id = text_of(alert.at("id")),
                    .stream = text_of(alert.at("stream")),
                    .severity = alert.at("severity") == "critical" ? Severity::critical : Severity::warning,
                    .kind = kind_of(alert.at("kind")),
                    .opened = time_of(alert.at("opened")),
                    .last_seen = time_of(alert.at("last_seen")),
                    .resolved = alert.at("state") == "resolved",
                    .count = alert.at("count").to_number<std::uint64_t>(),
                    .findings = {finding_from_json(alert)}};
  for (const json::value& other : alert.at("others").as_array()) {
    incident.findings.push_back(finding_from_json(other.as_object()));
  }
  return incident;
}

}  // namespace oddline
