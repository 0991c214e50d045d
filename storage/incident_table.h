#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "pipeline/incidents/incident.h"
#include "storage/changes.h"
#include "storage/database.h"
#include "storage/stored_incident.h"

namespace oddline {

struct StoredIncident {
  Incident incident;
  bool muted = false;
  std::uint64_t sequence = 0;  // Ascending in the order that incidents were first stored.
};

// An incident must meet every condition that is set.
struct IncidentQuery {
  std::string id_prefix;
  std::string stream;
  bool with_keyed_streams = true;  // Whether those split from `stream` count as well.
  std::optional<Kind> kind;
  std::optional<bool> resolved;
  std::optional<Time> since;                    // It was still going on at this time, or later.
  std::optional<Time> until;                    // It had begun by this time.
  std::string text;                             // A Search, in its id, its stream and its findings.
  std::optional<bool> info;                     // Whether its severity is `info`.
  std::set<std::string, std::less<>> episodes;  // It is in one of these, unless there are none.
  std::optional<Severity> severity;
  std::uint64_t before = UINT64_MAX;  // It is listed after the one with this sequence.
  std::size_t limit = 100;
};

struct EpisodePage {
  std::vector<std::string> ids;       // The latest to begin comes first.
  std::optional<std::uint64_t> next;  // The `before` of the next page, if there is one.
  std::size_t critical = 0;           // These two count the episodes of all pages.
  std::size_t warning = 0;
};

// All of a finding that a search looks at.
std::string searched_text(const Finding& finding);

struct IncidentRetention {
  std::size_t max_count = 100'000;
  Duration max_age = std::chrono::days{90};  // Since it was last stored, by the wall clock.
};

// The stored incidents. Beside each is a short summary under its sequence number; lists search those
// and decode only what they return. Make a new one if the writes of update() are not committed.
class IncidentTable {
 public:
  explicit IncidentTable(const Database& database);

  // Adds the writes that store these events and drop what is past retention.
  void update(const std::vector<EncodedEvent>& events, const IncidentRetention& retention, Time now,
              Writes& writes);

  // Adds the writes that forget an incident. A blank summary keeps its place in the sequence.
  void withdraw(std::string_view id, Time now, Writes& writes) const;

  // Writes every summary anew from its incident, as this release has it. An unreadable one stays as it is.
  static void summarise_again(Database& database);

  std::size_t size() const { return next_ - first_; }

  static std::optional<StoredIncident> find(const Database& database, std::string_view id,
                                            Unreadable& unreadable);
  static std::set<std::string> streams_with_open_incidents(const Database& database);
  // The latest to begin comes first.
  static std::vector<StoredIncident> list(const Database& database, const IncidentQuery& query,
                                          Unreadable& unreadable);
  // Of all pages: `before` and `limit` do not apply.
  static std::size_t count(const Database& database, const IncidentQuery& query);
  // Here the query is about whole episodes: the words of its text may be in any of their incidents or in
  // their headline. It must set no `id_prefix`, `kind`, `info` or `episodes`.
  static EpisodePage list_episodes(const Database& database, const IncidentQuery& query);

 private:
  void drop_expired(std::size_t arriving, const IncidentRetention& retention, Time now, Writes& writes);

  const Database& database_;
  std::uint64_t first_;  // Sequences from first_ up to next_ are stored, without gaps.
  std::uint64_t next_;
};

}  // namespace oddline
