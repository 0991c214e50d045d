#include "storage/outbox_table.h"

#include <algorithm>

#include "storage/format.h"

namespace oddline {
namespace {

std::string entry_key(std::string_view queue, std::uint64_t sequence) {
  return Encoder(KeySpace::outbox).text(queue).number(sequence).take();
}

}  // namespace

void OutboxTable::load(const Database& database) {
  const std::lock_guard lock(mutex_);
  last_sequence_ = std::max(last_sequence_, database.counter("last_alert"));
  for (auto& [name, queue] : queues_) queue.sequences.clear();
  database.scan(Encoder(KeySpace::outbox).take(), [this](std::string_view key, std::string_view) {
    Decoder in(key.substr(1));
    Queue& queue = queues_[std::string(in.text())];
    queue.sequences.insert(in.number());
    return true;
  });
  for (const auto& [name, sequence] : removals_) queues_[name].sequences.erase(sequence);
  database.scan(Encoder(KeySpace::note).take(), [this](std::string_view key, std::string_view value) {
    Decoder in(key.substr(1));
    const NoteName name{std::string(in.text()), std::string(in.rest())};
    if (!changed_notes_.contains(name)) notes_[name] = value;
    return true;
  });
}

OutboxTable::Update OutboxTable::prepare(const std::vector<EncodedEvent>& events, std::size_t max_length,
                                         Time now, Writes& writes) {
  const std::lock_guard lock(mutex_);
  Update update{.removals = removals_.size(), .notes = changed_notes_};
  for (const auto& [name, sequence] : removals_) writes.push_back({entry_key(name, sequence)});
  for (const auto& [name, value] : changed_notes_) {
    writes.push_back({Encoder(KeySpace::note).text(name.first).rest(name.second).take(),
                      value.empty() ? std::nullopt : std::optional(value)});
  }

  std::map<std::string, std::vector<std::uint64_t>> arrivals;
  for (const auto& [routed, incident] : events) {
    if (routed.queues.empty()) continue;
    ++last_sequence_;
    const std::string start = Encoder().time(now).rest(encode_alert(routed.event.type, {})).take();
    for (const std::string& name : routed.queues) {
      writes.push_back({entry_key(name, last_sequence_), start, incident});
      arrivals[name].push_back(last_sequence_);
      update.added.emplace_back(name, last_sequence_);
    }
  }
  if (!arrivals.empty()) writes.push_back(Database::set_counter("last_alert", last_sequence_));

  for (const auto& [name, arriving] : arrivals) {
    const std::set<std::uint64_t>& waiting = queues_[name].sequences;
    auto old = waiting.begin();
    auto fresh = arriving.begin();
    for (std::size_t length = waiting.size() + arriving.size(); length > max_length; --length) {
      const std::uint64_t oldest = old != waiting.end() ? *old++ : *fresh++;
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
  for (const auto& [name, sequence] : update.added) queues_[name].sequences.insert(sequence);
  for (const auto& [name, sequence] : update.dropped) {
    Queue& queue = queues_[name];
    queue.dropped += queue.sequences.erase(sequence);
  }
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
      after = *next;
    }
    const auto value = database.get(entry_key(queue, after));
    if (!value) continue;  // A commit has just dropped it.
    try {
      Decoder in(*value);
      const Time queued = in.time();
      IncidentEvent alert = decode_alert(in.rest());
      entries.push_back({after, queued, alert.type, std::move(alert.incident)});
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
  if (queues_[queue].sequences.erase(sequence) == 0) return false;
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
