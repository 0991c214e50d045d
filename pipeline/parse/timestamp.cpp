#include "pipeline/parse/timestamp.h"

#include <array>
#include <utility>

#include "pipeline/parse/month_names.h"
#include "pipeline/text/cursor.h"

namespace oddline {

using namespace std::chrono;

namespace {

using Parts = TimestampParser::Parts;

constexpr minutes kUsualDisorder{5};

constexpr std::string_view kNoDate =
    "its times have no date, so they start on the day on which they are read";
constexpr std::string_view kAmbiguousDate =
    "its dates do not show whether the day or the month comes first, so that was guessed; set the date order";
constexpr std::string_view kSharedZoneName =
    "its times name a zone, CST or IST, that several countries have, so Chicago's or India's was assumed; "
    "set "
    "the time zone";

constexpr std::uint32_t letters(char a, char b, char c) {
  return static_cast<std::uint8_t>(a | 0x20) << 16U | static_cast<std::uint8_t>(b | 0x20) << 8U |
         static_cast<std::uint8_t>(c | 0x20);
}

constexpr bool in_name(char c) { return ascii::is_letter(c) || ascii::is_beyond(c); }

// The 1-based place of the next three letters in `names`, or zero.
template <std::size_t N>
int skip_name(Cursor& cursor, const char (&names)[N]) {
  if (in_name(cursor.peek(3))) return 0;
  const std::uint32_t read = letters(cursor.peek(0), cursor.peek(1), cursor.peek(2));
#pragma GCC unroll 12
  for (std::size_t i = 0; i < N / 3; ++i) {
    if (read == letters(names[3 * i], names[3 * i + 1], names[3 * i + 2])) {
      cursor.advance(3);
      return static_cast<int>(i) + 1;
    }
  }
  return 0;
}

bool month_name(Cursor& cursor, Parts& parts) {
  parts.month = skip_name(cursor, "janfebmaraprmayjunjulaugsepoctnovdec");
  if (parts.month == 0) parts.month_word = cursor.take_while(in_name);
  if (!ascii::is_digit(cursor.peek(1))) cursor.skip('.');
  return parts.month != 0 || parts.month_word.size() >= 3;
}

Duration fraction(Cursor& cursor) {
  const char mark = cursor.peek();
  if ((mark != '.' && mark != ',' && mark != ':') || !ascii::is_digit(cursor.peek(1))) return {};
  cursor.advance(1);
  int millis = 0;
  if (cursor.number(3, 3, millis)) {
    cursor.take_while(ascii::is_digit);
    return Duration(millis);
  }
  const int padding = ascii::is_digit(cursor.peek(1)) ? 10 : 100;
  cursor.number(1, 2, millis);
  // After a colon it is a count of milliseconds, which some loggers do not pad.
  return Duration(mark == ':' ? millis : millis * padding);
}

std::optional<Duration> zone(Cursor& cursor) {
  if (cursor.peek() == 'Z' && (cursor.peek(1) == ' ' || cursor.peek(1) == '\0')) {
    cursor.advance(1);
    return Duration();
  }
  Cursor ahead = cursor;
  const bool spaced = ahead.skip(' ');
  const bool is_named = spaced ? ahead.skip("UTC") || ahead.skip("GMT")
                               : ahead.skip('Z') || ahead.skip("UTC") || ahead.skip("GMT");
  const char sign = ahead.peek();
  int hour = 0;
  int minute = 0;
  // PostgreSQL may put "-1234" after "UTC", and means a process.
  if (sign == '+' || (sign == '-' && (!is_named || ahead.peek(3) == ':' || ahead.peek(1) == '0'))) {
    ahead.advance(1);
    if (!ahead.number(is_named ? 1 : 2, 2, hour) || hour > 14) return std::nullopt;
    if (ascii::is_digit(ahead.peek(1))) ahead.skip(':');
    // "-03" is a zone, but "-12" may be a number that starts the message.
    const bool is_plain = hour < 10 || ahead.peek() == ',' || ahead.peek() == ':' || ahead.peek(1) == '[';
    if (!ahead.number(2, 2, minute) && spaced && sign == '-' && !is_named && !is_plain) return std::nullopt;
  } else if (!is_named) {
    return std::nullopt;
  }
  if (ascii::is_alnum(ahead.peek())) return std::nullopt;
  cursor = ahead;
  return (hours(hour) + minutes(minute)) * (sign == '-' ? -1 : 1);
}

// Only after one are hours and minutes surely a time, with no seconds.
bool has_whole_date(const Parts& parts) { return parts.year != 0 || parts.numeric_date; }

// `separator` is NUL for "090001".
bool hour_and_minute(Cursor& cursor, Parts& parts, char separator = ':') {
  int hour = 0;
  int minute = 0;
  const auto two_digits = [&](int& value) {
    return separator == '\0' ? cursor.number(2, 2, value)
                             : cursor.number(1, 2, value) && cursor.skip(separator);
  };
  if (!two_digits(hour)) return false;
  if (Cursor bare = cursor; !two_digits(minute)) {
    if (!has_whole_date(parts) || separator != ':' || !bare.number(2, 2, minute) ||
        ascii::is_digit(bare.peek()))
      return false;
    cursor = bare;
  }
  parts.time_of_day = hours(hour) + minutes(minute);
  return hour < 24 && minute < 60;
}

bool time_after_date(Cursor& cursor, Parts& parts, bool may_be_compact = false) {
  if (cursor.skip('T')) {
    parts.style = Timestamp::Style::rfc3339;
  } else if (!cursor.skip(" - ") && !cursor.skip("::") && !cursor.skip(' ') && !cursor.skip('-') &&
             !cursor.skip(':') && !cursor.skip('_') && !cursor.skip(", ") && !cursor.skip(',') &&
             !cursor.skip('\t')) {
    return false;
  }
  cursor.skip(' ');
  if (may_be_compact && Cursor(cursor).take_while(ascii::is_digit).size() == 6)
    return hour_and_minute(cursor, parts, '\0');
  // With a third dot it is an address.
  const bool has_dots = cursor.peek(2) == '.' && cursor.peek(5) == '.' &&
                        (cursor.peek(8) != '.' || ascii::is_digit(cursor.peek(11)));
  return hour_and_minute(cursor, parts, has_dots ? '.' : ':');
}

void spaced_year(Cursor& cursor, int& year) {
  Cursor ahead = cursor;
  int read = 0;
  if (!ahead.skip(' ') || !ahead.number(4, 4, read) || ascii::is_alnum(ahead.peek()) || read < 1970) return;
  year = read;
  cursor = ahead;
}

// "17/May/2015:10:05:57", "01-Jan-2024 12:00:00", "01 Jan 2024 12:00:00", "1 Jan 12:00:00 CET 2024"; the
// day has been read.
bool named_month_second(Cursor& cursor, char separator, Parts& parts) {
  if (!month_name(cursor, parts) || !cursor.skip(separator)) return false;
  parts.year_follows = separator == ' ' && cursor.peek(2) == ':';
  if (parts.year_follows) return hour_and_minute(cursor, parts);
  if (!cursor.number(2, 4, parts.year)) return false;
  if (parts.year < 100) parts.year += 2000;
  return time_after_date(cursor, parts);
}

// "2月 17 09:00:01", "2026年2月17日 09:00:01", "2월 17일 09:00:01"; the first number has been read.
[[gnu::noinline]] bool east_asian_date(Cursor& cursor, int first, Parts& parts) {
  parts.month = first;
  if (cursor.skip("年") || cursor.skip("년")) {
    parts.year = first;
    cursor.skip(' ');
    if (!cursor.number(1, 2, parts.month)) return false;
  }
  if (parts.month == 0 || parts.month > 12 || (!cursor.skip("月") && !cursor.skip("월"))) return false;
  cursor.skip_blanks();
  if (!cursor.number(1, 2, parts.day)) return false;
  if (!cursor.skip("日") && !cursor.skip("일")) parts.style = Timestamp::Style::bsd_syslog;
  return time_after_date(cursor, parts);
}

// Ten digits of seconds, and three more each for milliseconds, microseconds and nanoseconds.
std::optional<Time> epoch(Cursor& cursor) {
  Cursor ahead = cursor;
  std::int64_t whole = 0;
  int millis = 0;
  if (!ascii::is_digit(ahead.peek(9)) || !ahead.number(10, 10, whole)) return std::nullopt;
  const Duration since = seconds(whole) + (ahead.number(3, 3, millis) ? Duration(millis) : fraction(ahead));
  if (int finer = 0; !ahead.number(6, 6, finer)) ahead.number(3, 3, finer);
  if (since < seconds(1'000'000'000) || since > seconds(2'500'000'000) || ascii::is_alnum(ahead.peek()))
    return std::nullopt;
  cursor = ahead;
  return Time(since);
}

bool number_first(Cursor& cursor, Parts& parts) {
  const Cursor start = cursor;
  int first = 0;
  cursor.number(1, 9, first);
  const std::size_t digits = start.rest().size() - cursor.rest().size();
  if (digits == 8 || digits == 6) {
    parts.year = first / 10'000 + (digits == 6 ? 2000 : 0);
    parts.month = first / 100 % 100;
    parts.day = first % 100;
    return parts.month != 0 && time_after_date(cursor, parts, true);
  }
  const char separator = cursor.peek();
  if (ascii::is_beyond(separator)) return east_asian_date(cursor, first, parts);
  if (separator == ':') return hour_and_minute(cursor = start, parts);
  if (separator != '-' && separator != '/' && separator != '.' && separator != ' ') return false;
  cursor.advance(1);
  if (digits == 4) {
    parts.year = first;
    return cursor.number(1, 2, parts.month) && parts.month != 0 && cursor.skip(separator) &&
           cursor.number(1, 2, parts.day) && time_after_date(cursor, parts);
  }
  if (digits > 2) return false;
  parts.day = first;
  if (in_name(cursor.peek())) return named_month_second(cursor, separator, parts);
  if (separator == '.' && cursor.skip(' ')) return named_month_second(cursor, ' ', parts);
  if (separator == ' ' || !cursor.number(1, 2, parts.day)) return false;
  if (cursor.skip(separator)) {
    NumericDate& date = parts.numeric_date.emplace(NumericDate{{first, parts.day}, separator == '.'});
    if (!cursor.number(2, 4, date.numbers[2]) || !time_after_date(cursor, parts)) return false;
    const std::string_view ending = cursor.rest().substr(0, 12);
    date.has_twelve_hours = ending.find(" AM") != ending.npos || ending.find(" PM") != ending.npos;
    return true;
  }
  parts.month = first;  // "10.30 16:49:06", "03-17 16:13:38.811"
  if (first > 12) std::swap(parts.month, parts.day);
  return time_after_date(cursor, parts);
}

// "Mar  4 09:00:01", "Mar 4 2024 09:00:01", "Thu Jun 09 06:07:05 2005", "Thu, 09 Jun 2005 06:07:05".
bool name_first(Cursor& cursor, Parts& parts) {
  const bool has_weekday = skip_name(cursor, "montuewedthufrisatsun") != 0;
  if (has_weekday) {
    cursor.skip(',');
    if (!cursor.skip(' ')) return false;
    cursor.skip(' ');
    if (ascii::is_digit(cursor.peek())) return number_first(cursor, parts);
  }
  if (!month_name(cursor, parts) || !cursor.skip(' ')) return false;
  cursor.skip(' ');
  if (!cursor.number(1, 2, parts.day)) return false;
  const bool is_prose = cursor.skip(',');
  if (cursor.peek(3) != ':') spaced_year(cursor, parts.year);
  if (!cursor.skip(' ') || !hour_and_minute(cursor, parts)) return false;
  parts.year_follows = has_weekday;
  if (!has_weekday && !is_prose) parts.style = Timestamp::Style::bsd_syslog;
  return true;
}

// "E0517 15:04:22.619632"
bool glog(Cursor& cursor, Parts& parts) {
  cursor.advance(1);
  if (ascii::is_digit(cursor.peek(4))) cursor.number(4, 4, parts.year);
  return cursor.number(2, 2, parts.month) && cursor.number(2, 2, parts.day) && cursor.skip(' ') &&
         hour_and_minute(cursor, parts);
}

bool up_to_seconds(Cursor& cursor, Parts& parts) {
  const char first = cursor.peek();
  if (!ascii::is_digit(first) && ascii::is_digit(cursor.peek(1)))
    return (first == 'I' || first == 'W' || first == 'E' || first == 'F') && glog(cursor, parts);
  if (!(ascii::is_digit(first) ? number_first(cursor, parts) : in_name(first) && name_first(cursor, parts)))
    return false;
  // A word is looked up only once all the rest has proved to be a time.
  if (parts.month_word.empty()) return true;
  parts.month = month_named(std::exchange(parts.month_word, {}));
  return parts.month != 0;
}

// Rules out most levels and words at a glance.
bool may_start_zone_name(char first, char second) {
  if (ascii::is_upper(second)) return ascii::is_upper(first) && second != 'N' && second != 'O';
  return first == 'A' || first == 'E' || first == 'P';
}

// What the seconds and the text after them add to the Parts.
struct Ending {
  Duration time_of_day{};
  std::optional<Duration> offset;
  std::string_view zone_name;
  int year = 0;
  bool has_seconds = false;
};

// Rules out a zone, a year and AM or PM at a glance.
bool is_followed_by_message(Cursor cursor) {
  const char next = cursor.peek(cursor.peek() == ' ' ? 1 : 0);
  return ascii::is_lower(next) || next == '[' || next == ']' || next == '|' || next == '\0';
}

bool from_seconds(Cursor& cursor, const Parts& parts, Ending& ending) {
  int second = 0;
  bool has_seconds = cursor.number(1, 2, second);
  if (!has_seconds) [[unlikely]] {
    if (!has_whole_date(parts)) return false;
    // The minute may have been read from an earlier line, which had no colon after it.
    has_seconds = ascii::is_digit(cursor.peek(1)) && cursor.skip(':') && cursor.number(1, 2, second);
  }
  if (second > 60 || ascii::is_digit(cursor.peek())) return false;
  ending.time_of_day = parts.time_of_day + seconds(second) + (has_seconds ? fraction(cursor) : Duration());
  ending.year = parts.year;
  ending.has_seconds = has_seconds;
  if (is_followed_by_message(cursor)) return true;
  if (cursor.peek(2) == 'M' && (cursor.peek(1) == 'A' || cursor.peek(1) == 'P') && cursor.peek() == ' ' &&
      !ascii::is_alnum(cursor.peek(3))) {
    ending.time_of_day = ending.time_of_day % 12h + (cursor.peek(1) == 'P' ? 12h : 0h);
    cursor.advance(3);
  }
  ending.offset = zone(cursor);
  if (!ending.offset && cursor.peek() == ' ' && may_start_zone_name(cursor.peek(1), cursor.peek(2))) {
    ending.zone_name = cursor.rest().substr(1, zone_name_length(cursor.rest().substr(1)));
    if (!ending.zone_name.empty()) cursor.advance(1 + ending.zone_name.size());
  }
  if (parts.year_follows) spaced_year(cursor, ending.year);
  return true;
}

}  // namespace

// Every line comes here. The rare steps are not inlined, and all the rest is, which keeps it in registers.
[[gnu::flatten]] std::optional<Timestamp> TimestampParser::parse(std::string_view text, Time now) {
  Cursor cursor(text);
  if (!minutes_[latest_].starts(text)) {
    if (const std::optional<Time> time = epoch(cursor)) {
      last_local_ = *time;
      return Timestamp{*time, text.size() - cursor.rest().size()};
    }
    if (!read_minute(text, now)) return std::nullopt;
  }
  Minute& minute = minutes_[latest_];
  cursor.advance(minute.text.size());
  Ending ending;
  if (!from_seconds(cursor, minute, ending)) return std::nullopt;
  if (minute.month == 0) {
    last_local_ = on_nearest_day(ending.time_of_day, now);
  } else if ((ending.year == minute.found_day.year && now == minute.found_day.now) ||
             find_day(minute, ending.year, now)) {
    last_local_ = minute.found_day.start + ending.time_of_day;
  } else {
    return std::nullopt;
  }
  last_ = ending.offset ? last_local_ - *ending.offset : in_zone(last_local_, ending.zone_name, now);
  if (!ending.has_seconds && now - last_ >= 0s && now - last_ < 1min) last_ = now;
  if (minute.month == 0) doubt_ = {last_, kNoDate};
  if (minute.numeric_date && numeric_dates_.is_guessing()) doubt_ = {last_, kAmbiguousDate};
  return Timestamp{last_, text.size() - cursor.rest().size(), minute.style};
}

Time TimestampParser::in_zone(Time local, std::string_view zone_name, Time now) {
  const Zones::Offsets& offsets = zones_.at(local, zone_name);
  const Time first = local - offsets.usual;
  if (offsets.is_guess) doubt_ = {first, kSharedZoneName};
  if (offsets.repeated == offsets.usual) return first;
  // Of the two times that the clock showed this, it is the one that keeps the log going forward.
  const Time second = local - offsets.repeated;
  if (last_ != Time{}) return first < last_ - kUsualDisorder ? second : first;
  return abs(now - second) < kUsualDisorder ? second : first;
}

[[gnu::noinline]] bool TimestampParser::read_minute(std::string_view text, Time now) {
  Minute& minute = minutes_[1 - latest_];
  // A date of numbers alone is read again, since the lines in between may have shown their order.
  if (minute.starts(text) && !minute.numeric_date) {
    latest_ = 1 - latest_;
    return true;
  }
  Cursor cursor(text);
  Parts parts;
  if (!up_to_seconds(cursor, parts)) return false;
  if (parts.numeric_date) {
    const auto date = numeric_dates_.read(*parts.numeric_date, now);
    if (!date) return false;
    parts.year = static_cast<int>(date->year());
    parts.month = static_cast<int>(static_cast<unsigned>(date->month()));
    parts.day = static_cast<int>(static_cast<unsigned>(date->day()));
  }
  if (parts.month != minute.month || parts.day != minute.day) minute.found_day.year = -1;
  minute.text.assign(text.data(), text.size() - cursor.rest().size());
  static_cast<Parts&>(minute) = parts;
  latest_ = 1 - latest_;
  return true;
}

[[gnu::noinline]] bool TimestampParser::find_day(Minute& minute, int given_year, Time now) {
  const month_day date = month(minute.month) / day(minute.day);
  if (!date.ok() || (given_year != 0 && (given_year < 1970 || given_year > 2099))) return false;
  year found(given_year);
  if (given_year == 0) {
    // The latest such day that is not in the future, allowing for zones and wrong clocks.
    const sys_days today = floor<days>(now);
    found = year_month_day(today).year() + years(1);
    while (!(found / date).ok() || sys_days(found / date) > today + days(2)) --found;
  }
  minute.found_day = {given_year, now, sys_days(found / date)};
  return true;
}

[[gnu::noinline]] Time TimestampParser::on_nearest_day(Duration time_of_day, Time now) {
  const Time near = last_local_ == Time{} ? now + zones_.at(now, {}).usual : last_local_;
  Time local = floor<days>(near) + time_of_day;
  // Time in a log moves forward, so a small step back is disorder and a large one is midnight.
  if (last_local_ == Time{} ? local > near + 1h : local > near + 23h) local -= days(1);
  if (last_local_ != Time{} && local < near - 1h) local += days(1);
  return local;
}

std::optional<Time> TimestampParser::from_epoch(double number) {
  for (const double to_millis : {1e3, 1.0, 1e-3, 1e-6}) {
    const double millis = number * to_millis;
    if (millis >= 1e11 && millis < 4e12) return Time(Duration(static_cast<std::int64_t>(millis)));
  }
  return std::nullopt;
}

bool starts_with_timestamp(std::string_view text) {
  Cursor cursor(text);
  Parts parts;
  Ending ending;
  cursor.skip('[');
  return epoch(cursor) || (up_to_seconds(cursor, parts) && from_seconds(cursor, parts, ending));
}

}  // namespace oddline
