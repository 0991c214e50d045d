#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "pipeline/series/tuning.h"
#include "pipeline/state/members.h"

namespace oddline {

constexpr double seconds_of(Duration span) { return std::chrono::duration<double>(span).count(); }
constexpr Duration duration_of(double seconds) {
  return Duration(static_cast<Duration::rep>(1000 * seconds));
}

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
  // What it holds fades, so that it stands for about the last `memory` seconds.
  void fold(const Counts& more, double memory) { add(more, memory / (memory + more.seconds)); }
  double mean() const { return exposure > 0 ? count / exposure : 0; }
  double per_second() const { return seconds > 0 ? count / seconds : 0; }
  // The variance of a step's count, as a multiple of a Poisson count's.
  double dispersion() const { return std::max(1.0, (squares + 1) / (count + 1)); }

  void fields(auto& field) { number_in_order(field, count, exposure, seconds, squares); }
};

// The recent gaps between the beats of something, in seconds. Each weighs by its length, so that lines which
// come together are one beat.
struct Gaps {
  std::uint32_t beats = 0;
  double weight = 0;  // The sum of the gaps, faded by the beat.
  double mean = 0;
  double variance = 0;

  void add(double gap) {
    ++beats;
    weight = weight * (1 - 1 / tuning::kFewestSamples) + gap;
    const double share = gap > 0 ? gap / weight : 0;
    variance = (1 - share) * (variance + share * (gap - mean) * (gap - mean));
    mean += share * (gap - mean);
  }
  bool are_regular() const {
    return mean > 0 && variance <= tuning::kRegularDeviation * tuning::kRegularDeviation * mean * mean;
  }
  // Random arrivals pass it about once in a million gaps.
  double deadline() const {
    return std::max({seconds_of(tuning::kShortestSilence), tuning::kMissedBeats * mean,
                     mean + tuning::kGapDeviations * std::sqrt(variance)});
  }

  void fields(auto& field) { number_in_order(field, beats, weight, mean, variance); }
};

}  // namespace oddline
