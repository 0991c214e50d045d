#include "pipeline/incidents/incident_json.h"

// Do not define RAPIDJSON_SSE2: in version 1.1 it leaves the bytes 0x1A to 0x1F unescaped.
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>
#include <simdjson.h>

#include <array>
#include <cmath>
#include <ranges>
#include <stdexcept>

#include "pipeline/parse/cursor.h"

// An alert has hundreds of values and a storm has hundreds of alerts, so it is written without building a
// tree.
namespace oddline {
namespace {

class AlertWriter {
 public:
  std::string write(const Incident& incident) {
    json_.StartObject();
    member("id", incident.id);
    member("kind", name_of(incident.kind));
    member("stream", incident.stream);
    member("state", incident.resolved ? "resolved" : "open");
    member("severity", name_of(incident.severity));
    member("opened", incident.opened);
    member("last_seen", incident.last_seen);
    member("count", incident.count);
    members_of(incident.lead());
    const auto others = incident.findings | std::views::drop(1);
    list("related", others | std::views::transform(&Finding::line));
    list("others", others);
    json_.EndObject();
    return {buffer_.GetString(), buffer_.GetSize()};
  }

 private:
  // The leading finding shares its object with the incident, so its kind and count have keys of their own.
  void members_of(const Finding& finding) {
    member("text", finding.text);
    member("reason", finding.reason);
    member("line", finding.line);
    member("origin", finding.origin);
    member("time", finding.time);
    for (const auto& [key, text] :
         {std::pair{"level", &finding.level}, std::pair{"host", &finding.host},
          std::pair{"program", &finding.program}, std::pair{"label", &finding.label},
          std::pair{"nearest_routine", &finding.nearest_routine}}) {
      if (!text->empty()) member(key, *text);
    }
    member("score", finding.score);
    member("threshold", finding.threshold);
    member("bias", finding.bias);
    list("terms", finding.terms);
    member("rest", finding.rest);
    member("pattern", finding.pattern);
    member("pattern_kind", name_of(finding.kind));
    member("pattern_count", finding.count);
    list("before", finding.before);
    list("after", finding.after);
    if (finding.rate) member("rate", *finding.rate);
  }

  void value(const Finding& finding) {
    json_.StartObject();
    members_of(finding);
    json_.EndObject();
  }

  void value(const TermContribution& term) {
    json_.StartObject();
    member("term", term.term);
    member("contribution", term.contribution);
    member("frequency", term.frequency);
    if (term.first_seen) member("first_seen", *term.first_seen);
    if (term.end > term.begin) list("span", std::array<std::uint64_t, 2>{term.begin, term.end});
    json_.EndObject();
  }

  void value(const RateEvidence& rate) {
    json_.StartObject();
    member("observed", rate.observed);
    member("usual_low", rate.usual_low);
    member("usual_high", rate.usual_high);
    list("recent", rate.recent);
    json_.EndObject();
  }

  void value(std::string_view text) { json_.String(text.data(), text.size()); }
  void value(Time time) { value(format_time(time)); }
  void value(std::uint64_t number) { json_.Uint64(number); }
  // JSON has no infinity, and an alert that cannot be read back would block its queue.
  void value(double number) { json_.Double(std::isfinite(number) ? number : 0); }

  void member(std::string_view key, const auto& content) {
    value(key);
    value(content);
  }

  void list(std::string_view key, const auto& elements) {
    value(key);
    json_.StartArray();
    for (const auto& element : elements) value(element);
    json_.EndArray();
  }

  rapidjson::StringBuffer buffer_{nullptr, 16 * 1024};
  rapidjson::Writer<rapidjson::StringBuffer> json_{buffer_};
};

using Element = simdjson::dom::element;

std::string text_of(Element value) { return std::string(value.get_string().value()); }

std::string optional_text(Element object, std::string_view key) {
  Element value;
  return object[key].get(value) == simdjson::SUCCESS ? text_of(value) : "";
}

double number_of(Element value) { return value; }

auto list_of(simdjson::dom::array elements, auto read) {
  std::vector<decltype(read(Element()))> list;
  list.reserve(elements.size());
  for (const Element element : elements) list.push_back(read(element));
  return list;
}

// The inverse of format_time(). An alert holds dozens of times, and a general parser took most of reading it.
Time time_of(Element value) {
  using namespace std::chrono;
  Cursor cursor(value.get_string());
  std::array<int, 7> parts{};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (!cursor.number(2, 5, parts[i]) || !cursor.skip("--T::.Z"[i]))
      throw std::invalid_argument("not a time: " + text_of(value));
  }
  return sys_days(year(parts[0]) / parts[1] / parts[2]) + hours(parts[3]) + minutes(parts[4]) +
         seconds(parts[5]) + Duration(parts[6]);
}

Kind kind_of(Element value) {
  for (const Kind kind : {Kind::unusual, Kind::surge, Kind::silence}) {
    if (text_of(value) == name_of(kind)) return kind;
  }
  throw std::invalid_argument("not a kind of anomaly: " + text_of(value));
}

TermContribution term_of(Element in) {
  TermContribution term{
      .term = text_of(in["term"]), .contribution = in["contribution"], .frequency = in["frequency"]};
  if (Element time; in["first_seen"].get(time) == simdjson::SUCCESS) term.first_seen = time_of(time);
  if (Element span; in["span"].get(span) == simdjson::SUCCESS) {
    term.begin = span.at(0).get_uint64();
    term.end = span.at(1).get_uint64();
  }
  return term;
}

Finding finding_of(Element in) {
  Finding finding{.kind = kind_of(in["pattern_kind"]),
                  .pattern = text_of(in["pattern"]),
                  .text = text_of(in["text"]),
                  .reason = text_of(in["reason"]),
                  .origin = text_of(in["origin"]),
                  .line = in["line"],
                  .time = time_of(in["time"]),
                  .level = optional_text(in, "level"),
                  .host = optional_text(in, "host"),
                  .program = optional_text(in, "program"),
                  .label = optional_text(in, "label"),
                  .count = in["pattern_count"],
                  .score = in["score"],
                  .threshold = in["threshold"],
                  .bias = in["bias"],
                  .terms = list_of(in["terms"], term_of),
                  .rest = in["rest"],
                  .nearest_routine = optional_text(in, "nearest_routine"),
                  .before = list_of(in["before"], text_of),
                  .after = list_of(in["after"], text_of)};
  if (Element rate; in["rate"].get(rate) == simdjson::SUCCESS) {
    finding.rate = RateEvidence{.observed = rate["observed"],
                                .usual_low = rate["usual_low"],
                                .usual_high = rate["usual_high"],
                                .recent = list_of(rate["recent"], number_of)};
  }
  return finding;
}

}  // namespace

std::string to_json(const Incident& incident) { return AlertWriter().write(incident); }

Incident incident_from_json(std::string_view alert) {
  thread_local simdjson::dom::parser parser;
  const Element in = parser.parse(alert.data(), alert.size());
  Incident incident{
      .id = text_of(in["id"]),
      .stream = text_of(in["stream"]),
      .severity = text_of(in["severity"]) == "critical" ? Severity::critical : Severity::warning,
      .kind = kind_of(in["kind"]),
      .opened = time_of(in["opened"]),
      .last_seen = time_of(in["last_seen"]),
      .resolved = text_of(in["state"]) == "resolved",
      .count = in["count"],
      .findings = list_of(in["others"], finding_of)};
  incident.findings.insert(incident.findings.begin(), finding_of(in));
  return incident;
}

}  // namespace oddline
