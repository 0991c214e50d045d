#include "daemon/sinks/notice.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <ranges>

#include "daemon/sinks/routing.h"
#include "pipeline/incidents/incident_json.h"
#include "pipeline/text/ascii.h"
#include "pipeline/text/cleaning.h"
#include "pipeline/text/printable.h"

namespace oddline {
namespace {

constexpr std::size_t kTermsShown = 6;
constexpr std::size_t kFindingsShown = 10;
constexpr std::size_t kStreamsShown = 12;
constexpr std::size_t kIdsWhenAbridged = 10;
constexpr std::size_t kTermBytes = 60;
constexpr std::size_t kOtherLineBytes = 200;
constexpr std::size_t kRecordBytesInDetails = 1000;

// "Unusual line in app: disk is read-only"
std::string statement(const Incident& incident, const Finding& finding) {
  return fmt::format("{} in {}: {}", row_of(finding.kind).heading, printable(incident.stream),
                     title_of(finding));
}

std::string headline(const Notice& notice) {
  const std::string& own = notice.incident.episode.headline;
  if (!notice.condensed.empty()) return title_of(notice.incident.lead());
  return notice.of_episode && !own.empty() ? printable(own)
                                           : statement(notice.incident, notice.incident.lead());
}

bool is_episode_update(const Notice& notice) {
  return notice.of_episode && notice.type == IncidentEvent::Type::joined;
}

// An update says what is new, unless the whole story has changed.
bool leads_with_cause(const Notice& notice) {
  return is_episode_update(notice) && notice.has_better_cause() && !notice.incident.episode.headline.empty();
}

struct EndingWords {
  std::string_view heading;
  std::string_view meaning;
};

EndingWords wording_of(Ending ending) {
  switch (ending) {
    case Ending::no_longer_watched:
      return {"No longer watched",
              "It may still go on: it has become the usual level, or its input has ended."};
    case Ending::dismissed:
      return {"Dismissed", "It may still go on: somebody has marked or muted it."};
    default:
      return {"Resolved", ""};
  }
}

std::string joined(std::vector<std::string> parts, std::string_view between) {
  std::erase(parts, "");
  return fmt::to_string(fmt::join(parts, between));
}

void append_escaped(std::string& text, char c, Escape escape) {
  if (escape == Escape::html && (c == '&' || c == '<' || c == '>')) {
    text += c == '&' ? "&amp;" : c == '<' ? "&lt;" : "&gt;";
    return;
  }
  if (escape == Escape::markdown && std::string_view("\\*_~`|<>#-[]:@").find(c) != std::string_view::npos)
    text += '\\';
  text += c;
}

}  // namespace

Severity Notice::severity() const { return of_episode ? severity_to_people(incident) : incident.severity; }

bool Notice::has_better_cause() const {
  return !incident.episode.cause.empty() && std::ranges::count(told.causes, incident.episode.cause) == 0;
}

const Finding& Notice::finding() const {
  if (!is_episode_update(*this)) return incident.lead();
  return *std::ranges::max_element(incident.findings, {}, [](const Finding& finding) {
    return std::pair(finding.severity != Severity::info, finding.raised);
  });
}

std::string link_to(const std::string& external_url, const Incident& incident) {
  return link_to(external_url,
                 (incident.episode.id.empty() ? "incidents/" : "episodes/") + incident.episode_id());
}

std::string link_to(const std::string& external_url, std::string_view view) {
  return external_url.empty() ? "" : fmt::format("{}/#/{}", external_url, view);
}

Notice abridged(Notice notice, std::size_t max_bytes) {
  Incident& incident = notice.incident;
  Finding finding = notice.finding();
  for (std::string* text : {&finding.title, &finding.text})
    *text = max_bytes == 0 ? "(the receiver refused the log's text)" : shorten(*text, max_bytes);
  for (std::string* text :
       {&finding.reason, &finding.origin, &finding.host, &finding.program, &incident.episode.headline,
        &incident.episode.why, &incident.episode.news, &incident.episode.verdict})
    *text = max_bytes == 0 ? "" : shorten(*text, max_bytes);
  if (max_bytes == 0) {  // A keyed stream's name comes from the log too.
    incident.stream = std::string(ascii::before(incident.stream, '/'));
    incident.episode.streams.clear();
  }
  finding.rest = finding.score - finding.bias;
  finding.terms.clear();
  finding.nearest_routine.clear();
  finding.before.clear();
  finding.after.clear();
  finding.evidence = {};
  incident.omitted += incident.findings.size() - 1;
  incident.findings = {std::move(finding)};
  notice.condensed.resize(std::min(notice.condensed.size(), kIdsWhenAbridged));
  return notice;
}

std::string_view event_name(const Notice& notice) {
  if (!notice.condensed.empty()) return "digest";
  if (notice.is_resolution()) return "resolved";
  return notice.type == IncidentEvent::Type::opened ? "opened" : "updated";
}

std::string alert_json(const Notice& notice) {
  boost::json::object more{{"event", event_name(notice)}};
  if (!notice.link.empty()) more["url"] = notice.link;
  if (!notice.condensed.empty()) {
    more["condensed"] = boost::json::array(notice.condensed.begin(), notice.condensed.end());
  }
  std::string alert = to_json(notice.incident);
  alert.back() = ',';  // The two objects become one.
  return printable(alert.append(serialize(more), 1));
}

std::string summary(const Notice& notice) {
  if (notice.type == IncidentEvent::Type::opened) return headline(notice);
  const Episode& episode = notice.incident.episode;
  if (notice.is_resolution())
    return fmt::format("{}: {}", wording_of(episode.ending).heading, headline(notice));
  if (leads_with_cause(notice)) return "Update: " + headline(notice);
  return "Update: " + (notice.of_episode && !episode.news.empty()
                           ? printable(episode.news)
                           : statement(notice.incident, notice.finding()));
}

std::string episode_text(const Notice& notice) {
  const Episode& episode = notice.incident.episode;
  if (episode.id.empty()) return {};
  const bool ends = notice.is_resolution();
  std::vector<std::string> lines{ends ? std::string(wording_of(episode.ending).meaning)
                                      : verdict_text(episode)};
  if (!episode.headline.empty() && (!notice.of_episode || is_episode_update(notice)) &&
      !leads_with_cause(notice))
    lines.push_back("Episode: " + printable(episode.headline));
  if (!episode.news.empty() && (ends || leads_with_cause(notice)))
    lines.push_back("Latest: " + printable(episode.news));
  if (ends) {
    lines.push_back(fmt::format("It began at {} and was last seen at {}.", format_time(episode.began),
                                format_time(notice.incident.last_seen)));
    lines.push_back(verdict_text(episode));
  } else if (!episode.why.empty()) {
    lines.push_back("Why this cause: " + printable(episode.why));
  }
  std::string streams;
  for (const std::string& stream : episode.streams | std::views::take(kStreamsShown))
    streams += (streams.empty() ? "Streams: " : ", ") + printable(stream);
  if (episode.streams.size() > kStreamsShown)
    streams += fmt::format(" and {} more", episode.streams.size() - kStreamsShown);
  lines.push_back(streams);
  return joined(lines, "\n");
}

std::string verdict_text(const Episode& episode) {
  if (episode.verdict.empty()) return {};
  return fmt::format("Why a {}: {}", episode.severity == Severity::critical ? "page" : "ticket",
                     printable(episode.verdict));
}

std::string record_text(const Notice& notice) {
  const bool says_nothing_more = !notice.condensed.empty() || (notice.of_episode && notice.is_resolution());
  return says_nothing_more ? "" : printable_lines(notice.finding().text);
}

std::string explanation(const Notice& notice) {
  if (notice.of_episode && notice.is_resolution()) return {};
  const Incident& incident = notice.incident;
  const Finding& shown = notice.finding();
  const bool is_digest = !notice.condensed.empty();
  std::vector<std::string> lines;
  if (!shown.reason.empty()) lines.push_back("Why: " + printable(shown.reason));
  lines.push_back(fmt::format("Seen: {} record{} since {}", incident.count, incident.count == 1 ? "" : "s",
                              format_time(incident.opened)));
  if (!shown.origin.empty()) lines.push_back("From: " + shorten(printable(shown.origin), kOtherLineBytes));
  const std::size_t listed = std::min(incident.findings.size(), kFindingsShown);
  for (const Finding& other : incident.findings | std::views::take(listed)) {
    if (&other != &shown)
      lines.push_back(is_digest ? shorten(title_of(other), kOtherLineBytes) : "Also: " + brief(other));
  }
  if (const std::size_t rest = incident.omitted + incident.findings.size() - listed; rest > 0)
    lines.push_back(fmt::format("Left out: {} more", rest));
  if (!shown.terms.empty()) {
    lines.push_back(fmt::format("Terms: {} (score {:.1f}, threshold {:.1f})", terms_text(shown), shown.score,
                                shown.threshold));
  }
  return joined(lines, "\n");
}

std::string details(const Notice& notice) {
  return joined(
      {episode_text(notice), shorten(record_text(notice), kRecordBytesInDetails), explanation(notice)},
      "\n\n");
}

std::string terms_text(const Finding& finding) {
  std::vector<std::string> terms;
  for (const TermContribution& term : finding.terms | std::views::take(kTermsShown)) {
    terms.push_back(fmt::format("{} {:+.1f}", shorten(printable(term.term), kTermBytes), term.contribution));
  }
  return joined(terms, ", ");
}

std::string brief(const Finding& finding) {
  return fmt::format("{} ({})", shorten(title_of(finding), kOtherLineBytes),
                     finding.terms.empty() ? printable(finding.reason) : terms_text(finding));
}

// An alert from state format 1 has no title.
std::string title_of(const Finding& finding) {
  return printable(finding.title.empty() ? ascii::before(finding.text, '\n') : finding.title);
}

std::string shorten(std::string_view text, std::size_t max_bytes, Escape escape) {
  constexpr std::string_view kEllipsis = "…";
  std::string shown;
  std::size_t room_for_ellipsis = 0;  // The most of `shown` that may stay if it is cut.
  for (const char c : text) {
    if (shown.size() + kEllipsis.size() <= max_bytes) room_for_ellipsis = shown.size();
    append_escaped(shown, c, escape);
    if (shown.size() > max_bytes) return fmt::format("{}{}", cut_text(shown, room_for_ellipsis), kEllipsis);
  }
  return shown;
}

}  // namespace oddline
