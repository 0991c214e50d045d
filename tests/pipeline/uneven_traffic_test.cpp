#include <fmt/core.h>

#include "tests/pipeline/harness.h"

// Trouble that hides among workers, routes and bursts, and the daily cycle that is none.
namespace oddline {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

struct Uneven : testing::Test, Harness {
  std::vector<std::string> titles() {
    std::vector<std::string> all;
    for (const Incident& incident : incidents()) {
      for (const Finding& finding : incident.findings) {
        if (finding.severity != Severity::info) all.push_back(finding.title);
      }
    }
    return all;
  }
  Duration random_gap(double per_second) {
    return Duration(std::lround(std::exponential_distribution<>(per_second / 1000)(random)));
  }
};

struct Workers : Uneven {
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

struct Routes : Uneven {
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
  EXPECT_THAT(titles(), ElementsAre(HasSubstr("5xx status"), HasSubstr("GET /pay now gets 5xx too")));
  EXPECT_EQ(sent().size(), told + 1);
}

TEST_F(Routes, ThoseThatFailTogetherAreOneFinding) {
  serve(10min, {"/search", "/pay", "/cart"});
  serve(5min, {});
  EXPECT_THAT(titles(), SizeIs(1));
}

struct Bursts : Uneven {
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
  EXPECT_THAT(titles(), testing::Contains(HasSubstr("lines fell to")));
  bursts(1h, 0.2);
  EXPECT_TRUE(incidents().back().resolved);
}

struct Office : Uneven {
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

TEST_F(Office, EveningsPageOnlyOnTheFirstTwoDaysAndAnOutageStillDoes) {
  until(kStart + 48h);
  const std::size_t first_days = titles().size();
  EXPECT_LE(first_days, 2);
  until(kStart + 16 * 24h + 16h);
  EXPECT_THAT(titles(), SizeIs(first_days));
  until(now + 30min, 0.1);
  EXPECT_THAT(titles(), SizeIs(first_days + 1));
}

TEST_F(Uneven, YesterdaysOutageDoesNotExcuseTodays) {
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

TEST_F(Uneven, DropIsFoundLiveInTimesWithoutSeconds) {
  const auto until = [&](Time end, double per_second) {
    while ((now += random_gap(per_second)) < end)
      raw(format_time(now).substr(0, 16) + ' ' + routine_message());
  };
  until(kStart + 15min, 20);
  EXPECT_THAT(titles(), IsEmpty());
  until(now + 1min, 2);
  EXPECT_THAT(titles(), testing::Contains(HasSubstr("lines fell to")));
}

TEST_F(Uneven, TimesWithoutSecondsMakeNoHeartbeat) {
  arrival = kStart + 48h;
  while ((now += random_gap(0.2)) < kStart + 24h)
    raw(format_time(now).substr(0, 16) + ' ' + routine_message());
  EXPECT_THAT(titles(), IsEmpty());
}

TEST_F(Uneven, GaugeWithADailyCyclePagesOnlyOnTheFirstDay) {
  while (now < kStart + 21 * 24h) {
    const double level = 110 - 100 * std::cos(2 * std::numbers::pi * (now - kStart) / Duration(24h));
    log(fmt::format("INFO pool active={:.0f}", level * std::lognormal_distribution<>(0, 0.1)(random)), 30s);
  }
  EXPECT_LE(incidents().size(), 1);
  for (const Incident& incident : incidents()) EXPECT_LT(incident.opened, kStart + 24h);
}

}  // namespace
}  // namespace oddline
