#pragma once

#include "pipeline/watches/watch.h"

namespace oddline {

// Keeps a range for each measurement of each pattern and route, and counts the values that lie beyond it. The
// routes of one measurement are also counted together, each by its own range, and slow ones by slice.
class ValueWatch final : public Watch {
 public:
  using Watch::Watch;

  // Returns whether the record had a measurement.
  bool observe(Sighting& seen);
  // Whether a value of the pattern is marked as an anomaly, and so must alert even if it comes once.
  bool is_marked(const Pattern& pattern) { return !scene.marks.empty() && has_marked_value(pattern); }
  Ruling rule_on(const Series& series) override;
  void word(const Series& series, Finding& finding) const override;
  void explain(Sighting& seen, std::vector<std::string>& sentences) const override;

  // Takes the time that a session waited for this record after the step `before`.
  void measure_wait(std::uint64_t id, Sighting& seen, std::uint64_t before, Duration wait);
  // Adds the finding that each number in such a record would be, if it is far from its usual range. Only one
  // that would be raised by itself has a sign with an excess.
  void find_odd_values(Sighting& seen, std::vector<Finding>& findings) const;
  // The excursion of one of its series is ending. `shown` is its finding, or null.
  void on_end(const Series& series, bool is_adopted, Finding* shown);

  // A measurement's series of high values has its id and its range. That of its low values comes with the
  // first.
  static std::uint64_t low_id(std::uint64_t high_id) { return high_id ^ 1; }

 private:
  void name(Series& series, std::string_view route, const Variable& variable, const Quantity& quantity,
            Sighting& seen);
  void measure(Series& high, const Quantity& quantity, Sighting& seen);
  void count(Series& series, bool is_outside, Sighting& seen);
  void count_slices(const Series& high, Sighting& seen);
  void report_lone(const Series& high, double value, const Sighting& seen);
  bool is_marked(std::uint64_t id, double value) const;
  bool has_marked_value(const Pattern& pattern);
  const Series* range_holder(const Series& series) const;
  void for_each_range(Sighting& seen, const std::function<void(const Series&, double value)>& visit) const;

  std::vector<std::uint64_t> marked_patterns_;
  std::optional<std::uint64_t> marks_revision_;  // When those were found.
};

}  // namespace oddline
