#include "storage/backup.h"
#include "storage/format.h"
#include "tests/storage/store_fixture.h"

namespace oddline {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

class FaultTest : public StoreTest {
 protected:
  // Keeps each file's size.
  void zero_files(std::string_view name_part) {
    store.reset();
    for (const fs::directory_entry& file : fs::directory_iterator(paths.database())) {
      if (file.path().filename().string().find(name_part) == std::string::npos) continue;
      const std::string zeros(file.file_size(), '\0');
      std::ofstream(file.path()) << zeros;
    }
  }
};

TEST_F(FaultTest, APowerLossKeepsEveryAcknowledgedCommitWhole) {
  std::uint64_t acknowledged = 0;
  for (int round = 1; round <= 12; ++round) {
    disk->syncs_until_power_loss = round;
    try {
      for (;; ++acknowledged) commit_step(acknowledged + 1);
    } catch (const std::runtime_error&) {
      store.reset();
    }
    disk->drop_unsynced_writes(/*spared=*/(round - 1) * 9);  // Some rounds leave a torn write.
    reopen();
    expect_steps(acknowledged);
  }
  EXPECT_GT(acknowledged, 12);
}

TEST_F(FaultTest, AFullDiskFailsCommitsServesReadsAndRecovers) {
  commit_step(1);
  disk->full = true;
  EXPECT_THAT([&] { commit_step(2); }, ThrowsMessage<std::runtime_error>(HasSubstr("No space")));
  EXPECT_THROW(commit_step(2), std::runtime_error);
  expect_steps(1);

  disk->full = false;
  commit_step(2);
  commit_step(3);
  reopen();
  expect_steps(3);
}

TEST_F(FaultTest, AnAlertSentWhileTheDiskIsFullIsNotReadAgain) {
  commit_step(1);
  disk->full = true;
  store->remove_from_queue("pager", {store->read_queue("pager", 0, 1).at(0).sequence});
  EXPECT_THROW(commit_step(2), std::runtime_error);
  disk->full = false;
  commit_step(2);
  EXPECT_THAT(queued("pager"), testing::ElementsAre("2"));
  reopen();
  EXPECT_THAT(queued("pager"), testing::ElementsAre("2"));
}

TEST_F(FaultTest, RepeatingACommitThatLandedAfterAllCountsNothingTwice) {
  commit_step(1);
  disk->sync_fails = true;
  EXPECT_THROW(commit_step(2), std::runtime_error);
  disk->sync_fails = false;
  commit_step(2);
  EXPECT_THAT(listed({}), testing::ElementsAre("2", "1"));
  EXPECT_THAT(queued("pager"), testing::IsSupersetOf({"1", "2"}));
}

TEST_F(FaultTest, RefusesZeroedFiles) {
  commit_step(1);
  zero_files("");
  EXPECT_THROW(reopen(), DamagedState);
  EXPECT_THROW(reopen(), DamagedState);
}

TEST_F(FaultTest, RefusesADatabaseThatLacksItsIndexFile) {
  commit_step(1);
  store.reset();
  fs::remove(paths.database() / "CURRENT");
  EXPECT_THROW(reopen(), DamagedState);
}

TEST_F(FaultTest, RefusesLostCommitsUntilTheOperatorAcceptsTheLoss) {
  commit_step(1);
  reopen();
  commit_step(2);
  zero_files(".log");
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT([&] { reopen(); },
                ThrowsMessage<DamagedState>(HasSubstr("the last 1 of its 2 commits are lost")));
  }
  fs::remove(paths.database() / "COMMITS");
  reopen();
  expect_steps(1);
}

TEST_F(FaultTest, RefusesANewerFormat) {
  store.reset();
  const Writes newer{Database::set_counter("format", kStorageFormat + 1)};
  Database(paths.database(), nullptr).commit({&newer});
  EXPECT_THAT([&] { reopen(); }, ThrowsMessage<std::runtime_error>(HasSubstr("from a newer oddline")));
}

TEST_F(FaultTest, ABackupRestoresItsMomentAndTheRestoreCanBeUndone) {
  commit_step(1);
  store->snapshot();
  commit_step(2);
  write_backup({paths.snapshot()}, folder / "backup");
  EXPECT_EQ(fs::status(folder / "backup").permissions(), fs::perms::owner_all);

  stage_restore(folder / "backup", paths);
  expect_steps(2);
  reopen();
  expect_steps(1);

  stage_restore(paths.before_restore(), paths);
  reopen();
  expect_steps(2);
}

TEST_F(FaultTest, ADamagedBackupIsNotRestored) {
  commit_step(1);
  store->snapshot();
  write_backup({paths.snapshot()}, folder / "backup");
  for (const fs::directory_entry& file : fs::directory_iterator(folder / "backup/db")) {
    if (file.path().extension() == ".sst") std::fstream(file.path()) << "damage";
  }
  EXPECT_THROW(stage_restore(folder / "backup", paths), std::runtime_error);
  EXPECT_THROW(stage_restore(folder / "nothing", paths), std::runtime_error);
  reopen();
  expect_steps(1);
}

TEST(StateLockTest, IsExclusiveAndMakesAPrivateDirectory) {
  const TempFolder folder;
  auto lock = StateLock::try_acquire(folder / "new/state");
  ASSERT_TRUE(lock);
  EXPECT_EQ(fs::status(folder / "new/state").permissions(), fs::perms::owner_all);
  EXPECT_FALSE(StateLock::try_acquire(folder / "new/state"));
  lock.reset();
  EXPECT_TRUE(StateLock::try_acquire(folder / "new/state"));
}

}  // namespace
}  // namespace oddline
