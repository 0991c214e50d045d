#pragma once

#include <cmath>
#include <cstdint>
#include <utility>

#include "pipeline/time.h"

namespace oddline {

// What a peak or a longest gap is still worth after `age`.
inline float remembered_after(Duration age) {
  constexpr Duration kHalfLife = std::chrono::days(14);
  return std::exp2(-static_cast<float>(age.count()) / static_cast<float>(kHalfLife.count()));
}

// Tells an outage, which must not teach the model to overlook the next one, from a habit, which must.
struct Recurrence {
  std::uint32_t in_a_row = 0;  // Each within a day of the last.
  std::uint32_t in_a_run = 0;  // Each within a week.
  std::uint32_t weekly = 0;
  Time last;

  // Notes one more occurrence. It is a habit if it comes at the same time of day or week, or keeps coming.
  bool is_habit_at(Time now) {
    using namespace std::chrono;
    const Duration since = now - std::exchange(last, now);
    in_a_row = since < days(1) ? in_a_row + 1 : 1;
    in_a_run = since < weeks(1) ? in_a_run + 1 : 1;
    weekly = abs(since - weeks(1)) < 30min ? weekly + 1 : 1;
    return abs(since - days(1)) < 30min || weekly > 2 || in_a_row > 2 || in_a_run > 8;
  }

  void fields(auto& field) {
    field(1, in_a_row);
    field(2, in_a_run);
    field(3, weekly);
    field(4, last);
  }
};

}  // namespace oddline
