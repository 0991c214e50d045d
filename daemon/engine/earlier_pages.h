#pragma once

#include <vector>

#include "config/sink_config.h"
#include "daemon/sinks/sink.h"
#include "storage/store.h"

namespace oddline {

// State of formats 1 and 2 does not say who has heard of an episode. The first time that such a state is
// used, this enters each unfinished episode in the ledgers of the sinks that may have, so that they get its
// end. Call it before any route starts. Returns `outbox`.
Outbox& with_earlier_pages(Outbox& outbox, const Store& store, const std::vector<SinkConfig>& sinks);

}  // namespace oddline
