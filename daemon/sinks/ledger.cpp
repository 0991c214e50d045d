#include "daemon/sinks/ledger.h"

#include <algorithm>
#include <utility>

#include "pipeline/partition_name.h"
#include "pipeline/state/codec.h"

namespace oddline {
namespace {

constexpr std::string_view kPrefix = "told/";
// An end may never come here: a full queue drops it, or its partition moves away.
constexpr std::size_t kMostEntries = 10'000;

std::string key_of(const std::string& id) { return std::string(kPrefix) + id; }

}  // namespace

Told first_told(const Incident& incident, Time now) {
  return {.first = now, .movable = !partitioned_stream(incident.stream).empty()};
}

void Ledger::load() {
  if (std::exchange(loaded_, true)) return;
  for (const auto& [key, value] : outbox_.notes(queue_, kPrefix))
    decode(value, entries_[key.substr(kPrefix.size())]);
}

std::string Ledger::finished_storm() {
  load();
  for (const auto& entry : entries_) {
    const auto storm_of = [](const auto& other) -> const std::string& { return other.second.storm; };
    if (entry.first == entry.second.storm && std::ranges::count(entries_, entry.first, storm_of) == 1)
      return entry.first;
  }
  return {};
}

const Told* Ledger::find(const std::string& id) {
  load();
  const auto found = entries_.find(id);
  return found == entries_.end() ? nullptr : &found->second;
}

void Ledger::put(const std::string& id, Told told) {
  const Told* known = find(id);
  if (known != nullptr && *known == told) return;
  if (known == nullptr && entries_.size() >= kMostEntries)
    erase(
        std::ranges::min_element(entries_, {}, [](const auto& entry) { return entry.second.first; })->first);
  outbox_.put_note(queue_, key_of(id), encode(told));
  entries_[id] = std::move(told);
}

void Ledger::erase(const std::string& id) {
  if (find(id) == nullptr) return;
  outbox_.put_note(queue_, key_of(id), "");
  entries_.erase(entries_.find(id));
}

}  // namespace oddline
