#pragma once

#include <stdexcept>
#include <utility>

#include <fmt/core.h>

namespace oddline::learning {

// Training and model files report a problem this way, in words meant for the user.
template <typename... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  throw std::runtime_error(fmt::format(message, std::forward<Arguments>(arguments)...));
}

}  // namespace oddline::learning
