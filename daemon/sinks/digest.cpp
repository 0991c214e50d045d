#include "daemon/sinks/digest.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "daemon/sinks/routing.h"
#include "pipeline/text/hash.h"

namespace oddline {
namespace {

constexpr std::size_t kLinesShown = 9;
constexpr std::size_t kDigestStreams = 8;

}  // namespace

void Digest::add(const QueuedAlert& alert) {
  const Incident& incident = alert.incident;
  if (empty()) whole_.opened = alert.queued;
  whole_.last_seen = alert.queued;
  sequences_.push_back(alert.sequence);
  if (incident.resolved) resolved_ids_.insert(incident.id);
  whole_.severity = std::max(whole_.severity, severity_to_people(incident));
  const bool is_new = ids_.insert(incident.id).second;
  if (is_new) whole_.count += incident.count;
  if (subject_ == Of::storm) {
    if (is_new) add_finding(incident, incident.lead());
    return;
  }
  for (const Finding& finding : incident.findings) {
    if (findings_.insert(hash_text(incident.stream + finding.pattern + finding.text)).second)
      add_finding(incident, finding);
  }
}

void Digest::add_finding(const Incident& incident, const Finding& finding) {
  ++findings_by_stream_[incident.stream];
  strongest_.push_back({.kind = finding.kind,
                        .severity = finding.severity,
                        .title = fmt::format("[{}] {}", incident.stream, title_of(finding)),
                        .text = fmt::format("[{}] {}", incident.stream, finding.text),
                        .reason = finding.reason,
                        .time = finding.time,
                        .score = finding.score,
                        .threshold = finding.threshold,
                        .rest = finding.score});
  std::ranges::stable_sort(strongest_, std::greater(),
                           [](const Finding& kept) { return std::pair(kept.severity, kept.score); });
  if (strongest_.size() > kLinesShown) {
    strongest_.pop_back();
    ++whole_.omitted;
  }
}

std::string Digest::overview() const {
  std::vector<std::pair<std::string, std::size_t>> streams(findings_by_stream_.begin(),
                                                           findings_by_stream_.end());
  std::ranges::stable_sort(streams, std::greater(), [](const auto& stream) { return stream.second; });
  std::vector<std::string> parts;
  for (const auto& [name, count] : streams | std::views::take(kDigestStreams)) {
    parts.push_back(fmt::format("{} in {}", count, name));
  }
  if (streams.size() > kDigestStreams) {
    parts.push_back(fmt::format("others in {} more streams", streams.size() - kDigestStreams));
  }
  const std::size_t count = strongest_.size() + whole_.omitted;
  return fmt::format("{} {}{} ({}){}", count, subject_ == Of::storm ? "more incident" : "line",
                     count == 1 ? "" : "s", fmt::join(parts, ", "),
                     resolved_ids_.empty() ? "" : fmt::format(", {} of them resolved", resolved_ids_.size()));
}

Notice Digest::notice(const std::string& id, const std::string& external_url) const {
  const bool storm = subject_ == Of::storm;
  Notice notice{.incident = whole_,
                .link = link_to(external_url, storm ? "episodes" : "incidents"),
                .condensed = {ids_.begin(), ids_.end()}};
  const std::string heading = storm ? "Alert storm" : "New since " + format_time(whole_.opened);
  notice.incident.id = id;
  notice.incident.findings = {{.severity = whole_.severity,
                               .title = fmt::format("{}: {}", heading, overview()),
                               .text = overview(),
                               .reason = storm ? "this route's alert budget is used up"
                                               : "they are new, but do not sound like trouble",
                               .time = whole_.opened}};
  std::ranges::copy(strongest_, std::back_inserter(notice.incident.findings));
  return notice;
}

}  // namespace oddline
