#include "pipeline/watches/silence/roster.h"

#include <algorithm>

namespace oddline {
namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t kMostDoubts = 8;  // And two for each sender, which a restart of them all costs.
constexpr std::uint32_t kMostBeatsAlone = 40;
constexpr Duration kRollout = 5min;

}  // namespace

KnownSender* Roster::hear(std::uint64_t hash, Time now, Time stream_began) {
  auto sender = std::ranges::find(senders, hash, &KnownSender::hash);
  if (sender == senders.end()) {
    if (senders.size() == kMostSenders) {
      std::erase_if(senders, [&](const KnownSender& old) {
        return !old.heartbeat.regular() && now - old.last_seen > 24h;
      });
      doubts += kMostSenders / 2;
      if (senders.size() == kMostSenders) return nullptr;
    }
    sender = senders.insert(senders.end(), {.hash = hash, .arrived = now});
  } else if (sender->beats > 1) {
    const Duration interval = sender->heartbeat.interval();
    const Duration late = now - sender->last_seen - interval;
    doubts = 4 * abs(late) < interval ? std::max(doubts, 1U) - 1 : doubts + 1;
  }
  sender->heartbeat.close_step(1, now, stream_began);
  sender->last_seen = now;
  ++sender->beats;
  return &*sender;
}

bool Roster::is_disproved() const {
  return doubts > kMostDoubts + 2 * senders.size() ||
         (senders.size() == 1 && senders.front().beats > kMostBeatsAlone);
}

std::size_t Roster::regular_senders() const {
  return std::ranges::count_if(senders, [](const KnownSender& sender) { return sender.heartbeat.regular(); });
}

bool Roster::replace(const KnownSender& sender) {
  const Time earliest = sender.last_seen - std::max(kRollout, sender.heartbeat.interval());
  const auto newcomer = std::ranges::find_if(
      senders, [&](const KnownSender& other) { return &other != &sender && other.arrived > earliest; });
  if (newcomer != senders.end()) newcomer->arrived = {};
  return newcomer != senders.end();
}

}  // namespace oddline
