#include <fmt/core.h>

#include "tests/series/watched.h"

// Lines that share an id and lack a step, wait for one, or have an odd one.
namespace oddline {
namespace {

struct Sessions : Watched {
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
    for (int i = 1; i <= 20; ++i) log(fmt::format("INFO parcel weighed parcel_id={}", i), 0s);
    for (int i = 1; i <= 20; ++i) log(fmt::format("INFO label printed parcel_id={}", i), 0s);
    restart();
  }
};

TEST_F(SessionsAtRestart, AreJudgedAndThenLeaveTheState) {
  parcels(1min);
  ASSERT_THAT(pages(), SizeIs(1));
  EXPECT_EQ(std::get<SessionEvidence>(pages()[0].evidence).affected, 20);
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
  for (int i = 1; i <= 20; ++i) log(fmt::format("INFO handed to courier parcel_id={}", i), 0s);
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

TEST_F(Sessions, NewFailureIsNotAlsoAnOddStep) {
  parcels(20min);
  log(fmt::format("ERROR printer timed out parcel_id={}", last));
  EXPECT_THAT(findings(), ElementsAre(testing::Field(&Finding::kind, Kind::unusual)));
}

TEST_F(Sessions, ThoseUnderWayWhenTheLogBeginsLackNothing) {
  play(30min, [&] {
    log(fmt::format("INFO parcel weighed parcel_id={}", ++last), 200ms);
    log(fmt::format("INFO label printed parcel_id={}", last - 100), 0s);
    log(fmt::format("INFO handed to courier parcel_id={}", last - 200), 0s);
  });
  EXPECT_THAT(titles(), IsEmpty());
}

TEST_F(Sessions, IdsAndStepsThatFormedNoSessionMakeRoom) {
  for (int i = 0; i < 70; ++i) {
    log(fmt::format("INFO {} {} {} parcel_id={}", random_word(random), random_word(random),
                    random_word(random), i),
        10ms);
    log(fmt::format("INFO loaded {}_id={}", random_word(random), i), 10ms);
  }
  parcels(20min);
  parcels(1min, 4);
  EXPECT_THAT(pages(), SizeIs(1));
  EXPECT_GT(stream().status().evicted_series, 0);
}

TEST_F(Sessions, IdsOf64BitsAreToldApart) {
  std::uint64_t id = 1'800'000'000'000'000'000;
  const auto orders = [&](Duration span, bool are_shipped) {
    play(span, [&] {
      now += 1s;
      ++id;
      for (const std::string_view step : {"ordered", "charged", "shipped"}) {
        if (are_shipped || step != "shipped")
          raw(fmt::format(R"({{"time":"{}","msg":"{}","order_id":{}}})", format_time(now), step, id));
      }
    });
  };
  orders(20min, true);
  const std::uint64_t first_lost = id + 1;
  orders(1min, false);
  ASSERT_THAT(pages(), SizeIs(1));
  EXPECT_EQ(std::get<SessionEvidence>(pages()[0].evidence).ids.at(0), std::to_string(first_lost));
}

TEST_F(Sessions, LongerWaitBetweenTwoStepsIsAShift) {
  const auto with_wait = [&](Duration span, int seconds) {
    play(span, [&] {
      log(fmt::format("INFO parcel weighed parcel_id={}", ++last + seconds));
      log(fmt::format("INFO label printed parcel_id={}", last), 0s);
    });
  };
  with_wait(20min, 1);
  with_wait(3min, 30);
  EXPECT_THAT(titles(), Contains(HasSubstr(R"(time from "parcel weighed)")));
}

}  // namespace
}  // namespace oddline
