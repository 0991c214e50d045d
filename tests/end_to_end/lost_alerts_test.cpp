// What receivers hear when the state cannot be written, and when it goes back to a backup.

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include "pipeline/time.h"
#include "tests/end_to_end/harness.h"
#include "tests/sinks/receiver.h"

namespace oddline {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

class LostAlerts : public testing::Test {
 protected:
  // "opened", "resolved", ... for each alert whose text holds `words`.
  std::vector<std::string> events(std::string_view words) const {
    std::vector<std::string> found;
    for (const auto& body : receiver.bodies()) {
      if (text_at(body, "/text").find(words) != std::string::npos) found.push_back(text_at(body, "/event"));
    }
    return found;
  }
  bool hears(std::string_view words, const std::string& event = "opened") const {
    return eventually([&] { return std::ranges::count(events(words), event) > 0; });
  }
  bool all_sent() const {
    return eventually([&] { return daemon.get("/status").at_pointer("/sinks/0/backlog") == 0; });
  }

  // Each program is a stream of its own, and so has an incident of its own.
  void log_failure(const std::string& program) {
    const Time now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
    daemon.folder.append("app.log", fmt::format("{0} web1 {1}[9]: {1} FAILED\n", format_time(now), program));
  }

  void start() {
    if (!fs::exists(daemon.folder / "app.log")) daemon.folder.write("app.log", "");
    daemon.start();
  }

  // To the daemon, a limit on the size of files is as good as a full disk. Process 0 is this one.
  static void limit_files(pid_t process, rlim_t bytes) {
    const rlimit limit{bytes, RLIM_INFINITY};
    ASSERT_EQ(prlimit(process, RLIMIT_FSIZE, &limit, nullptr), 0);
  }

  int post(const std::string& lines) const {
    return fetch(ingest_port,
                 {.method = "POST", .path = "/", .headers = {{"content-type", "text/plain"}}, .body = lines})
        .status;
  }

  static constexpr std::string_view kStopped = "has stopped watching";
  Receiver receiver;
  const std::uint16_t ingest_port = free_port();
  Daemon daemon{
      fmt::format("sources: [{{type: file, paths: [app.log], stream: app}}, {{type: http, listen: {}, "
                  "anonymous: true, stream: app}}]\n"
                  "streams: {{app: {{key: program, always: [FAILED]}}}}\n"
                  "sinks: [{{type: webhook, url: '{}', match: {{streams: [app]}}}}]\n",
                  ingest_port, receiver.url())};
  const std::string backup = daemon.folder / "backup";
};

TEST_F(LostAlerts, AFullDiskIsToldFromMemoryAndSoIsItsEnd) {
  start();
  ASSERT_EQ(post(routine_lines(10)), 200);
  limit_files(daemon.process().pid(), 0);
  log_failure("save");
  ASSERT_TRUE(hears(kStopped));
  const double failures = daemon.metric("oddline_commit_failures_total");
  ASSERT_TRUE(eventually([&] { return daemon.metric("oddline_commit_failures_total") > failures + 1; }));

  limit_files(daemon.process().pid(), RLIM_INFINITY);
  ASSERT_TRUE(hears(kStopped, "resolved"));
  EXPECT_THAT(events(kStopped), ElementsAre("opened", "resolved"));
  // It was in the commit that failed, or input had paused before it was read. Either way it comes once.
  log_failure("later");
  ASSERT_TRUE(hears("later FAILED"));
  ASSERT_TRUE(hears("save FAILED"));
  EXPECT_THAT(events("save FAILED"), ElementsAre("opened"));
}

TEST_F(LostAlerts, ItStartsOnAFullDiskAndALaterProcessSaysWhenThatEnds) {
  start();
  ASSERT_EQ(post(routine_lines(10)), 200);
  daemon.stop(SIGKILL);
  limit_files(0, 1);
  daemon.launch();
  limit_files(0, RLIM_INFINITY);
  ASSERT_TRUE(hears(kStopped));
  EXPECT_THAT(daemon.command({"status"}).out, HasSubstr("Input is paused"));
  EXPECT_EQ(daemon.records(), 10);
  daemon.stop();

  start();
  ASSERT_TRUE(hears(kStopped, "resolved"));
  EXPECT_EQ(receiver.bodies().back().at("id"), receiver.bodies().front().at("id"));
  EXPECT_TRUE(eventually([&] { return !fs::exists(daemon.folder / "state/not-watching"); }));
}

TEST_F(LostAlerts, ARefusedBatchIsNotStoredAsWell) {
  start();
  ASSERT_EQ(post(routine_lines(10)), 200);
  limit_files(daemon.process().pid(), 0);
  EXPECT_EQ(post(routine_lines(5)), 503);
  ASSERT_TRUE(hears(kStopped));
  limit_files(daemon.process().pid(), RLIM_INFINITY);
  ASSERT_TRUE(eventually([&] { return daemon.is_ready(); }));
  EXPECT_EQ(post(routine_lines(5)), 200);
  EXPECT_EQ(daemon.records(), 15);
}

TEST_F(LostAlerts, ARestoreSendsNothingTwiceAndResolvesWhatItForgets) {
  start();
  receiver.answer({.status = 503});
  log_failure("pending");
  ASSERT_TRUE(hears("pending FAILED"));
  ASSERT_EQ(daemon.command({"backup", backup}).status, 0);
  receiver.answer({});
  log_failure("later");
  ASSERT_TRUE(hears("later FAILED"));
  ASSERT_TRUE(all_sent());
  const auto pending = events("pending FAILED");
  receiver.answer({.status = 503});
  log_failure("unsent");
  ASSERT_TRUE(hears("unsent FAILED"));
  daemon.stop();

  ASSERT_EQ(daemon.command({"restore", backup}).status, 0);
  ASSERT_EQ(daemon.command({"restore", backup}).status, 0);
  // The receiver has one thread, so by its answer it has noted what the stop cut short.
  ASSERT_EQ(fetch(receiver.port(), {.method = "POST", .path = "/", .body = R"({"text": ""})"}).status, 503);
  const auto attempts = std::ssize(events("unsent FAILED"));
  receiver.answer({});
  log_failure("meanwhile");
  start();
  ASSERT_TRUE(hears("meanwhile FAILED"));
  EXPECT_EQ(events("pending FAILED"), pending);
  EXPECT_THAT(events("later FAILED"), ElementsAre("opened", "resolved"));
  const auto unsent = events("unsent FAILED");
  EXPECT_THAT(std::vector(unsent.begin() + attempts, unsent.end()), ElementsAre("opened", "resolved"));
}

TEST_F(LostAlerts, ARestoreOverADamagedStatePagesOnlyWhatCameAfterItsLastCommit) {
  start();
  log_failure("first");
  ASSERT_TRUE(hears("first FAILED"));
  ASSERT_TRUE(all_sent());
  ASSERT_EQ(daemon.command({"backup", backup}).status, 0);
  log_failure("later");
  ASSERT_TRUE(hears("later FAILED"));
  daemon.stop();
  daemon.folder.write("state/db/CURRENT", "damaged");

  ASSERT_EQ(daemon.command({"restore", backup}).status, 0);
  log_failure("meanwhile");
  start();
  ASSERT_TRUE(hears("meanwhile FAILED"));
  EXPECT_THAT(events("later FAILED"), ElementsAre("opened"));
}

}  // namespace
}  // namespace oddline
