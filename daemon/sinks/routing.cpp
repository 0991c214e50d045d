#include "daemon/sinks/routing.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "pipeline/partition_name.h"

namespace oddline {
namespace {

template <typename Value>
bool allows(const std::vector<Value>& list, const auto& accepts) {
  return list.empty() || std::ranges::any_of(list, accepts);
}

bool allows_stream(const RouteMatch& match, const std::string& stream) {
  // "app" and "app/cron" also match "app@3/cron".
  std::string unpartitioned = stream;
  if (const std::size_t length = partitioned_stream(stream).size(); length != 0) {
    unpartitioned.erase(length, unpartitioned.find('/') - length);
  }
  return allows(match.streams, [&](const std::string& glob) {
    return fnmatch(glob.c_str(), stream.c_str(), FNM_LEADING_DIR) == 0 ||
           fnmatch(glob.c_str(), unpartitioned.c_str(), FNM_LEADING_DIR) == 0;
  });
}

bool has_reached(const RouteMatch& match, Severity highest) {
  return allows(match.severities, [&](Severity severity) { return severity <= highest; });
}

Severity severity_to(const SinkConfig& sink, const Incident& incident) {
  return sink.audience() == Audience::program ? incident.severity : severity_to_people(incident);
}

bool allows_kinds(const RouteMatch& match, const Incident& incident) {
  return allows(match.kinds, [&](Kind kind) {
    return kind == incident.kind || std::ranges::count(incident.findings, kind, &Finding::kind) > 0;
  });
}

// An incident may have matched before its severity rose, or a finding gave way to stronger ones.
bool may_have_matched(const SinkConfig& sink, const Incident& incident) {
  const RouteMatch& match = sink.match;
  return incident.stream == kOwnStream ||
         (allows_stream(match, incident.stream) && (incident.omitted > 0 || allows_kinds(match, incident)) &&
          has_reached(match, severity_to(sink, incident)));
}

// A pager takes `info` only if its match names it. A chat takes it for its digest, which tells of no ends.
bool wants_info(const SinkConfig& sink, bool ends) {
  const bool named = std::ranges::count(sink.match.severities, Severity::info) > 0;
  switch (sink.audience()) {
    case Audience::program:
      return true;
    case Audience::chat:
      return sink.digest.has_value() && !ends;
    default:
      return named;
  }
}

}  // namespace

bool follows_episodes(const SinkConfig& sink) {
  return sink.audience() == Audience::pager || sink.audience() == Audience::chat;
}

Severity severity_to_people(const Incident& incident) {
  return incident.episode.id.empty() ? incident.severity
                                     : std::max(incident.severity, incident.episode.severity);
}

bool matches(const SinkConfig& sink, const Incident& incident) {
  const RouteMatch& match = sink.match;
  return incident.stream == kOwnStream ||
         (allows_stream(match, incident.stream) && allows_kinds(match, incident) &&
          allows(match.severities,
                 [&](Severity severity) { return severity == severity_to(sink, incident); }));
}

// The incident that ends an episode need not be the one through which the sink heard of it.
bool may_know_episode(const SinkConfig& sink, const Incident& incident) {
  const Episode& episode = incident.episode;
  const auto allowed = [&](const std::string& stream) { return allows_stream(sink.match, stream); };
  return may_have_matched(sink, incident) ||
         (std::ranges::any_of(episode.streams, allowed) && has_reached(sink.match, episode.severity));
}

bool ends_episode(const Incident& incident) {
  return incident.resolved && (incident.episode.id.empty() || incident.episode.resolved);
}

bool wants(const SinkConfig& sink, const IncidentEvent& event) {
  const Incident& incident = event.incident;
  const bool ends = event.type == IncidentEvent::Type::resolved;
  if (event.type == IncidentEvent::Type::progressed) return false;
  if (incident.severity == Severity::info && !wants_info(sink, ends)) return false;
  if (!ends) return !event.muted && matches(sink, incident);

  // Whoever keeps an alert open must hear of its end, and those who page must hear of it during a mute too.
  if (follows_episodes(sink)) return ends_episode(incident) && !(event.muted && incident.episode.id.empty());
  if (sink.audience() == Audience::alertmanager) return may_have_matched(sink, incident);
  return !event.muted && (std::holds_alternative<WebhookSink>(sink.target) ? may_have_matched(sink, incident)
                                                                           : matches(sink, incident));
}

std::vector<std::string> queues_of(const SinkConfig& sink) {
  std::vector<std::string> queues{sink.name};
  if (const auto* alertmanager = std::get_if<AlertmanagerSink>(&sink.target)) {
    while (queues.size() < alertmanager->urls.size())
      queues.push_back(fmt::format("{}/{}", sink.name, queues.size() + 1));
  }
  return queues;
}

}  // namespace oddline
