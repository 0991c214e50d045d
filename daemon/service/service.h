#pragma once

#include <functional>

#include "config/config.h"

namespace oddline {

// Runs the daemon until SIGTERM or SIGINT, and returns once all that it took in is durable. Otherwise it
// throws a message for the operator. `load_config` is called at the start and for each reload.
void run_service(const std::function<Config()>& load_config);

}  // namespace oddline
