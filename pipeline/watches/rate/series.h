#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "pipeline/watches/recurrence.h"

// Tests of a count against its own past. Both gather evidence from the moment that the count leaves its usual
// level (Page's CUSUM), so a busy stream needs seconds and a thin one minutes. Evidence is a Poisson
// log-likelihood ratio. Real traffic is burstier than that, so an alarm also takes several times the evidence
// of any excursion that came to nothing.
namespace oddline {

// Counts of the last few minutes. Minutes are numbered from 1970.
class MinuteCounts {
 public:
  // `minute` never goes back.
  void add(std::int64_t minute, std::uint32_t count);
  std::vector<double> up_to(std::int64_t minute) const;

  void fields(auto& field) {
    field(1, latest_);
    field(2, counts_);
  }

 private:
  static constexpr std::int64_t kKept = 16;
  static std::size_t place_of(std::int64_t minute) { return static_cast<std::uint64_t>(minute) % kKept; }

  std::int64_t latest_ = 0;
  std::array<std::uint32_t, kKept> counts_{};
};

// How much of a stream has gone by.
struct Exposure {
  double records = 0;
  double seconds = 0;

  Exposure operator+(const Exposure& other) const {
    return {records + other.records, seconds + other.seconds};
  }
  Exposure operator-(const Exposure& other) const {
    return {records - other.records, seconds - other.seconds};
  }
  void fields(auto& field) {
    field(1, records);
    field(2, seconds);
  }
};

// A count over some time.
struct Stretch {
  double count = 0;
  double expected = 0;
  Exposure exposure;
  Time since;

  double evidence() const;
  void fields(auto& field) {
    field(1, count);
    field(2, expected);
    field(3, exposure);
    field(4, since);
  }
};

// One in which the count is away from its usual level.
struct Excursion : Stretch {
  Time last_sign;
  float calm = 0;  // Evidence that it is over.
  bool alarmed = false;
  bool harmless = false;  // It is to be learned in spite of its alarm.
  bool unwanted = false;  // Its alarm is for nobody.
  std::uint64_t incident = 0;

  void fields(auto& field) {
    Stretch::fields(field);
    field(5, last_sign);
    field(6, calm);
    field(7, alarmed);
    field(8, harmless);
    field(9, incident);
    field(10, unwanted);
  }
};

// Watches for a count that rises both by the clock and as a share of the stream. So traffic that grows
// together is no surge, and neither is a steady line while all others fall.
class Rise {
 public:
  struct Limits {
    double fewest = 0;        // Records.
    double ratio = 0;         // To the expected count, and of the evidence to its peak.
    Duration shortest{};      // Unless it is a flood.
    double flood = 0;         // Records.
    double outage = 0;        // One with this many records is not to excuse the next.
    bool is_failure = false;  // It takes a day, and not an hour, to become the usual level.
    bool teaches = false;     // Whatever happens now is normal.
  };

  // Takes a step in which it was counted; `total` is the stream's exposure up to the step's end. Returns the
  // excess, 1 or more, for each step that is part of an alarm.
  std::optional<double> add(std::uint32_t count, Exposure step, Exposure total, Time now,
                            const Limits& limits);

  // Call it if the incident has ended, so that the next one needs evidence of its own.
  void end_run(Time now, const Limits& limits);

  // Forgets its past, and counts from this exposure of the stream on.
  void start_at(Exposure total) {
    *this = {};
    seen_ = total;
  }

  bool has_past() const { return count_ > 0; }
  double usual_per_second() const { return count_ / std::max(1.0, past_.seconds); }
  double usual_share() const { return count_ / std::max(1.0, past_.records); }

  Excursion run;

  void fields(auto& field) {
    field(1, count_);
    field(2, past_);
    field(3, seen_);
    field(4, run);
    field(5, peak_);
    field(6, recurrence_);
    field(7, latest_);
  }

 private:
  bool take(double count, Exposure exposure, Time now, const Limits& limits);
  void learn(double count, Exposure exposure);

  double count_ = 0;  // In `past_`. Both fade with age.
  Exposure past_;
  Exposure seen_;
  Stretch latest_;  // The end of `run`.
  Peak peak_;
  Recurrence recurrence_;
};

// Watches a steady count for a fall to well below its recent level.
class Fall {
 public:
  // Takes a count, with what it is expected to be proportional to. Returns the excess, 1 or more, for each
  // step that is part of an alarm. With `teaches`, whatever happens is normal.
  std::optional<double> add(double count, double units, Duration span, Time now, double caution,
                            bool teaches);

  double level() const { return level_; }  // For each unit.
  bool is_watched() const;
  bool is_too_bursty() const;
  // The count is expected to fall this far.
  void lower_to(double level);
  // The count is expected to keep this up, so the level may follow it that far at once.
  void allow(double level);

  Excursion run;  // Its exposure's records are units.

  void fields(auto& field) {
    field(1, level_);
    field(2, last_rate_);
    field(3, dispersion_);
    field(4, age_);
    field(5, run);
    field(6, peak_);
    field(7, recurrence_);
    field(8, mean_);
  }

 private:
  void learn(double count, double units, Duration span);

  double mean_ = 0;
  double level_ = 0;  // It follows the mean down at once, and up slowly.
  double last_rate_ = 0;
  double dispersion_ = 1;  // The variance of a step's count, as a multiple of a Poisson count's.
  Duration age_{};
  Peak peak_;
  Recurrence recurrence_;
};

}  // namespace oddline
