#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <random>
#include <set>

#include "tests/end_to_end/harness.h"

// Crashes, a full disk, damage, and the way back.
namespace oddline {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

// Appends to a log and rotates it. Each failure comes from a program of its own, so it is its own incident.
class RotatingLog {
 public:
  explicit RotatingLog(const TempFolder& folder) : folder_(folder) { folder_.write("app.log", ""); }

  void write_routine(std::size_t count) {
    std::string text;
    for (std::size_t i = 0; i < count; ++i)
      text += fmt::format("Mar  4 09:00:01 web1 shop[7]: served request {}\n", ++records);
    folder_.append("app.log", text);
  }

  // In two writes, so that the daemon can die holding half a line, or a line whose continuation is to come.
  void begin_failure() {
    failures.insert(fmt::format("app/job{}", ++records));
    folder_.append("app.log",
                   fmt::format("Mar  4 09:00:01 web1 job{}[9]: FAILED to sync\n    at sync(Job.ja", records));
  }
  void end_failure() { folder_.append("app.log", "va:12)\n"); }

  void rotate() {
    fs::rename(folder_ / "app.log", folder_ / fmt::format("app.log.{}", ++rotations_));
    folder_.write("app.log", "");
  }

  std::uint64_t records = 0;
  std::set<std::string> failures;  // Their streams.

 private:
  const TempFolder& folder_;
  int rotations_ = 0;
};

std::set<std::string> alerted_streams(const Daemon& daemon) {
  std::set<std::string> streams;
  for (const auto& alert : daemon.alerts()) streams.emplace(alert.at("stream").as_string());
  return streams;
}

TEST(Crash, KillsDuringRotationCountEachLineOnceAndLoseNoAlert) {
  Daemon daemon(
      "sources: [{type: file, paths: ['app.log*'], stream: app, multiline_timeout: 60s}]\n"
      "streams: {app: {key: program, always: [FAILED]}}\n"
      "sinks: [{type: file, path: alerts.jsonl}]\n");
  RotatingLog log(daemon.folder);
  daemon.start();
  log.write_routine(10);
  ASSERT_TRUE(eventually([&] { return daemon.records() == 9; }));
  daemon.stop();

  std::mt19937 random(1);
  const auto pause = [&] { std::this_thread::sleep_for(std::chrono::milliseconds(random() % 60)); };
  for (int round = 0; round < 40; ++round) {
    if (round % 5 == 4) {
      daemon.launch();  // These kills fall into the start.
    } else {
      daemon.start();
    }
    for (auto bursts = 1 + random() % 4; bursts > 0; --bursts) {
      log.write_routine(random() % 300);
      log.begin_failure();
      pause();
      log.end_failure();
      log.write_routine(1);
      if (random() % 2 == 0) log.rotate();
      pause();
    }
    log.begin_failure();
    pause();
    ASSERT_EQ(daemon.stop(SIGKILL).status, 128 + SIGKILL);
    log.end_failure();
    if (round % 3 == 0) log.rotate();
  }

  // Only now may the last record of each file stop waiting for a continuation.
  daemon.configure(
      "sources: [{type: file, paths: ['app.log*'], stream: app}]\n"
      "streams: {app: {key: program, always: [FAILED]}}\n"
      "sinks: [{type: file, path: alerts.jsonl}]\n");
  daemon.start();
  EXPECT_TRUE(eventually([&] { return daemon.records() >= log.records; }));
  EXPECT_TRUE(eventually([&] { return std::ranges::includes(alerted_streams(daemon), log.failures); }));
  daemon.stop();
  daemon.start();
  EXPECT_EQ(daemon.records(), log.records);
  const auto incidents = daemon.get("/incidents?q=FAILED&kind=unusual&limit=1000").at("incidents").as_array();
  EXPECT_EQ(incidents.size(), log.failures.size());
  for (const auto& incident : incidents) {
    EXPECT_EQ(incident.at("count"), 1);
    EXPECT_THAT(std::string(incident.at("text").as_string()), HasSubstr("Job.java:12"));
  }
}

class HttpIngest : public testing::Test {
 protected:
  int post(const std::string& lines, http::Fields headers = {}) const {
    headers["content-type"] = "text/plain";
    return fetch(ingest_port, {.method = "POST", .path = "/", .headers = headers, .body = lines}).status;
  }

  // To the daemon, a limit on the size of files is as good as a full disk.
  void limit_files(rlim_t bytes) {
    const rlimit limit{bytes, RLIM_INFINITY};
    ASSERT_EQ(prlimit(daemon.process().pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  }

  const std::uint16_t ingest_port = free_port();
  Daemon daemon{
      fmt::format("sources: [{{type: tcp, listen: $TCP, stream: app}}, {{type: http, listen: {}, anonymous: "
                  "true, stream: app}}]\n"
                  "streams: {{app: {{always: [FAILED]}}}}\nsinks: [{{type: file, path: alerts.jsonl}}]",
                  ingest_port)};
};

TEST_F(HttpIngest, WhatIsAcknowledgedSurvivesAKill) {
  for (std::uint64_t round = 0; round < 3; ++round) {
    daemon.start();
    EXPECT_EQ(daemon.records(), round * 50);
    ASSERT_EQ(post(routine_lines(50)), 200);
    daemon.stop(SIGKILL);
  }
}

TEST_F(HttpIngest, ARequestThatIsRepeatedUnderItsKeyCountsOnce) {
  const http::Fields key{{"idempotency-key", "first"}};
  for (int round = 0; round < 2; ++round) {
    daemon.start();
    for (int repeat = 0; repeat < 2; ++repeat) ASSERT_EQ(post(routine_lines(50), key), 200);
    EXPECT_EQ(daemon.records(), 50);
    daemon.stop(SIGKILL);
  }
  daemon.start();
  ASSERT_EQ(post(routine_lines(50), {{"idempotency-key", "second"}}), 200);
  ASSERT_EQ(post(routine_lines(7), key), 200);
  EXPECT_EQ(daemon.records(), 107);
}

TEST_F(HttpIngest, AFullDiskPausesInputAndLosesNothing) {
  daemon.start({kStopClock});  // Or the passing of time could be the first thing that it fails to store.
  ASSERT_EQ(post(routine_lines(10)), 200);
  limit_files(0);
  daemon.feed("ERROR backup FAILED\n");
  ASSERT_TRUE(eventually([&] { return !daemon.is_ready(); }));
  EXPECT_EQ(fetch(daemon.http_port, {.path = "/healthz"}).status, 200);
  EXPECT_THAT(daemon.command({"status"}).out, HasSubstr("Input is paused"));
  EXPECT_EQ(post(routine_lines(5)), 503);
  EXPECT_EQ(daemon.api("POST", "/mute", R"({"duration": "1h"})").status, 503);
  TcpSender(daemon.tcp_port).send(routine_lines(20));

  limit_files(RLIM_INFINITY);
  daemon.await_alert("backup FAILED");
  EXPECT_TRUE(eventually([&] { return daemon.is_ready() && daemon.records() == 31; }));
  EXPECT_EQ(post(routine_lines(5)), 200);
  daemon.stop(SIGKILL);
  daemon.start();
  EXPECT_EQ(daemon.records(), 36);
}

TEST(Backup, IsMadeAndRestoredWhileRunning) {
  Daemon daemon;
  daemon.start();
  daemon.feed(routine_lines(10));
  const std::string backup = daemon.folder / "backup/";
  ASSERT_EQ(daemon.command({"backup", backup}).status, 0);
  EXPECT_THAT(daemon.command({"backup", backup}).err, HasSubstr("exists already"));
  daemon.feed(routine_lines(5));

  EXPECT_THAT(daemon.command({"restore", daemon.folder / "elsewhere"}).err, HasSubstr("is not a backup"));
  EXPECT_EQ(daemon.records(), 15);
  ASSERT_EQ(daemon.command({"restore", backup}).status, 0);
  EXPECT_EQ(daemon.records(), 10);
  daemon.feed(routine_lines(1));

  ASSERT_EQ(daemon.command({"restore", daemon.folder / "state/db.before-restore"}).status, 0);
  EXPECT_EQ(daemon.records(), 15);
}

TEST(Backup, ARefusedOneSaysWhyAndLeavesNothing) {
  Daemon daemon;
  daemon.start();
  std::filesystem::create_directory_symlink("state/db", daemon.folder / "link");
  for (const char* inside : {"state/db/copy", "link/copy", "state/db.snapshot"}) {
    EXPECT_THAT(daemon.command({"backup", daemon.folder / inside}).err, HasSubstr("is part of the state"));
  }
  std::filesystem::create_directory(daemon.folder / "backup.partial");
  EXPECT_THAT(daemon.command({"backup", daemon.folder / "backup"}).err, HasSubstr("delete it and try again"));
  EXPECT_FALSE(std::filesystem::exists(daemon.folder / "state/db.snapshot"));
  std::filesystem::remove(daemon.folder / "backup.partial");
  EXPECT_EQ(daemon.command({"backup", daemon.folder / "backup"}).status, 0);
}

TEST(Backup, IsTheWayBackFromDamage) {
  Daemon daemon;
  daemon.start();
  daemon.feed(routine_lines(10));
  daemon.stop();
  ASSERT_EQ(daemon.command({"backup", daemon.folder / "backup"}).status, 0);
  for (const fs::directory_entry& file : fs::directory_iterator(daemon.folder / "state/db")) {
    const std::string zeros(file.file_size(), '\0');
    std::ofstream(file.path()) << zeros;
  }

  const Outcome refusal = daemon.command({"run"});
  EXPECT_EQ(refusal.status, 2);
  EXPECT_THAT(refusal.err, testing::AllOf(HasSubstr("is damaged"), HasSubstr("oddline restore")));
  ASSERT_EQ(daemon.command({"restore", daemon.folder / "backup"}).status, 0);
  daemon.start();
  EXPECT_EQ(daemon.records(), 10);
}

}  // namespace
}  // namespace oddline
