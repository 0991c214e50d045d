#include "pipeline/parse/zones.h"

#include <unicode/timezone.h>

#include "pipeline/text/cursor.h"

namespace oddline {
namespace {

using namespace std::chrono;

struct Abbreviation {
  std::string_view name;
  minutes offset;
  bool is_shared = false;
};

// Without those that are also words, such as WET and EAT.
constexpr Abbreviation kAbbreviations[] = {
    {"CET", 1h},   {"CEST", 2h},  {"MEZ", 1h},   {"MESZ", 2h},       {"EET", 2h},      {"EEST", 3h},
    {"BST", 1h},   {"MSK", 3h},   {"SAST", 2h},  {"IDT", 3h},        {"PKT", 5h},      {"IST", 330min, true},
    {"WIB", 7h},   {"HKT", 8h},   {"SGT", 8h},   {"AWST", 8h},       {"JST", 9h},      {"KST", 9h},
    {"AEST", 10h}, {"AEDT", 11h}, {"NZST", 12h}, {"NZDT", 13h},      {"ACST", 570min}, {"ACDT", 630min},
    {"BRT", -3h},  {"EST", -5h},  {"EDT", -4h},  {"CST", -6h, true}, {"CDT", -5h},     {"MST", -7h},
    {"MDT", -6h},  {"PST", -8h},  {"PDT", -7h},  {"AKST", -9h},      {"AKDT", -8h},    {"HST", -10h},
};

const Abbreviation* find_abbreviation(std::string_view name) {
  const auto* found = std::ranges::find(kAbbreviations, name, &Abbreviation::name);
  return found == std::end(kAbbreviations) ? nullptr : found;
}

// ICU is asked first, since cctz would open any path, and remember any name for ever.
bool load_place(std::string_view name, cctz::time_zone& zone) {
  UErrorCode status = U_ZERO_ERROR;
  icu::UnicodeString known;
  icu::TimeZone::getCanonicalID(icu::UnicodeString::fromUTF8(name), known, status);
  return U_SUCCESS(status) && cctz::load_time_zone(std::string(name), &zone);
}

}  // namespace

std::size_t zone_name_length(std::string_view text) {
  Cursor cursor(text);
  const std::string_view capitals = cursor.take_while(ascii::is_upper);
  if (capitals.size() == 1) {
    const auto skips = [&](std::string_view region) { return (cursor = Cursor(text)).skip(region); };
    if (!(skips("Europe/") || skips("America/") || skips("Asia/") || skips("Africa/") ||
          skips("Australia/") || skips("Pacific/") || skips("Atlantic/")))
      return 0;
    cursor.take_while([](char c) { return ascii::is_letter(c) || c == '_' || c == '/' || c == '-'; });
    return text.size() - cursor.rest().size();
  }
  // Most capitals after a time are a level, and end otherwise.
  if (capitals.size() < 3 || ascii::is_alnum(cursor.peek()) ||
      !(capitals.ends_with('T') || capitals.ends_with('Z') || capitals == "MSK" || capitals == "WIB"))
    return 0;
  return find_abbreviation(capitals) == nullptr ? 0 : capitals.size();
}

Zones::Zones(const std::string& timezone) {
  static const cctz::time_zone local = cctz::local_time_zone();
  zone_ = local;
  if (!timezone.empty()) cctz::load_time_zone(timezone, &zone_);
}

void Zones::look_up(Time local, std::string_view name) {
  from_ = floor<duration<std::int64_t, std::ratio<60 * kSteadyFor.count()>>>(local);
  name_ = name;
  const Abbreviation* abbreviation = find_abbreviation(name);
  cctz::time_zone zone;
  if (name.empty() || abbreviation != nullptr || !load_place(name, zone)) zone = zone_;
  // cctz is slow to count the years from 1970 itself.
  const sys_days midnight = floor<days>(from_);
  const year_month_day date(midnight);
  const auto found = zone.lookup(
      cctz::civil_second(static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                         static_cast<unsigned>(date.day()), 0, floor<minutes>(from_ - midnight).count()));
  const bool is_repeated = found.kind == cctz::time_zone::civil_lookup::REPEATED;
  offsets_ = {from_ - found.pre, from_ - (is_repeated ? found.post : found.pre)};
  if (abbreviation == nullptr) return;
  // The configured zone says which CST or IST is meant.
  const bool is_own = abbreviation->is_shared && zone.lookup(found.post).abbr == name;
  const Duration offset = is_own ? offsets_.repeated : abbreviation->offset;
  offsets_ = {offset, offset, abbreviation->is_shared && !is_own};
}

}  // namespace oddline
