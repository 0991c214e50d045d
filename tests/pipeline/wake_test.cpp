#include <fmt/core.h>

#include "tests/pipeline/harness.h"

namespace oddline {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using enum Severity;

const std::string kTimeout = "ERROR call to the tax service timed out after 3000 ms";
const std::string kDiskFull = "ERROR could not extend ledger segment 7: No space left on device";

struct Wake : testing::Test, Harness {
  Wake() { calm(1h); }

  void calm(Duration span) { routine(static_cast<int>(span / 10s), 10s); }

  // The line comes every two seconds, among the routine ones.
  void fail_for(Duration span, const std::string& line) {
    for (int i = 0; i < span / 2s; ++i) {
      log(line, 2s);
      if (i % 5 == 0) routine(1, 0s);
    }
  }

  // The severity of each episode, in order.
  std::vector<Severity> episodes() {
    std::vector<std::string> ids;
    std::vector<Severity> severities;
    for (const Incident& incident : incidents()) {
      if (incident.severity == info) continue;
      const auto place = std::ranges::find(ids, incident.episode.id) - ids.begin();
      if (place == std::ssize(ids)) {
        ids.push_back(incident.episode.id);
        severities.push_back(info);
      }
      severities[place] = std::max(severities[place], incident.episode.severity);
    }
    return severities;
  }
};

TEST_F(Wake, OneLineOfAnOutagePagesEachTimeAndSaysWhy) {
  EXPECT_THAT(stream().explain(kDiskFull).verdict, HasSubstr("tells of an outage"));
  log(kDiskFull);
  calm(5h);
  log(kDiskFull);
  EXPECT_THAT(episodes(), ElementsAre(critical, critical));
  EXPECT_THAT(incidents().at(0).episode.verdict, HasSubstr("tells of an outage"));
}

TEST_F(Wake, LoneFailureIsATicketOnceAndIsStillShownWhenItReturns) {
  log(kTimeout);
  calm(5h);
  log(kTimeout);
  EXPECT_THAT(episodes(), ElementsAre(warning));
  EXPECT_THAT(incidents().at(0).episode.verdict, HasSubstr("becomes a page if it lasts"));
  EXPECT_EQ(incidents().at(1).severity, info);
}

TEST_F(Wake, TicketRisesToAPageWithinHalfAMinuteAndIsToldAgain) {
  std::vector<Finding> told;
  pipeline->on_finding([&](const Incident&, const Finding& finding) {
    if (finding.kind == Kind::unusual) told.push_back(finding);
  });
  fail_for(30s, kTimeout);
  EXPECT_THAT(episodes(), ElementsAre(critical));
  ASSERT_EQ(told.size(), 2);
  EXPECT_EQ(told[0].severity, warning);
  EXPECT_EQ(told[1].severity, critical);
  EXPECT_EQ(told[1].time, told[0].time);
  EXPECT_GT(told[1].raised, told[0].raised + 10s);
}

TEST_F(Wake, FailureThatLastsPagesHoweverWellKnownItIs) {
  for (int i = 0; i < 30; ++i) {
    log(kTimeout);
    calm(1h);
  }
  ASSERT_THAT(episodes(), ElementsAre(warning));
  fail_for(1min, kTimeout);
  EXPECT_THAT(episodes(), ElementsAre(warning, critical));
}

TEST_F(Wake, NightlyHabitStopsPagingAndHidesNoLongerOutage) {
  for (int night = 0; night < 4; ++night) {
    fail_for(40s, kTimeout);
    routine(24 * 60 - 1, 1min);
  }
  const auto pages = [&] { return std::ranges::count(episodes(), critical); };
  const auto before = pages();
  EXPECT_LE(before, 2);
  fail_for(5min, kTimeout);
  EXPECT_EQ(pages(), before + 1);
}

TEST_F(Wake, StatedErrorThatLastsPagesWhateverItsWords) {
  fail_for(3min, "ERROR ledger snapshot rotated and cache warmed");
  EXPECT_THAT(episodes(), ElementsAre(critical));
}

TEST_F(Wake, StrangersWakeNobodyHoweverLongTheyTry) {
  for (int i = 0; i < 200; ++i)
    log(fmt::format("Invalid user {} from 203.0.113.4 port 50211", i % 9 == 0 ? "hung" : random_word(random)),
        2s);
  EXPECT_THAT(episodes(), IsEmpty());
}

TEST_F(Wake, CleanRebootIsNeitherPageNorTicket) {
  for (const char* line :
       {"The system is going down for reboot now", "Stopping ledger daemon...", "exiting on signal 15",
        "Reached target Shutdown.", "ACPI: no APIC table found, using defaults",
        "EXT4-fs (sda2): re-mounted. Opts: errors=remount-ro", "Started ledger daemon."})
    log(line);
  EXPECT_THAT(episodes(), IsEmpty());
}

TEST_F(Wake, CountOfFailuresMattersOnlyWhenItIsNotZero) {
  for (int i = 0; i < 50; ++i) log(fmt::format("INFO batch {} done: sent=40 failed=0", i), 10s);
  ASSERT_THAT(episodes(), IsEmpty());
  log("INFO batch 51 done: sent=12 failed=28");
  EXPECT_THAT(episodes(), ElementsAre(warning));
}

TEST_F(Wake, PauseDoesNotSplitAnOutage) {
  fail_for(2min, kTimeout);
  calm(70s);
  fail_for(2min, kTimeout);
  EXPECT_THAT(episodes(), ElementsAre(critical));
}

TEST_F(Wake, GraverFailureGetsAPageOfItsOwn) {
  fail_for(5min, kTimeout);
  log(kDiskFull);
  EXPECT_THAT(episodes(), ElementsAre(critical, critical));
}

TEST_F(Wake, UnrelatedFailureThatLastsGetsAPageOfItsOwn) {
  log(kDiskFull);
  calm(1min);
  fail_for(1min, kTimeout);
  EXPECT_THAT(episodes(), ElementsAre(critical, critical));
}

TEST_F(Wake, DowntimeOfTheDaemonIsNoRecovery) {
  fail_for(1min, kTimeout);
  restart();
  now += 10min;
  fail_for(20s, kTimeout);
  EXPECT_THAT(episodes(), ElementsAre(critical));
  EXPECT_FALSE(incidents().at(0).resolved);
}

TEST_F(Wake, EndSaysWhetherItRecovered) {
  fail_for(1min, kTimeout);
  calm(5min);
  ASSERT_TRUE(incidents().at(0).episode.resolved);
  EXPECT_EQ(incidents().at(0).episode.ending, Ending::recovered);
  for (int i = 0; i < 25 * 60 * 3; ++i) {
    log("ERROR could not publish to the audit queue: connection reset", 20s);
    routine(2, 0s);
  }
  const auto adopted = std::ranges::count(incidents(), Ending::no_longer_watched,
                                          [](const Incident& one) { return one.episode.ending; });
  EXPECT_GE(adopted, 1);
}

TEST(NewStream, PagesWhenAnEverydayErrorComesFarMoreOften) {
  Harness app;
  for (int i = 0; i < 180; ++i) {
    app.routine(20);
    app.log(kTimeout, 0s);
  }
  for (const Incident& incident : app.incidents()) EXPECT_LE(incident.severity, warning);
  for (int i = 0; i < 1200; ++i) i % 20 == 0 ? app.routine(1, 0s) : app.log(kTimeout, 50ms);
  EXPECT_EQ(app.incidents().back().severity, critical);
}

TEST(NewStream, PagesForAnOutageAndNotForItsEverydayErrors) {
  Harness app;
  for (int i = 0; i < 900; ++i) {
    app.routine(3);
    if (i % 2 == 0) app.log(kTimeout, 0s);
  }
  for (const Incident& incident : app.incidents()) EXPECT_LE(incident.severity, warning);
  app.log(kDiskFull);
  EXPECT_EQ(app.incidents().back().severity, critical);
}

}  // namespace
}  // namespace oddline
