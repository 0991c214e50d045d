#include "daemon/service/after_restore.h"

#include <spdlog/spdlog.h>

#include <deque>

#include "daemon/engine/clock.h"
#include "daemon/sinks/routing.h"
#include "pipeline/partition_name.h"
#include "storage/backup.h"
#include "storage/store.h"

namespace oddline {
namespace {

constexpr std::size_t kAlertsPerRead = 256;

// A partition's state comes back from Kafka, whatever the local copy says.
bool is_local(std::string_view stream) { return partitioned_stream(stream).empty(); }

void for_each_alert(const Store& store, const auto& visit) {
  for (const auto& [queue, status] : store.queues()) {
    for (std::uint64_t after = 0;;) {
      std::vector<OutboxEntry> entries = store.read_queue(queue, after, kAlertsPerRead);
      if (entries.empty()) break;
      after = entries.back().sequence;
      for (OutboxEntry& entry : entries) {
        if (is_local(entry.incident.stream)) visit(queue, std::move(entry));
      }
    }
  }
}

std::vector<StoredIncident> open_incidents(const Store& store) {
  return store.list_incidents({.resolved = false, .limit = SIZE_MAX});
}

void carry_positions(const Store& replaced, const Store& restored, std::deque<Changes>& parts) {
  for (const std::string& stream : replaced.streams_with_positions()) {
    if (!is_local(stream)) continue;
    Changes& changes = parts.emplace_back(stream);
    for (const auto& [key, position] : restored.read_positions(stream)) changes.erase_position(key);
    for (const auto& [key, position] : replaced.read_positions(stream)) changes.put_position(key, position);
  }
}

// The replaced database has the last word on every incident that it knows.
void carry_alerts(const Store& replaced, Store& restored, Changes& changes) {
  for_each_alert(replaced, [&](const std::string& queue, OutboxEntry entry) {
    changes.events.push_back({{entry.type, std::move(entry.incident)}, {queue}});
  });
  for_each_alert(restored, [&](const std::string& queue, const OutboxEntry& entry) {
    if (replaced.find_incident(entry.incident.id)) restored.remove_from_queue(queue, {entry.sequence});
  });
  for (const auto& [name, value] : restored.read_notes()) restored.put_note(name, "");
  for (const auto& [name, value] : replaced.read_notes()) restored.put_note(name, value);
}

void resolve_forgotten(const Store& replaced, const Store& restored, const Config& config, Changes& changes) {
  std::set<std::string> carried_on;
  std::map<std::string, std::size_t> open_in_episode;
  for (const StoredIncident& stored : open_incidents(restored)) carried_on.insert(stored.incident.id);
  std::vector<StoredIncident> open = open_incidents(replaced);
  for (const StoredIncident& stored : open) ++open_in_episode[stored.incident.episode_id()];

  for (StoredIncident& stored : open) {
    Incident& incident = stored.incident;
    if (carried_on.contains(incident.id) || !is_local(incident.stream)) continue;
    incident.resolved = true;
    incident.episode.news.clear();
    incident.episode.ending = Ending::no_longer_watched;
    incident.episode.resolved = --open_in_episode[incident.episode_id()] == 0;
    RoutedEvent& routed = changes.events.emplace_back();
    routed.event = {IncidentEvent::Type::resolved, std::move(incident), stored.muted};
    for (const SinkConfig& sink : config.sinks) {
      if (wants(sink, routed.event)) std::ranges::copy(queues_of(sink), std::back_inserter(routed.queues));
    }
  }
}

}  // namespace

std::optional<Time> settle_restore(const Config& config) {
  const StatePaths paths{config.state_dir};
  finish_restore(paths);
  if (!is_restore_unsettled(paths)) return std::nullopt;

  Store restored(paths);
  std::optional<Time> sent_until = Database::last_commit(paths.before_restore());
  std::deque<Changes> parts;
  try {
    if (!std::filesystem::exists(paths.before_restore())) throw std::runtime_error("it has been removed");
    const Store replaced({paths.root, paths.before_restore().filename()});
    carry_positions(replaced, restored, parts);
    Changes resolutions("");
    resolve_forgotten(replaced, restored, config, resolutions);
    carry_alerts(replaced, restored, parts.emplace_back(""));
    parts.push_back(std::move(resolutions));
    sent_until.reset();
  } catch (const std::runtime_error& error) {
    parts.clear();
    spdlog::warn(
        "files are read on from the backup's positions, since the state that it replaced cannot be read: {}",
        error.what());
  }

  std::vector<const Changes*> changes;
  changes.reserve(parts.size());
  for (const Changes& part : parts) changes.push_back(&part);
  restored.commit(changes,
                  {.incidents = {config.limits.max_incidents, config.limits.incident_retention},
                   .max_queue_length = config.limits.max_outbox},
                  wall_time());
  mark_restore_settled(paths);
  return sent_until;
}

}  // namespace oddline
