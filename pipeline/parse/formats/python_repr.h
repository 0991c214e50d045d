#pragma once

#include <string>
#include <string_view>

namespace oddline::formats {

// Rewrites a dict, as Python prints it, as JSON. An object such as Decimal('1.5') becomes a string. Text of
// any other sort gives something that is no JSON.
std::string json_of_python_repr(std::string_view text);

}  // namespace oddline::formats
