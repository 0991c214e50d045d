#pragma once

#include "config/config.h"
#include "config/yaml_value.h"

namespace oddline {

// Throws ConfigError if a source could not open its socket because `http` or an earlier source has it.
// `sources` is the list that config.sources was read from.
void check_listeners_are_apart(const Config& config, const YamlValue& sources);

}  // namespace oddline
