#pragma once

#include <vector>

#include "pipeline/state/members.h"
#include "pipeline/time.h"

namespace oddline {

// The sizes of the largest excursions that something has got over, and the bar that they set for the next.
// Sizes are multiples of the least bar, and fade with age. The bar is twice the habit, which is
// - the largest excursion that came to nothing, or was taught as normal;
// - the size that alarms have reached on two days, or eight times. So one outage excuses no other, and
//   flapping excuses no longer outage. Only an alarm's first two minutes count,
// - unless both came at this time of day or week, as a nightly job does.
class Peaks {
 public:
  // An excursion that lasted from `began` for `length` is over.
  void add(double size, Time began, Duration length, bool is_taught = false);

  // For an excursion that began then. It is at least 1.
  double bar(Time began) const;

  std::size_t memory_bytes() const { return peaks_.capacity() * sizeof(Peak); }
  void fields(auto& field) { field(1, peaks_); }

 private:
  struct Peak {
    Time began;
    float size = 0;
    float excuse = 0;  // The part of it that counts at any time of day.
    bool is_harmless = false;

    void fields(auto& field) { number_in_order(field, began, size, excuse, is_harmless); }
  };

  double habit_at_any_time(Time now) const;
  double habit_on_schedule(Time now) const;

  std::vector<Peak> peaks_;
};

}  // namespace oddline
