#include "daemon/engine/earlier_pages.h"

#include "daemon/engine/clock.h"
#include "daemon/sinks/ledger.h"
#include "daemon/sinks/routing.h"

namespace oddline {

Outbox& with_earlier_pages(Outbox& outbox, const Store& store, const std::vector<SinkConfig>& sinks) {
  const std::string done = "ledgers";
  if (!outbox.notes("", done).empty()) return outbox;
  const std::vector<StoredIncident> open = store.list_incidents({.resolved = false, .limit = SIZE_MAX});
  for (SinkConfig sink : sinks) {
    if (!follows_episodes(sink)) continue;
    if (sink.audience() == Audience::pager) sink.match.severities.push_back(Severity::warning);
    Ledger ledger(outbox, sink.name);
    const auto enter = [&](const Incident& incident) {
      ledger.put(incident.episode_id(), first_told(incident, wall_time()));
    };
    for (const StoredIncident& stored : open) {
      if (!stored.muted && may_know_episode(sink, stored.incident)) enter(stored.incident);
    }
    for (auto next = outbox.read(sink.name, 0, 1); !next.empty();
         next = outbox.read(sink.name, next[0].sequence, 1)) {
      if (next[0].incident.resolved) enter(next[0].incident);
    }
  }
  outbox.put_note("", done, "kept");
  return outbox;
}

}  // namespace oddline
