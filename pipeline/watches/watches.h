#pragma once

#include <map>

#include "pipeline/watches/absence_watch.h"
#include "pipeline/watches/session/session_watch.h"
#include "pipeline/watches/sources.h"
#include "pipeline/watches/surge_watch.h"
#include "pipeline/watches/value_watch.h"

namespace oddline {

// The series of one stream, the watches that feed them, and the one place where their alarms are raised, kept
// up to date and ended.
class Watches final : SeriesTable::Listener {
 public:
  // `scene` must outlive it.
  explicit Watches(Scene& scene) : scene_(scene) {}

  // Takes each record that is not ignored, once its pattern has counted it.
  void observe(const Observation& observation, Pattern& pattern);
  // Call it when a step begins, and when learning ends.
  void set_time(Moment now);
  void close_step(const Step& step);
  void pass_time(const Gap& gap);
  // Patterns have been loaded or forgotten.
  void find_patterns();

  void explain(const Record& record, Pattern& pattern, Explanation& explanation);
  std::vector<NearMiss> near_misses(Time at);
  void describe(StreamStatus& status) const;

  std::size_t memory_bytes() const;
  // Gives up what it can best do without, because memory is short.
  void shrink();

  void save(StreamWriter& writer);
  // Returns whether the entry is in a table of its own.
  bool load(Table stored, std::uint64_t id, std::string_view bytes);
  void link_loaded();
  // The next save() erases all its entries. It is of no further use.
  void clear();

  Slices slices;
  SeriesTable table{*this};

 private:
  struct StoredMiss : NearMiss {
    Saved saved;
  };

  Watch& watch_of(const Series& series);
  // With `is_gap_over`, a record is about to end the stream's silence.
  void report_alarms(bool is_gap_over = false);
  void report(Series& series, bool is_over);
  bool is_told_by_a_relative(const Series& series) const;
  Finding finding_of(const Series& series);
  void draw(const Series& series, Finding& finding) const;
  NearMiss near_miss_of(const Series& series);
  void on_end(Series& series, Ending ending, bool is_adopted) override;
  void on_forget() override;

  Scene& scene_;
  Moment now_;
  Sources sources_{scene_, table};
  SurgeWatch surges_{{scene_, table, slices}};
  AbsenceWatch absences_{{scene_, table, slices}};
  ValueWatch values_{{scene_, table, slices}};
  SessionWatch sessions_{{scene_, table, slices}, values_};
  std::map<std::uint64_t, StoredMiss> near_misses_;  // The latest, numbered in order.
  ChangeLog miss_changes_;
};

}  // namespace oddline
