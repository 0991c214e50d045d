#include "pipeline/parse/levels.h"

#include "pipeline/text/cursor.h"
#include "pipeline/text/lexicon.h"

namespace oddline {
namespace {

// Too short or too common to be taken for a level in prose.
constexpr std::pair<std::string_view, Level> kShortNames[] = {
    {"i", Level::info},     {"w", Level::warning},   {"e", Level::error},    {"f", Level::fatal},
    {"d", Level::debug},    {"v", Level::debug},     {"fail", Level::error}, {"fata", Level::fatal},
    {"pani", Level::fatal}, {"debu", Level::debug},  {"dbug", Level::debug}, {"trac", Level::debug},
    {"trce", Level::debug}, {"silly", Level::debug}, {"http", Level::info},  {"eror", Level::error},
    {"n", Level::info},     {"c", Level::fatal},     {"t", Level::debug},
};

// Go's slog puts four steps between one level and the next.
Level moved(Level level, int steps) {
  const int place = std::clamp(4 * static_cast<int>(level) + steps, 4 * static_cast<int>(Level::debug),
                               4 * static_cast<int>(Level::fatal));
  return static_cast<Level>(place / 4);
}

}  // namespace

Level stated_level(std::string_view text) {
  if (const Level level = level_named(text); level != Level::unknown) return level;
  Cursor cursor(ascii::trim(text));
  const std::string_view name = cursor.take_while(ascii::is_letter);
  Level level = level_named(name);
  for (const auto& [short_name, its_level] : kShortNames) {
    if (ascii::equals_lower(name, short_name)) level = its_level;
  }
  const int sign = cursor.skip('+') ? 1 : -static_cast<int>(cursor.skip('-'));
  int steps = 0;
  cursor.number(1, 2, steps);  // Without a sign it is a shade of the level, as in "D2" or "DEBUG1".
  return cursor.done() && level != Level::unknown ? moved(level, sign * steps) : Level::unknown;
}

Level level_numbered(double number) {
  if (number >= 0 && number < 8) {
    if (number < 4) return number < 3 ? Level::fatal : Level::error;
    if (number < 7) return number < 5 ? Level::warning : Level::info;
    return Level::debug;
  }
  if (number >= 100) number = number / 10 + 10;
  if (number >= 50) return number >= 60 ? Level::fatal : Level::error;
  if (number >= 30) return number >= 40 ? Level::warning : Level::info;
  return Level::debug;
}

Level level_of_windows_event(double number) {
  if (number == 1) return Level::fatal;
  if (number == 2 || number == 3) return number == 2 ? Level::error : Level::warning;
  return number >= 5 ? Level::debug : Level::info;
}

Level level_of_opentelemetry_severity(double number) {
  return number >= 1 && number <= 24 ? moved(Level::info, static_cast<int>(number) - 9) : Level::unknown;
}

}  // namespace oddline
