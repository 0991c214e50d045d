#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "storage/changes.h"
#include "storage/database.h"
#include "storage/stored_incident.h"

namespace oddline {

struct OutboxEntry {
  std::uint64_t sequence = 0;
  Time queued;
  IncidentEvent::Type type = IncidentEvent::Type::opened;
  Incident incident;
};

struct QueueStatus {
  std::size_t length = 0;
  std::uint64_t dropped = 0;  // Pushed out of a full queue, or unreadable, since this process started.
};

// What the readers of the queues keep over a restart, by queue and key.
using NoteName = std::pair<std::string, std::string>;
using Notes = std::map<NoteName, std::string>;

// The durable alert queues. Their sequence numbers are also held in memory, so that polling an empty queue
// costs nothing and a removal takes effect even while the disk is full. Thread-safe; one commit at a time.
//
// An entry borrows its findings from the incident table, so they are stored once however many events and
// queues there are. If it still waits when that incident is rewritten or dropped, the same commit gives it a
// copy.
class OutboxTable {
 public:
  // One commit's effect on the queues.
  struct Update {
    using Slot = std::pair<std::string, std::uint64_t>;
    std::vector<std::pair<Slot, std::string>> added;  // With the incident that it borrows from, if any.
    std::vector<Slot> copied;
    std::vector<Slot> dropped;
    std::size_t removals = 0;
    Notes notes;
  };

  // Call it whenever the database has been opened.
  void load(const Database& database);

  // Adds the writes that queue these events, drop the oldest past `max_length`, and record the removals.
  // `writes` must hold the incident table's. Readers see none of it until apply(), which must follow a
  // successful commit.
  Update prepare(const Database& database, const std::vector<EncodedEvent>& events, std::size_t max_length,
                 Time now, Writes& writes);
  void apply(const Update& update);

  // An entry that cannot be decoded is dropped, so that those behind it are delivered.
  std::vector<OutboxEntry> read(const Database& database, const std::string& queue, std::uint64_t after,
                                std::size_t limit, Unreadable& unreadable);
  void remove(const std::string& queue, const std::vector<std::uint64_t>& sequences);
  bool contains(const std::string& queue, std::uint64_t sequence) const;
  std::map<std::string, QueueStatus> status() const;

  Notes notes() const;
  void put_note(const NoteName& name, std::string value);

 private:
  struct Queue {
    std::map<std::uint64_t, std::string> sequences;  // With the id of the incident that it borrows from.
    std::uint64_t dropped = 0;
  };

  void copy_borrowed(const Database& database, Writes& writes, Update& update) const;
  void list(const Update::Slot& slot, const std::string& lender);
  bool unlist(const Update::Slot& slot);
  bool remove_locked(const std::string& queue, std::uint64_t sequence);

  mutable std::mutex mutex_;
  std::map<std::string, Queue> queues_;
  std::set<std::pair<std::string, Update::Slot>> borrowers_;  // By incident.
  std::vector<Update::Slot> removals_;                        // Not yet committed.
  Notes notes_;
  Notes changed_notes_;  // Not yet committed. An erased one is empty.
  std::uint64_t last_sequence_ = 0;
};

}  // namespace oddline
