#include "pipeline/watches/session/flows.h"

#include <algorithm>
#include <bit>
#include <span>

#include "pipeline/series/tuning.h"

namespace oddline {
namespace {

using namespace tuning;

constexpr std::size_t kMostFlows = 256;
constexpr std::uint32_t kMostSessions = 1'000'000;  // Then every count is halved.

void for_each_bit(std::uint64_t bits, auto visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<std::size_t>(std::countr_zero(bits)));
}

// Healthy sessions that were alike.
struct Witness {
  const Tally* tally;
  std::int64_t sessions;
};

// The surest implication from having had `step` so many times that the tally breaks.
std::optional<Lack> lack_after(std::size_t step, std::size_t times, const Tally& tally,
                               std::span<const Witness> witnesses, std::uint64_t due) {
  const auto sessions_with_step = [&](const Witness& witness) {
    return witness.tally->has(step, times) ? witness.sessions : 0;
  };
  std::int64_t support = 0;
  for (const Witness& witness : witnesses) support += sessions_with_step(witness);
  if (support < kFewestSessions) return std::nullopt;
  const auto allowed = static_cast<std::int64_t>(kMostExceptions * static_cast<double>(support));
  // A common flow alone disproves most implications.
  Tally implied;
  for (std::size_t k = 0; k < implied.at_least.size(); ++k) implied.at_least[k] = due & ~tally.at_least[k];
  for (const Witness& witness : witnesses) {
    if (sessions_with_step(witness) <= allowed) continue;
    for (std::size_t k = 0; k < implied.at_least.size(); ++k)
      implied.at_least[k] &= witness.tally->at_least[k];
    if (implied == Tally()) return std::nullopt;
  }
  std::optional<Lack> surest;
  for (std::size_t k = 0; k < implied.at_least.size(); ++k) {
    for_each_bit(implied.at_least[k], [&](std::size_t other) {
      std::int64_t exceptions = 0;
      for (auto witness = witnesses.begin(); witness != witnesses.end() && exceptions <= allowed; ++witness)
        exceptions += witness->tally->has(other, k + 1) ? 0 : sessions_with_step(*witness);
      const Lack lack{step, other, k + 1, static_cast<double>(support), static_cast<double>(exceptions)};
      if (exceptions <= allowed && (!surest || lack.exceptions < surest->exceptions)) surest = lack;
    });
  }
  return surest;
}

}  // namespace

const Flows::Flow* Flows::find(const Tally& tally) const {
  const auto found = std::ranges::find(flows_, tally, &Flow::tally);
  return found == flows_.end() ? nullptr : &*found;
}

void Flows::learn(const Tally& tally, std::size_t rest, bool for_good) {
  auto flow = std::ranges::find(flows_, tally, &Flow::tally);
  if (flow == flows_.end()) {
    if (flows_.size() == kMostFlows) flows_.pop_back();
    flow = flows_.insert(flows_.end(), {tally});
  }
  for (std::size_t each = rest; each < (for_good ? kRests.size() : rest + 1); ++each) {
    ++flow->rested.at(each);
    ++sessions_.at(each);
  }
  if (flow != flows_.begin() && flow->rested.front() > (flow - 1)->rested.front())
    std::iter_swap(flow, flow - 1);
  if (sessions_.front() < kMostSessions) return;
  for (std::uint32_t& count : sessions_) count /= 2;
  for (Flow& each : flows_) {
    for (std::uint32_t& count : each.rested) count /= 2;
    each.resumed /= 2;
  }
}

void Flows::unlearn(const Tally& tally, std::size_t rests) {
  const auto flow = std::ranges::find(flows_, tally, &Flow::tally);
  for (std::size_t rest = 0; rest < rests && flow != flows_.end(); ++rest)
    flow->rested.at(rest) -= flow->rested.at(rest) > 0 ? 1 : 0;
}

void Flows::note_resumed(const Tally& tally) {
  const auto flow = std::ranges::find(flows_, tally, &Flow::tally);
  if (flow != flows_.end()) ++flow->resumed;
}

bool Flows::is_over(const Tally& tally, std::size_t rest) const {
  const Flow* flow = find(tally);
  // Sessions that have rested for the next spell too show that, while those that have not may yet go on.
  return rest + 1 == kRests.size() ||
         (flow != nullptr && flow->rested.at(std::max<std::size_t>(rest, 1)) >= kFewestSessions &&
          flow->resumed * 200 <= flow->rested.front());
}

std::optional<Lack> Flows::lack_in(const Tally& tally, std::size_t rest, std::uint64_t due,
                                   std::size_t last_step) const {
  const Flow* own = find(tally);
  if (own != nullptr && own->rested.at(rest) >= kLargeShare * sessions_.at(rest)) return std::nullopt;
  std::array<Witness, kMostFlows> room;
  std::size_t count = 0;
  for (const Flow& flow : std::span(flows_).first(std::min(flows_.size(), kMostFlows))) {
    std::int64_t sessions = flow.rested.at(rest);
    // Those on their way to this rest count too, if such sessions seldom go on. The one being judged does
    // not.
    if (rest > 0 && 2 * flow.resumed < flow.rested.front())
      sessions =
          std::max(sessions, std::int64_t{flow.rested.front() - flow.resumed} - (&flow == own ? 1 : 0));
    room[count] = {&flow.tally, sessions};
    count += sessions > 0 && (flow.tally.at_least.front() & tally.at_least.front()) != 0 ? 1 : 0;
  }
  std::optional<Lack> surest;
  const auto doubt = [&](const Lack& lack) {
    return std::pair((lack.exceptions + 0.5) / lack.support, lack.had != last_step);
  };
  for (std::size_t k = 0; k < tally.at_least.size(); ++k) {
    for_each_bit(tally.at_least.at(k), [&](std::size_t step) {
      const std::optional<Lack> lack = lack_after(step, k + 1, tally, {room.data(), count}, due);
      if (lack && (!surest || doubt(*lack) < doubt(*surest))) surest = lack;
    });
  }
  return surest;
}

}  // namespace oddline
