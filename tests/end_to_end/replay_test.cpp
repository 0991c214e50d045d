#include <fmt/core.h>
#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <cstdlib>
#include <set>
#include <sstream>

#include "pipeline/time.h"
#include "tests/end_to_end/harness.h"

// Reading logs of the past: scans of several streams, the replay of a configuration, and a first start.
namespace oddline {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono;
using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kDiskFull = "FATAL cannot append to journal: no space left on device";
constexpr const char* kKilled = "FATAL out of memory: killed process 915";

const Time kNow = floor<minutes>(system_clock::now());

std::string line(Duration ago, std::string_view text) {
  return fmt::format("{} {}\n", format_time(kNow - ago), text);
}

// From `first` ago up to, but without, `last` ago.
std::string routine(Duration first, Duration last, Duration step = 5min) {
  std::string text;
  for (Duration ago = first; ago > last; ago -= step)
    text += line(ago, fmt::format("INFO request {} served", ago / step));
  return text;
}

void set_age(const std::string& path, Duration age) {
  fs::last_write_time(path, fs::file_time_type::clock::now() - age);
}

void archive(const TempFolder& folder, const std::string& name, const std::string& text, Duration age) {
  const std::string path = folder.write(name, text);
  set_age(path, age);
  ASSERT_EQ(std::system(("gzip " + path).c_str()), 0);
}

std::string section(const std::string& out, const std::string& sink) {
  const std::size_t start = out.find("SINK  " + sink);
  return start == std::string::npos ? "" : out.substr(start, out.find("\n\n", start) - start);
}

struct Replay : testing::Test {
  Replay() {
    archive(folder, "app.log.3",
            routine(days(20), days(16)) + line(days(16), kKilled) + routine(days(16), days(12)), days(12));
    archive(folder, "app.log.2",
            routine(days(12), days(9)) + line(days(9), kDiskFull) + routine(days(9), days(6)), days(6));
    folder.write("app.log.1", routine(days(6), days(1)));
    folder.write("app.log", routine(days(1), 0s));
    folder.write("db.log", routine(days(20), days(3)) + line(days(3), kKilled) + routine(days(3), 0s));
  }

  Outcome replay(const std::string& more, std::vector<std::string> options = {"--since", "14d"}) const {
    const std::string config =
        "state_dir: state\nsources:\n"
        "  - {type: file, paths: [app.log], stream: app}\n"
        "  - {type: file, paths: [db.log], stream: db}\n" +
        more;
    options.insert(options.begin(), {"scan", "--config", folder.write("oddline.yaml", config)});
    return run_oddline(options);
  }

  TempFolder folder;
};

TEST_F(Replay, ShowsWhatEachSinkWouldHaveGotAndSendsNothing) {
  const Outcome outcome = replay(
      "  - {type: tcp}\n"
      "sinks:\n"
      "  - {type: file, path: alerts.jsonl}\n"
      "  - {type: pagerduty, name: dba, routing_key: {file: absent}, match: {streams: [db]}}\n"
      "  - {type: slack, name: web, url: {file: absent}, match: {streams: [web]}}\n");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, EndsWith("\n2 pages and 0 tickets in 14 days\n"));
  EXPECT_THAT(outcome.out, HasSubstr("app.log.2.gz:865"));
  EXPECT_THAT(section(outcome.out, "file"), ContainsRegex("no space left.*out of memory"));
  const std::string paged = section(outcome.out, "dba");
  EXPECT_THAT(paged, HasSubstr("would have got 2 messages\n  " + format_time(kNow - days(3)) + "  critical"));
  EXPECT_THAT(paged, HasSubstr("Resolved"));
  EXPECT_THAT(paged, Not(HasSubstr("no space left")));
  EXPECT_THAT(section(outcome.out, "web"), HasSubstr("would have got nothing"));
  EXPECT_THAT(outcome.err, ContainsRegex("source tcp.* is left out"));
  EXPECT_FALSE(fs::exists(folder / "alerts.jsonl"));
  EXPECT_FALSE(fs::exists(folder / "state"));
}

TEST_F(Replay, FollowsTheStreamsRulesAndTakesAllWithoutSince) {
  EXPECT_THAT(replay("", {}).out, EndsWith("\n3 pages and 0 tickets in 20 days\n"));
  EXPECT_THAT(replay("streams: {app: {ignore: [journal]}}\n").out,
              EndsWith("\n1 page and 0 tickets in 14 days\n"));
}

TEST(ReplayBesideADaemon, FollowsItsMarksMutesAndDeploys) {
  Daemon daemon(
      "sources: [{type: file, paths: [app.log], stream: app}]\nstreams: {app: {key: program}}\n"
      "sinks: [{type: file, path: alerts.jsonl}]\n");
  const auto by = [](std::string_view program, std::string_view text) {
    return fmt::format("web1 {}[7]: {}", program, text);
  };
  daemon.folder.write("app.log", line(days(4), by("db", kDiskFull)) + line(days(3), by("api", kKilled)) +
                                     line(days(2), by("cron", kKilled)));
  const auto replay = [&] { return daemon.command({"scan"}); };
  EXPECT_THAT(section(replay().out, "file"), ContainsRegex("app/db.*app/api.*app/cron"));

  daemon.start({kStopClock});
  ASSERT_TRUE(eventually([&] { return daemon.records() == 3; }));
  daemon.ask({"mark", line(0s, by("db", kDiskFull)), "normal", "--stream", "app"});
  daemon.ask({"mute", "2h", "--line", line(0s, by("api", kKilled)), "--stream", "app"});
  daemon.ask({"deploy", "v7", "--at", format_time(kNow - days(2) - 2min)});
  daemon.ask({"mute", "1h"});
  daemon.folder.append("app.log", line(days(1), by("mail", kDiskFull)));
  ASSERT_TRUE(eventually(
      [&] { return daemon.get("/incidents?q=program=mail").at("incidents") != boost::json::array(); }));
  for (const bool is_running : {true, false}) {
    if (!is_running) {
      daemon.stop();
      for (const Duration ago : {-60min, -61min})
        daemon.folder.append("app.log", line(ago, by("api", kKilled)));
    }
    const Outcome outcome = replay();
    EXPECT_THAT(outcome.err, HasSubstr("1 mark, 1 mute, 1 muted incident and 1 deploy"));
    const std::string sent = section(outcome.out, "file");
    EXPECT_THAT(sent, ContainsRegex("app/api.*app/cron")) << "that came before its mute";
    EXPECT_THAT(sent, Not(ContainsRegex("app/db|app/mail")));
    EXPECT_THAT(outcome.out, ContainsRegex("\n3 pages and 0 tickets"));
    EXPECT_THAT(daemon.command({"scan", "--json"}).out, HasSubstr("2 min after the deploy of v7"));
  }
}

TEST_F(Replay, GoesOnPastADamagedArchive) {
  folder.write("app.log.2.gz", folder.read("app.log.2.gz").substr(0, 100));
  const Outcome outcome = replay("");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, ContainsRegex("cannot read .*app.log.2.gz"));
  EXPECT_THAT(outcome.out, HasSubstr("out of memory"));
}

TEST_F(Replay, RefusesWhatWouldLookLikeAQuietFortnight) {
  EXPECT_THAT(replay("", {"--since", "1s"}).err, HasSubstr("the last is of " + format_time(kNow - 5min)));
  EXPECT_THAT(replay("", {"--since", "lately"}).err, HasSubstr("an age such as"));
  EXPECT_EQ(replay("", {"--separate"}).status, 2);
  const Outcome nothing =
      run_oddline({"scan", "--config", folder.write("tcp.yaml", "sources: [{type: tcp}]")});
  EXPECT_EQ(nothing.status, 2);
  EXPECT_THAT(nothing.err, HasSubstr("no log to replay"));
}

TEST_F(Replay, ReadsTheJournalByUnit) {
  std::string entries;
  const auto add = [&](Duration ago, std::string_view unit, std::string_view text) {
    entries += fmt::format(
        "__REALTIME_TIMESTAMP={0}\n__MONOTONIC_TIMESTAMP={0}\n_BOOT_ID={1:032x}\n_SYSTEMD_UNIT={2}\nMESSAGE={"
        "3}\n\n",
        microseconds((kNow - ago).time_since_epoch()).count(), 1, unit, text);
  };
  for (Duration ago = days(4); ago > 0s; ago -= 10min) {
    add(ago, "shop.service", ago == days(3) ? kKilled : ago == days(1) ? kDiskFull : "INFO request served");
    if (ago == 12h) add(ago, "noisy.service", kKilled);
  }
  const std::string remote = test_tool("journal-remote/lib/systemd/systemd-journal-remote");
  ASSERT_EQ(std::system(fmt::format("{} -o {} {} 2>/dev/null", remote, folder / "a.journal",
                                    folder.write("export", entries))
                            .c_str()),
            0);
  const std::string config =
      folder.write("journal.yaml", "sources: [{type: journal, directory: ., exclude_units: [noisy]}]");
  const Outcome outcome = run_oddline({"scan", "--config", config, "--since", "2d"});
  EXPECT_THAT(outcome.out, ContainsRegex("PAGE  journal/shop.service.*no space left"));
  EXPECT_THAT(outcome.out, EndsWith("\n1 page and 0 tickets in 2 days\n"));
}

TEST(SeparateScan, GivesOneResultHoweverItsThreadsRun) {
  const TempFolder folder;
  std::vector<std::string> arguments{"scan", "--separate", "--findings"};
  for (int i = 0; i < 12; ++i) {
    // The first streams have most to read, and fail last.
    const Duration step = 1s + i * 2s;
    const Duration failure = 30min + i * 1s;
    arguments.push_back(
        folder.write(fmt::format("{}.log", static_cast<char>('a' + i)),
                     routine(2h, failure, step) + line(failure, kDiskFull) + routine(failure, 0s, step)));
  }
  const std::string out = run_oddline(arguments).out;
  EXPECT_THAT(out, ContainsRegex(R"("stream":"l".*"stream":"f".*"stream":"a")"));
  for (int run = 0; run < 3; ++run) EXPECT_EQ(run_oddline(arguments).out, out);
}

TEST(SeparateScan, NoticesAStreamThatStopsButNotTheEndOfAllOrAWrongStamp) {
  const TempFolder folder;
  const std::string steady = folder.write("steady.log", routine(3h, 0s, 2s));
  const std::string misdated = folder.write(
      "misdated.log", routine(3h, 1h, 2s) + line(-days(2), "INFO request 1 served") + routine(1h, 0s, 2s));
  const std::string stopped = folder.write("stopped.log", routine(3h, 1h, 2s));
  const Outcome outcome = run_oddline({"scan", "--separate", "--json", steady, misdated, stopped});
  const boost::json::value only = boost::json::parse(outcome.out);
  EXPECT_EQ(only.at("stream"), "stopped");
  EXPECT_EQ(only.at("kind"), "silence");
}

TEST(SeparateScan, AFileThatCannotBeReadEndsAllStreams) {
  const TempFolder folder;
  const std::string log =
      folder.write("a.log", routine(1h, 30min, 1s) + line(30min, kDiskFull) + routine(30min, 0s, 1s));
  const Outcome outcome = run_oddline({"scan", "--separate", log, folder / "missing.log"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("missing.log: No such file"));
}

// For each page, its streams and the start of its headline.
std::multiset<std::string> pages_in(const std::string& alerts) {
  std::multiset<std::string> pages;
  std::istringstream lines(alerts);
  for (std::string text; std::getline(lines, text) && !lines.eof();) {
    const boost::json::object alert = boost::json::parse(text).as_object();
    const boost::json::value* episode = alert.if_contains("episode_summary");
    if (episode == nullptr || episode->at("state") != "resolved" || episode->at("severity") != "critical")
      continue;
    const std::string headline(episode->at("headline").as_string());
    pages.insert(fmt::format("{} in {} streams", headline.substr(0, headline.find(". ")),
                             episode->at("streams").as_array().size()));
  }
  return pages;
}

TEST(SeparateScan, AgreesWithADaemonThatCatchesUp) {
  Daemon daemon(
      "sources: [{type: file, paths: [db.log], stream: db}, {type: file, paths: [app.log], stream: app}]\n"
      "sinks: [{type: file, path: alerts.jsonl}]\n");
  daemon.start();
  daemon.stop();
  const auto write = [&](const std::string& name, Duration step, std::string_view failure) {
    std::string text = routine(2h, 1h, step);
    for (Duration ago = 1h; ago > 58min; ago -= 5s) text += line(ago, failure) + routine(ago, ago - 5s, step);
    return daemon.folder.write(name, text + routine(58min, 0s, step));
  };
  const std::string db = write("db.log", 5s, kDiskFull);
  const std::string app = write("app.log", 100ms, "ERROR cannot connect to db:5432: connection refused");
  const auto scanned = pages_in(run_oddline({"scan", "--separate", "--json", db, app}).out);
  EXPECT_THAT(scanned, testing::ElementsAre(ContainsRegex("^db.* in 2 streams")));
  daemon.start({kStopClock});
  EXPECT_TRUE(eventually([&] { return !pages_in(daemon.folder.read("alerts.jsonl")).empty(); }));
  EXPECT_EQ(pages_in(daemon.folder.read("alerts.jsonl")), scanned);
}

struct FirstStart : testing::Test {
  static std::string setup(std::string_view more) {
    return fmt::format(
        "sources: [{{type: file, paths: ['*.log'], stream: app, {}}}]\nsinks: [{{type: file, path: "
        "alerts.jsonl}}]\n",
        more);
  }

  // By the stream's chart, on which records that came out of order are not at their own times.
  double days_with_records() const {
    const boost::json::value activity = daemon.get("/activity").at("streams").at(0);
    const auto steps =
        std::ranges::count_if(activity.at("counts").as_array(), [](const auto& count) { return count != 0; });
    return static_cast<double>(steps) * activity.at("step_seconds").to_number<double>() / 86'400;
  }

  Daemon daemon{setup("")};
};

TEST_F(FirstStart, LearnsRotatedFilesOnceInOrderAndPagesNobodyForThem) {
  archive(daemon.folder, "a.log.9", routine(days(41), days(40)), days(40));
  for (const std::string log : {"a.log", "b.log"}) {
    archive(daemon.folder, log + ".2", routine(days(6), days(4)) + line(days(4), kKilled), days(4));
    set_age(daemon.folder.write(log + ".1", routine(days(4), days(1))), days(1));
    daemon.folder.write(log, routine(days(1), 0s));
  }
  constexpr std::uint64_t kRecords = 2UL * (6 * 288 + 1);
  daemon.start();
  EXPECT_TRUE(eventually([&] { return daemon.records() >= kRecords; }));
  EXPECT_NEAR(days_with_records(), 6, 0.1);
  daemon.stop();
  daemon.start();
  daemon.folder.append("a.log", line(0s, kDiskFull));
  daemon.await_alert("no space left");
  EXPECT_TRUE(eventually([&] { return daemon.records() > kRecords; }));
  EXPECT_EQ(daemon.records(), kRecords + 1);
  EXPECT_THAT(daemon.folder.read("alerts.jsonl"), Not(HasSubstr("out of memory")));
}

TEST_F(FirstStart, KnowsTheJointRateOfReplicasFromTheirFilesOrTheirRotatedOnes) {
  for (const std::string ending : {"", ".1"}) {
    Daemon replicas(setup(""));
    for (const std::string log : {"api1.log", "api2.log", "api3.log"}) {
      replicas.folder.write(log, "");
      replicas.folder.write(log + ending, routine(2h, 20min, 1s));
    }
    replicas.start({kStopClock});
    ASSERT_TRUE(eventually([&] { return replicas.records() >= 18'000; }));
    EXPECT_EQ(replicas.records(), 18'000);
    const auto counts = replicas.get("/activity").at("streams").at(0).at("counts").as_array();
    EXPECT_THAT(counts,
                testing::Each(testing::Truly([](const auto& count) { return count.as_int64() <= 190; })));
    const auto watches = replicas.get("/status").at_pointer("/streams/0/watches").as_array();
    const auto* rates =
        std::ranges::find_if(watches, [](const auto& one) { return one.at("name") == "rates"; });
    ASSERT_NE(rates, watches.end());
    EXPECT_NE(rates->at("watched"), 0) << ending;
    EXPECT_EQ(rates->at("learning"), 0) << ending;
  }
}

TEST_F(FirstStart, GoesOnAfterAKill) {
  constexpr std::uint64_t kRecords = 20'000;
  std::string text;
  const std::string padding(1500, '.');
  for (std::uint64_t i = 0; i < kRecords; ++i)
    text += line(days(1) - seconds(i), "INFO request served " + padding);
  daemon.folder.write("a.log.1", text);
  daemon.folder.write("a.log", line(1min, "INFO request served"));
  daemon.start();
  daemon.stop(SIGKILL);
  daemon.start();
  EXPECT_TRUE(eventually([&] { return daemon.records() > kRecords; }));
  EXPECT_EQ(daemon.records(), kRecords + 1);
}

TEST_F(FirstStart, LearnsNoRotatedFileIfToldSo) {
  daemon.configure(setup("history: 0s"));
  daemon.folder.write("a.log.1", routine(days(2), days(1)));
  daemon.folder.write("a.log", routine(days(1), 0s));
  daemon.start();
  EXPECT_TRUE(eventually([&] { return daemon.records() >= 288; }));
  EXPECT_EQ(daemon.records(), 288);
}

TEST_F(FirstStart, LearnsTheDatedFilesOfOneLogInOrder) {
  // Each takes several reads.
  for (int day = 3; day > 0; --day) {
    const std::string name = fmt::format("a-{}.log", format_time(kNow - days(day)).substr(0, 10));
    set_age(daemon.folder.write(name, routine(days(day), days(day - 1), 5s)), days(day - 1));
  }
  daemon.start();
  EXPECT_TRUE(eventually([&] { return daemon.records() >= 3UL * 17'280; }));
  EXPECT_NEAR(days_with_records(), 3, 0.1);
}

}  // namespace
}  // namespace oddline
