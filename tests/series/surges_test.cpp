#include <fmt/core.h>

#include "tests/series/watched.h"

// More of a failure or a line than chance allows.
namespace oddline {
namespace {

const std::string kServerError = "INFO request /api/a finished with status=503";
const std::string kHeartbeat = "INFO replication heartbeat sent";

// A minute of traffic: `routine` records and `extra` of another kind, spread over it.
void minute(Harness& app, int routine, int extra = 0, const std::string& message = kServerError) {
  const Time end = app.now + 1min;
  for (int i = 0; i < routine + extra; ++i) {
    app.log(i < extra ? message : app.routine_message(), Duration(59s) / (routine + extra));
  }
  app.now = end;
}

struct Rates : testing::Test, Harness {
  Rates() {
    role = Role::baseline;
    for (int i = 0; i < 90; ++i) {
      log(kHeartbeat, 0s);
      minute(*this, 40, i % 5 == 0 ? 1 : 0);
    }
    role = Role::live;
    beating(2);
  }

  void beating(int minutes, int routine = 40, int extra = 0) {
    for (int i = 0; i < minutes; ++i) {
      log(kHeartbeat, 0s);
      minute(*this, routine, extra);
    }
  }
};

TEST_F(Rates, KnownFailureFarAboveItsRateIsASurge) {
  beating(5, 40, 8);
  ASSERT_THAT(incidents(), SizeIs(1));
  const std::vector<Finding> found = incidents()[0].findings;
  const auto surge = std::ranges::find(found, Kind::surge, &Finding::kind);
  ASSERT_NE(surge, found.end());
  const Finding& finding = *surge;
  EXPECT_THAT(finding.title, HasSubstr("of requests got a 5xx status"));
  EXPECT_EQ(std::get<RateEvidence>(finding.evidence).observed, 8);
  beating(20, 40, 8);
  EXPECT_FALSE(incidents()[0].resolved);
  beating(20);
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_TRUE(incidents()[0].resolved);
}

TEST_F(Rates, FailureMarkedAsNormalHidesNoOtherOfItsClass) {
  const std::string probe = "INFO health probe answered with status=503";
  mark(Verdict::normal, probe);
  for (int i = 0; i < 5; ++i) {
    for (int line = 0; line < 30; ++line) log(probe, 0s);
    beating(1, 40, 8);
  }
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_THAT(incidents()[0].lead().text, HasSubstr("/api/a"));
}

TEST_F(Rates, ErrorThatHasBecomeAHabitStillPagesWhenItLasts) {
  const auto fail_for = [&](int minutes) {
    for (int i = 0; i < minutes; ++i) {
      log(kHeartbeat, 0s);
      minute(*this, 40, 30, "ERROR database connection refused");
    }
  };
  for (int outage = 1; outage <= 8; ++outage) {
    fail_for(3);
    beating(57);
  }
  const Time began = now;
  fail_for(30);
  EXPECT_EQ(incidents().back().severity, Severity::critical);
  EXPECT_GT(incidents().back().last_seen, began);
}

TEST(Shares, CommonFailureThatTriplesIsASurge) {
  Harness app;
  app.role = Role::history;
  for (int i = 0; i < 60; ++i) {
    for (int part = 0; part < 300; ++part)
      app.log(app.random() % 10 == 0 ? kServerError : app.routine_message(), 200ms);
  }
  app.role = Role::baseline;
  app.log(kServerError);
  app.role = Role::live;
  for (int i = 0; i < 1500; ++i) app.log(app.random() % 10 < 3 ? kServerError : app.routine_message(), 200ms);
  ASSERT_THAT(app.incidents(), SizeIs(1));
  EXPECT_EQ(app.incidents()[0].severity, Severity::critical);
}

TEST_F(Rates, RefusedRequestsAreASurge) {
  for (int i = 0; i < 600; ++i) {
    if (i % 60 == 0) log(kHeartbeat, 0s);
    log(i % 4 == 0 ? "INFO request /api/a finished with status=403" : routine_message());
  }
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_THAT(incidents()[0].lead().title, HasSubstr("refused"));
}

TEST_F(Rates, FloodOfAWarningNeedsNoPast) {
  const std::string warning = "WARN cache lookup for key 1 took 5 ms";
  role = Role::history;
  log(warning);
  role = Role::live;
  for (int i = 0; i < 2; ++i) minute(*this, 40, 600, warning);
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_GE(incidents()[0].severity, Severity::warning);
}

TEST_F(Rates, StormOfAFailureSeenOnceIsOneIncident) {
  const std::string deadlock = "ERROR deadlock detected";
  role = Role::history;
  log(deadlock);
  role = Role::live;
  for (int i = 0; i < 4; ++i) {
    log(kHeartbeat, 0s);
    minute(*this, 40, 30, deadlock);
  }
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_EQ(incidents()[0].count, 120);
}

TEST_F(Rates, FloodThatIsOverAtOnceIsStillReported) {
  for (int i = 0; i < 2000; ++i) log(kServerError, 1ms);
  idle(90s);
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_EQ(incidents()[0].kind, Kind::surge);
}

TEST_F(Rates, OneLineFromNextYearChangesNothing) {
  raw(format_time(now + 365 * 24h) + ' ' + routine_message());
  beating(1);
  EXPECT_THAT(incidents(), IsEmpty());
  beating(5, 40, 8);
  EXPECT_THAT(incidents(), SizeIs(1));
}

TEST_F(Rates, SurgeDoesNotExcuseTheNext) {
  beating(20, 40, 8);
  beating(120);
  beating(5, 40, 8);
  EXPECT_THAT(incidents(), SizeIs(2));
}

TEST_F(Rates, AllTrafficGrowingTogetherIsNoSurge) {
  beating(6, 400, 1);
  EXPECT_THAT(incidents(), IsEmpty());
}

TEST_F(Rates, BacklogReadAtOnceIsNoSurge) {
  arrival = now + 24h;
  beating(60);
  EXPECT_THAT(incidents(), IsEmpty());
}

TEST_F(Rates, StreamThatStopsIsASilenceUntilItReturns) {
  idle(12s);
  EXPECT_THAT(incidents(), IsEmpty());
  idle(1h);
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_EQ(incidents()[0].kind, Kind::silence);
  EXPECT_FALSE(incidents()[0].resolved);
  beating(15);
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_TRUE(incidents()[0].resolved);
}

TEST_F(Rates, GapInABacklogIsASilenceToo) {
  arrival = now + 24h;
  const std::uint64_t last = stream().status().records;
  now += 1h;
  beating(2);
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_EQ(incidents()[0].lead().line, last);
}

TEST_F(Rates, HeartbeatThatStopsIsASilence) {
  for (int i = 0; i < 4; ++i) minute(*this, 40);
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_EQ(incidents()[0].kind, Kind::silence);
  EXPECT_THAT(incidents()[0].lead().text, HasSubstr(kHeartbeat));
}

TEST_F(Rates, OwnDowntimeIsNoSilence) {
  restart();
  now += 3h;
  idle(20s);
  beating(10);
  EXPECT_THAT(incidents(), IsEmpty());
}

TEST_F(Rates, StreamThatNeverReturnsAfterARestartIsASilence) {
  restart();
  now += 3h;
  idle(5min);
  EXPECT_THAT(incidents(), SizeIs(1));
}

TEST_F(Rates, HostsInOtherZonesAreNoSilence) {
  for (int i = 0; i < 10; ++i) {
    for (const Duration zone : {Duration(-5h), Duration(2h)}) {
      for (int line = 0; line < 25; ++line) raw(format_time(now + zone) + ' ' + routine_message());
    }
    beating(1);
  }
  EXPECT_THAT(incidents(), IsEmpty());
}

struct Routes : Watched {
  void serve(Duration span, const std::vector<std::string>& broken) {
    const std::array<std::string, 4> paths = {"/cart", "/search", "/pay", "/home"};
    for (const Time end = now + span; now < end;) {
      const std::string& path = paths.at(random() % paths.size());
      const bool fails = random() % 1000 < (std::ranges::count(broken, path) != 0 ? 600 : 4);
      log(fmt::format(R"(192.0.2.4 "GET {} HTTP/1.1" {} 512)", path, fails ? 500 : 200), random_gap(20));
    }
  }

  Routes() {
    role = Role::baseline;
    serve(15min, {});
    role = Role::live;
  }
};

TEST_F(Routes, SecondThatFailsDuringASurgeIsTold) {
  serve(8min, {"/search"});
  ASSERT_THAT(titles(), SizeIs(1));
  restart();
  const std::size_t told = sent().size();
  serve(30s, {"/search", "/pay"});
  EXPECT_THAT(titles(), testing::UnorderedElementsAre(HasSubstr("of them on GET /search"),
                                                      HasSubstr("5xx status on GET /pay")));
  EXPECT_EQ(sent().size(), told + 1);
}

TEST_F(Routes, ThoseThatFailTogetherAreOneFinding) {
  serve(10min, {"/search", "/pay", "/cart"});
  serve(5min, {});
  EXPECT_THAT(titles(), SizeIs(1));
}

TEST_F(Routes, CountsEachFailedRequestOnceAndRaisesNoMirror) {
  serve(2min, {"/search", "/pay", "/cart", "/home"});
  ASSERT_THAT(titles(), ElementsAre(HasSubstr("got a 5xx status")));
  EXPECT_NEAR(static_cast<double>(incidents().at(0).count), 0.6 * 20 * 120, 150);
}

struct Mix : Watched {
  void lookups(Duration span, double missed,
               const std::string& other = "INFO lookup answered from the origin") {
    play(span, [&] {
      log(std::bernoulli_distribution(missed)(random) ? other : routine_message(), random_gap(10));
    });
  }
};

TEST_F(Mix, CalmLineThatTakesOverAQuarterIsASurge) {
  lookups(1h, 0.002);
  lookups(2min, 0.25);
  EXPECT_THAT(titles(), ElementsAre(HasSubstr("from the origin")));
}

TEST_F(Mix, RetriesThatGoUpFivefoldAreASurge) {
  const std::string retry = "WARN upload timed out and will be retried";
  role = Role::baseline;
  lookups(30min, 0.01, retry);
  role = Role::live;
  lookups(3min, 0.05, retry);
  EXPECT_THAT(titles(), Contains(HasSubstr("will be retried\" came")));
}

TEST_F(Mix, ExcursionThatCameToNothingCanBeAskedFor) {
  lookups(1h, 0.02);
  const Time then = now;
  for (int i = 0; i < 12; ++i) log("INFO lookup answered from the origin", 0s);
  lookups(20min, 0.02);
  restart();
  EXPECT_THAT(titles(), IsEmpty());
  EXPECT_THAT(stream().near_misses(then),
              Contains(testing::Field(&NearMiss::title, HasSubstr("from the origin"))));
}

}  // namespace
}  // namespace oddline
