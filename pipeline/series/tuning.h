#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "pipeline/time.h"

// Every number that decides what a series finds, apart from the ratios in the rows of measures.h.
// docs/scoring.md explains the mechanism.
namespace oddline::tuning {

using namespace std::chrono_literals;

inline constexpr Duration kStep = 5s;
inline constexpr Duration kWarmUp = 5min;         // A younger baseline only learns.
inline constexpr Duration kAtOnce = 2min;         // What happens within this is sudden, or one event.
inline constexpr double kFewestSamples = 50;      // Values or lines that a baseline needs.
inline constexpr std::uint64_t kFewestLines = 3;  // Most patterns come once, and need no series.
inline constexpr double kMost = 0.75;             // A part with this share accounts for the whole.

// Evidence is a log-likelihood ratio. Chance reaches the least bar in one of a million excursions.
inline constexpr double kLeastBar = 14;
inline constexpr double kMostRatio = 12;       // No event counts as rarer than this, so a few prove nothing.
inline constexpr double kExcessPerStep = 0.7;  // A burst is one event, however large.
inline constexpr std::uint32_t kStepsToLast = 4;
inline constexpr double kLevelError = 0.1;  // No level is known better than this.
inline constexpr Duration kRarestEvent = 10min;
inline constexpr double kRarestShare = 0.01;
inline constexpr double kNotable = 0.25;       // Of the bar.
inline constexpr double kEvidenceToBlame = 5;  // That a slice has more than its share of the bad records.
inline constexpr double kCalmEvidence = 8;
inline constexpr Duration kCalmTime = 1min;

// Baselines.
inline constexpr Duration kShareMemory = 72h;
inline constexpr Duration kRateMemory = 10min;  // Or longer, until it holds
inline constexpr double kRateEvents = 100;      // this many independent events.
inline constexpr Duration kSeasonSlack = 1h;    // As when the clocks change.
inline constexpr Duration kLongestTrial = 26h;  // What comes and goes is relied on after this long,
inline constexpr int kTrialOverAbsence = 4;     // or after this many times its absence.
inline constexpr Duration kAdoptMinorAfter = 2h;
inline constexpr Duration kAdoptAfter = 24h;
inline constexpr Duration kWeek = std::chrono::weeks(1);  // What comes once a day is known after this.

// Habits.
inline constexpr double kOverHabit = 2;
inline constexpr Duration kHabitHalfLife = std::chrono::days(21);
inline constexpr Duration kLongestExcuse = 2min;  // Of a habit that keeps to no time of day.
inline constexpr std::size_t kFlapsOfHabit = 8;

// Silences.
inline constexpr Duration kShortestSilence = 15s;
inline constexpr double kMissedBeats = 2.5;
inline constexpr double kGapDeviations = 8;
inline constexpr double kOverLongestGap = 3;
inline constexpr double kRegularDeviation = 0.2;  // Of the mean gap.
inline constexpr std::uint32_t kFewestBeats = 20;

// Values.
inline constexpr double kWidening = 2.5;  // Beyond the first or last tenth of the values.
inline constexpr double kMostGrowth = 1.5;
inline constexpr double kMostGrowthPerDay = 0.1;
inline constexpr double kTight = 1.5;  // The ratio of the ends of a range in which one value is news.
inline constexpr double kUnnoticedSeconds = 0.01;
inline constexpr double kManyDigits = 1e6;       // A number this long that repeats is an id.
inline constexpr double kFewestSlowValues = 14;  // Over a week or more.

// Sessions.
inline constexpr std::uint32_t kFewestSessions = 100;
inline constexpr std::uint32_t kSessionsToBeSure = 300;
inline constexpr double kMostExceptions = 0.05;
inline constexpr double kSeldom = 0.005;  // Sessions that go on after a rest no more often are over.
// A step that is late no more often than this is due, and a farewell that is no commoner is meant.
inline constexpr double kHardlyEver = 0.002;
inline constexpr int kLongestSession = 100;  // Records.
inline constexpr int kGapsOfRestart = 4;     // Usual gaps between records, which sessions outlast.

// Harm.
inline constexpr double kFeltShare = 0.01;  // Of requests that fail.
inline constexpr double kLargeShare = 0.2;  // Of lines, values or sessions.
inline constexpr double kFeltSeconds = 0.2;
inline constexpr double kAlmostNone = 0.1;  // Of a usual rate or size.
inline constexpr double kSteadyDispersion = 4;
inline constexpr double kManyLines = 300;  // That a silence has cost.

}  // namespace oddline::tuning
