#include "pipeline/time.h"

#include <fmt/compile.h>

namespace oddline {

std::string format_time(Time time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  return fmt::format(FMT_COMPILE("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z"), static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count(),
                     clock.subseconds().count());
}

std::string format_duration(Duration duration) {
  using namespace std::chrono;
  if (duration < 2min) return fmt::format("{} s", round<seconds>(duration).count());
  if (duration < 2h) return fmt::format("{} min", round<minutes>(duration).count());
  if (duration < 48h) return fmt::format("{} h", round<hours>(duration).count());
  return fmt::format("{} d", round<days>(duration).count());
}

}  // namespace oddline
