#pragma once

#include <string>
#include <vector>

#include "pipeline/series/baseline.h"
#include "pipeline/series/sketch.h"

namespace oddline {

// The usual range of one measurement. Its series count the values that lie beyond it.
//
// The range is set anew only each time that its age doubles, and then daily, and it may grow only slowly. So
// a value that creeps leaves it just as one that jumps does.
struct Range {
  // Times are kept in seconds and sizes in bytes, and shown as the log writes them.
  std::string unit;
  double scale = 1;  // Of that unit.
  bool is_time = false;
  bool is_size = false;
  double resolution = 0;  // The least difference that the log can show, or that matters.

  bool is_wait = false;    // Between two steps of a session.
  bool has_low = false;    // There is a series of its low values.
  std::uint32_t lone = 0;  // Single values that have been reported.

  Sketch usual;
  Sketch unusual;  // The values during an alarm.
  Time born;
  Time next_review;
  bool is_ready = false;
  double usual_low = 0;  // What is shown as its range,
  double usual_high = 0;
  double low = 0;  // and what a value must pass to be counted.
  double high = 0;
  double most_high = 0;   // Zero until there is a range to hold on to.
  double lone_above = 0;  // Zero unless it is tight enough for one value to be news.
  double last = 0;
  std::uint32_t rises = 0;  // From one value to the next, which tells a counter from a measurement.
  std::uint32_t falls = 0;
  std::uint32_t climb = 0;      // Recent rises, less two for each fall.
  std::uint32_t unlearned = 0;  // Everyday values since the last that the sketch took.
  std::vector<double> outside;  // The last few values beyond it.

  bool is_outside(double value) const { return value > high || value < low; }
  double median_outside() const;
  // What the series of its high or low values are to expect.
  Counts share_beyond(bool above, const Counts& before = {}) const;

  void learn(double value, Time now);
  void note(double value, bool is_calm);
  // Returns whether it was due, and has set the range anew. With `teaches`, whatever has come is normal.
  bool review(Time now, bool teaches);
  // The values of the alarm are as usual as all earlier ones from now on.
  void adopt(Time now);

  std::size_t memory_bytes() const {
    return sizeof(*this) + usual.memory_bytes() + unusual.memory_bytes() +
           outside.capacity() * sizeof(double);
  }
  void fields(auto& field) {
    number_in_order(field, unit, scale, is_time, is_size, resolution, usual, unusual, born, next_review,
                    is_ready, usual_low, usual_high, low, high, most_high, lone_above, last, rises, falls,
                    climb, outside, is_wait, has_low, lone, unlearned);
  }
};

}  // namespace oddline
