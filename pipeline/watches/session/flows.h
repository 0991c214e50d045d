#pragma once

#include <array>
#include <bit>
#include <optional>
#include <utility>
#include <vector>

#include "pipeline/series/baseline.h"

namespace oddline {

// How often a session has had each of up to 64 steps: bit s of at_least[k] is set after k + 1 of step s.
struct Tally {
  static constexpr std::size_t kMostSteps = 64;

  std::array<std::uint64_t, 4> at_least{};

  void add(std::size_t step) {
    std::uint64_t carry = std::uint64_t{1} << step;
    for (std::uint64_t& steps : at_least) carry &= std::exchange(steps, steps | carry);
  }
  bool has(std::size_t step, std::size_t times = 1) const {
    return (at_least.at(times - 1) >> step & 1) != 0;
  }

  // The first words mostly differ, and comparing the arrays calls memcmp().
  bool operator==(const Tally& other) const {
    return at_least[0] == other.at_least[0] && at_least == other.at_least;
  }
  void fields(auto& field) { field(1, at_least); }
};

void for_each_bit(std::uint64_t bits, auto visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<std::size_t>(std::countr_zero(bits)));
}

// Nobody says when a session is over, so each is judged after every one of these spells of idleness.
inline constexpr std::array<Duration, 4> kRests = {std::chrono::seconds(5), std::chrono::minutes(1),
                                                   std::chrono::minutes(10), std::chrono::hours(1)};

// A session has one step, and lacks another that nearly always comes with it.
struct Lack {
  std::size_t had = 0;
  std::size_t missing = 0;
  std::size_t times = 1;  // Of the missing step, of which it has fewer.
  double support = 0;     // The healthy sessions that had the first,
  double exceptions = 0;  // and those of them that lacked the second.

  void fields(auto& field) { number_in_order(field, had, missing, times, support, exceptions); }
};

// What the healthy sessions of one sort of id, such as "order_id", had been through when they came to rest.
// From that follow implications such as "three of A come with three of B".
struct Flows {
  struct Step {
    std::uint64_t pattern = 0;
    std::uint32_t sessions = 0;                       // That had it, and were taken for healthy.
    std::uint32_t opened = 0;                         // That began with it,
    std::uint32_t led_on = 0;                         // and those of them that had another record.
    std::uint32_t followed = 0;                       // That had it after another step.
    std::array<std::uint32_t, kRests.size()> late{};  // Times that it came near each rest's end, or after.
    Time last_seen;
    Time first_odd;  // Since then, so many sessions have been reported for having it, of so many more.
    std::uint32_t odd = 0;
    std::uint32_t sessions_before_odd = 0;
    Time placed;                 // When it took the place of another.
    std::uint32_t rested = 0;    // Sessions with it that have come to rest in this step of time.
    std::uint64_t incident = 0;  // In which it was last told of as odd.

    void fields(auto& field) {
      number_in_order(field, pattern, sessions, opened, led_on, followed, late, last_seen, first_odd, odd,
                      sessions_before_odd);
    }
  };

  // Sessions that were alike.
  struct Flow {
    Tally tally;
    std::array<std::uint32_t, kRests.size()> rested{};
    std::uint32_t resumed = 0;  // Those that had another step after a rest.
    std::array<std::uint32_t, kRests.size()>
        sound_until{};  // Until so many have rested, it need not be judged again.

    void fields(auto& field) { number_in_order(field, tally, rested, resumed); }
  };

  Flow* find(const Tally& tally);
  // The number of that pattern's step. The stalest gives way if there are too many, and that is counted.
  std::size_t step_of(std::uint64_t pattern, Time now, std::uint64_t& evicted);
  // The surest implication that the tally breaks after kRests[rest] by lacking a step that is due. Of equally
  // sure ones, that of `last_step`.
  std::optional<Lack> lack_in(const Tally& tally, std::size_t rest, std::size_t last_step);
  // Returns whether such a session has nearly always had its last step, so that it need not be kept.
  bool learn(const Tally& tally, std::size_t rest);
  static bool is_over(const Flow* flow, std::size_t rest);

  std::vector<Step> steps;  // A step's number in a Tally is its place here.
  std::vector<Flow> flows;  // Roughly the commonest first.
  std::array<std::uint32_t, kRests.size()> rested{};
  Time reordered;  // When a step last took the place of another.

  void fields(auto& field) { number_in_order(field, flows, rested); }
};

// What has proved itself gives way last, and of equals the stalest first.
auto worth_of(const auto& entry) {
  return std::pair(entry.sessions >= tuning::kFewestSessions, entry.last_seen);
}

}  // namespace oddline
