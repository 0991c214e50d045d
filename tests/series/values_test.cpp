#include <fmt/core.h>

#include "pipeline/terms/variables.h"
#include "tests/series/watched.h"

// Measurements that shift, creep or stand out.
namespace oddline {
namespace {

struct Values : Watched {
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
  EXPECT_EQ(finding.severity, Severity::critical);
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

TEST_F(Values, RouteIsNamedBeyondItsIdsAndVersion) {
  const auto serve = [&](Duration span, double loans_ms) {
    play(span, [&] {
      const bool is_loans = random() % 3 == 0;
      log(fmt::format(
              "level=info msg=served method=GET path=/api/v2/readers/{}{} status=200 duration_ms={:.0f}",
              random() % 900, is_loans ? "/loans" : "", around(is_loans ? loans_ms : 20)),
          200ms);
    });
  };
  serve(20min, 20);
  serve(1min, 900);
  EXPECT_THAT(titles(), ElementsAre(HasSubstr("GET /api/v2/readers/*/loans")));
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
  EXPECT_THAT(findings()[0].title, testing::ContainsRegex("[23].% at about [23]... ms, usually"));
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
  EXPECT_THAT(findings(), testing::Each(testing::Field(&Finding::kind, Kind::unusual)));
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
  EXPECT_THAT(incidents()[0].lead().title, HasSubstr("bytes of every route"));
}

TEST_F(Values, ExplainGivesTheUsualRange) {
  requests(20min);
  EXPECT_THAT(stream()
                  .explain("level=info msg=served method=GET path=/search status=200 duration_ms=5 bytes=1")
                  .watched,
              Contains(HasSubstr("duration_ms of GET /search, usually 1")));
}

TEST_F(Values, ANumberNamedAsASecretIsNoMeasurement) {
  for (const char* form :
       {"INFO door opened pin={0} otp={0} password={0} secret={0}b depth={0}",
        "level=info msg=unlocked pin={0} otp={0} password={0} depth={0}",
        R"({{"msg":"paired","user":{{"pin":{0}}},"otp":"{0}","password":{0},"depth":{0}}})"}) {
    const auto line = [&] { return fmt::format(fmt::runtime(form), 4000 + random() % 500); };
    play(20min, [&] {
      raw(line());
      idle(1s);
    });
    EXPECT_THAT(
        stream().explain(line()).watched,
        testing::AllOf(Contains(testing::StartsWith("depth in")),
                       testing::Each(testing::Not(testing::ContainsRegex("(pin|otp|password|secret) in")))));
  }
}

TEST_F(Values, ASliceIsNotNamedByASecret) {
  const auto jobs = [&](Duration span, double slow_ms) {
    play(span, [&] {
      const unsigned user = random() % 3;
      log(fmt::format("level=info msg=done pin=731{0} password=x731{0} duration_ms={1:.0f}", user,
                      around(user == 0 ? slow_ms : 20)),
          200ms);
    });
  };
  jobs(20min, 20);
  jobs(5min, 3000);
  EXPECT_THAT(titles(Severity::info), ElementsAre(testing::EndsWith("with one password")));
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

TEST_F(Values, QueueInProseThatGrowsWithDipsPages) {
  const auto tell = [&](int depth) { log(fmt::format("INFO send queue is {} deep", depth), 5s); };
  play(30min, [&] { tell(0); });
  for (int beat = 1; beat <= 24; ++beat) tell(6 * beat - (beat % 6 == 0 ? 8 : 0));
  ASSERT_THAT(findings(), SizeIs(1));
  EXPECT_EQ(findings()[0].severity, Severity::critical);
  EXPECT_THAT(findings()[0].title, testing::StartsWith("queue in "));
}

TEST_F(Values, CountOfThingsInProseIsWatchedAndALabelIsNot) {
  const auto tell = [&](double files, int worker) {
    log(fmt::format("INFO worker {} reports that it copied {:.0f} files", worker, around(files)));
  };
  play(30min, [&] { tell(400, 1); });
  play(2min, [&] { tell(400, 900); });
  EXPECT_THAT(findings(), IsEmpty());
  play(2min, [&] { tell(0, 900); });
  ASSERT_THAT(findings(), SizeIs(1));
  EXPECT_THAT(findings()[0].title, testing::StartsWith("files in "));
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

TEST_F(Values, WhenEveryRouteIsSlowNoneIsNamed) {
  const auto serve = [&](Duration span, double ms) {
    play(span, [&] {
      log(fmt::format("level=info msg=served method=GET path=/{} status=200 duration_ms={:.0f}",
                      std::array{"cart", "home", "pay"}.at(random() % 3), around(ms)),
          200ms);
    });
  };
  serve(20min, 20);
  serve(1min, 900);
  EXPECT_THAT(titles(Severity::critical),
              ElementsAre(testing::ContainsRegex("^duration_ms of every route: median .* ms, usually")));
  const Chart chart = findings().at(0).chart;
  EXPECT_EQ(chart.unit, "ms");
  EXPECT_NEAR(chart.points.front().value, 20, 5);
  EXPECT_GT(chart.points.back().value, chart.usual_high);
}

TEST_F(Values, SlowUpstreamIsNamedOnce) {
  const auto serve = [&](Duration span, double second_ms) {
    play(span, [&] {
      const auto upstream = 1 + random() % 3;
      log(fmt::format(
              "level=info msg=served method=GET path=/{} status=200 upstream=10.0.0.{}:80 duration_ms={:.0f}",
              random() % 2 == 0 ? "cart" : "home", upstream, around(upstream == 2 ? second_ms : 20)),
          100ms);
    });
  };
  serve(20min, 20);
  serve(2min, 900);
  EXPECT_THAT(titles(), ElementsAre(HasSubstr("all of them on upstream 10.0.0.2:80")));
}

TEST_F(Values, SlowTenantAmongManyIsNamedOnce) {
  const auto serve = [&](Duration span, double slow_ms) {
    play(span, [&] {
      const auto tenant = random() % 25;
      log(fmt::format("level=info msg=served method=GET path=/{} status=200 tenant=t{} duration_ms={:.0f}",
                      random() % 2 == 0 ? "cart" : "home", tenant, around(tenant == 7 ? slow_ms : 20)),
          100ms);
    });
  };
  serve(30min, 20);
  serve(5min, 900);
  EXPECT_THAT(titles(), ElementsAre(HasSubstr("all of them with tenant=t7")));
}

TEST_F(Values, TenantThatIsAlwaysSlowIsNoFinding) {
  play(1h, [&] {
    const auto tenant = random() % 25;
    log(fmt::format("level=info msg=exported tenant=t{} duration_ms={:.0f}", tenant,
                    around(tenant == 7 ? 900 : 20)),
        200ms);
  });
  EXPECT_THAT(titles(), IsEmpty());
}

TEST_F(Values, ACardNumberIsNoMeasurement) {
  const auto pay = [&](Duration span, std::string_view number) {
    play(span, [&] {
      now += 1s;
      raw(fmt::format(R"({{"time":"{}","msg":"paid","pan":{}}})", format_time(now), number));
    });
  };
  pay(20min, "4111111111111111");
  EXPECT_THAT(stream().explain(R"({"msg":"paid","pan":4111111111111111})").watched,
              testing::Each(testing::Not(HasSubstr("pan in"))));
}

TEST_F(Values, FallBelowZeroIsAShift) {
  play(1h, [&] { log(fmt::format("INFO stock check balance={:.0f}", around(1000, 0.05))); });
  play(2min, [&] { log("INFO stock check balance=-40"); });
  EXPECT_THAT(titles(), ElementsAre(HasSubstr("median -40")));
}

TEST_F(Values, ThoseOfADebugLineAreWatched) {
  play(2h, [&] { log("DEBUG pool stats waiting=0", 30s); });
  play(10min, [&] { log(fmt::format("DEBUG pool stats waiting={:.0f}", around(100)), 30s); });
  EXPECT_THAT(titles(), ElementsAre(HasSubstr("waiting")));
}

TEST_F(Values, NightlyBackupOfNoFilesIsATicketAtOnce) {
  role = Role::baseline;
  for (int night = 0; night < 30; ++night)
    log(fmt::format("INFO archived files={:.0f}", around(5000, 0.02)), 24h);
  role = Role::live;
  log("INFO archived files=0", 24h);
  EXPECT_THAT(titles(), ElementsAre(HasSubstr("files in")));
}

TEST_F(Values, LastingShiftIsToldOnceAndNotCalledRecovered) {
  play(2h, [&] { log(fmt::format("INFO batch done items={:.0f}", around(20)), 5s); });
  play(12h, [&] { log(fmt::format("INFO batch done items={:.0f}", around(400)), 5s); });
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_TRUE(incidents()[0].resolved);
  EXPECT_EQ(incidents()[0].episode.ending, Ending::no_longer_watched);
}

}  // namespace
}  // namespace oddline
