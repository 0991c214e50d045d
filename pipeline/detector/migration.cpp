#include "pipeline/detector/migration.h"

#include <map>

#include "pipeline/incidents/incident_json.h"
#include "pipeline/state/codec.h"
#include "pipeline/text/ascii.h"
#include "pipeline/watches/watches.h"

namespace oddline {
namespace {

using namespace tuning;

// The members of the earlier formats that carry over, under their numbers.
template <int kNumber, class Value>
struct Member {
  Value value{};
  void fields(auto& field) { field(kNumber, value); }
};

// When a series last left its baseline, and how often it had before.
struct Recurrence {
  std::uint32_t in_a_row = 0;  // Each within half a day of the last.
  std::uint32_t on_time = 0;   // Each at the same time of day as the last.
  Time last;
  void fields(auto& field) { field(1, in_a_row), field(3, on_time), field(4, last); }

  // How large they were is not known, so each is taken for the longest that is excused at any time of day.
  void teach(Series& series) const {
    const bool is_silence = series.row().kind == Kind::silence;
    const double missed = is_silence ? kMissedBeats * series.gaps.mean : 0;
    const double size =
        (seconds_of(kLongestExcuse) + missed) / seconds_of(is_silence ? kShortestSilence : kStep);
    const bool is_nightly = on_time > 1;
    const std::size_t times = is_nightly ? 2 : in_a_row >= kFlapsOfHabit ? kFlapsOfHabit : 0;
    for (std::size_t i = 0; i < times; ++i)
      series.peaks.add(size, last - static_cast<int>(i) * (is_nightly ? 24h : 1h), kLongestExcuse);
  }
};

struct Past {
  double records = 0;
  double seconds = 0;
  void fields(auto& field) { field(1, records), field(2, seconds); }
};

struct Rise {
  double count = 0;
  Past past;
  Recurrence habit;
  void fields(auto& field) { field(1, count), field(2, past), field(6, habit); }
};

struct Fall {
  double level = 0;  // A second for the stream, and as a share of the stream for its parts.
  double dispersion = 1;
  Duration age{};
  Recurrence habit;
  void fields(auto& field) { field(1, level), field(3, dispersion), field(4, age), field(7, habit); }
};

struct Steady {
  std::uint64_t id = 0;
  Fall fall;
  void fields(auto& field) { field(1, id), field(2, fall); }
};

struct Cycle {
  std::string codes;  // A ring of half hours, coded as a Profile codes them.
  std::int64_t open = 0;
  void fields(auto& field) { field(1, codes), field(2, open); }
};

struct Rates {
  Past total;
  Fall fall;
  std::vector<Member<2, Rise>> classes;
  std::vector<Steady> steady;
  double requests = 0;
  Cycle cycle;
  void fields(auto& field) {
    field(1, total), field(3, fall), field(4, classes), field(5, steady), field(6, requests), field(7, cycle);
  }
};
constexpr std::array<std::string_view, 4> kClasses = {"got a 5xx status", "got status 429", "are errors",
                                                      "were refused or given up (4xx)"};

struct StreamGaps {
  Time last;
  Time first;
  std::uint64_t records = 0;
  std::vector<Member<1, Duration>> longest;  // For each hour of the day.
  bool is_silent = false;
  Recurrence habit;
  std::uint64_t incident = 0;
  void fields(auto& field) {
    field(1, last), field(2, first), field(3, records), field(4, longest), field(6, is_silent),
        field(8, habit), field(9, incident);
  }
};

struct Heartbeat {
  Time last;
  double interval_ms = 0;
  std::uint32_t streak = 0;
  Time since;
  Recurrence habit;
  void fields(auto& field) {
    field(1, last), field(2, interval_ms), field(3, streak), field(4, since), field(8, habit);
  }
};

struct PatternCounts {
  Heartbeat heartbeat;
  Rise rise;
  void fields(auto& field) { field(14, heartbeat), field(19, rise); }
};

struct Named {
  std::uint64_t hash = 0;
  std::string name;
  void fields(auto& field) { field(1, hash), field(2, name); }
};

struct Peer : Named {
  Fall fall;
  void fields(auto& field) { Named::fields(field), field(4, fall); }
};

struct Route : Named {
  std::uint64_t pattern = 0;
  Rise rise;
  void fields(auto& field) { Named::fields(field), field(5, pattern), field(6, rise); }
};

struct Peers {
  std::vector<Peer> all;
  Member<2, std::vector<Route>> routes;
  void fields(auto& field) { field(1, all), field(5, routes); }
};

struct Sender : Named {
  Heartbeat heartbeat;
  void fields(auto& field) { Named::fields(field), field(5, heartbeat); }
};

struct Roster {
  std::uint64_t place = 0;
  std::vector<Sender> senders;
  void fields(auto& field) { field(1, place), field(2, senders); }
};

struct Gauge {
  Range range;
  Recurrence habit;
  void fields(auto& field) {
    field(2, range.usual), field(3, range.born), field(4, range.next_review), field(5, range.is_ready);
    field(6, range.usual_low), field(7, range.usual_high), field(8, range.low), field(10, range.lone_above);
    field(11, range.last), field(12, range.rises), field(13, range.falls), field(16, habit),
        field(18, range.high), field(19, range.most_high);
  }
};

struct GaugeEntry {
  std::uint64_t pattern = 0;
  Gauge gauge;
  void fields(auto& field) { field(1, pattern), field(4, gauge); }
};

}  // namespace

struct Migration::Earlier {
  Scene& scene;
  Watches& watches;
  std::vector<std::pair<Table, std::uint64_t>> entries;
  Rates rates;
  StreamGaps gaps;
  Peers peers;
  std::map<std::uint64_t, PatternCounts> patterns;
  std::map<std::uint64_t, Member<1, std::vector<Roster>>> crews;
  std::map<std::uint64_t, GaugeEntry> gauges;
  bool is_current = false;

  void add(std::uint64_t id, Measure measure, std::uint64_t pattern, std::uint64_t family, auto fill) {
    Series* const series =
        id == 0 ? &watches.table.stream : watches.table.create({id, measure, pattern, family});
    if (series == nullptr) return;
    series->born = scene.began;
    fill(*series);
    watches.table.note_change(*series);
  }

  void add_share(std::uint64_t id, Measure measure, const Rise& rise, std::uint64_t pattern = 0,
                 std::uint64_t family = 0, const std::string& name = "") {
    const Pace& pace = *watches.table.stream.pace;
    const double per_second = (measure == Measure::lines ? pace.lines : pace.requests).per_second();
    if (rise.past.seconds <= 0) return;
    add(id, measure, pattern, family, [&](Series& series) {
      series.usual = {rise.count, per_second * rise.past.seconds, rise.past.seconds};
      series.name = name;
      rise.habit.teach(series);
    });
  }

  static void set_rate(Series& series, const Fall& fall, double unit) {
    const double seconds = seconds_of(std::min(fall.age, kRateMemory));
    series.usual = series.long_run = {fall.level * unit * seconds, seconds, seconds,
                                      fall.dispersion * fall.level * unit * seconds};
    fall.habit.teach(series);
  }

  void add_heartbeat(std::uint64_t id, std::uint64_t pattern, const Heartbeat& heartbeat,
                     const std::string& name = "") {
    // That of a busy line is its mean gap, and no timer's.
    if (heartbeat.streak < kFewestBeats || heartbeat.interval_ms < 1000) return;
    add(id, Measure::beat_gap, pattern, 0, [&](Series& series) {
      for (std::uint32_t i = 0; i < kFewestBeats; ++i) series.gaps.add(heartbeat.interval_ms / 1000);
      series.last = series.seen = heartbeat.last;
      series.trusted =
          heartbeat.since +
          std::clamp<Duration>(kTrialOverAbsence * (heartbeat.since - scene.began), 0s, kLongestTrial);
      series.name = name;
      heartbeat.habit.teach(series);
    });
  }

  void convert_pace() {
    const Time now = scene.clock.now();
    // Format 1 has only the count of all records, and the time of the first.
    if (scene.began == Time{}) scene.began = gaps.first;
    if (rates.total.seconds <= 0) {
      rates.total = {static_cast<double>(scene.model.totals.records), seconds_of(now - scene.began)};
      for (const auto& [id, pattern] : scene.model.patterns())
        rates.requests += pattern.text.status != 0 ? static_cast<double>(pattern.count) : 0;
    }
    Pace& pace = *watches.table.stream.pace;
    const double kept = std::min(1.0, seconds_of(kShareMemory) / std::max(1.0, rates.total.seconds));
    pace.lines = {kept * rates.total.records, 0, kept * rates.total.seconds,
                  kept * rates.total.records * rates.fall.dispersion};
    pace.requests = {kept * rates.requests, 0, kept * rates.total.seconds};
    pace.recent_lines = {pace.lines.per_second() * seconds_of(kRateMemory), 0, seconds_of(kRateMemory)};
    pace.counted_until = watches.table.setting.now = now;
  }

  void convert_rates() {
    for (std::size_t i = 0; i < std::min(kClasses.size(), rates.classes.size()); ++i)
      add_share(hash_text(kClasses.at(i)), i == 2 ? Measure::lines : Measure::failed_requests,
                rates.classes[i].value);
    for (const Route& route : peers.routes.value) {
      const std::uint64_t all = hash_text(kClasses.front());
      add_share(hash_pair(all, Label{.key = "route", .value = route.name}.hash()), Measure::failed_requests,
                route.rise, route.pattern, all, "on " + route.name);
    }
    for (const auto& [id, counts] : patterns) {
      if (counts.rise.count >= 1) add_share(SurgeWatch::id_of(id), Measure::lines, counts.rise, id);
      add_heartbeat(id, id, counts.heartbeat);
    }
    const std::uint64_t stream = AbsenceWatch::rate_id(0);
    add(stream, Measure::rate, 0, 0, [&](Series& series) {
      set_rate(series, rates.fall, 1);
      const auto& [codes, open] = rates.cycle;
      std::string oldest_first;
      for (std::int64_t slot = open - std::ssize(codes); slot < open && slot >= 0; ++slot)
        oldest_first += codes[slot % std::ssize(codes)];
      series.profile = Profile(std::move(oldest_first), open);
    });
    for (const Steady& steady : rates.steady)
      add(AbsenceWatch::rate_id(steady.id), Measure::rate, steady.id, 0,
          [&](Series& series) { set_rate(series, steady.fall, rates.fall.level); });
    for (std::size_t i = 0; peers.all.size() > 1 && i < peers.all.size(); ++i) {
      add(peers.all[i].hash, Measure::rate, 0, stream, [&](Series& series) {
        set_rate(series, peers.all[i].fall, rates.fall.level);
        series.name = peers.all[i].name;
      });
    }
  }

  void convert_gaps() {
    for (const auto& [pattern, rosters] : crews) {
      if (rosters.value.empty()) continue;
      const Roster& roster = *std::ranges::max_element(rosters.value, {}, [](const Roster& each) {
        return std::ranges::count_if(each.senders, [](const Sender& sender) { return !sender.name.empty(); });
      });
      if (watches.table.find(pattern) == nullptr) add(pattern, Measure::beat_gap, pattern, 0, [](Series&) {});
      if (Series* beats = watches.table.find(pattern)) beats->sender_place = roster.place;
      for (const Sender& sender : roster.senders) {
        if (!sender.name.empty())
          add_heartbeat(hash_pair(pattern, sender.hash), pattern, sender.heartbeat, sender.name);
      }
    }
    if (gaps.records == 0 || gaps.longest.size() != 24) return;
    add(0, Measure::stream_gap, 0, 0, [&](Series& series) {
      series.born = gaps.first;
      series.last = series.seen = gaps.last;
      const double longest =
          seconds_of(std::ranges::max(gaps.longest, {}, &Member<1, Duration>::value).value);
      const double mean = seconds_of(gaps.last - gaps.first) / static_cast<double>(gaps.records);
      for (std::uint64_t i = 0; i < std::min<std::uint64_t>(gaps.records, kFewestBeats); ++i)
        series.gaps.add(longest <= 2 * mean || i % 2 == 0 ? mean : 2 * mean);
      for (Time time = std::max(gaps.first, gaps.last - 50h); time < gaps.last; time += 10min) {
        const auto hour = static_cast<std::size_t>(time.time_since_epoch() / 1h % 24);
        series.profile.add(Profile::Of::gaps, time, time, seconds_of(gaps.longest.at(hour).value));
      }
      gaps.habit.teach(series);
      if (gaps.is_silent && gaps.incident != 0)
        series.run = {.since = gaps.last,
                      .last_sign = scene.clock.now(),
                      .peaked = scene.clock.now(),
                      .alarmed = scene.clock.now(),
                      .evidence = 1,
                      .incident = gaps.incident,
                      .harm = Harm::users};
    });
  }

  // The earlier formats know how often an everyday failure came, and nothing of its outbreaks.
  void convert_outbreaks() {
    constexpr std::uint64_t kFewestEveryday = 5;
    const Time now = scene.clock.now();
    for (auto& [id, pattern] : scene.model.patterns()) {
      Outbreak& outbreak = pattern.outbreaks.present;
      if (pattern.count < kFewestEveryday || (!pattern.routine && pattern.incident != 0) ||
          outbreak.began != Time{})
        continue;
      const double age = std::max(seconds_of(kStep), rates.total.seconds);
      const double steps = std::min(static_cast<double>(pattern.count), age / seconds_of(kStep));
      outbreak.usual.add(steps * std::min(1.0, seconds_of(decltype(outbreak.usual)::kHalfLife) / age), now);
      outbreak.largest.add(kFewestEveryday, now);
      outbreak.routes = ~std::uint64_t{0};
      scene.model.note_change(pattern);
    }
  }

  void convert_values() {
    for (auto& [id, entry] : gauges) {
      add(id, Measure::high_values, entry.pattern, 0, [&](Series& series) {
        series.range.emplace(std::move(entry.gauge.range));
        series.usual = series.range->share_beyond(true);
        entry.gauge.habit.teach(series);
      });
    }
  }
};

Incident incident_from_format_1(std::string_view json) {
  Incident incident = incident_from_json(json);
  for (Finding& finding : incident.findings) {
    finding.severity = incident.severity;
    finding.title = finding.kind == Kind::unusual ? ascii::before(finding.text, '\n') : finding.reason;
    finding.subject = finding.pattern;
    finding.since = finding.raised = finding.last_seen = finding.time;
  }
  return incident;
}

Migration::Migration(Scene& scene, Watches& watches) : earlier_(new Earlier{scene, watches}) {}
Migration::~Migration() = default;

bool Migration::load(Table table, std::uint64_t id, std::string_view bytes) {
  Earlier& earlier = *earlier_;
  const auto read = [&](auto&& value) {
    decode(bytes, value);
    earlier.entries.emplace_back(table, id);
    return true;
  };
  switch (table) {
    case Table::summary: {
      // Format 1 has the stream's gaps here, and names no tokenizer.
      Member<3, Member<6, StreamGaps&>> summary{{earlier.gaps}};
      decode(bytes, summary);
      earlier.scene.model.totals.tokenizer_version = 1;
      return false;
    }
    case Table::pattern_counts: {
      PatternCounts counts;
      decode(bytes, counts);
      if (counts.rise.count >= 1 || counts.heartbeat.streak > 0) earlier.patterns[id] = counts;
      return false;
    }
    case Table::open_incident: {
      Member<1, std::string> json;
      decode(bytes, json);
      if (json.value.empty()) return false;
      OpenIncident open;
      decode(bytes, open);
      open.incident = incident_from_format_1(json.value);
      earlier.scene.incidents.load(id, encode(open));
      return true;
    }
    case Table::series:
      earlier.is_current = true;
      return false;
    case Table::rates:
      return read(earlier.rates);
    case Table::silence:
      return read(Member<1, StreamGaps&>{earlier.gaps = {}});
    case Table::peers:
      return read(earlier.peers);
    case Table::gauge:
      return read(earlier.gauges[id]);
    case Table::senders:
      return read(earlier.crews[id]);
    default:
      return false;
  }
}

void Migration::convert() {
  Earlier& earlier = *earlier_;
  if (!earlier.is_current && (!earlier.entries.empty() || earlier.gaps.records > 0)) {
    earlier.convert_pace();
    earlier.convert_rates();
    earlier.convert_gaps();
    earlier.convert_values();
    earlier.convert_outbreaks();
    earlier.watches.table.note_change(earlier.watches.table.stream);
  }
  earlier_ = std::make_unique<Earlier>(Earlier{earlier.scene, earlier.watches, std::move(earlier.entries)});
}

void Migration::erase(StreamWriter& writer) const {
  for (const auto& [table, id] : earlier_->entries) writer.erase(table, id);
}

}  // namespace oddline
