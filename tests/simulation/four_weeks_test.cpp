#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "pipeline/pipeline.h"

// Four weeks of a shop's traffic, with daily and weekly cycles, a nightly job, a sale that doubles
// everything, and planted surges and silences.
namespace oddline {
namespace {

using namespace std::chrono;

constexpr Time kMonday = sys_days(year(2026) / 3 / 2);

enum class Fault { server_errors, retries, heartbeat_stops, stream_stops };

struct Planted {
  Fault fault;
  Time begin;
  Time end;
  std::optional<Duration> noticed_after;
};

class Shop {
 public:
  explicit Shop(unsigned seed) : random_(seed) {
    for (int i = 0; i < 12; ++i) {
      const Time begin = kMonday + days(3 + 2 * i) + seconds(random_() % 86'400);
      planted.push_back({static_cast<Fault>(i % 4), begin, begin + minutes(15 + random_() % 30)});
    }
  }

  void run() {
    for (now_ = kMonday; now_ < kMonday + weeks(4); now_ += kStep) {
      if (!is_active(Fault::stream_stops)) write_step();
      pipeline_.tick(now_);
      if (pipeline_.has_alerts()) judge_alerts();
    }
  }

  std::vector<Planted> planted;
  std::vector<std::string> false_alerts;

 private:
  static constexpr Duration kStep = 5s;

  bool is_active(Fault fault) const {
    return std::any_of(planted.begin(), planted.end(), [&](const Planted& each) {
      return each.fault == fault && now_ >= each.begin && now_ < each.end;
    });
  }

  double requests_per_minute() const {
    const double day = duration<double, days::period>(now_ - kMonday).count();
    const double daily = 70 - 25 * std::cos(2 * std::numbers::pi * (day - 4.0 / 24));
    const bool is_weekend = static_cast<int>(day) % 7 >= 5;
    const bool is_sale = day > 17.4 && day < 17.6;
    return daily * (is_weekend ? 0.7 : 1) * (is_sale ? 2 : 1);
  }

  void write_step() {
    const Duration time_of_day = now_ - floor<days>(now_);
    const double requests = requests_per_minute();
    write(requests, "request served status=200");
    write(requests * (is_active(Fault::server_errors) ? 0.1 : 0.001), "request served status=503");
    write(requests * (is_active(Fault::retries) ? 1 : 0.03), "basket reloaded from store");
    write(0.02, "WARN slow query on orders");
    if (time_of_day >= 2h && time_of_day < 2h + 40min) write(150, "archived old order");
    if (time_of_day % 1min == 0s && !is_active(Fault::heartbeat_stops))
      write_one("replication heartbeat sent");
  }

  void write(double per_minute, std::string_view message) {
    for (int count = std::poisson_distribution<>(per_minute / (1min / kStep))(random_); count > 0; --count)
      write_one(message);
  }

  void write_one(std::string_view message) {
    pipeline_.input(Role::live).consume({.text = message, .message = message, .time = now_, .arrival = now_});
  }

  void judge_alerts() {
    for (const IncidentEvent& event : pipeline_.take_events()) {
      if (event.type != IncidentEvent::Type::opened) continue;
      const auto cause = std::find_if(planted.begin(), planted.end(), [&](const Planted& each) {
        const bool is_silence = each.fault == Fault::heartbeat_stops || each.fault == Fault::stream_stops;
        return now_ >= each.begin && now_ < each.end && !each.noticed_after &&
               event.incident.kind == (is_silence ? Kind::silence : Kind::surge);
      });
      if (cause != planted.end()) {
        cause->noticed_after = now_ - cause->begin;
      } else {
        false_alerts.push_back(format_time(now_) + ' ' + event.incident.lead().text + ": " +
                               event.incident.lead().reason);
      }
    }
  }

  std::mt19937 random_;
  Pipeline pipeline_{"shop", {}};
  Time now_;
};

class FourWeeks : public testing::TestWithParam<unsigned> {};

TEST_P(FourWeeks, CatchesSurgesAndSilencesAndLittleElse) {
  Shop shop(GetParam());
  shop.run();
  Duration slowest{};
  for (const Planted& planted : shop.planted) {
    EXPECT_LE(planted.noticed_after.value_or(24h), 5min)
        << "fault " << static_cast<int>(planted.fault) << " at " << format_time(planted.begin);
    slowest = std::max(slowest, planted.noticed_after.value_or(24h));
  }
  EXPECT_LE(shop.false_alerts.size(), 4) << testing::PrintToString(shop.false_alerts);
  std::cout << "slowest " << slowest.count() / 1000 << " s; false alerts "
            << testing::PrintToString(shop.false_alerts) << '\n';
}

INSTANTIATE_TEST_SUITE_P(Seeds, FourWeeks, testing::Range(1U, 11U));

}  // namespace
}  // namespace oddline
