#pragma once

#include <cstdint>
#include <vector>

#include "pipeline/watches/rate/series.h"

namespace oddline {

// Watches a count that is too bursty for Fall. Bursts even out in time, so it compares the last ten minutes,
// and the last half hour, with the dozen such spans before, and assumes nothing of the steps within them.
class Slump {
 public:
  // Returns true for each step that is part of an alarm. With `teaches`, whatever happens is normal.
  bool add(double count, Duration span, Time now, double caution, bool teaches);

  // The count is expected to fall this far, for each second.
  void lower_to(double level);

  double level() const { return level_; }  // For each second, before the run.

  Excursion run;

  void fields(auto& field) {
    field(1, rates_);
    field(2, count_);
    field(3, span_);
    field(4, level_);
    field(5, learned_);
    field(6, run);
    field(7, recurrence_);
  }

 private:
  double mean_rate(std::size_t width, std::size_t ago) const;
  bool has_fallen(std::size_t width, double caution);
  void follow_run(Time now);

  std::vector<float> rates_;  // Of each five minutes, oldest first.
  double count_ = 0;          // These two are of the five minutes that are being counted.
  Duration span_{};
  double level_ = 0;
  std::size_t learned_ = 0;  // The rates from before the run.
  Recurrence recurrence_;
};

}  // namespace oddline
