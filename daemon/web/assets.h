#pragma once

#include <map>
#include <string_view>

namespace oddline::web {

// From a path such as "/app/main.js" to the file's text.
using Assets = std::map<std::string_view, std::string_view>;

// The files under page/, and "/chart.min.js". The build embeds them.
const Assets& assets();

}  // namespace oddline::web
