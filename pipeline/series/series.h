#pragma once

#include <optional>
#include <string>

#include "pipeline/incidents/wake.h"
#include "pipeline/series/baseline.h"
#include "pipeline/series/history.h"
#include "pipeline/series/measures.h"
#include "pipeline/series/peaks.h"
#include "pipeline/series/profile.h"
#include "pipeline/series/range.h"
#include "pipeline/state/change_log.h"

namespace oddline {

// A stretch in which a series is away from its baseline. Evidence is in multiples of the least bar.
struct Excursion {
  Time since;  // Zero while there is none.
  Time last_sign;
  Time peaked;              // When its evidence was last greater than ever.
  Time alarmed;             // When it passed the bar, or zero.
  std::uint32_t signs = 0;  // Steps that added to the evidence.
  double evidence = 0;
  double peak = 0;
  double bar = 1;
  double calm = 0;  // Evidence that it is over.
  Counts counts;
  double expected = 0;
  Exposure start;

  // What has been made of its alarm.
  std::uint64_t incident = 0;
  Harm harm = Harm::none;
  double counted = 0;         // The events that its incident has been told of.
  Time reported;              // The last peak that has been ruled on.
  Time explained;             // When something else last accounted for it.
  std::string_view withheld;  // Why it is no finding, if it is none. It is a literal.
  std::string where;          // The slice that explains it.

  bool is_open() const { return since != Time{}; }
  bool is_alarm() const { return alarmed != Time{}; }
  // By the time that it took, or would have taken, to reach the least bar.
  bool is_sudden() const { return (alarmed - since) / std::max(1.0, bar) <= tuning::kAtOnce; }
  double ratio() const { return counts.count / std::max(expected, 1e-9); }

  void fields(auto& field) {
    field(1, since);
    field(2, last_sign);
    field(3, alarmed);
    field(4, signs);
    field(5, evidence);
    field(6, peak);
    field(7, bar);
    field(8, calm);
    field(9, counts);
    field(10, expected);
    field(11, start);
    field(12, incident);
    field(13, harm);
    field(14, counted);
    field(15, explained);
    field(16, where);
    field(17, reported);
    field(18, peaked);
  }
};

// A record that shows a series. It is not redacted, so not stored.
struct Example {
  std::string text;
  std::uint64_t line = 0;
  Time time;  // By the log.
  std::uint64_t pattern = 0;
};

// One thing that is counted, and the test of whether that is what it usually does.
//
// Evidence adds up from the moment that it leaves its baseline (Page's CUSUM), so a busy series needs seconds
// and a thin one minutes. It is a binomial or Poisson log-likelihood ratio, divided by the dispersion. For a
// silence it is the gap as a multiple of its deadline. The bar for an alarm is set by the peaks of past
// excursions.
struct Series {
  struct Setting {
    Time now;
    bool teaches = false;  // Whatever happens is normal.
    double caution = 1;    // It multiplies the bar.
  };

  // Takes a step, or with `is_idle` a stretch of steps in which it had nothing. Returns true if that ends its
  // excursion; the caller then calls end_excursion().
  bool weigh(Counts sample, bool is_idle, const Setting& setting);
  // For a deadline: nothing has come since `last`.
  void wait(const Setting& setting);
  // For a deadline: something came from `first` to `latest`.
  void beat(Time first, Time latest);
  // It had been away for that long, so it may go again.
  void distrust(Time now, Duration absence);
  // With `adopts`, the level of the excursion is the usual one from now on.
  void end_excursion(bool adopts, const Setting& setting);

  const MeasureRow& row() const { return row_of(measure); }
  bool is_ready() const;
  // At its present pace. Nothing if it is ready, or not on its way to be.
  std::optional<Duration> time_to_ready(Time now) const;
  double expected_level() const;  // For each unit of exposure.
  Duration allowed_gap() const;
  double excess() const;
  // When a step must close it even if nothing has come, or zero.
  Time deadline() const;
  std::size_t memory_bytes() const;

  std::uint64_t id = 0;  // The subject of its findings.
  Measure measure = Measure::lines;
  std::uint64_t pattern = 0;  // The key of the pattern that it is about, or zero.
  std::uint64_t family = 0;   // The series that it is a part of, or zero.
  std::string name;           // Redacted: of its slice or measurement.
  Time born;
  Time last;     // Of its latest sample. For a deadline, when the wait began, or zero if nothing is awaited.
  Time seen;     // When it last had an event.
  Time trusted;  // Until then it may be something that comes and goes.
  bool has_replaced = false;  // It has taken over from one that stopped.
  bool was_late = false;
  Duration lag{};      // From its events until they can be counted.
  double exposed = 0;  // The stream's exposure at its latest sample.
  Counts open;         // The step that is being counted.
  Counts usual;
  Counts long_run;   // For a rate, whose `usual` is too short to tell its dispersion.
  Counts unlearned;  // What came during the excursion, or in an alarm since its peak.
  Gaps gaps;
  Profile profile;
  std::optional<Range> range;
  Peaks peaks;
  Excursion run;
  History history;

  Example example;
  std::string last_beat;  // A heartbeat's example, redacted, for a silence that begins at a restart.
  Time queued;            // The deadline under which the table has it.
  bool is_touched = false;
  Saved saved;

  void fields(auto& field) {
    field(1, measure);
    field(2, pattern);
    field(3, family);
    field(4, name);
    field(5, born);
    field(6, last);
    field(7, seen);
    field(8, trusted);
    field(9, exposed);
    field(10, open);
    field(11, usual);
    field(12, long_run);
    field(13, unlearned);
    field(14, gaps);
    field(15, profile);
    field(16, range);
    field(17, peaks);
    field(18, run);
    field(19, history);
    field(20, has_replaced);
    field(21, was_late);
    field(22, lag);
    field(30, last_beat);
  }

  double dispersion() const {
    return (row().test == MeasureRow::Test::rate_falls ? long_run : usual).dispersion();
  }

 private:
  double log_likelihood_ratio(const Counts& sample, double level, double ratio) const;
  bool follow_excursion(const Counts& sample, double level, double gain, double spread,
                        const Setting& setting);
  void open_excursion(Time since, const Setting& setting);
  double peak_scale() const;
  bool is_learned() const;
  void learn(const Counts& counts);
};

}  // namespace oddline
