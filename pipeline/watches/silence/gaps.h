#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "pipeline/watches/recurrence.h"

namespace oddline {

struct Silence {
  Duration gap{};
  Duration allowed{};
  Duration usual{};  // Between records.
};

// Something that has stopped holds its incident open until it returns, or for this long.
inline constexpr Duration kLongestSilence = std::chrono::days(1);

// Watches a whole stream, once it has proved steady, for a gap far longer than any it had at that hour.
class StreamSilence {
 public:
  // A step had that many records, from `first` to `last`.
  void hear(Time first, Time last, std::uint32_t records) {
    learn_gap(first);
    last_heard_ = last;
    heard_ += records;
  }

  // The time until `now` went unobserved.
  void skip_to(Time now);

  // Returns a silence that starts. With `teaches`, any gap is normal.
  std::optional<Silence> check(Time now, bool teaches);
  bool silent(Time now) const { return silent_ && !teaching_ && now - last_heard_ < kLongestSilence; }
  Time last_heard() const { return last_heard_; }
  Duration mean_gap() const { return (last_heard_ - observed_from_) / static_cast<std::int64_t>(heard_); }

  std::uint64_t incident = 0;

  void fields(auto& field) {
    field(1, last_heard_);
    field(2, observed_from_);
    field(3, heard_);
    field(4, hours_);
    field(5, hour_ends_);
    field(6, silent_);
    field(7, teaching_);
    field(8, recurrence_);
    field(9, incident);
  }

 private:
  // What is known of one hour of the day.
  struct Hour {
    Duration longest_gap{};  // That began in it.
    Time longest_at;
    std::uint32_t days_heard = 0;

    void fields(auto& field) {
      field(1, longest_gap);
      field(2, longest_at);
      field(3, days_heard);
    }
  };

  void learn_gap(Time now);
  Duration longest_near(Time start) const;

  Time last_heard_;
  Time observed_from_;  // Moved forward by time that went unobserved.
  std::uint64_t heard_ = 0;
  std::array<Hour, 24> hours_{};
  Time hour_ends_;
  bool silent_ = false;
  bool teaching_ = true;
  Recurrence recurrence_;
};

// Watches one pattern that has come at a regular interval for long enough to be relied on.
class Heartbeat {
 public:
  // Takes a step in which the pattern came `count` times, the last at `last_seen`.
  void close_step(std::uint32_t count, Time last_seen, Time stream_began);

  bool regular() const;

  // Call when a record of the stream arrives, `stream_gap` after the one before. Returns a silence that
  // starts. A gap of the whole stream is not this pattern's.
  std::optional<Silence> check(Time now, Time last_seen, Duration stream_gap, bool teaches);
  bool silent() const { return silent_; }
  Duration interval() const { return Duration(static_cast<std::int64_t>(interval_ms_)); }

  std::uint64_t incident = 0;

  void fields(auto& field) {
    field(1, last_beat_);
    field(2, interval_ms_);
    field(3, streak_);
    field(4, regular_since_);
    field(5, longest_pause_);
    field(6, waiting_since_);
    field(7, silent_);
    field(8, recurrence_);
    field(9, incident);
    field(10, late_by_);
    field(11, last_count_);
  }

 private:
  Time last_beat_;
  float interval_ms_ = 0;
  std::uint32_t streak_ = 0;
  std::uint32_t last_count_ = 0;
  Time regular_since_;
  Duration longest_pause_{};
  Duration late_by_{};  // From the stream's start to its first record.
  Time waiting_since_;
  bool silent_ = false;
  Recurrence recurrence_;
};

}  // namespace oddline
