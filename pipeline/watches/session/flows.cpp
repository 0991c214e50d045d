#include "pipeline/watches/session/flows.h"

#include <boost/container/static_vector.hpp>
#include <span>

namespace oddline {
namespace {

using namespace tuning;

constexpr std::size_t kMostFlows = 256;
constexpr std::uint32_t kMostSessions = 1'000'000;  // Then every count is halved.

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

Flows::Flow* Flows::find(const Tally& tally) {
  const auto found = std::ranges::find(flows, tally, &Flow::tally);
  return found == flows.end() ? nullptr : &*found;
}

std::size_t Flows::step_of(std::uint64_t pattern, Time now, std::uint64_t& evicted) {
  auto step = std::ranges::find(steps, pattern, &Step::pattern);
  if (step == steps.end() && steps.size() < Tally::kMostSteps) step = steps.insert(step, {pattern});
  if (step != steps.end()) return step - steps.begin();
  const std::size_t number = std::ranges::min_element(steps, {}, worth_of<Step>) - steps.begin();
  steps[number] = {.pattern = pattern, .placed = reordered = now};
  std::erase_if(flows, [&](const Flow& flow) { return flow.tally.has(number); });
  ++evicted;
  return number;
}

// Sessions that have rested for the next spell too show that, while those that have not may yet go on.
bool Flows::is_over(const Flow* flow, std::size_t rest) {
  return rest + 1 == kRests.size() ||
         (flow != nullptr && flow->rested.at(std::max<std::size_t>(rest, 1)) >= kFewestSessions &&
          flow->resumed <= kSeldom * flow->rested.front());
}

bool Flows::learn(const Tally& tally, std::size_t rest) {
  Flow* flow = find(tally);
  const bool is_for_good = is_over(flow, rest);
  if (flow == nullptr && flows.size() >= kMostFlows) flows.pop_back();
  if (flow == nullptr) flow = &flows.emplace_back(Flow{tally});
  for (std::size_t each = rest; each < (is_for_good ? kRests.size() : rest + 1); ++each) {
    ++flow->rested.at(each);
    ++rested.at(each);
  }
  if (flow != flows.data() && flow->rested.front() > (flow - 1)->rested.front())
    std::swap(*flow, *(flow - 1));
  if (rested.front() < kMostSessions) return is_for_good;
  for (std::uint32_t& count : rested) count /= 2;
  for (Flow& each : flows) {
    for (std::uint32_t& count : each.rested) count /= 2;
    each = {each.tally, each.rested, each.resumed / 2};
  }
  return is_for_good;
}

std::optional<Lack> Flows::lack_in(const Tally& tally, std::size_t rest, std::size_t last_step) {
  Flow* const own = find(tally);
  if (own != nullptr && (own->rested.at(rest) >= kLargeShare * rested.at(rest) ||
                         own->rested.at(rest) < own->sound_until.at(rest)))
    return std::nullopt;
  // A step is due if it has nearly always come well before a session has rested that long.
  std::uint64_t due = 0;
  for (std::size_t i = 0; i < steps.size(); ++i)
    due |= std::uint64_t{steps[i].late.at(rest) <= kHardlyEver * steps[i].sessions} << i;
  boost::container::static_vector<Witness, kMostFlows> witnesses;
  for (const Flow& flow : std::span(flows).first(std::min(flows.size(), kMostFlows))) {
    std::int64_t sessions = flow.rested.at(rest);
    // Those on their way to this rest count too, if such sessions seldom go on. The one being judged does
    // not.
    if (rest > 0 && 2 * flow.resumed < flow.rested.front())
      sessions =
          std::max(sessions, std::int64_t{flow.rested.front() - flow.resumed} - (&flow == own ? 1 : 0));
    if (sessions > 0 && (flow.tally.at_least.front() & tally.at_least.front()) != 0)
      witnesses.push_back({&flow.tally, sessions});
  }
  std::optional<Lack> surest;
  const auto doubt = [&](const Lack& lack) {
    return std::pair((lack.exceptions + 0.5) / lack.support, lack.had != last_step);
  };
  for (std::size_t k = 0; k < tally.at_least.size(); ++k) {
    for_each_bit(tally.at_least.at(k), [&](std::size_t step) {
      const std::optional<Lack> lack =
          lack_after(step, k + 1, tally, {witnesses.data(), witnesses.size()}, due);
      if (lack && (!surest || doubt(*lack) < doubt(*surest))) surest = lack;
    });
  }
  // A few more of its kind change no implication.
  if (own != nullptr && !surest)
    own->sound_until.at(rest) = own->rested.at(rest) + std::min(own->rested.at(rest) / 16, kFewestBeats);
  return surest;
}

}  // namespace oddline
