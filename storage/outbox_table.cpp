#include "storage/outbox_table.h"

#include <algorithm>

#include "storage/format.h"
#include "storage/incident_table.h"

namespace oddline {
namespace {

std::string entry_key(std::string_view queue, std::uint64_t sequence) {
  return Encoder(KeySpace::outbox).text(queue).number(sequence).take();
}

// In place of an event's type. The incident's id follows, then the type, then all of it but its findings.
constexpr std::uint8_t kBorrows = 0x80;

std::string encode_borrower(const IncidentEvent& event, Time now) {
  return Encoder()
      .time(now)
      .byte(kBorrows)
      .text(event.incident.id)
      .rest(encode_alert(event.type, encode_head(event.incident)))
      .take();
}

// The id of the incident that an entry borrows from. Empty if it does not, or is damaged.
std::string lender_of(std::string_view value) {
  try {
    Decoder in(value);
    in.time();
    return in.byte() == kBorrows ? std::string(in.text()) : "";
  } catch (const DamagedState&) {
    return {};
  }
}

// Throws DamagedState. Empty if there is no such entry.
std::optional<OutboxEntry> read_entry(const Database& database, const std::string& queue,
                                      std::uint64_t sequence, Unreadable& unreadable) {
  const std::string key = entry_key(queue, sequence);
  const auto value = database.get(key);
  if (!value) return std::nullopt;
  Decoder in(*value);
  const Time queued = in.time();
  std::vector<Finding> findings;
  if (const std::string id = lender_of(*value); !id.empty()) {
    if (auto lender = IncidentTable::find(database, id, unreadable))
      findings = std::move(lender->incident.findings);
    if (database.get(key) != value)
      return read_entry(database, queue, sequence, unreadable);  // A commit came between.
    in.byte();
    in.text();
  }
  IncidentEvent alert = decode_alert(in.rest(), std::move(findings));
  return OutboxEntry{sequence, queued, alert.type, std::move(alert.incident)};
}

}  // namespace

void OutboxTable::load(const Database& database) {
  const std::lock_guard lock(mutex_);
  last_sequence_ = std::max(last_sequence_, database.counter("last_alert"));
  for (auto& [name, queue] : queues_) queue.sequences.clear();
  borrowers_.clear();
  database.scan(Encoder(KeySpace::outbox).take(), [this](std::string_view key, std::string_view value) {
    Decoder in(key.substr(1));
    list({std::string(in.text()), in.number()}, lender_of(value));
    return true;
  });
  for (const Update::Slot& slot : removals_) unlist(slot);
  database.scan(Encoder(KeySpace::note).take(), [this](std::string_view key, std::string_view value) {
    Decoder in(key.substr(1));
    const NoteName name{std::string(in.text()), std::string(in.rest())};
    if (!changed_notes_.contains(name)) notes_[name] = value;
    return true;
  });
}

void OutboxTable::list(const Update::Slot& slot, const std::string& lender) {
  queues_[slot.first].sequences[slot.second] = lender;
  if (!lender.empty()) borrowers_.emplace(lender, slot);
}

bool OutboxTable::unlist(const Update::Slot& slot) {
  const auto entry = queues_[slot.first].sequences.extract(slot.second);
  if (entry) borrowers_.erase({entry.mapped(), slot});
  return !entry.empty();
}

void OutboxTable::copy_borrowed(const Database& database, Writes& writes, Update& update) const {
  Unreadable unreadable;
  std::set<std::string> changing;
  for (const Write& write : writes) {
    if (!borrowers_.empty() && write.key.starts_with(static_cast<char>(KeySpace::incident)))
      changing.insert(write.key.substr(1));
  }
  for (const std::string& id : changing) {
    for (auto next = borrowers_.lower_bound({id, {}}); next != borrowers_.end() && next->first == id;
         ++next) {
      const auto& [queue, sequence] = update.copied.emplace_back(next->second);
      Write& write = writes.emplace_back(Write{entry_key(queue, sequence), ""});
      try {
        if (const auto entry = read_entry(database, queue, sequence, unreadable))
          write.value = Encoder()
                            .time(entry->queued)
                            .rest(encode_alert(entry->type, encode_incident(entry->incident)))
                            .take();
      } catch (const DamagedState&) {
        continue;  // It is left empty, and its reader reports it.
      }
    }
  }
}

OutboxTable::Update OutboxTable::prepare(const Database& database, const std::vector<EncodedEvent>& events,
                                         std::size_t max_length, Time now, Writes& writes) {
  const std::lock_guard lock(mutex_);
  Update update{.removals = removals_.size(), .notes = changed_notes_};
  copy_borrowed(database, writes, update);
  for (const auto& [name, sequence] : removals_) writes.push_back({entry_key(name, sequence)});
  for (const auto& [name, value] : changed_notes_) {
    writes.push_back({Encoder(KeySpace::note).text(name.first).rest(name.second).take(),
                      value.empty() ? std::nullopt : std::optional(value)});
  }

  std::map<std::string, std::vector<std::uint64_t>> arrivals;
  for (const auto& [routed, borrows, incident] : events) {
    if (routed.queues.empty()) continue;
    ++last_sequence_;
    const std::string start = borrows ? encode_borrower(routed.event, now)
                                      : Encoder().time(now).rest(encode_alert(routed.event.type, {})).take();
    for (const std::string& name : routed.queues) {
      writes.push_back({entry_key(name, last_sequence_), start, borrows ? std::string_view() : incident});
      arrivals[name].push_back(last_sequence_);
      update.added.emplace_back(Update::Slot(name, last_sequence_), borrows ? routed.event.incident.id : "");
    }
  }
  if (!arrivals.empty()) writes.push_back(Database::set_counter("last_alert", last_sequence_));

  for (const auto& [name, arriving] : arrivals) {
    const auto& waiting = queues_[name].sequences;
    auto old = waiting.begin();
    auto fresh = arriving.begin();
    for (std::size_t length = waiting.size() + arriving.size(); length > max_length; --length) {
      const std::uint64_t oldest = old != waiting.end() ? (old++)->first : *fresh++;
      writes.push_back({entry_key(name, oldest)});
      update.dropped.emplace_back(name, oldest);
    }
  }
  return update;
}

void OutboxTable::apply(const Update& update) {
  const std::lock_guard lock(mutex_);
  removals_.erase(removals_.begin(), removals_.begin() + static_cast<std::ptrdiff_t>(update.removals));
  for (const auto& [name, value] : update.notes) {
    if (changed_notes_.at(name) == value) changed_notes_.erase(name);
  }
  for (const Update::Slot& slot : update.copied) {
    if (unlist(slot)) list(slot, "");
  }
  for (const auto& [slot, lender] : update.added) list(slot, lender);
  for (const Update::Slot& slot : update.dropped) queues_[slot.first].dropped += unlist(slot) ? 1 : 0;
}

std::vector<OutboxEntry> OutboxTable::read(const Database& database, const std::string& queue,
                                           std::uint64_t after, std::size_t limit, Unreadable& unreadable) {
  std::vector<OutboxEntry> entries;
  while (entries.size() < limit) {
    {
      const std::lock_guard lock(mutex_);
      const auto found = queues_.find(queue);
      if (found == queues_.end()) break;
      const auto next = found->second.sequences.upper_bound(after);
      if (next == found->second.sequences.end()) break;
      after = next->first;
    }
    try {
      // A commit may have just dropped it.
      if (auto entry = read_entry(database, queue, after, unreadable)) entries.push_back(*std::move(entry));
    } catch (const DamagedState& error) {
      unreadable.note("alert " + std::to_string(after) + " for " + queue, error);
      const std::lock_guard lock(mutex_);
      if (remove_locked(queue, after)) ++queues_[queue].dropped;
    }
  }
  return entries;
}

void OutboxTable::remove(const std::string& queue, const std::vector<std::uint64_t>& sequences) {
  const std::lock_guard lock(mutex_);
  for (const std::uint64_t sequence : sequences) remove_locked(queue, sequence);
}

bool OutboxTable::remove_locked(const std::string& queue, std::uint64_t sequence) {
  if (!unlist({queue, sequence})) return false;
  removals_.emplace_back(queue, sequence);
  return true;
}

bool OutboxTable::contains(const std::string& queue, std::uint64_t sequence) const {
  const std::lock_guard lock(mutex_);
  const auto found = queues_.find(queue);
  return found != queues_.end() && found->second.sequences.contains(sequence);
}

Notes OutboxTable::notes() const {
  const std::lock_guard lock(mutex_);
  return notes_;
}

void OutboxTable::put_note(const NoteName& name, std::string value) {
  const std::lock_guard lock(mutex_);
  notes_.erase(name);
  if (!value.empty()) notes_[name] = value;
  changed_notes_[name] = std::move(value);
}

std::map<std::string, QueueStatus> OutboxTable::status() const {
  const std::lock_guard lock(mutex_);
  std::map<std::string, QueueStatus> status;
  for (const auto& [name, queue] : queues_) status[name] = {queue.sequences.size(), queue.dropped};
  return status;
}

}  // namespace oddline
