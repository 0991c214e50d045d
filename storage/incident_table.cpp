#include "storage/incident_table.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "pipeline/incidents/began.h"
#include "pipeline/model/ranking.h"
#include "pipeline/partition_name.h"
#include "pipeline/text/hash.h"
#include "pipeline/text/search.h"
#include "storage/changes.h"
#include "storage/format.h"

namespace oddline {
namespace {

// Keeps a commit small after the retention has been lowered.
constexpr std::size_t kMaxDroppedPerCommit = 10'000;

struct Summary {
  Time stored;
  Time began;
  Time last_seen;
  Kind kind;
  bool resolved;
  std::string_view id;
  std::string_view stream;
  std::string_view folded_text;
  std::string_view folded_headline;
  Severity severity = Severity::warning;
  std::string_view episode;
};

// The bits of a summary's flags. State format 1 has only the first.
constexpr std::uint8_t kResolved = 1;
constexpr std::uint8_t kInfo = 2;
constexpr std::uint8_t kNamesEpisode = 4;  // One that is not the incident's own id.
constexpr std::uint8_t kCritical = 8;
constexpr char kBeforeHeadline = '\0';

// Lists are in descending order of when each began, and then of its sequence.
using Place = std::pair<Time, std::uint64_t>;

std::string incident_key(std::string_view id) { return Encoder(KeySpace::incident).rest(id).take(); }

std::string summary_key(std::uint64_t sequence) {
  return Encoder(KeySpace::incident_summary).number(sequence).take();
}

std::string encode_summary(const Incident& incident, Time now) {
  Encoder out;
  for (const Time time : {now, began_of(incident), incident.last_seen}) out.time(time);
  const bool names_episode = incident.episode_id() != incident.id;
  out.byte(static_cast<std::uint8_t>(incident.kind));
  out.byte((incident.resolved ? kResolved : 0) | (incident.severity == Severity::info ? kInfo : 0) |
           (names_episode ? kNamesEpisode : 0) | (incident.severity == Severity::critical ? kCritical : 0));
  out.text(incident.id).text(incident.stream);
  if (names_episode) out.text(incident.episode_id());
  for (const Finding& finding : incident.findings) out.rest(fold_case(searched_text(finding)));
  out.rest(fold_case(incident.stream + kBeforeHeadline + incident.episode.headline));
  return out.take();
}

Summary decode_summary(std::string_view value) {
  Decoder in(value);
  Summary summary{in.time(), in.time(), in.time(), static_cast<Kind>(in.byte())};
  const std::uint8_t flags = in.byte();
  summary.resolved = (flags & kResolved) != 0;
  if ((flags & kInfo) != 0) summary.severity = Severity::info;
  if ((flags & kCritical) != 0) summary.severity = Severity::critical;
  summary.id = in.text();
  summary.stream = in.text();
  summary.episode = (flags & kNamesEpisode) != 0 ? in.text() : summary.id;
  const std::string_view text = in.rest();
  summary.folded_text = text.substr(0, text.rfind(kBeforeHeadline));
  summary.folded_headline = text.substr(summary.folded_text.size());
  return summary;
}

bool is_in_stream(const Summary& summary, const IncidentQuery& query) {
  return query.stream.empty() || query.stream == summary.stream ||
         (query.with_keyed_streams && (query.stream == configured_stream(summary.stream) ||
                                       query.stream == partitioned_stream(summary.stream)));
}

// The conditions that an incident and an episode both have.
bool matches_course(const auto& item, const IncidentQuery& query) {
  return query.resolved.value_or(item.resolved) == item.resolved &&
         query.severity.value_or(item.severity) == item.severity &&
         (!query.since || !item.resolved || item.last_seen >= *query.since) &&
         (!query.until || item.began <= *query.until);
}

// `search` is made of the query's text.
bool matches(const Summary& summary, const IncidentQuery& query, const Search& search) {
  const bool is_info = summary.severity == Severity::info;
  return !summary.id.empty() && is_in_stream(summary, query) && summary.id.starts_with(query.id_prefix) &&
         query.kind.value_or(summary.kind) == summary.kind && query.info.value_or(is_info) == is_info &&
         (query.episodes.empty() || query.episodes.contains(summary.episode)) &&
         matches_course(summary, query) && search.matches(summary.folded_text, summary.id);
}

// The summaries of one episode's incidents, taken together.
struct EpisodeSummary {
  std::string id;
  Time began = Time::max();
  Time last_seen = Time::min();
  std::uint64_t sequence = 0;  // Of the incident that began it.
  bool resolved = true;
  Severity severity = Severity::warning;
  bool is_in_stream = false;
  std::uint64_t missing_words = UINT64_MAX;

  Place place() const { return {began, sequence}; }
};

// Calls visit(summary, place) for each, the last to be stored first.
void for_each_summary(const Database& database, const auto& visit) {
  database.scan_back(Encoder(KeySpace::incident_summary).take(), summary_key(UINT64_MAX),
                     [&](std::string_view key, std::string_view value) {
                       const Summary summary = decode_summary(value);
                       visit(summary, Place(summary.began, Decoder(key.substr(1)).number()));
                       return true;
                     });
}

// What follows an incident that has expired has mostly expired too.
Place place_of(const Database& database, std::uint64_t sequence) {
  if (sequence == UINT64_MAX) return {Time::max(), sequence};
  const auto value = database.get(summary_key(sequence));
  return {value ? decode_summary(*value).began : Time::min(), sequence};
}

}  // namespace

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

void IncidentTable::summarise_again(Database& database) {
  constexpr std::size_t kSummariesPerCommit = 1000;
  Unreadable unreadable;
  Writes writes;
  for_each_summary(database, [&](const Summary& summary, Place place) {
    if (const auto stored = find(database, summary.id, unreadable))
      writes.push_back({summary_key(place.second), encode_summary(stored->incident, summary.stored)});
    if (writes.size() < kSummariesPerCommit) return;
    database.commit({&writes});
    writes.clear();
  });
  if (!writes.empty()) database.commit({&writes});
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
  const Search search(query.text);
  const Place after = place_of(database, query.before);
  std::map<Place, std::string, std::greater<>> ids;
  for_each_summary(database, [&](const Summary& summary, Place place) {
    const bool has_room = ids.size() < query.limit || (!ids.empty() && place > ids.rbegin()->first);
    if (place >= after || !has_room || !matches(summary, query, search)) return;
    ids.emplace(place, summary.id);
    if (ids.size() > query.limit) ids.erase(std::prev(ids.end()));
  });
  std::vector<StoredIncident> found;
  for (const auto& [place, id] : ids) {
    if (auto stored = find(database, id, unreadable)) found.push_back(std::move(*stored));
  }
  return found;
}

std::size_t IncidentTable::count(const Database& database, const IncidentQuery& query) {
  const Search search(query.text);
  std::size_t count = 0;
  for_each_summary(database,
                   [&](const Summary& summary, Place) { count += matches(summary, query, search) ? 1 : 0; });
  return count;
}

EpisodePage IncidentTable::list_episodes(const Database& database, const IncidentQuery& query) {
  const Search search(query.text);
  boost::unordered_flat_map<std::uint64_t, EpisodeSummary> episodes;
  // The page asks for the open or recent ones every few seconds, and they are few.
  const bool wants_few = query.resolved == false || query.since;
  if (wants_few) {
    const IncidentQuery lately{.resolved = query.resolved == false ? query.resolved : std::nullopt,
                               .since = query.since};
    for_each_summary(database, [&](const Summary& summary, Place) {
      if (matches_course(summary, lately)) episodes.try_emplace(hash_text(summary.episode));
    });
    if (episodes.empty()) return {};
  }
  for_each_summary(database, [&](const Summary& summary, Place place) {
    if (summary.id.empty() || summary.severity == Severity::info ||
        (wants_few && !episodes.contains(hash_text(summary.episode))))
      return;
    EpisodeSummary& episode = episodes[hash_text(summary.episode)];
    episode.id = summary.episode;
    std::tie(episode.began, episode.sequence) = std::min(episode.place(), place);
    episode.last_seen = std::max(episode.last_seen, summary.last_seen);
    episode.resolved = episode.resolved && summary.resolved;
    episode.severity = std::max(episode.severity, summary.severity);
    episode.is_in_stream = episode.is_in_stream || is_in_stream(summary, query);
    episode.missing_words &= search.missing_from(summary.folded_text, summary.id) &
                             search.missing_from(summary.folded_headline, summary.episode);
  });

  EpisodePage page;
  const Place after = place_of(database, query.before);
  std::vector<std::pair<Place, std::string_view>> found;
  for (const auto& [hash, episode] : episodes) {
    if (!episode.is_in_stream || episode.missing_words != 0 || !matches_course(episode, query)) continue;
    ++(episode.severity == Severity::critical ? page.critical : page.warning);
    if (episode.place() < after) found.emplace_back(episode.place(), episode.id);
  }
  const bool has_more = found.size() > query.limit;
  keep_first(found, query.limit, std::greater());
  for (const auto& [place, id] : found) page.ids.emplace_back(id);
  if (has_more && !found.empty()) page.next = found.back().first.second;
  return page;
}

}  // namespace oddline
