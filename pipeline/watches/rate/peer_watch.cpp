#include "pipeline/watches/rate/peer_watch.h"

#include <fmt/core.h>

#include <algorithm>

#include "pipeline/text/redaction.h"
#include "pipeline/watches/rate/failing_routes.h"
#include "pipeline/watches/rate/rate_finding.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostPeers = 64;
constexpr double kMixingMemory = 2000;  // Records.
constexpr double kLeastMixing = 0.1;
constexpr Duration kRollout = 5min;
constexpr std::size_t kNameBytes = 100;

struct Peer {
  std::uint64_t hash = 0;
  std::string name;
  std::uint32_t this_step = 0;
  Fall fall;
  MinuteCounts minutes;
  Time last_seen;
  Time first_seen;

  void fields(auto& field) {
    field(1, hash);
    field(2, name);
    field(3, this_step);
    field(4, fall);
    field(5, minutes);
    field(6, last_seen);
    field(7, first_seen);
  }
};

struct Peers {
  std::vector<Peer> all;
  std::uint32_t alone_for = 0;  // Records, while there has been only one.
  double mixing = 0;  // The share of records from another peer than the one before. Low if they take turns.
  std::uint64_t last = 0;
  FailingRoutes routes;

  void fields(auto& field) {
    field(1, all);
    field(2, alone_for);
    field(3, mixing);
    field(4, last);
    field(5, routes);
  }
};

class PeerWatch final : public WatchWithState<Peers, Table::peers> {
 public:
  explicit PeerWatch(Scene& scene) : scene_(scene) {}

  Reads reads() const override { return Reads::sample; }

  bool observe(const Observation& seen, Pattern& pattern, std::span<const Variable> variables) override {
    const bool has_failing_route =
        pattern.text.status >= 500 && state_.routes.count(seen, pattern, variables);
    return count_peer(seen, variables) || has_failing_route;
  }

  void close_step(const Step& step) override {
    changed_ = state_.routes.close_step(step, scene_) || changed_;
    if (!std::exchange(sampled_, false)) return;
    changed_ = true;
    double sample = 0;
    for (const Peer& peer : state_.all) sample += peer.this_step;
    for (Peer& peer : state_.all) {
      const std::uint32_t count = std::exchange(peer.this_step, 0);
      if (state_.all.size() > 1 && step.whole && scene_.clock.is_real()) judge(peer, count, sample, step);
    }
    std::erase_if(state_.all, [&](const Peer& peer) { return step.end.stream - peer.last_seen > 2h; });
  }

  std::size_t memory_bytes() const override {
    return sizeof(*this) + state_.all.capacity() * (sizeof(Peer) + kNameBytes) + state_.routes.memory_bytes();
  }

 private:
  bool count_peer(const Observation& seen, std::span<const Variable> variables) {
    const auto upstream = std::ranges::find(variables, Field::Role::upstream, &Variable::role);
    const std::string_view name = upstream != variables.end() ? upstream->text : seen.record.host;
    if (name.size() < 2) return !state_.all.empty() && upstream != variables.end();
    const std::uint64_t hash = hash_text(name);
    auto peer = std::ranges::find(state_.all, hash, &Peer::hash);
    if (peer == state_.all.end()) {
      if (state_.all.size() == kMostPeers) return false;
      peer = state_.all.insert(
          peer, {hash, (upstream != variables.end() ? "upstream " : "host ") + excerpt(name, kNameBytes)});
      peer->first_seen = seen.now.stream;
    }
    state_.mixing += ((std::exchange(state_.last, hash) != hash ? 1 : 0) - state_.mixing) / kMixingMemory;
    ++peer->this_step;
    peer->last_seen = seen.now.stream;
    sampled_ = true;
    constexpr std::uint32_t kLongAlone = 1000;
    if (state_.all.size() > 1) return true;
    state_.alone_for = std::min(state_.alone_for + 1, kLongAlone);
    return state_.alone_for < kLongAlone;
  }

  void judge(Peer& peer, double count, double sample, const Step& step) {
    const std::int64_t minute = minute_of(step.last_record);
    peer.minutes.add(minute, static_cast<std::uint32_t>(count / sample * step.records));
    // In a rollout, a newcomer has taken its share.
    const bool is_replaced =
        peer.fall.run.expected > 0 && std::ranges::any_of(state_.all, [&](const Peer& other) {
          return other.first_seen > peer.fall.run.since - kRollout && other.last_seen > peer.fall.run.since &&
                 &other != &peer;
        });
    const bool teaches =
        scene_.role == Role::baseline || scene_.learning || state_.mixing < kLeastMixing || is_replaced;
    const auto excess =
        peer.fall.add(count, sample, step.span, step.end.stream, scene_.policy.caution(), teaches);
    if (!excess) return;
    const Scene::Alarm alarm{.kind = Kind::drop, .subject = peer.hash, .excess = *excess, .records = 0};
    report_excursion(
        scene_, peer.fall.run, alarm, step.end, [&] { return scene_.finding_of_stream(); },
        [&](Finding& finding) {
          const double share = peer.fall.run.count / peer.fall.run.exposure.records;
          const double of_all =
              step.records / std::chrono::duration<double, std::ratio<60>>(step.span).count();
          const double usual = peer.fall.level() * of_all;
          finding.reason = fmt::format("{}% of the lines; usually {}%", round_rate(100 * share),
                                       round_rate(100 * peer.fall.level()));
          finding.title = fmt::format("{} fell to {}", peer.name, finding.reason);
          finding.evidence = RateEvidence{share * of_all, usual, usual, peer.minutes.up_to(minute)};
        });
  }

  Scene& scene_;
  bool sampled_ = false;
};

}  // namespace

std::unique_ptr<Watch> make_peer_watch(Scene& scene) { return std::make_unique<PeerWatch>(scene); }

}  // namespace oddline
