#pragma once

#include <span>
#include <string>

#include "pipeline/terms/variables.h"

namespace oddline {

// "POST /api/orders/*", or nothing for a record that is no request.
void route_of(std::span<const Variable> variables, std::string& route);

}  // namespace oddline
