#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <condition_variable>
#include <deque>
#include <future>
#include <thread>

#include "daemon/engine/source_intake.h"
#include "tests/storage/store_fixture.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;

// A pipeline and its origins, as a restart would find them.
struct Loaded {
  explicit Loaded(const Store& store) : origins(pipeline, store.read_positions("app")) {
    store.read_state("app",
                     [this](const StateKey& key, std::string_view value) { pipeline.load(key, value); });
  }

  Changes save() {
    Changes changes("app");
    pipeline.take_events();
    pipeline.save(changes);
    origins.save(changes);
    return changes;
  }

  std::uint64_t records() { return pipeline.streams().front()->status().records; }

  Pipeline pipeline{"app", {}};
  OriginTable origins;
};

class OriginTableTest : public StoreTest {
 protected:
  OriginSpec file{std::make_shared<SourceContext>("file", ReaderSettings{}), "a.log", "key"};
};

TEST_F(OriginTableTest, CountsEachRecordOnceWhereverItIsCutOffAndResumed) {
  const std::string log =
      "INFO one\r\nERROR twö\n    at a(A.java:1)\n    at b(B.java:2)\n\nINFO three\nINFO four";
  EXPECT_TRUE(rc::check([&] {
    const std::uint64_t before = Loaded(*store).records();
    for (const std::size_t step : *rc::gen::resize(6, rc::gen::arbitrary<std::vector<std::uint8_t>>())) {
      Loaded run(*store);
      const auto stored = run.origins.positions("file");
      const std::size_t from = stored.empty() ? 0 : stored[0].position.offset;
      const std::string bytes = log.substr(from, *rc::gen::resize(100, rc::gen::inRange(1, 40)));
      run.origins.open(1, file, now);
      run.origins.feed(1, {.bytes = bytes, .position = Position{"inode", from + bytes.size()}}, now);
      if (step % 3 != 0) commit(run.save());
    }
    Loaded run(*store);
    const auto stored = run.origins.positions("file");
    run.origins.open(1, file, now);
    run.origins.feed(1, {.bytes = log.substr(stored.empty() ? 0 : stored[0].position.offset), .flush = true},
                     now);
    run.origins.close(1, now);
    run.origins.forget(file, now);
    commit(run.save());
    RC_ASSERT(run.records() == before + 4);
    RC_ASSERT(store->read_positions("app").empty());
  }));
}

TEST_F(OriginTableTest, AHeldRecordWaitsForItsTimeoutOrForItsPositionToBeForgotten) {
  Loaded run(*store);
  run.origins.open(1, file, now);
  run.origins.feed(1, {.bytes = "INFO one\n", .position = Position{"inode", 9}}, now);
  file.load->paused = true;
  run.origins.release_idle(now + 1s);
  file.load->paused = false;
  run.origins.release_idle(now + 1399ms);
  EXPECT_EQ(run.records(), 0);
  run.origins.release_idle(now + 1400ms);
  EXPECT_EQ(run.records(), 1);

  run.origins.feed(1, {.bytes = "INFO two\n", .position = Position{"inode", 18}}, now);
  run.origins.close(1, now);
  EXPECT_EQ(run.records(), 1);
  run.origins.forget(file, now);
  EXPECT_EQ(run.records(), 2);
}

TEST_F(OriginTableTest, TheLastLineOfHistoryDoesNotAlert) {
  Loaded run(*store);
  run.pipeline.reconfigure({.always = {"FAILED"}});
  run.origins.open(1, file, now);
  run.origins.feed(1, {.bytes = "ERROR backup FAILED\n", .history = true}, now);
  run.origins.feed(1, {.bytes = "INFO live\n", .flush = true}, now);
  EXPECT_EQ(run.records(), 2);
  EXPECT_FALSE(run.pipeline.has_alerts());
}

TEST_F(OriginTableTest, TheNewestReceiptsAreKeptOverARestart) {
  const auto feed = [&](std::uint64_t first, std::uint64_t last) {
    Loaded run(*store);
    run.origins.open(1, {file.source, "peer"}, now);
    for (std::uint64_t receipt = first; receipt >= last; --receipt)
      run.origins.feed(1, {.receipt = receipt}, now);
    commit(run.save());
  };
  feed(10'002, 3);
  feed(2, 1);
  Loaded run(*store);
  run.origins.open(1, {file.source, "peer"}, now);
  for (const std::uint64_t receipt : {1, 10'000, 10'001, 10'002})
    EXPECT_EQ(run.origins.has_receipt(1, receipt), receipt <= 10'000) << receipt;
  EXPECT_EQ(store->read_positions("app").size(), 10'000);
}

// The test's own thread stands in for the I/O thread.
class IntakeTest : public StoreTest {
 protected:
  ~IntakeTest() override {
    pool.stop();
    committer.stop();
  }

  std::shared_ptr<SourceIntake> make_intake(const std::string& name) {
    return std::make_shared<SourceIntake>(SourceConfig{.name = name}, worker, [this](Task task) {
      const std::lock_guard lock(mutex);
      posted.push_back(std::move(task));
      changed.notify_one();
    });
  }

  void run_io_until(const std::function<bool()>& done) {
    while (!done()) {
      std::unique_lock lock(mutex);
      ASSERT_TRUE(changed.wait_for(lock, 90s, [this] { return !posted.empty(); }));
      const std::deque<Task> tasks = std::exchange(posted, {});
      lock.unlock();
      for (const Task& task : tasks) task();
    }
  }

  // The worker stands still until the result is set or destroyed.
  std::promise<void> stall() {
    std::promise<void> go;
    tasks->post([wait = go.get_future().share()] { wait.wait(); });
    return go;
  }

  bool store_line(Channel& channel) {
    std::optional<bool> answer;
    channel.push({.bytes = "INFO line\n", .flush = true, .on_stored = [&](bool stored) { answer = stored; }});
    run_io_until([&] { return answer.has_value(); });
    return answer.value();
  }

  static Batch large_batch() { return {.bytes = std::string(SourceIntake::kChannelBytes / 4, 'x') + "\n"}; }

  // One line that takes up all of the channel's room.
  static void fill(Channel& channel) {
    Batch batch{.bytes = "INFO line\n"};
    batch.bytes.reserve(SourceIntake::kChannelBytes);
    channel.push(std::move(batch));
  }

  // Gives a line at each read, for as long as `left` is above zero.
  static BacklogReader backlog_of(std::atomic<int>& left) {
    return [&left](std::span<char> buffer) -> std::size_t {
      if (left == 0) return 0;
      --left;
      return std::string_view("INFO line\n").copy(buffer.data(), buffer.size());
    };
  }

  std::atomic<int> backlog_lines = std::numeric_limits<int>::max();
  WorkerPool pool{1};
  std::shared_ptr<TaskQueue> tasks = pool.make_queue();
  Committer committer{*store, {}, [] {}};
  std::shared_ptr<StreamWorker> worker = std::make_shared<StreamWorker>(
      "app", StreamSettings{}, *store, StreamWorker::Services{tasks, committer, [](const IncidentEvent&) {
                                                                return std::vector<std::string>{};
                                                              }});
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Task> posted;
};

TEST_F(IntakeTest, AFloodFillsOnlyItsOwnChannelAndSource) {
  const auto flooding = make_intake("flooding");
  const auto quiet = make_intake("quiet")->open("peer", "");
  std::promise<void> go = stall();

  std::vector<std::unique_ptr<Channel>> floods;
  while (floods.emplace_back(flooding->open("peer", ""))->has_room()) {
    while (floods.back()->has_room()) floods.back()->push(large_batch());
  }
  EXPECT_GT(floods.size(), 2);
  EXPECT_LE(flooding->status().bytes, SourceIntake::kSourceBytes + large_batch().bytes.size());
  EXPECT_TRUE(quiet->has_room());

  std::size_t resumed = 0;
  for (const auto& channel : floods) channel->when_room([&] { ++resumed; });
  floods.pop_back();
  go.set_value();
  run_io_until([&] { return resumed >= floods.size(); });
  EXPECT_EQ(resumed, floods.size());
}

TEST_F(IntakeTest, APausedChannelAlwaysResumesUnaided) {
  const auto channel = make_intake("source")->open("peer", "");
  for (int round = 0; round < 200; ++round) {
    fill(*channel);
    bool resumed = false;
    channel->when_room([&] { resumed = true; });
    run_io_until([&] { return resumed; });
    ASSERT_TRUE(channel->has_room());
  }
}

TEST_F(IntakeTest, ABacklogIsReadToItsEndBeforeTheChannelResumes) {
  const auto intake = make_intake("source");
  const auto channel = intake->open("peer", "");
  std::promise<void> go = stall();
  backlog_lines = 500;
  fill(*channel);
  bool resumed = false;
  channel->after_backlog(backlog_of(backlog_lines), [&] { resumed = true; });
  go.set_value();
  run_io_until([&] { return resumed; });
  EXPECT_EQ(backlog_lines, 0);
  EXPECT_TRUE(store_line(*channel));
  EXPECT_EQ(Loaded(*store).records(), 502);
  EXPECT_EQ(intake->status().bytes, 5020);
}

TEST_F(IntakeTest, AnEndlessBacklogHoldsUpNoOtherChannelAndEndsWithItsOwn) {
  const auto intake = make_intake("source");
  auto flood = intake->open("flood", "");
  const auto other = intake->open("other", "");
  std::promise<void> go = stall();
  fill(*flood);
  flood->after_backlog(backlog_of(backlog_lines), [] { ADD_FAILURE(); });
  fill(*other);
  bool resumed = false;
  other->after_backlog(backlog_of(backlog_lines), [&] { resumed = true; });
  go.set_value();
  run_io_until([&] { return resumed; });
  EXPECT_TRUE(store_line(*other));

  flood.reset();
  EXPECT_TRUE(worker->sync());
  const int left = backlog_lines;
  EXPECT_TRUE(store_line(*other));
  EXPECT_EQ(backlog_lines, left);
}

TEST_F(IntakeTest, ABacklogIsLeftUnreadWhileTheDiskIsFull) {
  const auto channel = make_intake("source")->open("peer", "");
  disk->full = true;
  std::optional<bool> answer;
  channel->push({.bytes = "INFO line\n", .flush = true, .on_stored = [&](bool stored) { answer = stored; }});
  {
    const std::jthread hurrying([this](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(20ms)) committer.hurry();  // It wears off.
    });
    run_io_until([&] { return answer.has_value(); });
  }
  EXPECT_EQ(answer, false);
  std::promise<void> go = stall();
  backlog_lines = 5;
  fill(*channel);
  channel->after_backlog(backlog_of(backlog_lines), [] {});
  go.set_value();
  worker->refresh_status();
  EXPECT_EQ(backlog_lines, 5);
}

TEST_F(IntakeTest, NothingIsAcknowledgedOrTakenInWhileTheDiskIsFull) {
  const auto channel = make_intake("source")->open("peer", "");
  EXPECT_TRUE(store_line(*channel));
  EXPECT_EQ(Loaded(*store).records(), 1);

  disk->full = true;
  std::optional<bool> answer;
  channel->push({.bytes = "INFO line\n", .flush = true, .on_stored = [&](bool stored) { answer = stored; }});
  EXPECT_FALSE(worker->sync());
  EXPECT_FALSE(channel->has_room());
  EXPECT_FALSE(store_line(*channel));
  EXPECT_FALSE(worker->sync());
  EXPECT_EQ(answer, std::nullopt) << "it was taken in before the disk failed, so it must not be refused";

  disk->full = false;
  run_io_until([&] { return answer.has_value(); });
  EXPECT_EQ(answer, true);
  EXPECT_TRUE(channel->has_room());
  EXPECT_EQ(Loaded(*store).records(), 2);
}

TEST_F(IntakeTest, AnIdleStreamWritesNothing) {
  const auto channel = make_intake("source")->open("peer", "");
  ASSERT_TRUE(store_line(*channel));
  const int syncs = disk->syncs;
  for (int tick = 0; tick < 3; ++tick) {
    EXPECT_TRUE(worker->tick());
    EXPECT_TRUE(worker->sync());
  }
  EXPECT_EQ(disk->syncs, syncs);
}

TEST_F(IntakeTest, AStuckWorkerMissesItsTick) {
  std::promise<void> go = stall();
  EXPECT_TRUE(worker->tick());
  EXPECT_FALSE(worker->tick());
  go.set_value();
  worker->refresh_status();
  EXPECT_TRUE(worker->tick());
}

}  // namespace
}  // namespace oddline
