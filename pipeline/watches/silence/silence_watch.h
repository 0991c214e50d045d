#pragma once

#include "pipeline/watches/watch.h"

namespace oddline {

// Nobody misses trouble when it stops. "0 errors" at level info is no trouble.
inline bool can_be_missed(const Pattern& pattern) {
  return pattern.text.tone == Tone::calm || pattern.text.level == Level::info;
}

// Finds a stream or a heartbeat that has stopped.
std::unique_ptr<Watch> make_silence_watch(Scene& scene);

}  // namespace oddline
