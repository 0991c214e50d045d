#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "pipeline/clock/moment.h"
#include "pipeline/record.h"

namespace oddline {

// One stream's time. It follows the log's own times, so a backlog read quickly keeps its real pace, and it
// never goes back.
//
// - Origins that cover the same hour are one hour: the furthest leads, and the others are late.
// - When the leading origin's time goes back for good, or hosts in it disagree by a zone, the clock goes
//   on from where it was.
// - An unusual leap ahead counts only once the next record agrees, so one wrong stamp moves nothing.
// - Records without a time move it by the time between their arrivals.
class StreamClock {
 public:
  // With `live`, arrival times mean something; otherwise undated records are evenly spaced from the first
  // arrival.
  explicit StreamClock(bool live) : live_(live) {}

  enum class Passage : std::uint8_t {
    real,
    unobserved,  // The time since the last record is no evidence that nothing was logged.
    late,        // The record is from an origin that is behind, and the clock has not moved.
  };

  Passage on_record(const Record& record) {
    if (!record.time || !timed_ || abs(*record.time + offset_ - now_) > kInStep || leap_)
      return on_odd_record(record);
    move_to(std::max(now_, *record.time + offset_), record.arrival);
    return Passage::real;
  }

  // Follows the wall clock once nothing has arrived for longer than its writers are known to hold lines back.
  // Shorter pauses leave no trace, so the same input gives the same verdicts however it is paced.
  void on_tick(Time wall);

  // Call it every few seconds of the stream's time, with the latest record.
  void take_bearings(const Record& record);

  // Nothing was listened for until now. In a scan, the next record starts another log, at any time.
  void interrupt() {
    anchor_wall_ = {};
    timed_ = timed_ && live_;
  }

  Time now() const { return now_; }
  Time to_log_time(Time time) const { return time - offset_; }
  Moment moment(Time log_time) const {
    return {now_, log_time,
            live_ && !catching_up_ && anchor_wall_ != Time{} ? anchor_wall_ + (now_ - anchor_)
                                                             : log_time + zone_error_};
  }
  Moment moment() const { return moment(to_log_time(now_)); }

  // Whether the last record's time was a leap ahead, which waits for the next to agree.
  bool is_in_doubt() const { return leap_.has_value(); }
  // Whether its pace means anything.
  bool is_real() const { return live_ || timed_; }
  // Whether the other origins' records for this time may be yet to come. A scan merges its files by time.
  bool is_partial() const { return live_ && catching_up_ && has_peers_; }

  void fields(auto& field) {
    field(1, now_);
    field(2, offset_);
    field(3, other_offsets_);
    field(4, timed_);
    field(5, behind_);
    field(7, leap_);
    field(8, longest_step_);
    field(9, patience_);
    field(10, has_peers_);
    field(11, first_behind_);
    field(12, undated_);
    field(13, zone_error_);
  }

 private:
  static constexpr Duration kInStep = std::chrono::minutes(2);
  static constexpr std::uint32_t kStragglers = 20;  // More records behind than this in a row are no accident.

  Passage on_odd_record(const Record& record);
  void on_undated_record(Time arrival);
  Passage on_record_behind(const Record& record);
  Passage on_record_ahead(const Record& record);
  bool return_to_other_offset(Time log_time);
  void adopt(Time log_time);
  void compare_with_wall(Time wall);
  void move_to(Time now, Time wall) {
    now_ = anchor_ = now;
    anchor_wall_ = wall;
    behind_ = undated_ = 0;
  }

  bool live_;
  Time now_;
  Duration offset_{};
  Time anchor_;       // Where the last record left the clock,
  Time anchor_wall_;  // and when that arrived. Zero after a restart.
  std::uint32_t behind_ = 0;
  std::uint32_t undated_ = 0;  // Records in a row.
  bool timed_ = false;
  bool catching_up_ = true;
  bool has_peers_ = false;    // Several origins have covered the same time.
  std::optional<Time> leap_;  // The log time that the last record claimed, if that waits for agreement.

  std::array<Duration, 3> other_offsets_{};  // Of timelines that the log has left and may return to.
  Time first_behind_;
  Duration longest_step_{};
  Duration patience_ = std::chrono::seconds(10);
  std::optional<Time> ticked_to_;  // Since the last bearings.
  Time bearings_;                  // Where the clock stood at the last bearings,
  Time bearings_wall_;             // and when that was. Zero after a restart.
  // How far the log's times lie behind the wall clock while it is read live, if that is a zone's difference.
  Duration zone_error_{};
  std::string leader_;
  std::string former_leader_;
};

}  // namespace oddline
