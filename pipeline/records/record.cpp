#include "pipeline/records/record.h"

#include <array>

namespace oddline {

std::string_view name_of(Level level) {
  constexpr std::array<std::string_view, 6> kNames = {"", "debug", "info", "warning", "error", "fatal"};
  return kNames.at(static_cast<std::size_t>(level));
}

}  // namespace oddline
