#include "daemon/sinks/digest.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace oddline {
namespace {

constexpr std::size_t kLinesShown = 9;
constexpr std::size_t kStreamsShown = 8;

}  // namespace

void Digest::add(const QueuedAlert& alert) {
  const Incident& incident = alert.incident;
  if (empty()) whole_.opened = alert.queued;
  whole_.last_seen = alert.queued;
  sequences_.push_back(alert.sequence);
  if (incident.resolved) resolved_ids_.insert(incident.id);
  whole_.severity = std::max(whole_.severity, incident.severity);
  if (!ids_.insert(incident.id).second) return;

  whole_.count += incident.count;
  ++incidents_by_stream_[incident.stream];
  const Finding& lead = incident.lead();
  strongest_.push_back({.kind = lead.kind,
                        .text = fmt::format("[{}] {}", incident.stream, lead.text),
                        .reason = lead.reason,
                        .time = lead.time,
                        .score = lead.score,
                        .threshold = lead.threshold,
                        .rest = lead.score});
  std::ranges::stable_sort(strongest_, std::greater(), &Finding::score);
  if (strongest_.size() > kLinesShown) strongest_.pop_back();
}

std::string Digest::overview() const {
  std::vector<std::pair<std::string, std::size_t>> streams(incidents_by_stream_.begin(),
                                                           incidents_by_stream_.end());
  std::ranges::stable_sort(streams, std::greater(), [](const auto& stream) { return stream.second; });
  std::vector<std::string> parts;
  for (const auto& [name, count] : streams | std::views::take(kStreamsShown)) {
    parts.push_back(fmt::format("{} in {}", count, name));
  }
  if (streams.size() > kStreamsShown) {
    parts.push_back(fmt::format("others in {} more streams", streams.size() - kStreamsShown));
  }
  return fmt::format("{} more incident{} ({}){}", ids_.size(), ids_.size() == 1 ? "" : "s",
                     fmt::join(parts, ", "),
                     resolved_ids_.empty() ? "" : fmt::format(", {} of them resolved", resolved_ids_.size()));
}

Notice Digest::notice(const std::string& id, const std::string& external_url) const {
  Notice notice{
      .incident = whole_, .link = incident_link(external_url, ""), .condensed = {ids_.begin(), ids_.end()}};
  notice.incident.id = id;
  notice.incident.findings = {
      {.text = overview(), .reason = "this route's alert budget is used up", .time = whole_.opened}};
  std::ranges::copy(strongest_, std::back_inserter(notice.incident.findings));
  return notice;
}

}  // namespace oddline
