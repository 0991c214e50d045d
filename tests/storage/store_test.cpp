#include <deque>
#include <random>

#include "tests/storage/store_fixture.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

TEST_F(StoreTest, ReadsAStreamWithItsKeyedStreamsInOrderOfTable) {
  Changes changes("app");
  changes.put({"app/a/b", Table::term, 7}, "keyed");
  changes.put({"app", Table::pattern, 1}, "pattern");
  changes.put({"app", Table::summary, 900}, "summary");
  changes.put({"app", Table::term, 2}, "erased");
  changes.erase({"app", Table::term, 2});
  changes.put({"apple", Table::summary, 0}, "other");
  commit(changes);
  reopen();
  EXPECT_THAT(entries("app"), ElementsAre("app 1 900 summary", "app 3 1 pattern", "app/a/b 2 7 keyed"));
}

TEST_F(StoreTest, KeepsPositionsWithTheirReaders) {
  const SavedPosition position{
      .cursor = std::string("a\0b", 3), .offset = 1ULL << 40, .history = true, .reader = "held"};
  Changes changes("app");
  changes.put_position({"file", "kept"}, position);
  changes.put_position({"file", "gone"}, position);
  changes.erase_position({"file", "gone"});
  commit(changes);
  reopen();
  EXPECT_THAT(store->read_positions("app"), ElementsAre(testing::Pair(OriginKey{"file", "kept"}, position)));
  EXPECT_THAT(store->read_positions("other"), IsEmpty());
}

TEST_F(StoreTest, WritesNothingWhenNothingChanged) {
  commit_step(1);
  const int syncs = disk->syncs;
  commit(Changes("app"));
  EXPECT_EQ(disk->syncs, syncs);
}

TEST_F(StoreTest, AnUpdatedIncidentKeepsItsPlace) {
  commit_events({event_for("a"), event_for("b"), event_for("a")});
  RoutedEvent update = event_for("a");
  update.event.incident.resolved = true;
  update.event.muted = true;
  commit_events({update});
  reopen();
  EXPECT_THAT(listed({}), ElementsAre("b", "a"));
  EXPECT_EQ(store->find_incident("a")->incident, update.event.incident);
  EXPECT_TRUE(store->find_incident("a")->muted);
  EXPECT_FALSE(store->find_incident("c"));
}

TEST_F(StoreTest, FiltersIncidents) {
  std::vector<RoutedEvent> events{event_for("a1"), event_for("b2"), event_for("c3")};
  Incident& old = events[0].event.incident;
  old.resolved = true;
  old.opened = old.last_seen = now - 2h;
  old.findings.push_back({.text = "Größe ÜBERSCHRITTEN"});
  events[1].event.incident.stream = "app/cron";
  events[1].event.incident.kind = Kind::surge;
  events[1].event.incident.opened = now - 90min;
  events[1].event.incident.last_seen = events[2].event.incident.last_seen = now;
  events[2].event.incident.stream = "apple";
  events[2].event.incident.opened = now;
  commit_events(events);

  EXPECT_THAT(listed({.stream = "app"}), ElementsAre("b2", "a1"));
  EXPECT_THAT(listed({.stream = "app/cron"}), ElementsAre("b2"));
  EXPECT_THAT(listed({.kind = Kind::surge}), ElementsAre("b2"));
  EXPECT_THAT(listed({.resolved = true}), ElementsAre("a1"));
  EXPECT_THAT(listed({.since = now - 1h}), ElementsAre("c3", "b2"));
  EXPECT_THAT(listed({.until = now - 1h}), ElementsAre("b2", "a1"));
  EXPECT_THAT(listed({.text = "größe über"}), ElementsAre("a1"));
  EXPECT_THAT(listed({.limit = 2}), ElementsAre("c3", "b2"));
  EXPECT_THAT(listed({.before = store->find_incident("b2")->sequence}), ElementsAre("a1"));
}

TEST_F(StoreTest, DropsTheOldestIncidentsPastTheCountOrTheAge) {
  limits.incidents = {.max_count = 2, .max_age = 24h};
  commit_events({event_for("a"), event_for("b")});
  now += 20h;
  commit_events({event_for("c")});
  EXPECT_THAT(listed({}), ElementsAre("c", "b"));
  EXPECT_FALSE(store->find_incident("a"));

  now += 20h;
  commit_events({});
  EXPECT_THAT(listed({}), ElementsAre("c"));
  EXPECT_EQ(store->incident_count(), 1);
}

TEST_F(StoreTest, QueuesAreSeparateAndTheirSequencesOutliveTheirEntries) {
  commit_events({event_for("a", {"slack", "pager"}), event_for("b", {"slack"}), event_for("stored only")});
  const std::vector<OutboxEntry> entries = store->read_queue("slack", 0, 10);
  ASSERT_EQ(entries.size(), 2);
  EXPECT_EQ(entries[0].queued, now);
  EXPECT_THAT(queued("slack", entries[0].sequence), ElementsAre("b"));

  store->remove_from_queue("slack", {entries[0].sequence, entries[1].sequence});
  EXPECT_THAT(queued("slack"), IsEmpty());
  commit_events({});
  reopen();
  commit_events({event_for("c", {"slack"})});
  EXPECT_THAT(queued("slack"), ElementsAre("c"));
  EXPECT_THAT(queued("slack", entries[1].sequence), ElementsAre("c"));
  EXPECT_THAT(queued("pager"), ElementsAre("a"));
}

TEST_F(StoreTest, AWaitingAlertStaysAsItWasWhateverBecomesOfItsIncident) {
  limits.incidents.max_count = 3;
  std::mt19937 random(1);
  std::map<std::string, std::deque<IncidentEvent>> waiting;
  for (std::uint64_t step = 0; step < 60; ++step) {
    std::vector<RoutedEvent> events;
    for (std::size_t left = random() % 4; left > 0; --left) {
      RoutedEvent& routed = events.emplace_back(event_for(std::to_string(random() % 6)));
      routed.event.type = static_cast<IncidentEvent::Type>(random() % 4);
      routed.event.incident.count = step + left;
      routed.event.incident.findings[0].line = random() % 2;
      for (const char* queue : {"quick", "dead"}) {
        if (random() % 4 == 0) continue;
        routed.queues.emplace_back(queue);
        waiting[queue].push_back(routed.event);
      }
    }
    commit_events(std::move(events));
    if (step % 16 == 0) reopen();
    for (const auto& [queue, expected] : waiting) {
      const std::vector<OutboxEntry> entries = store->read_queue(queue, 0, SIZE_MAX);
      ASSERT_EQ(entries.size(), expected.size());
      for (std::size_t i = 0; i < entries.size(); ++i)
        ASSERT_TRUE(entries[i].type == expected[i].type && entries[i].incident == expected[i].incident)
            << step;
    }
    for (const OutboxEntry& entry : store->read_queue("quick", 0, 2)) {
      store->remove_from_queue("quick", {entry.sequence});
      waiting["quick"].pop_front();
    }
  }
}

TEST_F(StoreTest, FindingsAreWrittenOnceForAllEventsAndQueues) {
  RoutedEvent routed = event_for("a", {"slack", "pager", "file"});
  routed.event.incident.findings[0].before = {std::string(100'000, 'x')};
  commit_events({routed, routed});
  std::uintmax_t logged = 0;
  for (const auto& file : std::filesystem::directory_iterator(paths.database()))
    logged += file.path().extension() == ".log" ? file.file_size() : 0;
  EXPECT_THAT(logged, testing::AllOf(testing::Gt(100'000), testing::Lt(110'000)));
}

TEST_F(StoreTest, NotesAreDurableWithTheNextCommit) {
  for (const char* key : {"kept", "erased"}) store->put_note({"pager", key}, "told");
  commit_events({});
  store->put_note({"pager", "erased"}, "");
  commit_events({});
  reopen();
  EXPECT_EQ(store->read_notes(), (Notes{{{"pager", "kept"}, "told"}}));
}

TEST_F(StoreTest, AFullQueueDropsItsOldestAndCountsThem) {
  limits.max_queue_length = 2;
  commit_events({event_for("a", {"slack"})});
  commit_events({event_for("b", {"slack"}), event_for("c", {"slack"}), event_for("d", {"slack"})});
  EXPECT_EQ(store->queues().at("slack").dropped, 2);
  reopen();
  EXPECT_THAT(queued("slack"), ElementsAre("c", "d"));
}

}  // namespace
}  // namespace oddline
