#include "pipeline/incidents/incident_json.h"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <simdjson.h>

#include <array>
#include <cmath>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <utility>

#include "pipeline/parse/cursor.h"
#include "pipeline/text/printable.h"

// An alert has hundreds of values and a storm has hundreds of alerts, so it is written without building a
// tree.
namespace oddline {
namespace {

constexpr std::size_t kUsualFindingBytes = 3072;

class AlertWriter {
 public:
  std::string write(const Incident& incident, std::size_t most_findings) {
    json_.reserve(kUsualFindingBytes * incident.findings.size());
    open('{');
    member("id", incident.id);
    member("kind", name_of(incident.kind));
    member("stream", incident.stream);
    member("state", incident.resolved ? "resolved" : "open");
    member("severity", name_of(incident.severity));
    member("opened", incident.opened);
    member("last_seen", incident.last_seen);
    member("count", incident.count);
    const std::size_t shown = std::min(incident.findings.size(), most_findings);
    member("omitted", incident.omitted + incident.findings.size() - shown);
    member("episode", incident.episode_id());
    if (!incident.episode.id.empty()) member("episode_summary", incident.episode);
    members_of(incident.lead());
    const auto others = std::span(incident.findings).subspan(1, shown - 1);
    list("related", others | std::views::transform(&Finding::line));
    list("others", others);
    close('}');
    return std::move(json_);
  }

  std::string write(const Incident& incident, const Finding& finding) {
    open('{');
    member("kind", name_of(finding.kind));
    member("stream", incident.stream);
    member("severity", name_of(finding.severity));
    member("incident", incident.id);
    member("episode", incident.episode_id());
    members_of(finding);
    close('}');
    return std::move(json_);
  }

 private:
  // The leading finding shares its object with the incident, so what both have is "pattern_..." here.
  void members_of(const Finding& finding) {
    member("title", finding.title);
    member("text", finding.text);
    member("reason", finding.reason);
    member("line", finding.line);
    member("origin", finding.origin);
    member("time", finding.time);
    member("since", finding.since);
    member("raised", finding.raised);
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
    member("pattern_severity", name_of(finding.severity));
    member("pattern_count", finding.count);
    member("pattern_last_seen", finding.last_seen);
    member("subject", finding.subject);
    list("before", finding.before);
    list("after", finding.after);
    if (finding.meaning) member("meaning", *finding.meaning);
    if (const auto* rate = std::get_if<RateEvidence>(&finding.evidence)) member("rate", *rate);
    if (const auto* value = std::get_if<ValueEvidence>(&finding.evidence)) member("value", *value);
    if (const auto* session = std::get_if<SessionEvidence>(&finding.evidence)) member("session", *session);
    if (!finding.chart.points.empty()) member("chart", finding.chart);
  }

  void value(const Chart& chart) {
    open('{');
    member("unit", chart.unit);
    member("usual_low", chart.usual_low);
    member("usual_high", chart.usual_high);
    list("points", chart.points);
    close('}');
  }

  void value(const Chart::Point& point) {
    open('{');
    member("time", point.time);
    member("value", point.value);
    close('}');
  }

  void value(const Episode& episode) {
    open('{');
    member("headline", episode.headline);
    member("why", episode.why);
    member("verdict", episode.verdict);
    member("cause", episode.cause);
    member("news", episode.news);
    if (episode.resolved) member("ending", name_of(episode.ending));
    member("state", episode.resolved ? "resolved" : "open");
    member("severity", name_of(episode.severity));
    member("began", episode.began);
    list("streams", episode.streams);
    close('}');
  }

  void value(const MeaningEvidence& meaning) {
    open('{');
    member("sense", meaning.sense);
    member("score", meaning.score);
    member("bias", meaning.bias);
    list("terms", meaning.terms);
    member("rest", meaning.rest);
    close('}');
  }

  void value(const ValueEvidence& evidence) {
    open('{');
    member("name", evidence.name);
    member("scale", evidence.scale);
    range_members(evidence);
    close('}');
  }

  void value(const SessionEvidence& evidence) {
    open('{');
    member("key", evidence.key);
    member("step", evidence.step);
    member("missing", evidence.missing);
    member("affected", evidence.affected);
    member("sessions", evidence.sessions);
    list("ids", evidence.ids);
    list("steps", evidence.steps);
    close('}');
  }

  void value(const Finding& finding) {
    open('{');
    members_of(finding);
    close('}');
  }

  void value(const TermContribution& term) {
    open('{');
    member("term", term.term);
    member("contribution", term.contribution);
    member("frequency", term.frequency);
    if (term.first_seen) member("first_seen", *term.first_seen);
    if (term.end > term.begin) list("span", std::array<std::uint64_t, 2>{term.begin, term.end});
    close('}');
  }

  void value(const RateEvidence& rate) {
    open('{');
    range_members(rate);
    close('}');
  }

  void range_members(const auto& evidence) {
    member("observed", evidence.observed);
    member("usual_low", evidence.usual_low);
    member("usual_high", evidence.usual_high);
    list("recent", evidence.recent);
  }

  void value(std::string_view text) {
    separate();
    append_json_string(json_, text);
  }

  // Most of an alert's times are the same as the one before.
  void value(Time time) {
    if (std::exchange(last_time_, time) != time) last_time_text_ = format_time(time);
    open('"');
    json_.append(last_time_text_);
    close('"');
  }

  void value(std::uint64_t number) {
    separate();
    const fmt::format_int digits(number);
    json_.append(digits.data(), digits.size());
  }

  void value(double number) {
    separate();
    // JSON has no infinity, and an alert that cannot be read back would block its queue.
    std::array<char, 32> room{};
    const std::string_view digits(
        room.data(), fmt::format_to(room.data(), FMT_COMPILE("{}"), std::isfinite(number) ? number : 0));
    json_ += digits;
    // A store that guesses a member's type from its first value must not take it for an integer.
    if (!ascii::has_any<'.', 'e'>(digits)) json_ += ".0";
  }

  void member(std::string_view key, const auto& content) {
    name(key);
    value(content);
  }

  void list(std::string_view key, const auto& elements) {
    name(key);
    open('[');
    for (const auto& element : elements) value(element);
    close(']');
  }

  // No key here needs escaping.
  void name(std::string_view key) {
    open('"');
    json_.append(key);
    json_.push_back('"');
    json_.push_back(':');
  }

  void open(char mark) {
    separate();
    json_.push_back(mark);
    follows_value_ = false;
  }

  void close(char mark) {
    json_.push_back(mark);
    follows_value_ = true;
  }

  void separate() {
    if (std::exchange(follows_value_, true)) json_.push_back(',');
  }

  std::string json_;
  bool follows_value_ = false;
  std::optional<Time> last_time_;
  std::string last_time_text_;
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

template <class Enum>
Enum named(Element value, const std::vector<std::string_view>& names) {
  const auto found = std::ranges::find(names, text_of(value));
  if (found == names.end()) throw std::invalid_argument("not a kind or severity: " + text_of(value));
  return static_cast<Enum>(found - names.begin());
}

Kind kind_of(Element value) { return named<Kind>(value, kind_names()); }
Severity severity_of(Element value) { return named<Severity>(value, severity_names()); }

Evidence evidence_of(Element finding) {
  Element in;
  if (finding["rate"].get(in) == simdjson::SUCCESS)
    return RateEvidence{in["observed"], in["usual_low"], in["usual_high"], list_of(in["recent"], number_of)};
  if (finding["value"].get(in) == simdjson::SUCCESS) {
    return ValueEvidence{text_of(in["name"]),
                         in["observed"],
                         in["usual_low"],
                         in["usual_high"],
                         list_of(in["recent"], number_of),
                         in["scale"]};
  }
  if (finding["session"].get(in) != simdjson::SUCCESS) return {};
  return SessionEvidence{
      text_of(in["key"]), text_of(in["step"]),         text_of(in["missing"]),       in["affected"],
      in["sessions"],     list_of(in["ids"], text_of), list_of(in["steps"], text_of)};
}

Chart chart_of(Element finding) {
  Element in;
  if (finding["chart"].get(in) != simdjson::SUCCESS) return {};
  return {text_of(in["unit"]), in["usual_low"], in["usual_high"], list_of(in["points"], [](Element point) {
            return Chart::Point{time_of(point["time"]), point["value"]};
          })};
}

Episode episode_of(Element incident) {
  Element in;
  if (incident["episode_summary"].get(in) != simdjson::SUCCESS) return {};
  return {.id = text_of(incident["episode"]),
          .headline = text_of(in["headline"]),
          .why = text_of(in["why"]),
          .news = text_of(in["news"]),
          .severity = severity_of(in["severity"]),
          .began = time_of(in["began"]),
          .streams = list_of(in["streams"], text_of),
          .resolved = text_of(in["state"]) == "resolved",
          .verdict = optional_text(in, "verdict"),
          .cause = optional_text(in, "cause"),
          .ending = in["ending"].error() == simdjson::SUCCESS ? named<Ending>(in["ending"], ending_names())
                                                              : Ending::recovered};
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

Finding finding_of(Element in, Severity of_incident) {
  Finding finding{.kind = kind_of(in["pattern_kind"]),
                  .severity = of_incident,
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
                  .after = list_of(in["after"], text_of),
                  .evidence = evidence_of(in),
                  .chart = chart_of(in)};
  if (Element meaning; in["meaning"].get(meaning) == simdjson::SUCCESS) {
    finding.meaning = {text_of(meaning["sense"]), meaning["score"], meaning["bias"],
                       list_of(meaning["terms"], term_of), meaning["rest"]};
  }
  if (in["title"].error() != simdjson::SUCCESS) {  // An alert from state format 1.
    finding.title = finding.kind == Kind::unusual ? ascii::before(finding.text, '\n') : finding.reason;
    finding.subject = finding.pattern;
    finding.since = finding.raised = finding.last_seen = finding.time;
    return finding;
  }
  finding.severity = severity_of(in["pattern_severity"]);
  finding.subject = text_of(in["subject"]);
  finding.title = text_of(in["title"]);
  finding.since = time_of(in["since"]);
  finding.raised = time_of(in["raised"]);
  finding.last_seen = time_of(in["pattern_last_seen"]);
  return finding;
}

}  // namespace

std::string to_json(const Incident& incident, std::size_t most_findings) {
  return AlertWriter().write(incident, most_findings);
}

std::string to_json(const Incident& incident, const Finding& finding) {
  return AlertWriter().write(incident, finding);
}

Incident incident_from_json(std::string_view alert) {
  thread_local simdjson::dom::parser parser;
  const Element in = parser.parse(alert.data(), alert.size());
  Incident incident{.id = text_of(in["id"]),
                    .stream = text_of(in["stream"]),
                    .severity = severity_of(in["severity"]),
                    .kind = kind_of(in["kind"]),
                    .opened = time_of(in["opened"]),
                    .last_seen = time_of(in["last_seen"]),
                    .resolved = text_of(in["state"]) == "resolved",
                    .count = in["count"],
                    .episode = episode_of(in)};
  if (Element omitted; in["omitted"].get(omitted) == simdjson::SUCCESS) incident.omitted = omitted;
  incident.findings.push_back(finding_of(in, incident.severity));
  for (const Element other : simdjson::dom::array(in["others"]))
    incident.findings.push_back(finding_of(other, incident.severity));
  return incident;
}

}  // namespace oddline
