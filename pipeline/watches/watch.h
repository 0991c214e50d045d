#pragma once

#include <span>
#include <string>
#include <vector>

#include "pipeline/series/table.h"
#include "pipeline/terms/variables.h"
#include "pipeline/watches/scene.h"
#include "pipeline/watches/slices.h"

namespace oddline {

// A few seconds of a stream in which it said something.
struct Step {
  static constexpr Duration kLength = tuning::kStep;
  static constexpr std::uint32_t kSample = 16;  // The records of each pattern whose variables are read.

  Moment end;
  Duration span{};                   // Since the end of the step before, less any time that went unobserved.
  std::span<Pattern* const> active;  // Each has its count in `this_step`.
  bool whole = false;                // All that was logged in `span` has been read, so too little is news.
};

// The stream has said nothing since `last_record`.
struct Gap {
  Moment now;
  Time last_record;
  bool ends = false;     // A record is about to end it.
  bool observed = true;  // Somebody was listening.
};

// What the watches of one stream work with.
struct Bench {
  Scene& scene;
  SeriesTable& table;
  Slices& slices;

  // The pattern of that Pattern::key(), or null.
  const Pattern* pattern(std::uint64_t key) const;
  // A finding that shows the series' example, or else a record of its pattern, or the stream's last.
  Finding finding_of(const Series& series) const;
  // The pattern of a series in a few words.
  std::string quote(const Series& series) const;
  // For a title's end: the slice that explains the excursion, once one does.
  std::string where(Series& series, const Slices::Sorter& is_bad) const;
};

// Turns a stream's records into samples for its series, and puts their alarms into words. The table decides
// when there is an alarm, and when it is over. No function is called for a record that is ignored.
//
// A new kind of finding is a Watch, a row in series/measures.h and one in incidents/kinds.h.
class Watch : protected Bench {
 public:
  explicit Watch(const Bench& bench) : Bench(bench) {}
  virtual ~Watch() = default;

  // It is shown each pattern's sample, and every record for which wants_all_of() is true. It returns false if
  // it has no use for the record. After a few such in a row it is spared nearly all of that pattern's, which
  // is what keeps most records on the fast path.
  virtual bool observe(const Observation&, const Pattern&, std::span<const Variable>) = 0;
  virtual bool wants_all_of(const Pattern&) { return false; }
  virtual void close_step(const Step&) {}

  // What is to become of one of its series that is in alarm. It is asked in every step.
  struct Ruling {
    Harm harm = Harm::none;
    std::string_view withheld;  // If it is not empty: why this is no finding, for now.
    bool is_explained = false;  // By another finding, so it must outlast that to be one itself.
    bool is_adopted = false;    // It is the usual level from now on.
  };
  virtual Ruling rule_on(Series&) = 0;
  // Gives a finding of the series its title, reason and evidence, as they stand now.
  virtual void word(Series&, Finding&) = 0;

  // Adds a sentence on each thing that it watches in such a record.
  virtual void explain(const Pattern&, std::span<const Variable>,
                       std::vector<std::string>& sentences) const = 0;
};

// Why an alarm is no finding when a person has answered it. What it accounts for must stay quiet too.
inline constexpr std::string_view kAnswered = "it is marked as normal, or muted";

// "1200", "12", "0.3": as many digits as a person wants of a rate or a share.
std::string round_rate(double rate);
// The count in each minute of a series: over its excursion, or the last whole minute of a long one.
RateEvidence rate_of(const Series& series, double usual_per_second, Time now);
// Adds a point, or replaces the last if it has that time. A long chart is thinned.
void plot(Chart& chart, Time time, double value);
// Whether the pattern counts as the stream's traffic. Turning on a debug log, or a flood that is muted,
// shifts nobody's share. A failed request that is marked still counts: more of them is a surge, and they
// explain the good ones that are missing.
inline bool is_traffic(const Pattern& pattern) {
  return pattern.text.level != Level::debug &&
         (pattern.answer != Answer::normal || pattern.text.status >= 400);
}
inline void keep_example(Series& series, const Observation& seen, const Pattern& pattern) {
  series.example.text.assign(seen.record.text.substr(0, kContextBytes + 4));
  series.example.line = seen.record.line;
  series.example.time = seen.now.log;
  series.example.pattern = pattern.key();
}

// Spreads the records of a step that were beyond their pattern's sample over the series of those within it.
class SampleWeights {
 public:
  void count(SeriesTable& table, Series& series, const Pattern& pattern) {
    table.count(series, 1);
    hits_.emplace_back(series.id, pattern.id);
  }
  void close_step(SeriesTable& table, const Step& step);

 private:
  std::vector<std::pair<std::uint64_t, std::uint64_t>> hits_;  // A series and a pattern.
};

}  // namespace oddline
