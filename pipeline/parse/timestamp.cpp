#include "pipeline/parse/timestamp.h"

#include <array>

#include "pipeline/parse/cursor.h"

namespace oddline {

using namespace std::chrono;

namespace {

using Parts = TimestampParser::Parts;

constexpr std::uint32_t letters(char a, char b, char c) {
  return static_cast<std::uint8_t>(a | 0x20) << 16U | static_cast<std::uint8_t>(b | 0x20) << 8U |
         static_cast<std::uint8_t>(c | 0x20);
}

// The 1-based place of the next three letters in `names`, or zero.
template <std::size_t N>
int skip_name(Cursor& cursor, const char (&names)[N]) {
  if (ascii::is_letter(cursor.peek(3))) return 0;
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
  return parts.month != 0;
}

Duration fraction(Cursor& cursor) {
  const char mark = cursor.peek();
  if ((mark != '.' && mark != ',' && mark != ':') || !ascii::is_digit(cursor.peek(1))) return {};
  cursor.advance(1);
  const std::string_view digits = cursor.take_while(ascii::is_digit);
  int millis = 0;
  for (std::size_t i = 0; i < 3; ++i) {
    // After a colon it is a count of milliseconds, which some loggers do not pad.
    if (i < digits.size() || mark != ':') millis = millis * 10 + (i < digits.size() ? digits[i] - '0' : 0);
  }
  return Duration(millis);
}

void zone(Cursor& cursor, Parts& parts) {
  Cursor ahead = cursor;
  const bool spaced = ahead.skip(' ');
  const char sign = ahead.peek();
  if (sign != '+' && sign != '-' && sign != 'Z' && sign != 'U' && sign != 'G') return;
  int hour = 0;
  int minute = 0;
  if (sign == '+' || sign == '-') {
    ahead.advance(1);
    if (!ahead.number(2, 2, hour) || hour > 14) return;
    ahead.skip(':');
    if (!ahead.number(2, 2, minute) && spaced && sign == '-') return;
  } else if (!(sign == 'Z' && !spaced ? ahead.skip('Z') : ahead.skip("UTC") || ahead.skip("GMT"))) {
    return;
  }
  if (ascii::is_alnum(ahead.peek())) return;
  parts.offset = (hours(hour) + minutes(minute)) * (sign == '-' ? -1 : 1);
  cursor = ahead;
}

bool hour_and_minute(Cursor& cursor, Parts& parts) {
  int hour = 0;
  int minute = 0;
  if (!(cursor.number(1, 2, hour) && cursor.skip(':') && cursor.number(1, 2, minute) && cursor.skip(':')))
    return false;
  parts.time_of_day = hours(hour) + minutes(minute);
  return hour < 24 && minute < 60;
}

bool time_after_date(Cursor& cursor, Parts& parts) {
  if (cursor.skip('T')) {
    parts.style = Timestamp::Style::rfc3339;
  } else if (!cursor.skip(" - ") && !cursor.skip(' ') && !cursor.skip('-') && !cursor.skip(':') &&
             !cursor.skip('_') && !cursor.skip(", ")) {
    return false;
  }
  cursor.skip(' ');
  return hour_and_minute(cursor, parts);
}

bool spaced_year(Cursor& cursor, Parts& parts) {
  Cursor ahead = cursor;
  int year = 0;
  if (!ahead.skip(' ') || !ahead.number(4, 4, year) || ascii::is_alnum(ahead.peek()) || year < 1970)
    return false;
  parts.year = year;
  cursor = ahead;
  return true;
}

// "17/May/2015:10:05:57", "01-Jan-2024 12:00:00", "01 Jan 2024 12:00:00"; the day has been read.
bool named_month_second(Cursor& cursor, char separator, Parts& parts) {
  return month_name(cursor, parts) && cursor.skip(separator) && cursor.number(4, 4, parts.year) &&
         time_after_date(cursor, parts);
}

bool epoch(Cursor& cursor, std::int64_t number, std::size_t digits, Parts& parts) {
  const Duration since = digits == 10 ? seconds(number) + fraction(cursor) : Duration(number);
  if (since < seconds(1'000'000'000) || since > seconds(2'500'000'000)) return false;
  parts = {1970, 1, 1, since, Duration{}};
  parts.complete = true;
  return !ascii::is_alnum(cursor.peek());
}

bool number_first(Cursor& cursor, Parts& parts) {
  const Cursor start = cursor;
  std::int64_t number = 0;
  cursor.number(1, 14, number);
  const std::size_t digits = start.rest().size() - cursor.rest().size();
  if (digits == 10 || digits == 13) return epoch(cursor, number, digits, parts);
  const auto first = static_cast<int>(number);
  if (digits == 8) {
    parts = {first / 10'000, first / 100 % 100, first % 100};
    return time_after_date(cursor, parts);
  }
  const char separator = cursor.peek();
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
  if (ascii::is_letter(cursor.peek())) return named_month_second(cursor, separator, parts);
  if (separator == ' ' || !cursor.number(1, 2, parts.day)) return false;
  int ambiguous_year = 0;
  if (!cursor.skip(separator)) {
    parts.month = first <= 12 ? first : 0;  // "10.30 16:49:06", "03-17 16:13:38.811"
  } else if (!cursor.number(2, 4, ambiguous_year)) {
    return false;
  }
  return time_after_date(cursor, parts);
}

// "Mar  4 09:00:01", "Mar 4 2024 09:00:01", "Thu Jun 09 06:07:05 2005", "Thu, 09 Jun 2005 06:07:05".
bool name_first(Cursor& cursor, Parts& parts) {
  const bool has_weekday = !month_name(cursor, parts);
  if (has_weekday) {
    if (skip_name(cursor, "montuewedthufrisatsun") == 0) return false;
    cursor.skip(',');
    if (!cursor.skip(' ')) return false;
    if (ascii::is_digit(cursor.peek())) return number_first(cursor, parts);
    if (!month_name(cursor, parts)) return false;
  }
  if (!cursor.skip(' ')) return false;
  cursor.skip(' ');
  if (!cursor.number(1, 2, parts.day)) return false;
  const bool is_prose = cursor.skip(',');
  if (cursor.peek(3) != ':') spaced_year(cursor, parts);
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
  if (ascii::is_digit(first)) return number_first(cursor, parts);
  if (ascii::is_digit(cursor.peek(1))) {
    return (first == 'I' || first == 'W' || first == 'E' || first == 'F') && glog(cursor, parts);
  }
  return ascii::is_letter(first) && name_first(cursor, parts);
}

bool from_seconds(Cursor& cursor, Parts& parts) {
  if (parts.complete) return true;
  int second = 0;
  if (!cursor.number(1, 2, second) || second > 60 || ascii::is_digit(cursor.peek())) return false;
  parts.time_of_day += seconds(second) + fraction(cursor);
  if (cursor.peek(2) == 'M' && (cursor.peek(1) == 'A' || cursor.peek(1) == 'P') && cursor.peek() == ' ' &&
      !ascii::is_alnum(cursor.peek(3))) {
    parts.time_of_day = parts.time_of_day % 12h + (cursor.peek(1) == 'P' ? 12h : 0h);
    cursor.advance(3);
  }
  zone(cursor, parts);
  if (parts.year_follows) spaced_year(cursor, parts);
  return true;
}

}  // namespace

TimestampParser::TimestampParser(const std::string& timezone) {
  static const cctz::time_zone local = cctz::local_time_zone();
  zone_ = local;
  if (!timezone.empty()) cctz::load_time_zone(timezone, &zone_);
}

std::optional<Timestamp> TimestampParser::parse(std::string_view text, Time now) {
  Cursor cursor(text);
  Parts parts;
  if (!minute_text_.empty() && cursor.skip(minute_text_)) {
    parts = minute_parts_;
  } else if (!up_to_seconds(cursor, parts)) {
    return std::nullopt;
  } else if (!parts.complete) {
    minute_text_.assign(text.data(), text.size() - cursor.rest().size());
    minute_parts_ = parts;
  }
  if (!from_seconds(cursor, parts)) return std::nullopt;
  Time local;
  if (parts.month != 0) {
    const std::optional<sys_days> day = day_of(parts, now);
    if (!day) return std::nullopt;
    local = *day + parts.time_of_day;
  } else {
    const Time near = last_local_ == Time{} ? now + zone_offset_at(now) : last_local_;
    local = floor<days>(near) + parts.time_of_day;
    // Time in a log moves forward, so a small step back is disorder and a large one is midnight.
    if (last_local_ == Time{} ? local > near + 1h : local > near + 23h) local -= days(1);
    if (last_local_ != Time{} && local < near - 1h) local += days(1);
  }
  last_local_ = local;
  const Duration offset = parts.offset ? *parts.offset : zone_offset_at(local);
  return Timestamp{local - offset, text.size() - cursor.rest().size(), parts.style};
}

std::optional<sys_days> TimestampParser::day_of(const Parts& parts, Time now) {
  const sys_days today = floor<days>(now);
  const std::int64_t key =
      ((std::int64_t{today.time_since_epoch().count()} * 10'000 + parts.year) * 100 + parts.month) * 100 +
      parts.day;
  if (key == day_key_) return day_;
  day_key_ = key;
  const month_day date = month(parts.month) / day(parts.day);
  if (!date.ok()) return day_ = std::nullopt;
  if (parts.year != 0) {
    if (parts.year < 1970 || parts.year > 2099) return day_ = std::nullopt;
    return day_ = sys_days(year(parts.year) / date);
  }
  // The latest such day that is not in the future, allowing for zones and wrong clocks.
  year candidate = year_month_day(today).year() + years(1);
  while (!(candidate / date).ok() || sys_days(candidate / date) > today + days(2)) --candidate;
  return day_ = sys_days(candidate / date);
}

Duration TimestampParser::zone_offset_at(Time local) {
  if (local < offset_from_ || local >= offset_from_ + 30min) {
    offset_from_ = floor<duration<std::int64_t, std::ratio<1800>>>(local);
    const cctz::civil_second civil =
        cctz::civil_second() + floor<seconds>(offset_from_).time_since_epoch().count();
    offset_ = offset_from_ - zone_.lookup(civil).pre;
  }
  return offset_;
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
  cursor.skip('[');
  return up_to_seconds(cursor, parts) && from_seconds(cursor, parts);
}

}  // namespace oddline
