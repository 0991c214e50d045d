#include "daemon/engine/stored_outbox.h"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace oddline {
namespace {

// Routes see the store's sequence numbers this far apart. Alerts in memory take the numbers between.
constexpr std::uint64_t kSpacing = 1 << 20;

bool is_stored(std::uint64_t sequence) { return sequence % kSpacing == 0; }

}  // namespace

std::vector<QueuedAlert> StoredOutbox::read(const std::string& queue, std::uint64_t after,
                                            std::size_t limit) {
  std::vector<QueuedAlert> alerts;
  try {
    for (OutboxEntry& entry : store_.read_queue(queue, after / kSpacing, limit))
      alerts.push_back({entry.sequence * kSpacing, entry.queued, entry.type, std::move(entry.incident)});
  } catch (const std::exception& error) {
    // They stay queued, and the route reads again when it is next woken.
    spdlog::error("cannot read the alerts queued for {}: {}", queue, error.what());
  }

  const std::lock_guard lock(mutex_);
  std::uint64_t last = alerts.empty() ? after : alerts.back().sequence;
  for (auto& [ticket, unstored] : unstored_) {
    if (alerts.size() == limit) break;
    std::uint64_t& sequence = unstored.alert.sequence;
    if (unstored.queue != queue || (sequence != 0 && sequence <= after)) continue;
    last = sequence = std::max(sequence, last + 1);
    alerts.push_back(unstored.alert);
  }
  return alerts;
}

void StoredOutbox::remove(const std::string& queue, const std::vector<std::uint64_t>& sequences) {
  std::vector<std::uint64_t> stored;
  for (const std::uint64_t sequence : sequences) {
    if (is_stored(sequence)) {
      stored.push_back(sequence / kSpacing);
      continue;
    }
    const std::lock_guard lock(mutex_);
    std::erase_if(unstored_, [&](const auto& entry) {
      return entry.second.queue == queue && entry.second.alert.sequence == sequence;
    });
  }
  if (stored.empty()) return;
  store_.remove_from_queue(queue, stored);
  committer_.wake();
}

bool StoredOutbox::has_lost(const std::string& queue, std::uint64_t sequence) {
  return is_stored(sequence) && !store_.is_queued(queue, sequence / kSpacing);
}

std::map<std::string, std::string> StoredOutbox::notes(const std::string& queue, std::string_view prefix) {
  std::map<std::string, std::string> notes;
  for (auto& [name, value] : store_.read_notes()) {
    if (name.first == queue && name.second.starts_with(prefix)) notes[name.second] = std::move(value);
  }
  return notes;
}

void StoredOutbox::put_note(const std::string& queue, const std::string& key, std::string value) {
  store_.put_note({queue, key}, std::move(value));
  committer_.wake();
}

std::uint64_t StoredOutbox::add_in_memory(const std::string& queue, const IncidentEvent& event, Time now) {
  const std::lock_guard lock(mutex_);
  unstored_[++last_ticket_] = {queue, {.queued = now, .type = event.type, .incident = event.incident}};
  return last_ticket_;
}

bool StoredOutbox::is_in_memory(std::uint64_t ticket) const {
  const std::lock_guard lock(mutex_);
  return unstored_.contains(ticket);
}

void StoredOutbox::clear_memory() {
  const std::lock_guard lock(mutex_);
  unstored_.clear();
}

}  // namespace oddline
