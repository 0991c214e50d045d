#pragma once

#include <cctz/time_zone.h>

#include <optional>
#include <string>
#include <string_view>

#include "pipeline/time.h"

namespace oddline {

struct Timestamp {
  enum class Style { other, bsd_syslog, rfc3339 };

  Time time;
  std::size_t length = 0;
  Style style = Style::other;
};

// Reads the usual spellings of a time at the start of a text. What a spelling leaves out is supplied:
// the zone from the settings, the year from `now`, the day from the last time read. A date such as
// 01/02/2024 is ambiguous, so only its time of day is used.
class TimestampParser {
 public:
  explicit TimestampParser(const std::string& timezone);

  std::optional<Timestamp> parse(std::string_view text, Time now);

  // Seconds, milliseconds, microseconds or nanoseconds since 1970, whichever gives a plausible year.
  static std::optional<Time> from_epoch(double number);

  struct Parts;

 private:
  std::optional<std::chrono::sys_days> day_of(const Parts& parts, Time now);
  Duration zone_offset_at(Time local);

  cctz::time_zone zone_;
  Time last_local_;

  // Neighbouring lines nearly always share their day and their zone's offset.
  std::int64_t day_key_ = -1;
  std::optional<std::chrono::sys_days> day_;
  Time offset_from_;
  Duration offset_{};
};

bool starts_with_timestamp(std::string_view text);

}  // namespace oddline
