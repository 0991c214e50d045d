#pragma once

#include <cmath>

#include "pipeline/time.h"

namespace oddline {

// A sum whose parts halve with each `kHalfLifeHours` of their age.
template <int kHalfLifeHours>
class FadingSum {
 public:
  static constexpr Duration kHalfLife = std::chrono::hours(kHalfLifeHours);

  double at(Time now) const {
    return sum_ == 0 ? 0
                     : sum_ * std::exp2(-static_cast<double>(abs(now - last_).count()) / kHalfLife.count());
  }
  void add(double amount, Time now) {
    sum_ = static_cast<float>(at(now) + amount);
    last_ = now;
  }
  Time last() const { return last_; }

  void fields(auto& field) {
    field(1, sum_);
    field(2, last_);
  }

 private:
  float sum_ = 0;
  Time last_;
};

}  // namespace oddline
