#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "pipeline/state/members.h"
#include "pipeline/time.h"

namespace oddline {

// A number for each half hour of the last two weeks, to know what is usual at a time of day and week.
class Profile {
 public:
  // It holds either mean rates, which are quiet when they are low, or longest gaps.
  enum class Of { rates, gaps };

  Profile() = default;
  // From its stored members.
  Profile(std::string slots, std::int64_t open) : slots_(std::move(slots)), open_(open) {}

  // That many events, or a gap of that many seconds, were seen between these times. Time never goes back.
  void add(Of of, Time from, Time to, double amount);

  // How quiet it gets within an hour of the latest time, in events a second or in seconds.
  struct Outlook {
    std::optional<double> usual;  // On most days, or on this day of the week. It takes two days.
    std::optional<double> yesterday;
    std::optional<double> of_late;  // The median rate of the last three hours, or the day's longest gap.
  };
  const Outlook& outlook(Of of) const;

  std::size_t memory_bytes() const { return slots_.capacity(); }
  void fields(auto& field) { number_in_order(field, slots_, open_, amount_, seconds_); }

 private:
  std::optional<double> in(std::int64_t slot) const;
  std::optional<double> quietest_near(Of of, std::int64_t days_ago) const;
  void close_slot(Of of);

  std::string slots_;      // Oldest first, a byte each: a logarithm, or zero if it is not known.
  std::int64_t open_ = 0;  // The half hour that follows them, numbered from 1970.
  double amount_ = 0;
  double seconds_ = 0;
  mutable std::optional<Outlook> outlook_;
};

}  // namespace oddline
