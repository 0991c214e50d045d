#pragma once

#include <gmock/gmock.h>

#include "storage/store.h"
#include "tests/storage/faulty_disk.h"
#include "tests/support/temp_folder.h"

namespace oddline {

inline RoutedEvent event_for(const std::string& id, std::vector<std::string> queues = {}) {
  return {
      .event = {.incident = {.id = id, .stream = "app", .count = 1, .findings = {{.text = "about " + id}}}},
      .queues = std::move(queues)};
}

class StoreTest : public testing::Test {
 protected:
  StoreTest() { reopen(); }

  void reopen() {
    store.reset();
    store.emplace(paths, env.get());
  }

  void commit(const Changes& changes) { store->commit({&changes}, limits, now); }

  void commit_events(std::vector<RoutedEvent> events) {
    Changes changes("app");
    changes.events = std::move(events);
    commit(changes);
  }

  // One commit that touches every key space, with `step` in each.
  void commit_step(std::uint64_t step) {
    Changes changes("app");
    changes.put({"app", Table::summary, 0}, std::to_string(step));
    changes.put_position({"file", "a.log"}, {.offset = step});
    changes.events = {event_for(std::to_string(step), {"pager"})};
    commit(changes);
  }

  void expect_steps(std::uint64_t steps) {
    EXPECT_THAT(entries("app"), testing::ElementsAre("app 1 0 " + std::to_string(steps)));
    EXPECT_EQ(store->read_positions("app").at({"file", "a.log"}).offset, steps);
    EXPECT_EQ(store->incident_count(), steps);
    EXPECT_EQ(queued("pager").size(), steps);
  }

  std::vector<std::string> entries(std::string_view stream) {
    std::vector<std::string> found;
    store->read_state(stream, [&](const StateKey& key, std::string_view value) {
      found.push_back(std::string(key.stream) + " " + std::to_string(static_cast<int>(key.table)) + " " +
                      std::to_string(key.id) + " " + std::string(value));
    });
    return found;
  }

  std::vector<std::string> queued(const std::string& queue, std::uint64_t after = 0) {
    std::vector<std::string> ids;
    for (const OutboxEntry& entry : store->read_queue(queue, after, 1000)) ids.push_back(entry.incident.id);
    return ids;
  }

  std::vector<std::string> listed(const IncidentQuery& query) {
    std::vector<std::string> ids;
    for (const StoredIncident& stored : store->list_incidents(query)) ids.push_back(stored.incident.id);
    return ids;
  }

  TempFolder folder;
  StatePaths paths{folder.path()};
  std::shared_ptr<FaultyDisk> disk = std::make_shared<FaultyDisk>();
  std::unique_ptr<rocksdb::Env> env = rocksdb::NewCompositeEnv(disk);
  std::optional<Store> store;
  StoreLimits limits;
  Time now{std::chrono::days(20'000)};
};

}  // namespace oddline
