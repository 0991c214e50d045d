#pragma once

#include "pipeline/watches/watch.h"

namespace oddline {

// Keeps a range for each measurement of each pattern and route, and counts the values that lie beyond it. The
// routes of one measurement are also counted together, each by its own range.
class ValueWatch final : public Watch {
 public:
  using Watch::Watch;

  bool observe(const Observation& seen, const Pattern& pattern, std::span<const Variable> variables) override;
  bool wants_all_of(const Pattern& pattern) override;
  Ruling rule_on(Series& series) override;
  void word(Series& series, Finding& finding) override;
  void explain(const Pattern& pattern, std::span<const Variable> variables,
               std::vector<std::string>& sentences) const override;

  // Takes the time that a session waited for the step `pattern` after the step `before`.
  void measure_wait(std::uint64_t id, const Observation& seen, const Pattern& pattern, std::uint64_t before,
                    Duration wait);
  // Adds the finding that each number in such a record would be, if it is far from its usual range. Only one
  // that would be raised by itself has a sign with an excess.
  void find_odd_values(const Pattern& pattern, std::span<const Variable> variables,
                       std::vector<Finding>& findings) const;
  // The excursion of one of its series is ending.
  void on_end(Series& series, bool is_adopted);

  // A measurement's series of high values has its id and its range. That of its low values comes with the
  // first.
  static std::uint64_t low_id(std::uint64_t high_id) { return high_id ^ 1; }

 private:
  Series* find_or_start(std::uint64_t id, const std::string& route, const Variable& variable,
                        const Quantity& quantity, const Pattern& pattern);
  void measure(Series& high, const Quantity& quantity, const Observation& seen, const Pattern& pattern);
  void count(Series& series, bool is_outside, const Observation& seen, const Pattern& pattern);
  void report_lone(const Series& high, double value, const Observation& seen, const Pattern& pattern);
  bool is_marked(std::uint64_t id, double value) const;
  Series* range_holder(Series& series) const;
  std::vector<Series*> parts_of(const Series& family) const;
  void for_each_range(const Pattern& pattern, std::span<const Variable> variables,
                      const std::function<void(const Series&, double value)>& visit) const;

  std::string route_;
  std::vector<std::uint64_t> marked_patterns_;
  std::optional<std::uint64_t> marks_revision_;  // When those were found.
};

}  // namespace oddline
