#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "pipeline/parse/numeric_dates.h"
#include "pipeline/parse/zones.h"
#include "pipeline/text/prefix.h"
#include "pipeline/time.h"

namespace oddline {

struct Timestamp {
  enum class Style { other, bsd_syslog, rfc3339 };

  Time time;
  std::size_t length = 0;
  Style style = Style::other;
};

// Reads the usual spellings of a time at the start of a text. What a spelling leaves out is supplied:
// the zone from the settings, the year from `now`, the day from the last time read, and the seconds from
// `now` if that is in the same minute.
class TimestampParser {
 public:
  explicit TimestampParser(const std::string& timezone, DateOrder date_order = DateOrder::automatic)
      : zones_(timezone), numeric_dates_(date_order) {}

  std::optional<Timestamp> parse(std::string_view text, Time now);

  // The time that parse() has just given, for a format whose times are all in UTC. Any other stays as it is.
  Time as_utc(Time time) const { return time == last_ ? last_local_ : time; }

  // Seconds, milliseconds, microseconds or nanoseconds since 1970, whichever gives a plausible year.
  static std::optional<Time> from_epoch(double number);

  // The last time that rested on a guess.
  struct Doubt {
    Time time;
    std::string_view problem;  // For people. Empty if there was none.
  };
  const Doubt& doubt() const { return doubt_; }

  // What a text says before its seconds.
  struct Parts {
    int year = 0;  // Zero when the text has none; the same for month and day.
    int month = 0;
    int day = 0;
    Duration time_of_day{};
    Timestamp::Style style = Timestamp::Style::other;
    bool year_follows = false;                // As in "Thu Jun 09 06:07:05 2005".
    std::string_view month_word;              // In place of `month`, if it is not English.
    std::optional<NumericDate> numeric_date;  // In place of all three.
  };

 private:
  struct Minute : Parts {
    std::string text;
    struct {
      int year = -1;  // As the text had it; -1 if the day is yet to be found.
      Time now;
      Time start;
    } found_day;

    bool starts(std::string_view stamp) const { return !text.empty() && has_prefix(stamp, text); }
  };

  bool read_minute(std::string_view text, Time now);
  static bool find_day(Minute& minute, int given_year, Time now);
  Time on_nearest_day(Duration time_of_day, Time now);
  Time in_zone(Time local, std::string_view zone_name, Time now);

  Zones zones_;
  NumericDates numeric_dates_;
  Time last_local_;
  Time last_;
  Doubt doubt_;

  // Neighbouring lines mostly share their minute. A line in an envelope may spell it in two ways.
  std::array<Minute, 2> minutes_;
  std::size_t latest_ = 0;
};

bool starts_with_timestamp(std::string_view text);

}  // namespace oddline
