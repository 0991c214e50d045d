#include "pipeline/watches/value/value_watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "pipeline/text/redaction.h"
#include "pipeline/watches/route.h"
#include "pipeline/watches/value/gauge.h"

namespace oddline {
namespace {

using Column = Field::Role;

constexpr std::size_t kMostGauges = 4096;
constexpr double kMost = 0.75;               // Of the values.
constexpr std::uint32_t kValuesToStore = 4;  // Most routes are asked for once.

// Of a measurement with no unit after it. Only a key's ending tells milliseconds from seconds.
double seconds_per_unit(const Variable& variable, const Quantity& quantity) {
  if (quantity.is_time) return 1;
  if (variable.role != Column::duration) return 0;
  if (variable.name.ends_with("ns") || variable.name.ends_with("nanos")) return 1e-9;
  if (variable.name.ends_with("us") || variable.name.ends_with("micros")) return 1e-6;
  return variable.name.ends_with("ms") || variable.name.ends_with("Ms") || variable.name.ends_with("illis")
             ? 1e-3
             : 1;
}

std::string format_value(double value) {
  return value >= 100 ? fmt::format("{:.0f}", value) : fmt::format("{:.{}g}", value, value >= 10 ? 3 : 2);
}

struct Entry {
  std::uint64_t pattern = 0;
  std::uint32_t values = 0;
  bool has_fractions = false;
  Gauge gauge;
  Saved saved;

  void fields(auto& field) {
    field(1, pattern);
    field(2, values);
    field(3, has_fractions);
    field(4, gauge);
  }
};

// One number of one record. Its gauge counts times in seconds; it is shown in the log's own unit.
struct Reading {
  const Variable& variable;
  Quantity quantity;
  double seconds_per_unit = 0;  // Zero unless it is a time.

  double for_gauge() const {
    return seconds_per_unit > 0 ? quantity.value * seconds_per_unit : quantity.value;
  }
  double for_people(double value) const {
    return value / (seconds_per_unit > 0 ? seconds_per_unit : 1) / quantity.scale;
  }
  bool is_odd_for(const Gauge& gauge) const {
    return gauge.is_outside(for_gauge()) || (seconds_per_unit > 0 && for_gauge() > gauge.usual_high());
  }
  std::string range_of(const Gauge& gauge) const {
    const std::string low = format_value(for_people(gauge.usual_low()));
    const std::string high = format_value(for_people(gauge.usual_high()));
    return low == high ? low : low + " to " + high;
  }
};

std::optional<Reading> reading_of(const Variable& variable) {
  if (variable.sort != Variable::Sort::number) return std::nullopt;
  const std::optional<Quantity> quantity = quantity_of(variable);
  if (!quantity || quantity->value < 0) return std::nullopt;
  return Reading{variable, *quantity, seconds_per_unit(variable, *quantity)};
}

class ValueWatch final : public Watch {
 public:
  explicit ValueWatch(Scene& scene) : scene_(scene) {}

  Reads reads() const override { return Reads::sample; }

  bool observe(const Observation& seen, Pattern& pattern, std::span<const Variable> variables) override {
    // A failure's numbers are part of its own story.
    if (pattern.text.tone >= Tone::failure || pattern.text.level == Level::debug) return false;
    route_of(variables, route_);
    bool any = false;
    for (const Variable& variable : variables) {
      const std::optional<Reading> reading = reading_of(variable);
      if (!reading) continue;
      any = true;
      // Routes that are too rare to have a range of their own share one.
      const std::uint64_t id = hash_pair(pattern.id, variable.name_hash);
      if (route_.empty() || !measure(hash_text(route_, id), route_, *reading, seen, pattern))
        measure(id, "", *reading, seen, pattern);
    }
    return any;
  }

  // A value that is marked as an anomaly must alert even if it comes once.
  bool wants_all_of(const Pattern& pattern) override {
    if (std::exchange(marks_revision_, scene_.marks.revision()) != scene_.marks.revision()) {
      marked_patterns_.clear();
      for (const auto& [id, entry] : entries_) {
        if (is_marked(id, 0) || is_marked(id, INFINITY)) marked_patterns_.push_back(entry.pattern);
      }
    }
    return std::ranges::count(marked_patterns_, pattern.id) != 0;
  }

  void find_patterns() override {
    forget([&](const Entry& entry) { return scene_.model.find(entry.pattern) == nullptr; });
  }

  void explain(const Pattern& pattern, std::span<const Variable> variables,
               std::vector<std::string>& sentences) const override {
    for_each_gauge(
        pattern, variables,
        [&](std::uint64_t, const std::string& name, const Gauge& gauge, const Reading& reading) {
          sentences.push_back(fmt::format(
              "{}, usually {}{}", name, reading.range_of(gauge),
              reading.is_odd_for(gauge) ? "; here " + format_value(reading.for_people(reading.for_gauge()))
                                        : ""));
        });
  }

  void find_odd_values(const Pattern& pattern, std::span<const Variable> variables,
                       std::vector<Finding>& findings) const override {
    for_each_gauge(
        pattern, variables,
        [&](std::uint64_t id, const std::string& name, const Gauge& gauge, const Reading& reading) {
          if (!reading.is_odd_for(gauge)) return;
          findings.push_back({.kind = Kind::value, .subject = format_id(~id)});
          word(findings.back(), name, gauge, true, reading);
        });
  }

  void save(StreamWriter& writer) override {
    changes_.drain(
        entries_, [&](std::uint64_t id) { writer.erase(Table::gauge, id); },
        [&](std::uint64_t id, const Entry& entry) { writer.put(Table::gauge, id, encode(entry)); });
  }

  bool load(Table table, std::uint64_t id, std::string_view bytes) override {
    if (table != Table::gauge) return false;
    decode(bytes, entries_[id]);
    entries_[id].saved.stored = true;
    return true;
  }

  void clear() override {
    forget([](const Entry&) { return true; });
  }

  std::size_t memory_bytes() const override {
    constexpr std::size_t kTypicalSketch = 256;
    return sizeof(*this) + entries_.bucket_count() * sizeof(*entries_.begin()) +
           entries_.size() * kTypicalSketch;
  }

  void shrink() override {
    forget([](const Entry& entry) { return !entry.gauge.is_ready(); });
    entries_.rehash(0);
  }

 private:
  // Visits the gauge that judges each number of a record.
  template <class Visit>
  void for_each_gauge(const Pattern& pattern, std::span<const Variable> variables, const Visit& visit) const {
    std::string route;
    route_of(variables, route);
    for (const Variable& variable : variables) {
      const std::optional<Reading> reading = reading_of(variable);
      const std::uint64_t id = hash_pair(pattern.id, variable.name_hash);
      for (const std::string& of : {route, std::string()}) {
        const auto found = entries_.find(of.empty() ? id : hash_text(of, id));
        if (!reading || found == entries_.end() || !found->second.gauge.is_ready()) continue;
        visit(found->first, name_of(*reading, of, pattern), found->second.gauge, *reading);
        break;
      }
    }
  }

  void forget(auto picks) {
    changes_.erase_where(entries_, [&](std::uint64_t, const Entry& entry) { return picks(entry); });
  }

  static std::string name_of(const Reading& reading, const std::string& route, const Pattern& pattern) {
    const std::string_view unit = reading.quantity.unit;
    // In prose, the word before a time is seldom its name: "captured in 20 ms".
    const bool is_nameless = reading.quantity.is_time && reading.variable.name.size() <= 3;
    const std::string name = fmt::format("{}{}", is_nameless ? "time" : reading.variable.name,
                                         unit.empty() ? "" : fmt::format(" ({})", unit));
    return excerpt(name + (route.empty() ? " in " + Scene::quote(pattern) : " of " + route), kTitleBytes);
  }

  Entry* entry_for(std::uint64_t id, const Pattern& pattern) {
    if (const auto found = entries_.find(id); found != entries_.end()) return &found->second;
    if (entries_.size() >= kMostGauges && ++refused_ % kMostGauges == 1)
      forget([](const Entry& entry) { return entry.values < 8 * kValuesToStore; });
    return entries_.size() < kMostGauges ? &(entries_[id] = {.pattern = pattern.id}) : nullptr;
  }

  bool is_marked(std::uint64_t id, double value) const {
    const Mark* mark = scene_.marks.empty() ? nullptr : scene_.marks.on_subject(~id, value);
    return mark != nullptr && mark->verdict == Verdict::anomaly;
  }

  // Like measure(), for a record beyond the sample, which the gauge is not to learn from.
  bool check_marks(std::uint64_t id, const std::string& route, const Reading& reading,
                   const Observation& seen, const Pattern& pattern) {
    const auto entry = entries_.find(id);
    if (entry == entries_.end()) return false;
    Gauge& gauge = entry->second.gauge;
    if (is_marked(id, reading.for_gauge()) && !gauge.run.alarmed && scene_.is_watching())
      report(id, name_of(reading, route, pattern), gauge, Gauge::Verdict::lone, reading, seen, pattern);
    return gauge.is_ready();
  }

  // Returns whether the gauge has a range.
  bool measure(std::uint64_t id, const std::string& route, const Reading& reading, const Observation& seen,
               const Pattern& pattern) {
    if (pattern.this_step > kSampleOfStep) return check_marks(id, route, reading, seen, pattern);
    Entry* entry = entry_for(id, pattern);
    if (entry == nullptr) return false;
    if (++entry->values >= kValuesToStore) changes_.note_change(id, entry->saved);
    const double written = reading.quantity.value / reading.quantity.scale;
    entry->has_fractions = entry->has_fractions || std::abs(written - std::round(written)) > 1e-9;
    const bool is_time = reading.seconds_per_unit > 0;
    const double last_digit = reading.for_gauge() > 0 && written > 0 ? reading.for_gauge() / written
                              : is_time ? reading.seconds_per_unit * reading.quantity.scale
                                        : reading.quantity.scale;
    constexpr double kUnnoticeable = 0.01;  // Seconds.
    const Gauge::Options options{.resolution = std::max(entry->has_fractions ? last_digit / 100 : last_digit,
                                                        is_time ? kUnnoticeable : 0),
                                 .is_time = is_time,
                                 .caution = scene_.policy.caution(),
                                 .teaches = scene_.role == Role::baseline || scene_.learning};
    Gauge::Verdict verdict = entry->gauge.add(reading.for_gauge(), seen.now.stream, options);
    if (verdict == Gauge::Verdict::usual && is_marked(id, reading.for_gauge()))
      verdict = Gauge::Verdict::lone;
    if (verdict != Gauge::Verdict::usual && scene_.is_watching())
      report(id, name_of(reading, route, pattern), entry->gauge, verdict, reading, seen, pattern);
    return entry->gauge.is_ready();
  }

  void word(Finding& finding, const std::string& name, const Gauge& gauge, bool is_lone,
            const Reading& reading) const {
    ValueEvidence value{name, reading.for_people(is_lone ? reading.for_gauge() : gauge.run.median()),
                        reading.for_people(gauge.usual_low()), reading.for_people(gauge.usual_high())};
    value.scale = 1 / reading.for_people(1);
    for (const double each : is_lone ? std::vector{reading.for_gauge()} : gauge.run.values)
      value.recent.push_back(reading.for_people(each));
    const double share = 1.0 * gauge.run.outside / std::max(1U, gauge.run.seen);
    const std::string how_many = share > kMost ? "median " : fmt::format("{:.0f}% at about ", 100 * share);
    finding.reason =
        fmt::format("{}{}, usually {}{}", is_lone ? "" : how_many, format_value(value.observed),
                    reading.range_of(gauge), is_lone ? "" : ", since " + scene_.time_of_day(gauge.run.since));
    finding.title = name + ": " + finding.reason;
    finding.evidence = std::move(value);
  }

  void report(std::uint64_t id, const std::string& name, Gauge& gauge, Gauge::Verdict verdict,
              const Reading& reading, const Observation& seen, const Pattern& pattern) {
    const bool is_lone = verdict == Gauge::Verdict::lone;
    Gauge::Run& run = gauge.run;
    if (!is_lone && scene_.incidents.sustain(run.incident, id, {Harm::minor}, 1, seen.now)) {
      if (Finding* shown = scene_.incidents.shown(run.incident, id))
        word(*shown, name, gauge, false, reading);
      return;
    }
    Finding finding = scene_.finding_at(seen, &pattern);
    word(finding, name, gauge, is_lone, reading);
    // One slow request, or quicker ones, hurt nobody by themselves.
    const bool hurts = !is_lone && (run.above || reading.seconds_per_unit == 0);
    const std::uint64_t incident = scene_.raise({.kind = Kind::value,
                                                 .harm = hurts ? Harm::minor : Harm::none,
                                                 .subject = is_lone ? ~id : id,
                                                 .since = is_lone ? seen.now.stream : run.since,
                                                 .records = is_lone ? 1 : run.outside,
                                                 .is_at_record = true},
                                                std::move(finding), seen.now);
    if (!is_lone) run.incident = incident;
  }

  Scene& scene_;
  boost::unordered_flat_map<std::uint64_t, Entry, AlreadyHashed> entries_;
  ChangeLog changes_;
  std::string route_;
  std::size_t refused_ = 0;
  std::vector<std::uint64_t> marked_patterns_;
  std::optional<std::uint64_t> marks_revision_;  // When those were found.
};

}  // namespace

std::unique_ptr<Watch> make_value_watch(Scene& scene) { return std::make_unique<ValueWatch>(scene); }

}  // namespace oddline
