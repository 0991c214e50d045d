#include "pipeline/time.h"

#include <cctz/time_zone.h>
#include <fmt/core.h>

namespace oddline {

std::string format_time(Time time) {
  return cctz::format("%Y-%m-%dT%H:%M:%E3SZ", time, cctz::utc_time_zone());
}

std::string format_duration(Duration duration) {
  using namespace std::chrono;
  if (duration < 2min) return fmt::format("{} s", round<seconds>(duration).count());
  if (duration < 2h) return fmt::format("{} min", round<minutes>(duration).count());
  if (duration < 48h) return fmt::format("{} h", round<hours>(duration).count());
  return fmt::format("{} d", round<days>(duration).count());
}

}  // namespace oddline
