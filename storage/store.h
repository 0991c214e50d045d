#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <string>
#include <vector>

#include "storage/changes.h"
#include "storage/incident_table.h"
#include "storage/outbox_table.h"
#include "storage/state_directory.h"

namespace oddline {

struct StoreLimits {
  IncidentRetention incidents;
  std::size_t max_queue_length = 10'000;
};

// Everything that the daemon keeps. Thread-safe, but commits must not overlap. Every method throws on
// failure: DamagedState if the stored bytes are at fault. But an incident or alert that cannot be decoded is
// noted in unreadable() and skipped, so that it hides no other.
class Store {
 public:
  // Puts a staged restore in place, then opens and migrates the database. The caller holds the StateLock.
  // `env`, if not null, stands in for the file system.
  explicit Store(StatePaths paths, rocksdb::Env* env = nullptr);

  // Stores all of the changes or none, durably; with nothing to store it writes nothing. If it fails, the
  // same changes may be passed again, and succeed once the disk does.
  void commit(const std::vector<const Changes*>& changes, const StoreLimits& limits, Time now);

  // Whether a commit is likely to find space.
  bool has_room() const { return Database::has_room(paths_.database()); }

  void read_state(std::string_view stream, const StateVisitor& visit) const;
  std::map<OriginKey, SavedPosition> read_positions(std::string_view stream) const;
  Writes read_writes(std::string_view stream) const;
  std::set<std::string> streams_with_positions() const;
  std::vector<Deploy> read_deploys() const;

  std::optional<StoredIncident> find_incident(std::string_view id) const;
  std::vector<StoredIncident> list_incidents(const IncidentQuery& query) const;
  EpisodePage list_episodes(const IncidentQuery& query) const;
  std::size_t incident_count() const { return incident_count_; }
  std::size_t incident_count(const IncidentQuery& query) const;
  std::set<std::string> streams_with_open_incidents() const;

  std::vector<OutboxEntry> read_queue(const std::string& queue, std::uint64_t after, std::size_t limit) const;
  // Takes effect at once, and is made durable by the next commit.
  void remove_from_queue(const std::string& queue, const std::vector<std::uint64_t>& sequences);
  bool is_queued(const std::string& queue, std::uint64_t sequence) const {
    return outbox_.contains(queue, sequence);
  }
  std::map<std::string, QueueStatus> queues() const;
  Notes read_notes() const { return outbox_.notes(); }
  // Like a removal, it takes effect at once and is made durable by the next commit. An empty value erases.
  void put_note(const NoteName& name, std::string value) { outbox_.put_note(name, std::move(value)); }

  Unreadable& unreadable() const { return unreadable_; }

  // Copies the last commit to StatePaths::snapshot(), in place of an earlier copy, and returns that path.
  std::filesystem::path snapshot() const;

 private:
  void open();
  const Database& database() const;

  StatePaths paths_;
  rocksdb::Env* env_;
  mutable std::shared_mutex open_mutex_;  // Held exclusively to replace the database.
  std::unique_ptr<Database> database_;
  std::optional<IncidentTable> incidents_;  // Used by commits only.
  std::atomic<std::size_t> incident_count_ = 0;
  mutable OutboxTable outbox_;  // Reading drops what is unreadable.
  mutable Unreadable unreadable_;
  bool must_reopen_ = false;
};

}  // namespace oddline
