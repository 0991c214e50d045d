#pragma once

#include <string>
#include <vector>

#include "pipeline/watches/silence/gaps.h"

namespace oddline {

struct KnownSender {
  std::uint64_t hash = 0;
  std::string name;  // Redacted. It and `text` are set only once its heartbeat is regular.
  Time last_seen;
  Time arrived;  // Zero once it has replaced another.
  std::uint32_t beats = 0;
  Heartbeat heartbeat;
  std::string text;  // Of its last record. Not redacted, so not stored.

  void fields(auto& field) {
    field(1, hash);
    field(2, name);
    field(3, last_seen);
    field(4, beats);
    field(5, heartbeat);
    field(6, arrived);
  }
};

// The values that have stood in one place of a pattern, each taken for the name of a sender.
struct Roster {
  static constexpr std::size_t kMostSenders = 32;

  std::uint64_t place = 0;
  std::vector<KnownSender> senders;
  std::uint32_t doubts = 0;  // Beats out of time, less those in time.

  // Returns null if there is no room for a new sender.
  KnownSender* hear(std::uint64_t hash, Time now, Time stream_began);
  // Whether the place has proved to name no senders.
  bool is_disproved() const;
  std::size_t regular_senders() const;
  // Returns whether a newcomer has taken over its beat, as in a rollout. Each does so for one sender only.
  bool replace(const KnownSender& sender);

  void fields(auto& field) {
    field(1, place);
    field(2, senders);
    field(3, doubts);
  }
};

}  // namespace oddline
