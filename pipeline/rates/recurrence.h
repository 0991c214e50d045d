#pragma once

#include <cmath>
#include <cstdint>

#include "pipeline/time.h"

namespace oddline {

// What a peak or a longest gap is still worth after `age`.
inline float remembered_after(Duration age) {
  constexpr Duration kHalfLife = std::chrono::days(14);
  return std::exp2(-static_cast<float>(age.count()) / static_cast<float>(kHalfLife.count()));
}

// Tells an outage, which must not teach the model to overlook the next one, from a habit, which must.
struct Recurrence {
  std::uint32_t count = 0;
  Time last;

  // Notes one more occurrence. It is a habit if it comes at the hour of the last one, or keeps coming.
  bool is_habit_at(Time now) {
    using namespace std::chrono;
    const Duration since = now - last;
    const bool same_hour = since > 23h && since < days(8) && (since + 30min) % 24h < 1h;
    count = since < days(14) ? count + 1 : 1;
    last = now;
    return same_hour || count > 3;
  }

  void fields(auto& field) {
    field(1, count);
    field(2, last);
  }
};

}  // namespace oddline
