// The conversion from format 1, when it is interrupted or meets an entry that is damaged.

#include "pipeline/detector/migration.h"
#include "daemon/kafka/changelog/format.h"
#include "storage/format.h"
#include "storage/store.h"
#include "tests/storage/faulty_disk.h"
#include "tests/upgrade/fixture.h"

namespace oddline {
namespace {

std::vector<Incident> incidents_and_alerts(const Store& store) {
  std::vector<Incident> all;
  for (const StoredIncident& stored : store.list_incidents({})) all.push_back(stored.incident);
  for (const OutboxEntry& entry : store.read_queue("pager", 0, 100)) all.push_back(entry.incident);
  return all;
}

// Cuts the first value of a key space short, and leaves the format as it is.
void damage_first(KeySpace space, const StatePaths& paths) {
  Database database(paths.database(), nullptr);
  Writes writes;
  database.scan(Encoder(space).take(), [&](std::string_view key, std::string_view value) {
    writes.push_back({std::string(key), std::string(value.substr(0, 100))});
    return false;
  });
  database.commit({&writes});
}

TEST(Migration, APowerLossAtAnyStepLosesNothing) {
  const std::vector<Incident> whole = incidents_and_alerts(Store({Format1() / "state"}));
  ASSERT_EQ(whole.size(), 8 + 11);
  int interrupted_midway = 0;
  bool finished = false;
  for (int syncs = 0; !finished; ++syncs) {
    ASSERT_LT(syncs, 100);
    const Format1 files;
    const StatePaths paths{files / "state"};
    const auto disk = std::make_shared<FaultyDisk>();
    const auto env = rocksdb::NewCompositeEnv(disk);
    disk->syncs_until_power_loss = syncs;
    try {
      const Store store(paths, env.get());
      finished = true;
    } catch (const std::runtime_error&) {
      disk->drop_unsynced_writes(/*spared=*/7);
    }
    interrupted_midway += Database(paths.database(), nullptr).counter("migrating_from") != 0 ? 1 : 0;
    {
      const Store store(paths);
      EXPECT_EQ(incidents_and_alerts(store), whole) << syncs;
      EXPECT_EQ(store.unreadable().count(), 0);
    }
    const Database database(paths.database(), nullptr);
    EXPECT_EQ(database.counter("format"), kStorageFormat);
    EXPECT_EQ(database.counter("migrating_from"), 0);
  }
  EXPECT_GE(interrupted_midway, 3);
}

TEST(Migration, ADamagedEntryOfEitherFormatHidesNoOther) {
  for (const bool converted_first : {false, true}) {
    const Format1 files;
    const StatePaths paths{files / "state"};
    if (converted_first) Store{paths};
    damage_first(KeySpace::incident, paths);
    damage_first(KeySpace::outbox, paths);
    {
      Store store(paths);
      for (int read = 0; read < 2; ++read) {
        EXPECT_EQ(store.list_incidents({}).size(), 7);
        EXPECT_EQ(store.read_queue("pager", 0, 1).size(), 1);
      }
      EXPECT_EQ(store.unreadable().count(), 2);
      EXPECT_EQ(store.queues().at("pager").length, 10);
      EXPECT_EQ(store.queues().at("pager").dropped, 1);
      store.commit({}, {}, Time{});
    }
    EXPECT_EQ(Store(paths).queues().at("pager").length, 10);
  }
}

TEST(Migration, ALongQueueIsConvertedInSeveralCommits) {
  constexpr std::size_t kAlerts = 5000;
  const Format1 files;
  const StatePaths paths{files / "state"};
  const std::string json = boost::json::serialize(files.answers("kafka", "alerts").at(0));
  std::uint64_t commits = 0;
  {
    Database database(paths.database(), nullptr);
    Writes writes;
    for (std::size_t sequence = 1; sequence <= kAlerts; ++sequence) {
      writes.push_back({Encoder(KeySpace::outbox).text("long").number(sequence).take(),
                        Encoder().time({}).byte(0).rest(json).take()});
    }
    database.commit({&writes});
    commits = database.counter("commits");
  }
  EXPECT_EQ(Store(paths).read_queue("long", 0, SIZE_MAX).size(), kAlerts);
  EXPECT_GT(Database(paths.database(), nullptr).counter("commits"),
            commits + 4);  // A small state takes four.
}

TEST(Migration, ACheckpointsAlertsAreConvertedAndNothingElseIs) {
  const std::string json = boost::json::serialize(Format1().answers("kafka", "alerts").at(0));
  const std::string alert_key = Encoder(KeySpace::outbox).text("pager").number(1).take();
  const std::string state_key = Encoder(KeySpace::state).take();
  const std::string value = Encoder().byte(0).rest(json).take();
  Encoder checkpoint;
  checkpoint.number(1).number(2);
  for (const std::string& key : {alert_key, state_key}) checkpoint.text(key).byte(1).text(value);
  kafka::Entries entries;
  kafka::apply_checkpoint(checkpoint.take(), entries);
  EXPECT_EQ(decode_alert(entries.at(alert_key)).incident, incident_from_format_1(json));
  EXPECT_EQ(entries.at(state_key), value);
}

}  // namespace
}  // namespace oddline
