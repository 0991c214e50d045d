#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "pipeline/incidents/incident.h"
#include "pipeline/rates/recurrence.h"

namespace oddline {

// Counts of the last few minutes. Minutes are numbered from 1970.
class MinuteCounts {
 public:
  static constexpr std::int64_t kKept = 16;
  static constexpr std::int64_t kWindow = 4;  // Rates are judged over this many.

  // `minute` never goes back.
  void add(std::int64_t minute, std::uint32_t count);
  std::uint32_t before_latest(std::int64_t minutes) const { return counts_[place_of(latest_ - minutes)]; }
  double window() const;
  std::vector<double> oldest_first() const;
  std::int64_t latest() const { return latest_; }

  void fields(auto& field) {
    field(1, latest_);
    field(2, counts_);
  }

 private:
  static std::size_t place_of(std::int64_t minute) { return static_cast<std::uint64_t>(minute) % kKept; }

  std::int64_t latest_ = 0;
  std::array<std::uint32_t, kKept> counts_{};
};

// Watches one pattern, or one class of records, for a rate far above its own past.
//
// It compares odds, its count against that of all other records, so traffic that grows together is no
// surge; and it compares them with their past peak, so neither is a daily cycle or a job seen before.
class SurgeWatch {
 public:
  struct Limits {
    double factor = 0;           // Over the past peak.
    double fewest = 0;           // Records in the window.
    bool flood_is_news = false;  // A flood is a surge even if it is brief, and a storm needs no past.
    bool is_normal = false;      // Whatever happens now is to be learned.
  };

  struct Surge {
    double excess = 0;  // 1 is just enough.
    RateEvidence rate;
  };

  // Takes the count of a minute in which there were any. `total` includes them. Returns a surge that starts.
  std::optional<Surge> close_minute(std::uint32_t count, const MinuteCounts& total, const Limits& limits);

  bool surging() const { return last_high_ == counts_.latest(); }
  const MinuteCounts& counts() const { return counts_; }

  std::uint64_t incident = 0;  // That reports the current surge.

  void fields(auto& field) {
    field(1, counts_);
    field(2, stage_);
    field(3, usual_);
    field(4, recent_);
    field(5, last_high_);
    field(6, is_habit_);
    field(7, recurrence_);
    field(8, incident);
  }

 private:
  struct Level {
    float peak_odds = 0;
    float peak_count = 0;
    float sum = 0;  // Of the windows in which it was active, and their number.
    float windows = 0;

    float typical() const { return windows > 0 ? sum / windows : 0; }
    void merge(const Level& other);
    void fields(auto& field) {
      field(1, peak_odds);
      field(2, peak_count);
      field(3, sum);
      field(4, windows);
    }
  };

  void age_to(std::int64_t minute);
  double excess(double count, double odds, const Limits& limits) const;
  bool is_sustained(double count, const Limits& limits) const;
  RateEvidence evidence() const;

  MinuteCounts counts_;
  // A window joins the usual level only after a quarter of an hour or two, or a surge would excuse itself.
  std::int64_t stage_ = 0;
  Level usual_;
  std::array<Level, 2> recent_;
  std::int64_t last_high_ = -1000;  // The last minute of a surge.
  bool is_habit_ = false;
  Recurrence recurrence_;
};

}  // namespace oddline
