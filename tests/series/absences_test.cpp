#include <fmt/core.h>

#include "tests/series/watched.h"

// Drops and silences of streams, lines, peers and workers, and the daily cycle that is neither.
namespace oddline {
namespace {

struct Drops : Watched {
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

TEST_F(Drops, SteadyLineThatSlowsAtOnceIsATicket) {
  const auto shop = [&](Duration span, int lookups_in_four) {
    play(span, [&] {
      for (int i = 0; i < 16; ++i) {
        log("INFO drew a page", 250ms);
        if (i % 4 == 0 && i / 4 < lookups_in_four) log("INFO asked for the price", 0ms);
      }
    });
  };
  shop(30min, 4);
  shop(3min, 1);
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_EQ(incidents()[0].severity, Severity::warning);
  EXPECT_THAT(incidents()[0].lead().title, testing::HasSubstr("\"asked for the price\" fell to"));
}

TEST_F(Drops, BacklogAfterASilenceHidesNoLaterDrop) {
  const std::array<std::string, 3> depots = {"north", "south", "west"};
  const auto weigh = [&](Duration span, unsigned working) {
    play(span, [&] {
      now += random_gap(2);
      if (const unsigned depot = random() % 3; depot < working)
        log("INFO weighed depot=" + depots.at(depot), 0ms);
    });
  };
  weigh(15min, 3);
  idle(2min);
  for (int piled_up = 0; piled_up < 240; ++piled_up)
    log("INFO weighed depot=" + depots.at(piled_up % 3), 0ms);
  weigh(10min, 3);
  weigh(90s, 2);
  EXPECT_THAT(titles(), Contains(HasSubstr("depot=west\" fell to")));
}

TEST_F(Drops, AThinStreamIsMissedBeforeItHasLearnedItsWords) {
  play(10min, [&] { log("INFO books are balanced", 10s); });
  ASSERT_TRUE(stream().status().learning);
  idle(2min);
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_EQ(incidents()[0].kind, Kind::silence);
}

TEST_F(Drops, LinesOfTheStartAreNotMissed) {
  for (int i = 0; i < 3; ++i)
    raw(fmt::format("<14>1 {} web0 shop - - - listening on port {}", format_time(now), i));
  traffic(3h, 0.5);
  EXPECT_THAT(incidents(), IsEmpty());
}

TEST_F(Drops, IdleHostAmongItsPeersIsNamed) {
  traffic(20min, 30, 5);
  traffic(1min, 24, 4);
  ASSERT_THAT(findings(), SizeIs(1));
  EXPECT_THAT(findings()[0].title, HasSubstr("host web4 fell to 0"));
}

TEST_F(Drops, HostWhoseWorkTheOthersTakeIsOnlyForTheDigest) {
  traffic(20min, 30, 5);
  traffic(40min, 30, 4);
  EXPECT_THAT(titles(), IsEmpty());
  EXPECT_THAT(titles(Severity::info), ElementsAre(HasSubstr("host web4 has left")));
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
  EXPECT_THAT(incidents().at(0).lead().title, testing::ContainsRegex("usually every 6[01] s"));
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

TEST(Replay, KeyedStreamThatStopsIsASilence) {
  Harness app({.key = StreamKey::program});
  app.pipeline = std::make_unique<Pipeline>("app", app.settings, UntimedRecords::evenly_spaced);
  app.arrival = kStart + 24h;
  for (int i = 0; i < 1200; ++i) {
    app.log("h1 web[1]: page served", 5s);
    if (i < 1000) app.log("h1 worker[2]: job done", 0s);
  }
  std::vector<Incident> silences = app.incidents();
  std::erase_if(silences, [](const Incident& incident) { return incident.kind != Kind::silence; });
  ASSERT_THAT(silences, SizeIs(1));
  EXPECT_EQ(silences[0].stream, "app/worker");
}

struct Workers : Watched {
  // Each beats twice a minute, at a second of its own.
  void work(Duration span, const std::vector<int>& workers) {
    for (const Time end = now + span; now < end;) {
      routine(1);
      for (const int worker : workers) {
        if ((now - kStart) / 1s % 30 == worker * worker % 30)
          raw(fmt::format(fmt::runtime(form), format_time(now), ++sequence, worker));
      }
    }
  }

  std::string form = "{} INFO heartbeat {} of worker {}";
  int sequence = 0;
};

TEST_F(Workers, OneThatStopsIsNamedUntilItReturns) {
  work(40min, {1, 2, 3, 4, 5});
  restart();
  work(1min, {1, 2, 3, 4, 5});
  EXPECT_THAT(titles(), IsEmpty());
  work(2min, {1, 2, 4, 5});
  EXPECT_THAT(titles(), ElementsAre(HasSubstr("has not come from worker 3 for")));
  work(30min, {1, 2, 4, 5});
  EXPECT_FALSE(incidents().back().resolved);
  work(12min, {1, 2, 3, 4, 5});
  EXPECT_TRUE(incidents().back().resolved);
  EXPECT_THAT(titles(), SizeIs(1));
}

TEST_F(Workers, AFieldMayTellThemApart) {
  form = R"({{"time":"{}","msg":"alive","seq":{},"slot":{}}})";
  work(40min, {1, 2, 3});
  work(2min, {1, 3});
  EXPECT_THAT(titles(), ElementsAre(HasSubstr("from slot 2 for")));
}

TEST_F(Watched, AMeasurementThatComesRoundIsNoSender) {
  const auto poll = [&](Duration span, int values) {
    int turn = 0;
    play(span, [&] {
      const int value = 3000 + turn++ % values;
      log(fmt::format("INFO polled the queue took={}ms", value), 1s);
      log(fmt::format("INFO synced the mirror ({} ms)", value), 1s);
      log(fmt::format("INFO renewed the lease, latency={}", value), 2s);
    });
  };
  poll(40min, 7);
  poll(10min, 5);
  EXPECT_THAT(titles(), IsEmpty());
}

TEST_F(Watched, ANumberThatComesRoundIsNoSender) {
  const auto poll = [&](Duration span, int values) {
    int turn = 0;
    play(span, [&] { log(fmt::format("INFO polled queue={}", 1 + turn++ % values), 10s); });
  };
  poll(1h, 5);
  poll(20min, 4);
  poll(20min, 1);
  EXPECT_THAT(titles(), IsEmpty());
}

TEST_F(Watched, BriefSilenceThatIsOverIsNoPage) {
  arrival = kStart + 24h;
  routine(1200);
  now += 40s;
  routine(60);
  ASSERT_THAT(titles(), ElementsAre(HasSubstr("and is back")));
  EXPECT_THAT(titles(Severity::critical), IsEmpty());
}

TEST_F(Drops, FindingLastsAsLongAsItsCause) {
  traffic(20min, 30);
  traffic(1min, 10);
  const Time ended = now;
  traffic(5min, 30);
  EXPECT_LE(abs(findings().at(0).last_seen - ended), 5s);
}

TEST_F(Workers, ASecretThatAlsoStandsElsewhereDoesNotBecomeAName) {
  // The missing one's secret is also the year of its timestamps.
  form = R"({{"time":"{0}","msg":"alive","pin":{2}}})";
  work(40min, {2025, 2026, 2027});
  work(2min, {2025, 2027});
  EXPECT_THAT(titles(), ElementsAre(HasSubstr("from one sender for")));
}

TEST_F(Workers, OneThatIsReplacedIsNotMissed) {
  work(40min, {1, 2, 3});
  work(20min, {1, 2, 7});
  EXPECT_THAT(titles(), IsEmpty());
}

TEST_F(Workers, ANewcomerReplacesOnlyOne) {
  work(40min, {1, 2, 3, 4});
  work(3min, {1, 7});
  EXPECT_THAT(titles(), SizeIs(2));
}

TEST_F(Workers, AnothersEarlyBeatExcusesNobody) {
  work(40min + 10s, {1, 2, 3, 4});
  raw(fmt::format(fmt::runtime(form), format_time(now), ++sequence, 1));
  work(2min, {1, 2, 3, 4});
  work(2min, {1, 2, 4});
  EXPECT_THAT(titles(), ElementsAre(HasSubstr("from worker 3 for")));
}

TEST_F(Workers, ASecretDoesNotBecomeAName) {
  form = "{} INFO heartbeat {} with password: 77{}77";
  work(40min, {1, 2, 3});
  work(2min, {1, 3});
  restart();
  ASSERT_THAT(titles(), SizeIs(1));
  for (const auto& [key, value] : state.entries) EXPECT_THAT(value, testing::Not(HasSubstr("77277")));
}

struct Bursts : Watched {
  void bursts(Duration span, double per_second) {
    for (const Time end = now + span; now < end;) {
      now += random_gap(per_second);
      routine(1 + static_cast<int>(std::lognormal_distribution<>(3, 1)(random)), 1ms);
    }
  }
};

TEST_F(Bursts, FallToATenthIsADrop) {
  bursts(8h, 0.2);
  EXPECT_THAT(titles(), IsEmpty());
  restart();
  bursts(25min, 0.02);
  ASSERT_THAT(titles(), testing::Contains(HasSubstr("lines fell to")));
  bursts(1h, 0.2);
  EXPECT_TRUE(incidents().back().resolved);
}

struct Office : Watched {
  // Busy from 8 to 18 on weekdays, with an hour to fill and to empty, and a dip at noon.
  void until(Time end, double health = 1) {
    while ((now += random_gap(0.5)) < end) {
      const double hour = std::chrono::duration<double, std::ratio<3600>>((now - kStart) % 24h).count();
      const double open =
          (now - kStart) / 24h % 7 < 5 ? std::clamp(std::min(hour - 8, 18 - hour), 0.0, 1.0) : 0;
      const double busy = 0.03 + 0.97 * open * (hour >= 12 && hour < 13 ? 0.6 : 1);
      if (std::uniform_real_distribution<>()(random) < health * busy) routine(1, 0s);
    }
  }
};

TEST_F(Office, EveningsAreQuietFromTheFirstAndAnOutagePages) {
  until(kStart + 16 * 24h + 16h);
  EXPECT_THAT(titles(), IsEmpty());
  until(now + 30min, 0.1);
  EXPECT_THAT(titles(Severity::critical), Contains(HasSubstr("lines fell to")));
}

TEST_F(Watched, YesterdaysOutageDoesNotExcuseTodays) {
  const auto until = [&](Time end, double per_second) {
    while ((now += random_gap(per_second)) < end) routine(1, 0s);
  };
  until(kStart + 2h, 1);
  until(kStart + 2h + 50min, 0.05);
  until(kStart + 26h, 1);
  const std::size_t first_day = titles().size();
  until(kStart + 26h + 10min, 0.1);
  EXPECT_GT(titles().size(), first_day);
}

TEST_F(Watched, DropIsFoundLiveInTimesWithoutSeconds) {
  const auto until = [&](Time end, double per_second) {
    while ((now += random_gap(per_second)) < end)
      raw(format_time(now).substr(0, 16) + ' ' + routine_message());
  };
  until(kStart + 15min, 20);
  EXPECT_THAT(titles(), IsEmpty());
  until(now + 1min, 2);
  EXPECT_THAT(titles(), testing::Contains(HasSubstr("lines fell to")));
}

TEST_F(Watched, TimesWithoutSecondsMakeNoHeartbeat) {
  arrival = kStart + 48h;
  while ((now += random_gap(0.2)) < kStart + 24h)
    raw(format_time(now).substr(0, 16) + ' ' + routine_message());
  EXPECT_THAT(titles(), IsEmpty());
}

TEST_F(Watched, GaugeWithADailyCycleIsToldOnlyOnTheFirstDay) {
  while (now < kStart + 21 * 24h) {
    const double level = 110 - 100 * std::cos(2 * std::numbers::pi * (now - kStart) / Duration(24h));
    log(fmt::format("INFO pool active={:.0f}", level * std::lognormal_distribution<>(0, 0.1)(random)), 30s);
  }
  EXPECT_LE(incidents().size(), 2) << "its first rise and its first fall";
  for (const Incident& incident : incidents()) EXPECT_LT(incident.opened, kStart + 24h);
}

TEST_F(Drops, DropThatGoesOnStaysOpen) {
  traffic(20min, 10);
  traffic(3h, 1);
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_FALSE(incidents()[0].resolved);
}

TEST_F(Drops, HostIsMissedAfterManyRollouts) {
  for (unsigned first = 0; first <= 80; first += 4) traffic(2min, 10, 4, first);
  traffic(20min, 10, 4, 80);
  EXPECT_THAT(titles(), IsEmpty());
  traffic(2min, 7.5, 3, 80);
  EXPECT_THAT(titles(), ElementsAre(HasSubstr("host web83 fell to 0")));
}

TEST_F(Drops, HostOrStreamThatSaidGoodbyeIsNotMissed) {
  traffic(20min, 10);
  raw(fmt::format("<14>1 {} web2 shop - - - graceful shutdown complete", format_time(now)));
  traffic(10min, 10, 2);
  EXPECT_THAT(titles(), IsEmpty());

  Harness alone;
  alone.routine(1200);
  alone.log("INFO graceful shutdown complete");
  alone.idle(1h);
  for (const Incident& incident : alone.incidents()) EXPECT_EQ(incident.severity, Severity::info);
}

TEST_F(Drops, IgnoredLinesThatStopShiftNothing) {
  pipeline->reconfigure({.ignore = {"healthz"}});
  play(30min, [&] {
    routine(1);
    for (int i = 0; i < 5; ++i) log("INFO GET /healthz", 0s);
  });
  routine(900);
  EXPECT_THAT(titles(), IsEmpty());
}

TEST_F(Drops, HostWhoseClockStepsAheadIsNoSilence) {
  traffic(20min, 10);
  play(1min, [&] {
    traffic(1s, 10, 2);
    raw(fmt::format("<14>1 {} web2 shop - - - page served", format_time(now + 1min)));
  });
  EXPECT_THAT(findings(), testing::Each(testing::Field(&Finding::kind, testing::Ne(Kind::silence))));
}

TEST_F(Drops, HeartbeatThatHoldsAFailureWordIsMissed) {
  play(30min, [&] {
    log("INFO replication check done with 0 errors", 0s);
    routine(30);
  });
  routine(120);
  EXPECT_THAT(titles(), ElementsAre(HasSubstr("replication check")));
}

TEST_F(Workers, OneOfAHundredIsNamed) {
  const auto beat = [&](Duration span, int dead) {
    play(span, [&] {
      for (int worker = 0; worker < 100; ++worker)
        worker == dead ? void(now += 300ms) : log(fmt::format("INFO worker {} is alive", worker), 300ms);
    });
  };
  beat(20min, -1);
  beat(3min, 77);
  EXPECT_THAT(titles(), ElementsAre(HasSubstr("from worker 77 for")));
}

TEST_F(Watched, StatusSaysWhatIsStillLearningAndForHowLong) {
  const auto rates = [&] {
    const std::vector<WatchStatus> watches = stream().status().watches;
    return *std::ranges::find(watches, "rates", &WatchStatus::name);
  };
  routine(120);
  EXPECT_EQ(rates().watched, 0);
  EXPECT_NEAR(static_cast<double>(rates().ready_in.value() / 1s), 180, 15);
  routine(900);
  EXPECT_GT(rates().watched, 0);
  EXPECT_EQ(rates().learning, 0);
}

}  // namespace
}  // namespace oddline
