#pragma once

#include <string>

#include "pipeline/pipeline.h"
#include "storage/store.h"

namespace oddline {

// Loads a configured stream and its keyed streams, or throws DamagedState. Returns what the next commit must
// begin with: the moves of those that were stored under a name that they no longer have.
Changes load_stream(const Store& store, const std::string& name, StreamKey key, Pipeline& pipeline);

}  // namespace oddline
