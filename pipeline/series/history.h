#pragma once

#include <vector>

#include "pipeline/state/members.h"
#include "pipeline/time.h"

namespace oddline {

// The last few minutes in which a series had anything, for a finding's chart.
struct History {
  static constexpr std::size_t kKept = 16;

  struct Minute {
    Time time;  // By the stream's clock.
    float sum = 0;
    float samples = 0;

    void fields(auto& field) { number_in_order(field, time, sum, samples); }
  };

  // Time never goes back.
  void add(Time time, double amount) {
    if (minutes.empty() || time >= minutes.back().time + std::chrono::minutes(1)) {
      if (minutes.size() == kKept) minutes.erase(minutes.begin());
      minutes.push_back({floor<std::chrono::minutes>(time)});
    }
    minutes.back().sum += static_cast<float>(amount);
    ++minutes.back().samples;
  }

  // The sum of each minute up to that one, oldest first.
  std::vector<double> sums_until(Time time) const {
    std::vector<double> sums(kKept);
    for (const Minute& minute : minutes) {
      if (const auto ago = static_cast<std::size_t>(minute_of(time) - minute_of(minute.time)); ago < kKept)
        sums[kKept - 1 - ago] = minute.sum;
    }
    return sums;
  }

  void fields(auto& field) { field(1, minutes); }

  std::vector<Minute> minutes;
};

}  // namespace oddline
