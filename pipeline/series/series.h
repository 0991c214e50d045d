#pragma once

#include <optional>
#include <string>

#include "pipeline/incidents/wake.h"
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
  Counts unlearned;  // What the baseline has yet to take of those; in an alarm, what came since its peak.
  double expected = 0;
  Exposure start;

  // What has been made of its alarm.
  std::uint64_t incident = 0;
  Harm harm = Harm::none;
  double counted = 0;         // The events that its incident has been told of.
  Time reported;              // The last peak that has been ruled on.
  Time worded;                // When its finding was last brought up to date.
  Time explained;             // When something else last accounted for it.
  std::string_view withheld;  // Why it is no finding, if it is none. It is a literal.

  bool is_open() const { return since != Time{}; }
  bool is_alarm() const { return alarmed != Time{}; }
  bool is_notable() const { return evidence >= tuning::kNotable * bar; }
  // By the time that it took, or would have taken, to reach the least bar.
  bool is_sudden() const { return (alarmed - since) / std::max(1.0, bar) <= tuning::kAtOnce; }
  double ratio() const { return counts.count / std::max(expected, 1e-9); }

  void fields(auto& field) {
    number_in_order(field, since, last_sign, peaked, alarmed, signs, evidence, peak, bar, calm, counts,
                    unlearned, expected, start, incident, harm, counted, reported, explained, worded);
  }
};

// The slice that explains an excursion, by how many of its bad records have had each label.
struct Blame {
  std::vector<std::pair<std::uint64_t, double>> tally;
  double records = 0;
  std::uint64_t label = 0;  // The one that is named, or zero.
  std::string name;         // Redacted: "on upstream 10.0.0.2:80".
  bool is_of_all = false;

  void fields(auto& field) { number_in_order(field, records, label, name, is_of_all); }
};

// A record that shows a series. It is not redacted, so not stored.
struct Example {
  std::string text;
  std::uint64_t line = 0;
  Time time;  // By the log.
  std::uint64_t pattern = 0;
  std::uint64_t source = 0;
  std::uint64_t part = 0;  // For the routes of a measurement together, the one that it is of.
};

// What a series is of. All but its id and measure may be zero.
struct SeriesKey {
  std::uint64_t id = 0;  // The subject of its findings.
  Measure measure = Measure::lines;
  std::uint64_t pattern = 0;  // Pattern::key().
  std::uint64_t family = 0;   // The series that it is a part of.
  std::uint64_t source = 0;   // The series of its source's gaps, which holds that source's pace.
};

// One thing that is counted, and the test of whether that is what it usually does.
//
// Evidence adds up from the moment that it leaves its baseline (Page's CUSUM), so a busy series needs seconds
// and a thin one minutes. It is a binomial or Poisson log-likelihood ratio, divided by the dispersion. For a
// silence it is the gap as a multiple of its deadline. The bar for an alarm is set by the peaks of past
// excursions.
struct Series : SeriesKey {
  struct Setting {
    Time now;
    bool teaches = false;  // Whatever happens is normal.
    double caution = 1;    // It multiplies the bar.
  };

  // Takes a stretch of steps in which it had nothing, and the step after it, if the two together are nothing
  // unusual. That holds for most steps, and costs no logarithm.
  bool absorb(const Counts& idle, const Counts& step, const Setting& setting);
  // Otherwise this takes each in turn. Returns true if that ends its excursion; the caller then calls
  // end_excursion().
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
  double dispersion() const { return (measure == Measure::rate ? long_run : usual).dispersion(); }
  Duration allowed_gap() const;
  double excess() const;
  // Whether its alarm has gone on for so long that it is the usual level.
  bool has_lasted(Time now) const;
  // When a step must close it even if nothing has come, or zero.
  Time deadline() const;
  std::size_t memory_bytes() const;

  std::string name;  // Redacted: of its source, slice or measurement.
  Time born;
  Time last;     // Of its latest sample. For a deadline, when the wait began, or zero if nothing is awaited.
  Time seen;     // When it last had an event.
  Time trusted;  // Until then it may be something that comes and goes.
  bool has_replaced = false;  // It has taken over from one that stopped.
  bool was_late = false;
  double exposed = 0;  // The total of what it is out of, at its latest sample.
  double share = 0;    // If it is not zero, it is out of this share of its family's exposure.
  Counts open;         // The step that is being counted.
  Counts usual;
  Counts long_run;  // For a rate, whose `usual` is too short to tell its dispersion.
  Gaps gaps;
  Profile profile;
  Peaks peaks;
  Excursion run;
  History history;
  Boxed<Blame> blame;
  Boxed<Range> range;
  Boxed<Pace> pace;
  std::optional<std::uint64_t> sender_place;  // Of a heartbeat: see watches/senders.h.
  std::string last_beat;  // A heartbeat's example, redacted, for a silence that begins at a restart.

  Example example;
  double last_exposure = 0;  // Of its latest sample.
  Time queued;               // The deadline under which the table has it.
  bool is_touched = false;
  bool is_listed = false;  // As notable, or in alarm.
  Saved saved;

  void fields(auto& field) {
    number_in_order(field, measure, pattern, family, source, name, born, last, seen, trusted, has_replaced,
                    was_late, exposed, share, open, usual, long_run, gaps, profile, peaks, run, history,
                    blame, range, pace, sender_place, last_beat);
  }

 private:
  double log_likelihood_ratio(const Counts& sample, double level, double ratio) const;
  bool follow_excursion(const Counts& sample, double level, double gain, double spread,
                        const Setting& setting);
  void calm_down(const Counts& sample, double level, double gain, double spread);
  void set_bar(const Setting& setting);
  bool is_learned() const;
  void learn(const Counts& counts);
};

}  // namespace oddline
