#pragma once

#include <deque>

#include "pipeline/watches/absence_watch.h"
#include "pipeline/watches/session/session_watch.h"
#include "pipeline/watches/surge_watch.h"
#include "pipeline/watches/value_watch.h"

namespace oddline {

// The series of one stream, the watches that feed them, and the one place where their alarms are raised, kept
// up to date and ended.
class Watches final : SeriesTable::Listener {
 public:
  // `scene` must outlive it.
  explicit Watches(Scene& scene) : scene_(scene) {}

  // Whether observe() has any use for the record that has just been counted.
  bool wants(const Pattern& pattern) const {
    return std::bit_cast<std::uint32_t>(pattern.interest) != 0 || pattern.count % kSecondLookEvery == 0 ||
           (slices_.is_collecting() && pattern.this_step <= Step::kSample);
  }
  void observe(const Observation& seen, Pattern& pattern);
  // Call it when a step begins, and when learning ends.
  void set_time(Moment now);
  void close_step(const Step& step);
  void pass_time(const Gap& gap);
  // Patterns have been loaded or forgotten.
  void find_patterns();

  void explain(const Record& record, const Pattern& pattern, Explanation& explanation);
  std::vector<NearMiss> near_misses(Time at);
  void describe(StreamStatus& status) const;

  std::size_t memory_bytes() const;
  // Gives up what it can best do without, because memory is short.
  void shrink();

  void save(StreamWriter& writer);
  // Returns whether the entry is in a table of its own.
  bool load(Table stored, std::uint64_t id, std::string_view bytes);
  void link_loaded();
  // The next save() erases all its entries.
  void clear();

  VariableReader variables;
  SeriesTable table{*this};

 private:
  static constexpr std::uint64_t kSecondLookEvery =
      1024;  // Records of a pattern that a watch had no use for.

  Watch& watch_of(const Series& series);
  void report_alarms();
  void report(Series& series);
  bool is_told_by_a_relative(const Series& series) const;
  void word(Series& series, Finding& finding);
  void draw(const Series& series, Finding& finding) const;
  NearMiss near_miss_of(Series& series);
  void on_end(Series& series, Ending ending, bool is_adopted) override;

  Scene& scene_;
  Moment now_;
  Slices slices_;
  SurgeWatch surges_{{scene_, table, slices_}};
  ValueWatch values_{{scene_, table, slices_}};
  SessionWatch sessions_{{scene_, table, slices_}, values_};

  // The latest, numbered in order. Those from `unsaved_miss_` on are not stored yet.
  std::deque<std::pair<std::uint64_t, NearMiss>> near_misses_;
  std::vector<std::uint64_t> erased_misses_;
  std::uint64_t unsaved_miss_ = 0;

 public:
  AbsenceWatch absences{{scene_, table, slices_}};
};

}  // namespace oddline
