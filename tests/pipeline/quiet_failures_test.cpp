#include <fmt/core.h>

#include <functional>

#include "pipeline/model/marks.h"
#include "pipeline/terms/variables.h"
#include "tests/pipeline/harness.h"

// Failures that print no new words: values, sessions and drops.
namespace oddline {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

struct Quiet : testing::Test, Harness {
  void play(Duration span, const std::function<void()>& once) {
    for (const Time end = now + span; now < end;) once();
  }
  double around(double median, double spread = 0.3) {
    return median * std::lognormal_distribution<>(0, spread)(random);
  }
  std::vector<Finding> findings() {
    std::vector<Finding> all;
    for (const Incident& incident : incidents())
      all.insert(all.end(), incident.findings.begin(), incident.findings.end());
    return all;
  }
};

struct Values : Quiet {
  void requests(Duration span, double search_ms = 20, double bytes = 4000) {
    play(span, [&] {
      const bool is_search = random() % 2 == 0;
      log(fmt::format("level=info msg=served method=GET path={} status=200 duration_ms={:.0f} bytes={:.0f}",
                      is_search ? "/search" : fmt::format("/reports/{}", random() % 900),
                      around(is_search ? search_ms : 900), around(bytes)),
          200ms);
    });
  }
};

TEST_F(Values, SlowRouteIsToldFromOneThatIsAlwaysSlow) {
  requests(20min);
  restart();
  const Time began = now;
  requests(1min, 900);
  ASSERT_THAT(findings(), SizeIs(1));
  const Finding finding = findings()[0];
  EXPECT_EQ(finding.kind, Kind::value);
  EXPECT_EQ(finding.severity, Severity::warning);
  EXPECT_THAT(finding.title, HasSubstr("duration_ms of GET /search: median "));
  EXPECT_LT(finding.since - began, 3s);
  EXPECT_LT(finding.raised - began, 15s);
  const auto& value = std::get<ValueEvidence>(finding.evidence);
  EXPECT_NEAR(value.observed, 900, 300);
  EXPECT_NEAR(value.usual_high, 33, 5);
  requests(2min);
  EXPECT_TRUE(incidents().at(0).resolved);
  requests(1min, 900);
  EXPECT_THAT(incidents(), SizeIs(2));
}

TEST_F(Values, SlowdownOfAQuarterIsTold) {
  const auto jobs = [&](Duration span, unsigned slow_of_four) {
    play(span, [&] {
      log(fmt::format("INFO job done duration_ms={:.0f}", around(random() % 4 < slow_of_four ? 3000 : 20)));
    });
  };
  jobs(1h, 0);
  jobs(10min, 1);
  ASSERT_THAT(findings(), SizeIs(1));
  EXPECT_THAT(findings()[0].title, testing::ContainsRegex("[23].% at about [23]..., usually"));
}

TEST_F(Values, SlowStartHidesNoLaterSlowdown) {
  requests(1min, 900);
  requests(1h);
  requests(1min, 900);
  EXPECT_THAT(findings(), SizeIs(1));
}

TEST_F(Values, SteadyCreepIsCaught) {
  const Time began = now;
  play(24h, [&] {
    log(fmt::format("INFO job done duration_ms={:.0f}", around(20 + 200.0 * (now - began) / 24h)), 5s);
  });
  EXPECT_THAT(findings(), Contains(testing::Field(&Finding::kind, Kind::value)));
}

TEST_F(Values, DurationInMinutesAndSecondsIsRead) {
  play(20min, [&] { log(fmt::format("INFO compacted elapsed={:.1f}s", around(2))); });
  play(1min, [&] { log("INFO compacted elapsed=1m5.5s"); });
  ASSERT_THAT(findings(), SizeIs(1));
  EXPECT_EQ(std::get<ValueEvidence>(findings()[0].evidence).observed, 65.5);
}

TEST(Spellings, ShiftIsReadInEach) {
  for (const auto& [form, usual, shifted, observed] :
       {std::tuple("INFO export took {}", "00:00:09", "00:01:30", 90.0),
        {"INFO export finished in {} today", "0:00:01.25", "1:00:00.5", 3600.5},
        {R"({{"msg":"exported","Elapsed":"{}"}})", "00:00:00.1200000", "00:00:04.5000000", 4.5},
        {"INFO export lasted {}", "00:40", "01:00:00", 3600},
        {"INFO export took {} ms", "617", "3,617", 3617},
        {"INFO export wrote rows={} today", "1,200", "120,000", 120'000},
        {"INFO export took {}s", "0,125", "12,5", 12.5},
        {"INFO export took {} ms", "120,5", "3.617,5", 3617.5}}) {
    Harness app;
    for (int i = 0; i < 660; ++i) {
      app.now += 1s;
      app.raw(fmt::format(fmt::runtime(form), i < 600 ? usual : shifted));
    }
    ASSERT_THAT(app.incidents(), SizeIs(1)) << shifted;
    EXPECT_NEAR(std::get<ValueEvidence>(app.incidents()[0].lead().evidence).observed, observed, 0.001);
  }
}

TEST(Spellings, ListsAndNegativeNumbersWithCommasAreNoQuantities) {
  for (const char* text : {"1,2,3", "1234,567", "-3,5", "1,23,456"})
    EXPECT_FALSE(quantity_of({.text = text}).has_value()) << text;
}

TEST_F(Values, TimeOfDayIsNoDuration) {
  play(20min, [&] { log("INFO next export at 01:00:00"); });
  play(5min, [&] { log("INFO next export at 23:00:00"); });
  EXPECT_THAT(incidents(), IsEmpty());
}

TEST_F(Values, MarkedValueAlertsBeyondTheSampleOfABusyPattern) {
  const auto busy = [&](Duration span) {
    play(span, [&] { log(fmt::format("INFO job done duration_ms={:.0f}", around(20)), 50ms); });
  };
  mark(Verdict::normal, "WARN cache is cold");
  busy(6min + 3s);
  Mark slow{.verdict = Verdict::anomaly, .made = now};
  stream().add_to(slow, stream().explain("INFO job done duration_ms=900").odd_values.at(0));
  stream().add_mark(slow);
  busy(5s);
  EXPECT_THAT(incidents(), IsEmpty());
  log("INFO job done duration_ms=800", 0s);
  ASSERT_THAT(findings(), SizeIs(1));
  EXPECT_EQ(findings()[0].severity, Severity::critical);
}

TEST_F(Values, EmptyAnswersAreAShiftDown) {
  requests(20min);
  requests(1min, 20, 0);
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_THAT(incidents()[0].lead().title, HasSubstr("bytes of GET"));
}

TEST_F(Values, ExplainGivesTheUsualRange) {
  requests(20min);
  EXPECT_THAT(stream()
                  .explain("level=info msg=served method=GET path=/search status=200 duration_ms=5 bytes=1")
                  .watched,
              Contains(HasSubstr("duration_ms of GET /search, usually 1")));
}

TEST_F(Values, UnitsInProseAreOneScale) {
  play(20min, [&] {
    const double ms = around(900);
    log(ms < 1000 ? fmt::format("INFO export took {:.0f} ms", ms)
                  : fmt::format("INFO export took {:.2f} s", ms / 1000));
  });
  EXPECT_THAT(incidents(), IsEmpty());
  play(1min, [&] { log(fmt::format("INFO export took {:.1f} s", around(20))); });
  ASSERT_THAT(findings(), SizeIs(1));
  EXPECT_NEAR(std::get<ValueEvidence>(findings()[0].evidence).observed, 20, 6);
}

TEST_F(Values, LoneExtremeOfATightMeasurementIsWorthALook) {
  const auto boot = [&](double seconds) {
    log(fmt::format("INFO guest booted in {:.2f} seconds", seconds), 10s);
  };
  play(2h, [&] { boot(around(20, 0.02)); });
  boot(35);
  ASSERT_THAT(findings(), SizeIs(1));
  EXPECT_EQ(findings()[0].kind, Kind::value);
  EXPECT_EQ(findings()[0].severity, Severity::info);
}

TEST_F(Values, QueueThatHasGrownOnceIsStillWatched) {
  const auto tell = [&](int depth) { log(fmt::format("INFO worker alive backlog={}", depth), 5s); };
  for (std::size_t outage = 1; outage <= 2; ++outage) {
    play(30min, [&] { tell(0); });
    for (int depth = 10; depth < 200; depth += 10) tell(depth);
    EXPECT_THAT(incidents(), SizeIs(outage));
  }
}

TEST_F(Values, LongNumberThatRepeatsIsAnId) {
  for (const int voucher : {112'672'850, 1'978'422'345, 4'400'769})
    play(20min, [&] { log(fmt::format("INFO redeemed voucher={}", voucher)); });
  EXPECT_THAT(incidents(), IsEmpty());
}

TEST_F(Values, CountersIdsAndPortsAreNoMeasurements) {
  std::uint64_t handled = 0;
  const auto tell = [&](int port) {
    handled += 1 + random() % 9;
    log(fmt::format("INFO progress handled={} job_id={} port={}", handled, handled * 7, port));
  };
  play(3h, [&] { tell(80); });
  handled = 0;
  play(10min, [&] { tell(8080); });
  EXPECT_THAT(incidents(), IsEmpty());
}

struct Sessions : Quiet {
  // `lost` of each ten parcels are never dispatched.
  void parcels(Duration span, unsigned lost = 0) {
    play(span, [&] {
      log(fmt::format("INFO parcel weighed {}={}", key, ++last), 100ms);
      log(fmt::format("INFO label printed {}={}", key, last), 100ms);
      if (random() % 10 >= lost) log(fmt::format("INFO handed to courier {}={}", key, last), 0s);
      routine(2, pause / 2);
    });
  }

  std::vector<Finding> pages() {
    std::vector<Finding> found = findings();
    std::erase_if(found, [](const Finding& finding) {
      return finding.kind != Kind::session || finding.severity == Severity::info;
    });
    return found;
  }

  std::string key = "parcel_id";
  Duration pause = 800ms;
  int last = 1000;
};

TEST_F(Sessions, MissingStepIsNamedWithExamplesAfterARestart) {
  parcels(20min);
  restart();
  parcels(10s);
  EXPECT_THAT(incidents(), IsEmpty());
  const int first = last;
  parcels(1min, 4);
  ASSERT_THAT(pages(), SizeIs(1));
  const auto lack = std::get<SessionEvidence>(pages()[0].evidence);
  EXPECT_EQ(lack.key, "parcel_id");
  EXPECT_THAT(lack.missing, HasSubstr("handed to courier"));
  EXPECT_NEAR(1.0 * lack.affected / lack.sessions, 0.4, 0.15);
  EXPECT_GT(std::stoi(lack.ids.at(0)), first);
  EXPECT_THAT(lack.steps, ElementsAre(HasSubstr("weighed"), HasSubstr("printed")));
  parcels(15min);
  EXPECT_TRUE(incidents().at(0).resolved);
}

struct SessionsAtRestart : Sessions {
  SessionsAtRestart() {
    parcels(20min);
    for (int i = 1; i <= 6; ++i) log(fmt::format("INFO parcel weighed parcel_id={}", i), 0s);
    for (int i = 1; i <= 6; ++i) log(fmt::format("INFO label printed parcel_id={}", i), 0s);
    restart();
  }
};

TEST_F(SessionsAtRestart, AreJudgedAndThenLeaveTheState) {
  parcels(1min);
  ASSERT_THAT(pages(), SizeIs(1));
  EXPECT_EQ(std::get<SessionEvidence>(pages()[0].evidence).affected, 6);
  parcels(15min);
  restart();
  EXPECT_LE(std::ranges::count_if(
                state.entries,
                [](const auto& entry) { return std::get<Table>(entry.first) == Table::open_session; }),
            1);
}

TEST_F(Sessions, AnIdThatIsASecretIsNotStored) {
  const std::string secret = "7c1f0a52-93b4-4d6e-8a17-5be2c90d4f38";
  for (const char* before :
       {"Authorization: Bearer ", "Cookie: sid=", "GET /v1/list?key=", "GET /back?code="})
    log(fmt::format("INFO caller sent {}{}", before, secret), 0s);
  restart();
  for (const auto& [key, value] : state.entries) EXPECT_THAT(value, testing::Not(HasSubstr(secret)));
}

TEST_F(SessionsAtRestart, MayEndAfterIt) {
  for (int i = 1; i <= 6; ++i) log(fmt::format("INFO handed to courier parcel_id={}", i), 0s);
  parcels(2min);
  EXPECT_THAT(incidents(), IsEmpty());
}

TEST_F(SessionsAtRestart, AreLetGoIfLinesMayHaveBeenLost) {
  now += 4s;
  parcels(2min);
  EXPECT_THAT(incidents(), IsEmpty());
}

TEST_F(Sessions, MissingStepIsFoundInThinTraffic) {
  pause = 200s;
  parcels(12h);
  parcels(1h, 10);
  EXPECT_THAT(pages(), SizeIs(1));
}

TEST_F(Sessions, KeyWithAnUnusualNameCanBeGiven) {
  key = "waybill";
  pipeline->reconfigure({.session_key = key});
  parcels(20min);
  parcels(1min, 4);
  EXPECT_THAT(pages(), SizeIs(1));
}

TEST_F(Sessions, StepThatIsOftenLeftOutIsNotMissed) {
  parcels(1h, 3);
  EXPECT_THAT(incidents(), IsEmpty());
}

TEST_F(Sessions, StepThatIsSometimesSlowIsWaitedFor) {
  const auto slow_parcels = [&](int count) {
    for (int i = 1; i <= count; ++i) log(fmt::format("INFO parcel weighed parcel_id={}", last + i), 0s);
    for (int i = 1; i <= count; ++i) log(fmt::format("INFO label printed parcel_id={}", last + i), 0s);
    const int first = std::exchange(last, last + count);
    parcels(20s);
    for (int i = 1; i <= count; ++i) log(fmt::format("INFO handed to courier parcel_id={}", first + i), 0s);
  };
  role = Role::baseline;
  parcels(10min);
  slow_parcels(10);
  parcels(10min);
  role = Role::live;
  slow_parcels(15);
  parcels(2min);
  EXPECT_THAT(incidents(), IsEmpty());
}

TEST_F(Sessions, EverydayFailureIsNoOddStep) {
  const auto sometimes_damaged = [&] {
    parcels(8min);
    log(fmt::format("WARN scale reading invalid parcel_id={}", last));
  };
  role = Role::baseline;
  play(1h, sometimes_damaged);
  role = Role::live;
  play(2h, sometimes_damaged);
  EXPECT_THAT(incidents(), IsEmpty());
}

TEST_F(Sessions, OddStepIsWorthALook) {
  parcels(20min);
  log(fmt::format("INFO label reprinted parcel_id={}", last));
  EXPECT_THAT(findings(), Contains(testing::Field(&Finding::kind, Kind::session)));
  EXPECT_THAT(pages(), IsEmpty());
}

struct Drops : Quiet {
  void traffic(Duration span, double per_second, unsigned hosts = 3, unsigned first = 0) {
    play(span, [&] {
      now += Duration(std::lround(std::exponential_distribution<>(per_second / 1000)(random)));
      raw(fmt::format("<14>1 {} web{} shop - - - page served", format_time(now), first + random() % hosts));
    });
  }
};

TEST_F(Drops, HalvedTrafficIsADropUntilItReturns) {
  traffic(20min, 30);
  traffic(30s, 15);
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_EQ(incidents()[0].kind, Kind::drop);
  EXPECT_NEAR(std::get<RateEvidence>(incidents()[0].lead().evidence).observed, 900, 150);
  traffic(3min, 30);
  EXPECT_TRUE(incidents()[0].resolved);
}

TEST_F(Drops, LinesOfTheStartAreNotMissed) {
  for (int i = 0; i < 3; ++i)
    raw(fmt::format("<14>1 {} web0 shop - - - listening on port {}", format_time(now), i));
  traffic(3h, 0.5);
  EXPECT_THAT(incidents(), IsEmpty());
}

TEST_F(Drops, IdleHostAmongItsPeersIsNamed) {
  traffic(20min, 30);
  traffic(1min, 30, 2);
  ASSERT_THAT(findings(), SizeIs(1));
  EXPECT_THAT(findings()[0].title, HasSubstr("host web2 fell to 0"));
}

TEST_F(Drops, HostThatIsReplacedIsNotMissed) {
  traffic(20min, 30);
  traffic(5min, 30, 3, 1);
  EXPECT_THAT(incidents(), IsEmpty());
}

TEST_F(Drops, HeartbeatThatWaversAndSkipsIsStillMissed) {
  for (int beat = 0; beat < 60; ++beat) {
    if (beat != 50) log("INFO lease renewed", 0s);
    routine(57 + static_cast<int>(random() % 7));
  }
  EXPECT_THAT(incidents(), IsEmpty());
  routine(180);
  EXPECT_THAT(findings(), ElementsAre(testing::Field(&Finding::kind, Kind::silence)));
}

TEST_F(Drops, LinesThatComeTogetherAreOneBeat) {
  for (int beat = 0; beat < 60; ++beat) {
    for (int shard = 0; shard < 3; ++shard) log(fmt::format("INFO shard {} flushed", shard), 0s);
    routine(beat == 50 ? 90 : 60);
  }
  EXPECT_THAT(incidents(), IsEmpty());
  routine(180);
  EXPECT_THAT(incidents().at(0).lead().title, HasSubstr("usually every 60 s"));
}

TEST_F(Drops, QuickHeartbeatIsMissedWithinSeconds) {
  play(5min, [&] {
    log("INFO lease renewed", 0s);
    routine(5);
  });
  routine(20);
  ASSERT_THAT(findings(), SizeIs(1));
  EXPECT_EQ(findings()[0].kind, Kind::silence);
  EXPECT_THAT(findings()[0].title, HasSubstr("lease renewed"));
}

}  // namespace
}  // namespace oddline
