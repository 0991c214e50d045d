#include "pipeline/watches/watch.h"

#include "pipeline/watches/rate/peer_watch.h"
#include "pipeline/watches/rate/rate_watch.h"
#include "pipeline/watches/session/session_watch.h"
#include "pipeline/watches/silence/sender_watch.h"
#include "pipeline/watches/silence/silence_watch.h"
#include "pipeline/watches/value/value_watch.h"

namespace oddline {

std::vector<std::unique_ptr<Watch>> make_watches(Scene& scene) {
  std::vector<std::unique_ptr<Watch>> watches;
  // A watch that reads only ids is last, since a record's variables are read for the first that asks.
  for (const auto make : {make_silence_watch, make_sender_watch, make_rate_watch, make_peer_watch,
                          make_value_watch, make_session_watch})
    watches.push_back(make(scene));
  return watches;
}

}  // namespace oddline
