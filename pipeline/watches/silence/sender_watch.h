#pragma once

#include "pipeline/watches/watch.h"

namespace oddline {

// Watches the heartbeat of each of several workers that write the same line. It finds by trial what tells
// them apart: the host, a field, or a word with a digit in it.
std::unique_ptr<Watch> make_sender_watch(Scene& scene);

}  // namespace oddline
