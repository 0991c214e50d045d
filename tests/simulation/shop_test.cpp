#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <random>
#include <set>

#include "pipeline/pipeline.h"
#include "pipeline/records/reader.h"

// The yardstick of the series engine: nine days of a shop's log, through the parser, with a daily and a
// weekly cycle, bursts, heavy-tailed durations, a nightly job, a nightly restart and a sale. The seed picks
// its size, its format, and when each quiet fault is planted. A finding is true only if it has the fault's
// kind and subject.
//
// Tune on seeds below 1000 only, and measure on others: ODDLINE_SEEDS=20 runs that many from 1000 on.
namespace oddline {
namespace {

using namespace std::chrono;

constexpr Time kMonday = sys_days(year(2026) / 3 / 2);
constexpr Duration kLife = days(9);

enum class Fault {
  server_errors,
  reloads,
  heartbeat_stops,
  worker_stops,
  stream_stops,
  slowness,
  slow_upstream,
  step_missing,
  drop,
  slow_creep,
  error_creep
};

struct Sort {
  Fault fault;
  Kind kind;
  std::string_view subject;  // In the title.
  Duration length;
  Duration within;  // It must be noticed that soon.
};
constexpr std::array kSorts = {
    Sort{Fault::server_errors, Kind::surge, "5xx", 20min, 6min},
    Sort{Fault::reloads, Kind::surge, "basket reloaded", 20min, 6min},
    Sort{Fault::heartbeat_stops, Kind::silence, "replication heartbeat", 20min, 6min},
    Sort{Fault::worker_stops, Kind::silence, "worker 2", 20min, 6min},
    Sort{Fault::stream_stops, Kind::silence, "nothing at all", 20min, 5min},
    Sort{Fault::slowness, Kind::value, "duration_ms", 20min, 5min},
    Sort{Fault::slow_upstream, Kind::value, "duration_ms", 20min, 5min},
    Sort{Fault::step_missing, Kind::session, "parcel booked", 20min, 12min},
    Sort{Fault::drop, Kind::drop, "fell to", 20min, 12min},
    Sort{Fault::slow_creep, Kind::value, "duration_ms", 6h, 6h},
    Sort{Fault::error_creep, Kind::surge, "5xx", 6h, 6h},
};

struct Planted {
  Sort sort;
  Time begin;
  std::optional<Duration> noticed_after;

  bool holds(Time now, Duration grace = {}) const {
    return now >= begin && now < begin + sort.length + grace;
  }
};

class Shop {
 public:
  explicit Shop(unsigned seed)
      : random_(seed),
        size_(0.7 + 0.6 * std::generate_canonical<double, 32>(random_)),
        is_json_(seed % 2 == 0) {
    std::array sorts = kSorts;
    std::ranges::shuffle(sorts, random_);
    for (const Sort& sort : sorts)
      planted.push_back({sort, kMonday + days(2) + 3h + planted.size() * 15h + seconds(random_() % 25'000)});
    pipeline_.on_finding(
        [this](const Incident& incident, const Finding& finding) { judge(incident, finding); });
  }

  void run() {
    for (now_ = kMonday; now_ < kMonday + kLife; now_ += kStep) {
      active_ = nullptr;
      for (const Planted& each : planted) active_ = each.holds(now_) ? &each : active_;
      const bool is_restarting = (now_ - kMonday) % 24h >= 3h && (now_ - kMonday) % 24h < 3h + 40s;
      if (!is_active(Fault::stream_stops) && !is_restarting) write_step();
      pipeline_.tick(now_);
      if (pipeline_.has_alerts()) pipeline_.take_events();
    }
  }

  std::vector<Planted> planted;
  std::set<std::string> false_tickets;  // Incidents.
  std::set<std::string> false_pages;

 private:
  static constexpr Duration kStep = 5s;

  bool is_active(Fault fault) const { return active_ != nullptr && active_->sort.fault == fault; }

  // From 1 up to `most`, over the length of the fault.
  double crept(Fault fault, double most) const {
    return is_active(fault) ? std::pow(most, 1.0 * (now_ - active_->begin) / active_->sort.length) : 1;
  }

  double requests_per_minute() const {
    const double day = duration<double, days::period>(now_ - kMonday).count();
    const double daily = 70 - 25 * std::cos(2 * std::numbers::pi * (day - 4.0 / 24));
    const bool is_weekend = static_cast<int>(day) % 7 >= 5;
    const bool is_sale = day > 4.4 && day < 4.6;
    return size_ * daily * (is_weekend ? 0.7 : 1) * (is_sale ? 2 : 1) * (is_active(Fault::drop) ? 0.2 : 1);
  }

  void write_step() {
    stamp_ = format_time(now_);
    const Duration time_of_day = now_ - floor<days>(now_);
    const double requests = requests_per_minute() * std::gamma_distribution<>(4, 0.25)(random_);
    for (int i = count(requests); i > 0; --i) write_request();
    for (int i = count(requests / 10); i > 0; --i) write_order();
    repeat(requests * (is_active(Fault::reloads) ? 1 : 0.03), "basket reloaded from store");
    if (time_of_day >= 2h && time_of_day < 2h + 40min) repeat(150, "archived old order");
    if (time_of_day % 1min == 0s && !is_active(Fault::heartbeat_stops)) write("replication heartbeat sent");
    if (const auto worker = time_of_day % 1min / 10s;
        time_of_day % 10s == 5s && worker < 3 && (worker != 2 || !is_active(Fault::worker_stops)))
      write(fmt::format("worker {} is alive", worker));
  }

  void write_request() {
    const auto upstream = random_() % 3;
    const bool is_slow = is_active(Fault::slowness) || (is_active(Fault::slow_upstream) && upstream == 1);
    const double ms =
        (is_slow ? 20 : crept(Fault::slow_creep, 30)) * std::lognormal_distribution<>(3.5, 0.8)(random_);
    const bool fails = std::bernoulli_distribution(
        is_active(Fault::server_errors) ? 0.1 : 0.001 * crept(Fault::error_creep, 50))(random_);
    write("request served",
          fmt::format(
              fmt::runtime(is_json_
                               ? R"(,"path":"{}","status":{},"upstream":"10.0.0.{}:80","duration_ms":{:.0f})"
                               : " path={} status={} upstream=10.0.0.{}:80 duration_ms={:.0f}"),
              random_() % 2 == 0 ? "/cart" : "/search", fails ? 503 : 200, upstream, ms));
  }

  void write_order() {
    const std::string id = (is_json_ ? R"(,"order_id":)" : " order_id=") + std::to_string(++orders_);
    write("basket checked out", id);
    if (random_() % 30 == 0) return write("customer went back", id);
    write("card charged", id);
    if (!is_active(Fault::step_missing) || random_() % 5 >= 2) write("parcel booked", id);
  }

  int count(double per_minute) { return std::poisson_distribution<>(per_minute / (1min / kStep))(random_); }

  void repeat(double per_minute, const std::string& message) {
    for (int i = count(per_minute); i > 0; --i) write(message);
  }

  // The first two days are what the log already held when oddline was started.
  void write(const std::string& message, const std::string& fields = "") {
    const std::string line =
        is_json_ ? R"({"time":")" + stamp_ + R"(","level":"info","msg":")" + message + '"' + fields + '}'
                 : stamp_ + " INFO " + message + fields;
    reader_.feed_message(line, now_, pipeline_.input(now_ < kMonday + 48h ? Role::history : Role::live));
  }

  void judge(const Incident& incident, const Finding& finding) {
    if (finding.severity == Severity::info || finding.kind == Kind::unusual) return;
    const auto cause =
        std::ranges::find_if(planted, [&](const Planted& each) { return each.holds(now_, 2min); });
    if (cause == planted.end()) {
      std::cout << "false: " << format_time(now_) << ' ' << name_of(finding.severity) << ' ' << finding.title
                << '\n';
      (finding.severity == Severity::critical ? false_pages : false_tickets).insert(incident.id);
    } else if (finding.kind == cause->sort.kind &&
               finding.title.find(cause->sort.subject) != std::string::npos && !cause->noticed_after) {
      cause->noticed_after = now_ - cause->begin;
    }
  }

  std::mt19937 random_;
  double size_;
  bool is_json_;
  Pipeline pipeline_{"shop", {}};
  Reader reader_{{.timezone = "UTC"}, "shop"};
  Time now_;
  std::string stamp_;
  const Planted* active_ = nullptr;
  std::uint64_t orders_ = 0;
};

class NineDays : public testing::TestWithParam<unsigned> {};

TEST_P(NineDays, CatchesEveryQuietFaultAndLittleElse) {
  Shop shop(GetParam());
  shop.run();
  std::ranges::sort(shop.planted, {}, [](const Planted& planted) { return planted.sort.fault; });
  std::string delays;
  for (const Planted& planted : shop.planted) {
    EXPECT_LE(planted.noticed_after.value_or(24h), planted.sort.within)
        << "fault " << static_cast<int>(planted.sort.fault) << " at " << format_time(planted.begin);
    delays += ' ' + format_duration(planted.noticed_after.value_or(24h)) + ',';
  }
  EXPECT_EQ(shop.false_pages.size(), 0);
  EXPECT_LE(shop.false_tickets.size(), 2);
  std::cout << "noticed after" << delays << " with " << shop.false_tickets.size() << " false tickets\n";
}

// A seed takes a minute under the sanitizer, and each runs the same code.
#ifdef __SANITIZE_ADDRESS__
constexpr unsigned kSeeds = 1;
#else
constexpr unsigned kSeeds = 4;
#endif
INSTANTIATE_TEST_SUITE_P(Tuned, NineDays, testing::Range(1U, 1 + kSeeds));

unsigned held_out_seeds() {
  const char* count = std::getenv("ODDLINE_SEEDS");
  return count != nullptr ? static_cast<unsigned>(std::stoul(count)) : 0;
}
INSTANTIATE_TEST_SUITE_P(HeldOut, NineDays, testing::Range(1000U, 1000 + held_out_seeds()));

}  // namespace
}  // namespace oddline
