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

  // What a text says before its seconds.
  struct Parts {
    int year = 0;  // Zero when the text has none; the same for month and day.
    int month = 0;
    int day = 0;
    Duration time_of_day{};
    Timestamp::Style style = Timestamp::Style::other;
    bool year_follows = false;  // As in "Thu Jun 09 06:07:05 2005".
  };

 private:
  bool read_minute(std::string_view text);
  bool find_day(int given_year, Time now);
  Time on_nearest_day(Duration time_of_day, Time now);
  Duration zone_offset_at(Time local);
  void look_up_zone(Time local);

  cctz::time_zone zone_;
  Time last_local_;

  // Neighbouring lines mostly share their minute, and nearly always their zone's offset.
  std::string minute_text_;
  Parts minute_;
  struct {
    int year = -1;  // As the text had it; -1 if the day is yet to be found.
    Time now;
    Time start;
  } day_;
  Time offset_from_;
  Duration offset_{};
};

bool starts_with_timestamp(std::string_view text);

}  // namespace oddline
