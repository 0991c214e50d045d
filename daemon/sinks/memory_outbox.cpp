#include "daemon/sinks/memory_outbox.h"

namespace oddline {

void MemoryOutbox::add(const std::string& queue, const IncidentEvent& event, Time now) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t sequence = ++last_sequence_;
  queues_[queue][sequence] = {sequence, now, event.type, event.incident};
}

std::vector<QueuedAlert> MemoryOutbox::read(const std::string& queue, std::uint64_t after,
                                            std::size_t limit) {
  const std::lock_guard lock(mutex_);
  const auto& stored = queues_[queue];
  std::vector<QueuedAlert> alerts;
  for (auto next = stored.upper_bound(after); next != stored.end() && alerts.size() < limit; ++next) {
    alerts.push_back(next->second);
  }
  return alerts;
}

void MemoryOutbox::remove(const std::string& queue, const std::vector<std::uint64_t>& sequences) {
  const std::lock_guard lock(mutex_);
  for (const std::uint64_t sequence : sequences) queues_[queue].erase(sequence);
}

bool MemoryOutbox::has_lost(const std::string& queue, std::uint64_t sequence) {
  const std::lock_guard lock(mutex_);
  return !queues_[queue].contains(sequence);
}

std::map<std::string, std::string> MemoryOutbox::notes(const std::string& queue, std::string_view prefix) {
  const std::lock_guard lock(mutex_);
  std::map<std::string, std::string> notes = notes_[queue];
  std::erase_if(notes, [&](const auto& note) { return !note.first.starts_with(prefix); });
  return notes;
}

void MemoryOutbox::put_note(const std::string& queue, const std::string& key, std::string value) {
  const std::lock_guard lock(mutex_);
  notes_[queue].erase(key);
  if (!value.empty()) notes_[queue][key] = std::move(value);
}

}  // namespace oddline
