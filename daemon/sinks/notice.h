#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/body_template.h"
#include "daemon/sinks/ledger.h"

// What receivers are told, and the wording that all routes share. No text that these functions return holds a
// character that a terminal would obey, other than newlines where it has several lines.
namespace oddline {

// One message: an incident's event, or a digest, which is shaped as an incident of its own.
struct Notice {
  IncidentEvent::Type type = IncidentEvent::Type::opened;
  Incident incident;
  std::string link;                    // May be empty.
  std::vector<std::string> condensed;  // For a digest: the ids of the incidents it stands for.
  bool of_episode = false;  // It speaks for the incident's whole episode, and `type` is the episode's.
  Told told;                // What the receiver has heard of it before.

  bool is_resolution() const { return type == IncidentEvent::Type::resolved; }
  Severity severity() const;
  bool has_better_cause() const;  // Than any that the receiver has heard.
  // The finding to show: in an episode's update the newest, or else the strongest.
  const Finding& finding() const;
};

// These two are empty if `external_url` is. The page of the incident's episode, or its own if it has none:
std::string link_to(const std::string& external_url, const Incident& incident);
std::string link_to(const std::string& external_url, std::string_view view);

// The same notice with one finding, whose texts have at most `max_bytes`. With 0 it holds no log text.
Notice abridged(Notice notice, std::size_t max_bytes);

std::string alert_json(const Notice& notice);  // On one line.
std::string_view event_name(const Notice& notice);

// The parts of a message for a person, in their order. All but the first may be empty.
std::string summary(const Notice& notice);       // One line: what happened, what is new, or what has ended.
std::string episode_text(const Notice& notice);  // Why a page or a ticket, why that cause, and where.
std::string record_text(const Notice& notice);   // The log's own text.
std::string explanation(const Notice& notice);   // Why it was flagged, how often, what else; then the scores.
std::string details(const Notice& notice);       // The last three together.

std::string verdict_text(const Episode& episode);  // May be empty.
std::string terms_text(const Finding& finding);    // "remounting +2.3, read-only +2.0"
std::string brief(const Finding& finding);         // Its title, and its terms.
std::string title_of(const Finding& finding);

// Escaped, and at most `max_bytes` after that. A cut splits no character or escape, and ends in an ellipsis.
std::string shorten(std::string_view text, std::size_t max_bytes, Escape escape = Escape::none);

}  // namespace oddline
