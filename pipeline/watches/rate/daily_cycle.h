#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "pipeline/time.h"

namespace oddline {

// Remembers a stream's rate in each half hour of the last week, to know when it rises and falls every day.
class DailyCycle {
 public:
  // The stream was listened to from `from` to `to`, and had that many records at the end.
  void add(Time from, Time to, std::uint32_t records);

  // The rate, in records a second, to which it is about to fall or has just fallen, if it did so at this time
  // on most of the days that were about as busy, and on at least two.
  std::optional<double> trough() const { return trough_; }

  // A rate that it stays well above in the coming hours on most days, and did a week ago. Zero if none is
  // known.
  double plateau() const { return plateau_; }

  void fields(auto& field) {
    field(1, rates_);
    field(2, slot_);
    field(3, records_);
    field(4, seconds_);
    field(5, trough_);
    field(6, plateau_);
  }

 private:
  void set_rate(std::int64_t slot, std::optional<double> per_second);
  std::optional<double> rate_in(std::int64_t slot) const;
  std::optional<double> rate_before(std::int64_t slot) const;
  std::optional<double> find_trough() const;
  double find_plateau() const;

  std::string rates_;      // A byte for each half hour: a logarithm, or zero if it is not known.
  std::int64_t slot_ = 0;  // The half hour that is being counted, numbered from 1970.
  double records_ = 0;
  double seconds_ = 0;
  std::optional<double> trough_;
  double plateau_ = 0;
};

}  // namespace oddline
