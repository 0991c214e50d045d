#pragma once

#include <chrono>
#include <span>
#include <string>
#include <string_view>

#include "pipeline/time.h"

namespace oddline {

// A release that someone has marked. It is only ever shown: no verdict depends on it.
struct Deploy {
  // An episode that begins within this time of a deploy follows it.
  static constexpr Duration kAftermath = std::chrono::minutes(30);

  Time time;           // By the wall clock.
  std::string name;    // May be empty.
  std::string stream;  // Empty for all.

  // A deploy replaces one of the same time and stream, so these make its id.
  std::string id() const;

  // Its stream stands for the keyed streams and partitions of that, too.
  bool concerns(std::string_view other) const {
    return stream.empty() || other == stream || other.starts_with(stream + '/') ||
           other.starts_with(stream + '@');
  }
};

// How deploy_sentence() starts.
inline constexpr std::string_view kDeploySentence = " It began ";

// A sentence on the last deploy before an episode, or else the first during it: a rollout may be marked when
// it is through. Empty if there is none. `deploys` are oldest first.
std::string deploy_sentence(std::span<const Deploy> deploys, std::span<const std::string> streams, Time began,
                            Time last_seen);

}  // namespace oddline
