#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "pipeline/time.h"

namespace oddline {

// How often a session has had each of up to 64 steps: bit s of at_least[k] is set after k + 1 of step s.
struct Tally {
  static constexpr std::size_t kMostSteps = 64;

  std::array<std::uint64_t, 4> at_least{};

  void add(std::size_t step) {
    std::uint64_t carry = std::uint64_t{1} << step;
    for (std::uint64_t& steps : at_least) {
      const std::uint64_t had = steps & carry;
      steps |= carry;
      carry = had;
    }
  }
  bool has(std::size_t step, std::size_t times = 1) const {
    return (at_least.at(times - 1) >> step & 1) != 0;
  }

  // Spelled out, because comparing the arrays calls memcmp().
  bool operator==(const Tally& other) const {
    const auto differs = [&](std::size_t k) { return at_least[k] ^ other.at_least[k]; };
    return differs(0) == 0 && (differs(1) | differs(2) | differs(3)) == 0;
  }
  void fields(auto& field) { field(1, at_least); }
};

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

  void fields(auto& field) {
    field(1, had);
    field(2, missing);
    field(3, times);
    field(4, support);
    field(5, exceptions);
  }
};

// What the healthy sessions of one sort of id had been through when they came to rest. From that follow
// implications such as "three of A come with three of B".
class Flows {
 public:
  // `rest` indexes kRests. With `for_good`, the session counts for all longer rests too.
  void learn(const Tally& tally, std::size_t rest, bool for_good);
  // A session that was learned at its first `rests` has turned out not to be healthy.
  void unlearn(const Tally& tally, std::size_t rests);
  // A session that had rested like this has had another step.
  void note_resumed(const Tally& tally);
  // The step's number is to be given to another.
  void forget_step(std::size_t step) {
    std::erase_if(flows_, [&](const Flow& flow) { return flow.tally.has(step); });
  }
  // Whether such a session has nearly always had its last step, so that it need not be kept.
  bool is_over(const Tally& tally, std::size_t rest) const;

  // The surest implication that the tally breaks by lacking one of the steps whose bits are set in `due`. Of
  // equally sure ones, that of `last_step`.
  std::optional<Lack> lack_in(const Tally& tally, std::size_t rest, std::uint64_t due,
                              std::size_t last_step) const;

  std::size_t memory_bytes() const { return flows_.capacity() * sizeof(Flow); }
  void fields(auto& field) {
    field(1, flows_);
    field(2, sessions_);
  }

 private:
  struct Flow {
    Tally tally;
    std::array<std::uint32_t, kRests.size()> rested{};
    std::uint32_t resumed = 0;

    void fields(auto& field) {
      field(1, tally);
      field(2, rested);
      field(3, resumed);
    }
  };

  const Flow* find(const Tally& tally) const;

  std::vector<Flow> flows_;  // Roughly the commonest first.
  std::array<std::uint32_t, kRests.size()> sessions_{};
};

}  // namespace oddline
