#pragma once

#include <cstdint>
#include <vector>

#include "pipeline/time.h"

namespace oddline {

// The last few minutes in which a series had anything, for a finding's chart.
class History {
 public:
  static constexpr std::size_t kKept = 16;

  struct Minute {
    std::uint32_t number = 0;  // From 1970, by the stream's clock.
    float sum = 0;
    float samples = 0;

    Time time() const { return Time(std::chrono::minutes(number)); }
    void fields(auto& field) {
      field(1, number);
      field(2, sum);
      field(3, samples);
    }
  };

  // Time never goes back.
  void add(Time time, double amount) {
    const auto number = static_cast<std::uint32_t>(minute_of(time));
    if (minutes_.empty() || minutes_.back().number != number) {
      if (minutes_.size() == kKept) minutes_.erase(minutes_.begin());
      minutes_.push_back({number});
    }
    minutes_.back().sum += static_cast<float>(amount);
    ++minutes_.back().samples;
  }

  const std::vector<Minute>& minutes() const { return minutes_; }

  // The sum of each minute up to that one, oldest first.
  std::vector<double> sums_until(Time time) const {
    std::vector<double> sums(kKept);
    for (const Minute& minute : minutes_) {
      if (const auto ago = static_cast<std::size_t>(minute_of(time) - minute.number); ago < kKept)
        sums[kKept - 1 - ago] = minute.sum;
    }
    return sums;
  }

  void fields(auto& field) { field(1, minutes_); }

 private:
  std::vector<Minute> minutes_;
};

}  // namespace oddline
