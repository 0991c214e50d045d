#include <gmock/gmock.h>

#include <random>

#include "pipeline/series/table.h"

// The engine alone, on counts whose distribution is known.
namespace oddline {
namespace {

using namespace std::chrono;
using tuning::kStep;

constexpr Time kMonday = sys_days(year(2026) / 3 / 2);

// A stream of `lines` in each step, of which one series counts a part or the rate.
struct Engine : SeriesTable::Listener {
  Engine(Measure measure, unsigned seed) : random(seed) {
    table.setting.now = kMonday;
    table.pass_idle_time(false);
    series = table.create({1, measure});
  }

  void on_end(Series& ended, Ending, bool) override { alarms += ended.run.is_alarm() ? 1 : 0; }

  // Events come in clumps of that mean size.
  double draw(double mean, double clump) {
    const int clumps = std::poisson_distribution<>(mean / clump)(random);
    return clumps > 0 && clump > 1 ? clumps + std::negative_binomial_distribution<>(clumps, 1 / clump)(random)
                                   : clumps;
  }

  // Returns how long it took until there was an alarm, if it is to stop there.
  Duration run(Duration span, double mean, double clump = 1, bool stops = false) {
    const Time began = table.setting.now;
    while (table.setting.now - began < span && !(stops && series->run.is_alarm())) {
      table.setting.now += kStep;
      if (const double count = draw(mean, clump); count > 0) table.count(*series, count);
      Pace::Open& step = table.hear(table.stream, table.setting.now);
      step.lines = step.requests = 1000;
      table.close_step(true);
    }
    return table.setting.now - began;
  }

  SeriesTable table{*this};
  Series* series = nullptr;
  std::mt19937 random;
  int alarms = 0;
};

TEST(Engine, ChanceRaisesHardlyAnyAlarm) {
  int alarms = 0;
  unsigned seed = 0;
  for (const Measure measure : {Measure::failed_requests, Measure::rate}) {
    for (const double mean : {0.02, 0.5, 5.0, 100.0}) {
      for (const double clump : {1.0, 5.0}) {
        Engine engine(measure, ++seed);
        engine.run(days(3), mean, clump);
        alarms += engine.alarms;
      }
    }
  }
  EXPECT_LE(alarms, 4) << "in 48 days of one series";
}

TEST(Engine, DelayFollowsTheEventsThatAChangeBrings) {
  for (const auto& [measure, usual, changed, within] :
       std::vector<std::tuple<Measure, double, double, Duration>>{{Measure::failed_requests, 0.1, 10, 10s},
                                                                  {Measure::failed_requests, 0.5, 2.5, 75s},
                                                                  {Measure::failed_requests, 100, 300, 10s},
                                                                  {Measure::rate, 100, 50, 20s},
                                                                  {Measure::rate, 5, 0.5, 45s},
                                                                  {Measure::rate, 0.5, 0, 5min}}) {
    std::vector<Duration> delays;
    for (unsigned seed = 1; seed <= 9; ++seed) {
      Engine engine(measure, seed);
      engine.run(2h, usual);
      delays.push_back(engine.run(1h, changed + 1e-9, 1, true));
    }
    std::ranges::sort(delays);
    EXPECT_LE(delays[4], within) << usual << " to " << changed;
    EXPECT_LE(delays.back(), 3 * within) << usual << " to " << changed;
  }
}

TEST(Engine, OneBurstCannotPage) {
  Engine engine(Measure::failed_requests, 1);
  engine.run(1h, 0.1);
  engine.run(kStep, 900);
  EXPECT_TRUE(engine.series->run.is_alarm());
  EXPECT_LT(engine.series->excess(), kUsersExcessToPage);
}

TEST(Engine, AlarmLastsAsLongAsItsCauseAndTeachesNothing) {
  Engine engine(Measure::failed_requests, 1);
  engine.run(1h, 1);
  engine.run(2h, 20);
  EXPECT_EQ(engine.alarms, 0) << "it has not ended";
  engine.run(2min, 1);
  EXPECT_EQ(engine.alarms, 1);
  EXPECT_NEAR(engine.series->usual.mean(), 0.001, 0.0002);
}

TEST(Table, WhenItIsFullTheStalestMakeRoom) {
  Engine engine(Measure::rate, 1);
  std::uint64_t id = 1;
  while (engine.table.create({++id, Measure::lines, 1}) != nullptr) {
  }
  EXPECT_EQ(std::ranges::distance(engine.table.all()), SeriesTable::kMostSeries);
  engine.run(kStep, 5);
  engine.table.count(*engine.table.find(2), 1);
  engine.run(30s, 5);
  engine.table.count(*engine.table.find(2), 1);
  engine.run(1min, 5);
  EXPECT_EQ(engine.table.create({id, Measure::lines, 1}), nullptr);
  engine.run(kStep, 5);
  EXPECT_GT(engine.table.evicted(), 0);
  EXPECT_NE(engine.table.find(2), nullptr);
  EXPECT_NE(engine.table.create({id, Measure::lines, 1}), nullptr);
}

TEST(Peaks, OneOutageExcusesNoOther) {
  Peaks peaks;
  peaks.add(100, kMonday, 5min);
  EXPECT_EQ(peaks.bar(kMonday + 24h), 1);
}

TEST(Peaks, WhatCameToNothingSetsTheBar) {
  Peaks peaks;
  peaks.add(0.9, kMonday, 1min);
  EXPECT_NEAR(peaks.bar(kMonday + 1h), 1.8, 0.01);
  EXPECT_EQ(peaks.bar(kMonday + weeks(6)), 1);
}

TEST(Peaks, LongHabitCountsWhollyOnlyAtItsTime) {
  Peaks peaks;
  for (const Time night : {kMonday, kMonday + 24h}) peaks.add(120, night, 2h);
  EXPECT_NEAR(peaks.bar(kMonday + 48h), 240, 15);
  EXPECT_NEAR(peaks.bar(kMonday + 60h), 4, 0.5);
}

TEST(Profile, KnowsTheEveningAndTheWeekend) {
  Profile profile;
  auto usual_at = [&, now = kMonday](Time end) mutable {
    for (; now < end; now += 10min) {
      const bool is_open =
          (now - kMonday) / 24h % 7 < 5 && (now - kMonday) % 24h >= 8h && (now - kMonday) % 24h < 18h;
      profile.add(Profile::Of::rates, now, now + 10min - 1ms, is_open ? 6000 : 60);
    }
    return profile.outlook(Profile::Of::rates).usual.value_or(-1);
  };
  EXPECT_EQ(usual_at(kMonday + 36h), -1);
  EXPECT_NEAR(usual_at(kMonday + 60h), 10, 1);
  EXPECT_NEAR(usual_at(kMonday + 65h + 20min), 0.1, 0.01);
  EXPECT_NEAR(usual_at(kMonday + days(12) + 12h), 0.1, 0.01);
  EXPECT_NEAR(usual_at(kMonday + days(14) + 12h), 10, 1);
}

}  // namespace
}  // namespace oddline
