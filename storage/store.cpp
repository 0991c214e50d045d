#include "storage/store.h"

#include <mutex>
#include <ranges>

#include "storage/backup.h"
#include "storage/migrations.h"

namespace oddline {
namespace {

// An incident that opens and resolves between two commits has two events with the same findings.
void encode_each_incident_once(std::vector<EncodedEvent>& events) {
  std::map<std::string_view, const Incident*> latest;
  for (EncodedEvent& event : events | std::views::reverse) {
    const Incident& incident = event.routed.event.incident;
    const auto [stored, is_latest] = latest.try_emplace(incident.id, &incident);
    event.is_as_stored = is_latest || incident.findings == stored->second->findings;
    if (is_latest || (!event.is_as_stored && !event.routed.queues.empty()))
      event.incident = encode_incident(incident);
  }
}

}  // namespace

Store::Store(StatePaths paths, rocksdb::Env* env) : paths_(std::move(paths)), env_(env) {
  finish_restore(paths_);
  std::filesystem::remove_all(paths_.snapshot());
  open();
}

void Store::open() {
  const std::unique_lock lock(open_mutex_);
  incidents_.reset();
  database_.reset();
  database_ = std::make_unique<Database>(paths_.database(), env_);
  migrate(*database_);
  outbox_.load(*database_);
  incident_count_ = incidents_.emplace(*database_).size();
}

const Database& Store::database() const {
  if (!database_) throw std::runtime_error("the state is closed until it can be written again");
  return *database_;
}

void Store::commit(const std::vector<const Changes*>& changes, const StoreLimits& limits, Time now) {
  if (must_reopen_) {
    // The old handle still serves reads, so keep it until a new one is likely to open.
    Database::check_room(paths_.database(), env_);
    open();
  }
  must_reopen_ = true;
  database_->check_writable();

  Writes writes;
  std::vector<const Writes*> parts;
  std::vector<EncodedEvent> events;
  for (const Changes* part : changes) {
    if (!part->writes().empty()) parts.push_back(&part->writes());
    for (const std::string& id : part->withdrawn) incidents_->withdraw(id, now, writes);
    for (const RoutedEvent& routed : part->events) events.push_back({routed});
  }
  encode_each_incident_once(events);
  incidents_->update(events, limits.incidents, now, writes);
  const OutboxTable::Update update =
      outbox_.prepare(*database_, events, limits.max_queue_length, now, writes);
  if (!writes.empty()) parts.push_back(&writes);
  if (!parts.empty()) database_->commit(parts);
  outbox_.apply(update);
  incident_count_ = incidents_->size();
  must_reopen_ = false;
}

void Store::read_state(std::string_view stream, const StateVisitor& visit) const {
  const std::shared_lock lock(open_mutex_);
  oddline::read_state(database(), stream, visit);
}

std::map<OriginKey, SavedPosition> Store::read_positions(std::string_view stream) const {
  const std::shared_lock lock(open_mutex_);
  return oddline::read_positions(database(), stream);
}

Writes Store::read_writes(std::string_view stream) const {
  const std::shared_lock lock(open_mutex_);
  return oddline::read_writes(database(), stream);
}

std::set<std::string> Store::streams_with_positions() const {
  const std::shared_lock lock(open_mutex_);
  return oddline::streams_with_positions(database());
}

std::vector<Deploy> Store::read_deploys() const {
  const std::shared_lock lock(open_mutex_);
  return oddline::read_deploys(database());
}

std::optional<StoredIncident> Store::find_incident(std::string_view id) const {
  const std::shared_lock lock(open_mutex_);
  return IncidentTable::find(database(), id, unreadable_);
}

EpisodePage Store::list_episodes(const IncidentQuery& query) const {
  const std::shared_lock lock(open_mutex_);
  return IncidentTable::list_episodes(database(), query);
}

std::vector<StoredIncident> Store::list_incidents(const IncidentQuery& query) const {
  const std::shared_lock lock(open_mutex_);
  return IncidentTable::list(database(), query, unreadable_);
}

std::size_t Store::incident_count(const IncidentQuery& query) const {
  const std::shared_lock lock(open_mutex_);
  return IncidentTable::count(database(), query);
}

std::set<std::string> Store::streams_with_open_incidents() const {
  const std::shared_lock lock(open_mutex_);
  return IncidentTable::streams_with_open_incidents(database());
}

std::vector<OutboxEntry> Store::read_queue(const std::string& queue, std::uint64_t after,
                                           std::size_t limit) const {
  const std::shared_lock lock(open_mutex_);
  return outbox_.read(database(), queue, after, limit, unreadable_);
}

void Store::remove_from_queue(const std::string& queue, const std::vector<std::uint64_t>& sequences) {
  outbox_.remove(queue, sequences);
}

std::map<std::string, QueueStatus> Store::queues() const { return outbox_.status(); }

std::filesystem::path Store::snapshot() const {
  const std::shared_lock lock(open_mutex_);
  std::filesystem::remove_all(paths_.snapshot());
  // RocksDB would create it readable by all, so it goes inside a directory that is not.
  make_private_directory(paths_.snapshot());
  database().snapshot(StatePaths{paths_.snapshot()}.database());
  return paths_.snapshot();
}

}  // namespace oddline
