#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <variant>
#include <vector>

#include "pipeline/incidents/incident.h"

// The members of an incident's JSON, listed once for text, for trees and for reading:
//
//   form(key, member)     writes the member, or reads it if it is there
//   form.has(key, is_set) for a member that may be absent: `is_set` when writing, else whether it is there
//   Form::kReads          whether it reads. A form that writes changes nothing.
namespace oddline::json_form {

enum class State { open, resolved };

// The names of an enumeration's values, in order.
inline std::vector<std::string_view> names_of(State) { return {"open", "resolved"}; }
inline std::vector<std::string_view> names_of(Kind) { return kind_names(); }
inline std::vector<std::string_view> names_of(Severity) { return severity_names(); }
inline std::vector<std::string_view> names_of(Ending) { return ending_names(); }

template <class T>
concept List = requires(T list) { list.begin(); } && !std::is_same_v<T, std::string>;

template <class Form>
void state(Form& form, bool& resolved) {
  State state = resolved ? State::resolved : State::open;
  form("state", state);
  if constexpr (Form::kReads) resolved = state == State::resolved;
}

template <class T>
void if_any(auto& form, std::string_view key, std::optional<T>& member) {
  if (form.has(key, member.has_value())) form(key, member ? *member : member.emplace());
}

void if_any(auto& form, std::string_view key, std::string& text) {
  if (form.has(key, !text.empty())) form(key, text);
}

template <class T>
void if_held(auto& form, std::string_view key, Evidence& evidence) {
  T* const held = std::get_if<T>(&evidence);
  if (form.has(key, held != nullptr)) form(key, held != nullptr ? *held : evidence.emplace<T>());
}

template <class Form>
void describe(Form& form, TermContribution& term) {
  form("term", term.term);
  form("contribution", term.contribution);
  form("frequency", term.frequency);
  if_any(form, "first_seen", term.first_seen);
  if (!form.has("span", term.end > term.begin)) return;
  std::array<std::uint64_t, 2> span{term.begin, term.end};
  form("span", span);
  if constexpr (Form::kReads) std::tie(term.begin, term.end) = std::pair(span[0], span[1]);
}

void describe(auto& form, MeaningEvidence& meaning) {
  form("sense", meaning.sense);
  form("score", meaning.score);
  form("bias", meaning.bias);
  form("terms", meaning.terms);
  form("rest", meaning.rest);
}

void describe_range(auto& form, auto& evidence) {
  form("observed", evidence.observed);
  form("usual_low", evidence.usual_low);
  form("usual_high", evidence.usual_high);
  form("recent", evidence.recent);
}

void describe(auto& form, RateEvidence& rate) { describe_range(form, rate); }

void describe(auto& form, ValueEvidence& value) {
  form("name", value.name);
  form("scale", value.scale);
  describe_range(form, value);
}

void describe(auto& form, SessionEvidence& session) {
  form("key", session.key);
  form("step", session.step);
  form("missing", session.missing);
  form("affected", session.affected);
  form("sessions", session.sessions);
  form("ids", session.ids);
  form("steps", session.steps);
}

void describe(auto& form, Chart::Point& point) {
  form("time", point.time);
  form("value", point.value);
}

void describe(auto& form, Chart& chart) {
  form("unit", chart.unit);
  form("usual_low", chart.usual_low);
  form("usual_high", chart.usual_high);
  form("points", chart.points);
}

// The leading finding shares its object with the incident, so what both have is "pattern_..." here.
void describe(auto& form, Finding& finding) {
  form("title", finding.title);
  form("text", finding.text);
  form("reason", finding.reason);
  form("line", finding.line);
  form("origin", finding.origin);
  form("time", finding.time);
  form("since", finding.since);
  form("raised", finding.raised);
  if_any(form, "level", finding.level);
  if_any(form, "host", finding.host);
  if_any(form, "program", finding.program);
  if_any(form, "component", finding.component);
  if_any(form, "label", finding.label);
  if_any(form, "nearest_routine", finding.nearest_routine);
  form("score", finding.score);
  form("threshold", finding.threshold);
  form("bias", finding.bias);
  form("terms", finding.terms);
  form("rest", finding.rest);
  form("pattern", finding.pattern);
  form("pattern_kind", finding.kind);
  form("pattern_severity", finding.severity);
  form("pattern_count", finding.count);
  form("pattern_last_seen", finding.last_seen);
  form("subject", finding.subject);
  form("before", finding.before);
  form("after", finding.after);
  if_any(form, "meaning", finding.meaning);
  if_held<RateEvidence>(form, "rate", finding.evidence);
  if_held<ValueEvidence>(form, "value", finding.evidence);
  if_held<SessionEvidence>(form, "session", finding.evidence);
  if (form.has("chart", !finding.chart.points.empty())) form("chart", finding.chart);
}

void describe(auto& form, Episode& episode) {
  form("headline", episode.headline);
  form("why", episode.why);
  form("verdict", episode.verdict);
  form("cause", episode.cause);
  form("news", episode.news);
  if (form.has("ending", episode.resolved)) form("ending", episode.ending);
  state(form, episode.resolved);
  form("severity", episode.severity);
  form("began", episode.began);
  form("streams", episode.streams);
}

// An incident, with its strongest findings. For reading, it must have one finding and no limit.
struct Alert {
  Incident& incident;
  std::size_t most_findings = SIZE_MAX;
};

template <class Form>
void describe(Form& form, Alert& alert) {
  Incident& incident = alert.incident;
  const std::size_t shown = std::min(incident.findings.size(), alert.most_findings);
  std::uint64_t omitted = incident.omitted + incident.findings.size() - shown;
  std::string episode = incident.episode_id();
  form("id", incident.id);
  form("kind", incident.kind);
  form("stream", incident.stream);
  state(form, incident.resolved);
  form("severity", incident.severity);
  form("opened", incident.opened);
  form("last_seen", incident.last_seen);
  form("count", incident.count);
  form("omitted", omitted);
  form("episode", episode);
  const bool has_episode = form.has("episode_summary", !incident.episode.id.empty());
  if (has_episode) form("episode_summary", incident.episode);
  describe(form, incident.findings.front());
  if constexpr (Form::kReads) {
    incident.omitted = omitted;
    if (has_episode) incident.episode.id = episode;
    form("others", incident.findings);  // They are appended.
  } else {
    std::span<Finding> others = std::span(incident.findings).subspan(1, shown - 1);
    std::vector<std::uint64_t> lines;
    std::ranges::transform(others, std::back_inserter(lines), &Finding::line);
    form("related", lines);
    form("others", others);
  }
}

// One finding, and where it belongs. It is only written.
struct Row {
  Incident& incident;
  Finding& finding;
};

void describe(auto& form, Row& row) {
  std::string episode = row.incident.episode_id();
  form("kind", row.finding.kind);
  form("stream", row.incident.stream);
  form("severity", row.finding.severity);
  form("incident", row.incident.id);
  form("episode", episode);
  describe(form, row.finding);
}

}  // namespace oddline::json_form
