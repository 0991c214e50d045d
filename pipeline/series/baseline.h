#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "pipeline/series/tuning.h"

namespace oddline {

inline double seconds_of(Duration span) { return std::chrono::duration<double>(span).count(); }
inline Duration duration_of(double seconds) { return Duration(static_cast<Duration::rep>(1000 * seconds)); }

// So many events out of so much exposure: lines in seconds, failures among requests.
struct Counts {
  double count = 0;
  double exposure = 0;
  double seconds = 0;
  double squares = 0;  // Of each step's distance from its expected count.

  // What it holds keeps only that share of its weight.
  void add(const Counts& more, double kept = 1) {
    *this = {count * kept + more.count, exposure * kept + more.exposure, seconds * kept + more.seconds,
             squares * kept + more.squares};
  }
  double mean() const { return exposure > 0 ? count / exposure : 0; }
  double per_second() const { return seconds > 0 ? count / seconds : 0; }
  // The variance of a step's count, as a multiple of a Poisson count's.
  double dispersion() const { return std::max(1.0, (squares + 1) / (count + 1)); }

  void fields(auto& field) {
    field(1, count);
    field(2, exposure);
    field(3, seconds);
    field(4, squares);
  }
};

// The recent gaps between the beats of something. Each weighs by its length, so that lines which come
// together are one beat.
struct Gaps {
  std::uint32_t beats = 0;
  double sum = 0;  // Of the seconds, their squares and their cubes, faded by the beat.
  double squares = 0;
  double cubes = 0;

  void add(double gap) {
    constexpr double kKept = 1 - 1 / tuning::kFewestSamples;
    *this = {beats + 1, sum * kKept + gap, squares * kKept + gap * gap, cubes * kKept + gap * gap * gap};
  }
  double mean() const { return sum > 0 ? squares / sum : 0; }
  double deviation() const { return sum > 0 ? std::sqrt(std::max(0.0, cubes / sum - mean() * mean())) : 0; }
  bool are_regular() const { return sum > 0 && deviation() <= tuning::kRegularDeviation * mean(); }
  // In seconds. Random arrivals pass it about once in a million gaps.
  double deadline() const {
    return std::max({seconds_of(tuning::kShortestSilence), tuning::kMissedBeats * mean(),
                     mean() + tuning::kGapDeviations * deviation()});
  }

  void fields(auto& field) {
    field(1, beats);
    field(2, sum);
    field(3, squares);
    field(4, cubes);
  }
};

}  // namespace oddline
