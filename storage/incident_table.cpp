#include "storage/incident_table.h"

#include <algorithm>
#include <map>

#include "pipeline/partition_name.h"
#include "pipeline/text/search.h"
#include "storage/changes.h"
#include "storage/format.h"

namespace oddline {
namespace {

// Keeps a commit small after the retention has been lowered.
constexpr std::size_t kMaxDroppedPerCommit = 10'000;

struct Summary {
  Time stored;
  Time opened;
  Time last_seen;
  Kind kind;
  bool resolved;
  std::string_view id;
  std::string_view stream;
  std::string_view folded_text;
  bool info = false;
  std::string_view episode;
};

// The bits of a summary's flags. State format 1 has only the first.
constexpr std::uint8_t kResolved = 1;
constexpr std::uint8_t kInfo = 2;
constexpr std::uint8_t kNamesEpisode = 4;  // One that is not the incident's own id.

std::string incident_key(std::string_view id) { return Encoder(KeySpace::incident).rest(id).take(); }

std::string summary_key(std::uint64_t sequence) {
  return Encoder(KeySpace::incident_summary).number(sequence).take();
}

// All that a list shows of it, and its header as a pattern spells that.
std::string searched_text(const Finding& finding) {
  std::string text = finding.text + '\n' + (finding.kind == Kind::unusual ? finding.reason : finding.title);
  for (const auto& [key, value] :
       {std::pair{" level=", &finding.level}, std::pair{" program=", &finding.program},
        std::pair{" host=", &finding.host}}) {
    if (!value->empty()) text.append(key).append(*value);
  }
  return text + '\n';
}

std::string encode_summary(const Incident& incident, Time now) {
  Encoder out;
  for (const Time time : {now, incident.opened, incident.last_seen}) out.time(time);
  const bool names_episode = incident.episode_id() != incident.id;
  out.byte(static_cast<std::uint8_t>(incident.kind));
  out.byte((incident.resolved ? kResolved : 0) | (incident.severity == Severity::info ? kInfo : 0) |
           (names_episode ? kNamesEpisode : 0));
  out.text(incident.id).text(incident.stream);
  if (names_episode) out.text(incident.episode_id());
  for (const Finding& finding : incident.findings) out.rest(fold_case(searched_text(finding)));
  out.rest(fold_case(incident.stream));
  return out.take();
}

Summary decode_summary(std::string_view value) {
  Decoder in(value);
  Summary summary{in.time(), in.time(), in.time(), static_cast<Kind>(in.byte())};
  const std::uint8_t flags = in.byte();
  summary.resolved = (flags & kResolved) != 0;
  summary.info = (flags & kInfo) != 0;
  summary.id = in.text();
  summary.stream = in.text();
  summary.episode = (flags & kNamesEpisode) != 0 ? in.text() : summary.id;
  summary.folded_text = in.rest();
  return summary;
}

// `search` is made of the query's text.
bool matches(const Summary& summary, const IncidentQuery& query, const Search& search) {
  return !summary.id.empty() &&
         (query.stream.empty() || query.stream == summary.stream ||
          (query.with_keyed_streams && (query.stream == configured_stream(summary.stream) ||
                                        query.stream == partitioned_stream(summary.stream)))) &&
         summary.id.starts_with(query.id_prefix) && query.kind.value_or(summary.kind) == summary.kind &&
         query.resolved.value_or(summary.resolved) == summary.resolved &&
         query.info.value_or(summary.info) == summary.info &&
         (query.episodes.empty() || query.episodes.contains(summary.episode)) &&
         (!query.since || !summary.resolved || summary.last_seen >= *query.since) &&
         (!query.until || summary.opened <= *query.until) && search.matches(summary.folded_text, summary.id);
}

}  // namespace

IncidentTable::IncidentTable(const Database& database)
    : database_(database),
      first_(database.counter("first_incident")),
      next_(database.counter("next_incident")) {}

void IncidentTable::update(const std::vector<EncodedEvent>& events, const IncidentRetention& retention,
                           Time now, Writes& writes) {
  const auto before = std::pair(first_, next_);
  std::map<std::string_view, const EncodedEvent*> latest;
  std::vector<std::string_view> order;
  for (const EncodedEvent& event : events) {
    const std::string_view id = event.routed.event.incident.id;
    if (latest.insert_or_assign(id, &event).second) order.push_back(id);
  }
  std::map<std::string_view, std::uint64_t> sequences;
  for (const std::string_view id : order) {
    if (const auto stored = database_.get(incident_key(id))) sequences[id] = Decoder(*stored).number();
  }
  drop_expired(order.size() - sequences.size(), retention, now, writes);

  for (const std::string_view id : order) {
    const IncidentEvent& event = latest[id]->routed.event;
    const auto known = sequences.find(id);
    const std::uint64_t sequence =
        known != sequences.end() && known->second >= first_ ? known->second : next_++;
    writes.push_back({incident_key(id), Encoder().number(sequence).byte(event.muted ? 1 : 0).take(),
                      latest[id]->incident});
    writes.push_back({summary_key(sequence), encode_summary(event.incident, now)});
  }
  if (before == std::pair(first_, next_)) return;
  writes.push_back(Database::set_counter("first_incident", first_));
  writes.push_back(Database::set_counter("next_incident", next_));
}

void IncidentTable::withdraw(std::string_view id, Time now, Writes& writes) const {
  const auto stored = database_.get(incident_key(id));
  if (!stored) return;
  writes.push_back({incident_key(id)});
  writes.push_back({summary_key(Decoder(*stored).number()), encode_summary({.resolved = true}, now)});
}

void IncidentTable::drop_expired(std::size_t arriving, const IncidentRetention& retention, Time now,
                                 Writes& writes) {
  for (std::size_t dropped = 0; first_ < next_ && dropped < kMaxDroppedPerCommit; ++dropped, ++first_) {
    const auto value = database_.get(summary_key(first_));
    if (!value) throw DamagedState("an incident is missing");
    const Summary summary = decode_summary(*value);
    if (size() + arriving <= retention.max_count && now - summary.stored <= retention.max_age) break;
    writes.push_back({incident_key(summary.id)});
    writes.push_back({summary_key(first_)});
  }
}

std::optional<StoredIncident> IncidentTable::find(const Database& database, std::string_view id,
                                                  Unreadable& unreadable) {
  const auto value = database.get(incident_key(id));
  if (!value) return std::nullopt;
  try {
    Decoder in(*value);
    const std::uint64_t sequence = in.number();
    const bool muted = in.byte() != 0;
    return StoredIncident{.incident = decode_incident(in.rest()), .muted = muted, .sequence = sequence};
  } catch (const DamagedState& error) {
    unreadable.note("incident " + std::string(id), error);
    return std::nullopt;
  }
}

std::set<std::string> IncidentTable::streams_with_open_incidents(const Database& database) {
  std::set<std::string> streams;
  database.scan(Encoder(KeySpace::incident_summary).take(), [&](std::string_view, std::string_view value) {
    if (const Summary summary = decode_summary(value); !summary.resolved) streams.emplace(summary.stream);
    return true;
  });
  return streams;
}

std::vector<StoredIncident> IncidentTable::list(const Database& database, const IncidentQuery& query,
                                                Unreadable& unreadable) {
  std::vector<StoredIncident> found;
  if (query.before == 0 || query.limit == 0) return found;
  const Search search(query.text);
  // An episode's newest incident may lie on an earlier page, so that search starts from the top.
  std::set<std::string> episodes_met;
  const std::string first_wanted = summary_key(query.before - 1);
  database.scan_back(
      Encoder(KeySpace::incident_summary).take(),
      query.one_per_episode ? summary_key(UINT64_MAX) : first_wanted,
      [&](std::string_view key, std::string_view value) {
        const Summary summary = decode_summary(value);
        if (!matches(summary, query, search)) return true;
        if (query.one_per_episode && (!episodes_met.emplace(summary.episode).second || key > first_wanted))
          return true;
        if (auto stored = find(database, summary.id, unreadable)) found.push_back(std::move(*stored));
        return found.size() < query.limit;
      });
  return found;
}

std::size_t IncidentTable::count(const Database& database, const IncidentQuery& query) {
  const Search search(query.text);
  std::size_t count = 0;
  database.scan(Encoder(KeySpace::incident_summary).take(), [&](std::string_view, std::string_view value) {
    count += matches(decode_summary(value), query, search) ? 1 : 0;
    return true;
  });
  return count;
}

}  // namespace oddline
