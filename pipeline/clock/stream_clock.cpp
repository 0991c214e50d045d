#include "pipeline/clock/stream_clock.h"

#include <algorithm>
#include <utility>

namespace oddline {
namespace {

using namespace std::chrono;

using Zone = duration<std::int64_t, std::ratio<900>>;  // Zones differ by whole quarters of an hour.

constexpr Duration kEvenSpacing = 250ms;
constexpr Duration kLongestGap = weeks(1);  // A longer one is a wrong clock or a log that was not kept.
constexpr Duration kJitter = 2s;
constexpr Duration kMostPatience = 90s;

}  // namespace

StreamClock::Passage StreamClock::on_odd_record(const Record& record) {
  if (!record.time) {
    on_undated_record(record.arrival);
    return Passage::real;
  }
  const Time time = *record.time;
  if (!std::exchange(timed_, true)) {
    if (now_ != Time{} && time + offset_ < now_) adopt(time);
    move_to(std::max(now_, time + offset_), record.arrival);
    take_bearings(record);
    return Passage::unobserved;
  }
  if (const std::optional<Time> leap = std::exchange(leap_, {}); leap && time >= *leap - kInStep) {
    const Duration step = *leap + offset_ - now_;
    longest_step_ = std::clamp(step, longest_step_, kLongestGap / 3);
    move_to(std::max(now_, *leap + offset_), record.arrival);
    const Passage rest = on_record(record);
    return step > kLongestGap ? Passage::unobserved : rest;
  }
  const Duration step = time + offset_ - now_;
  if (abs(step) <= kInStep || return_to_other_offset(time)) return on_record(record);
  return step < 0s ? on_record_behind(record) : on_record_ahead(record);
}

void StreamClock::on_undated_record(Time arrival) {
  if (timed_ && ++undated_ <= kMostUndatedRecords) {
    if (live_) on_tick(arrival);
    return;
  }
  timed_ = false;
  if (!live_) return move_to(now_ == Time{} ? arrival : now_ + kEvenSpacing, arrival);
  // Only steps forward count, so a wall clock that is set back stops nothing.
  const Time by_arrival = anchor_wall_ == Time{} ? arrival + offset_ : anchor_ + (arrival - anchor_wall_);
  move_to(std::max(now_, by_arrival), arrival);
  offset_ = now_ - arrival;
}

StreamClock::Passage StreamClock::on_record_behind(const Record& record) {
  if (record.origin != leader_) {
    has_peers_ = true;
    return Passage::late;
  }
  if (behind_ == 0) first_behind_ = *record.time;
  if (++behind_ <= kStragglers) return Passage::real;
  // The stragglers' own span has passed too.
  adopt(std::min(first_behind_, *record.time));
  move_to(std::max(now_, *record.time + offset_), record.arrival);
  return Passage::unobserved;
}

StreamClock::Passage StreamClock::on_record_ahead(const Record& record) {
  const Time time = *record.time;
  const Duration step = time + offset_ - now_;
  const Duration waited = anchor_wall_ == Time{} ? step : record.arrival - anchor_wall_;
  if (live_ && time > record.arrival + 5min && waited < step / 2 &&
      to_log_time(now_) < record.arrival + 5min) {
    adopt(time);  // A sender whose clock or zone is ahead.
    return Passage::real;
  }
  const bool is_current = live_ && abs(time - record.arrival) < kInStep;
  if (!is_current && step > 3 * longest_step_) {
    leap_ = time;
    return Passage::real;
  }
  longest_step_ = std::clamp(step, longest_step_ - longest_step_ / 64, kLongestGap / 3);
  move_to(time + offset_, record.arrival);
  // Live lines that follow straight on a backlog or a slow clock's do not prove a gap.
  return step > kLongestGap || (is_current && waited < 30s) ? Passage::unobserved : Passage::real;
}

bool StreamClock::return_to_other_offset(Time log_time) {
  const auto fits = [&](Duration offset) { return abs(log_time + offset - now_) <= kInStep; };
  auto* const other = std::ranges::find_if(other_offsets_, fits);
  if (other != other_offsets_.end()) std::swap(offset_, *other);
  return other != other_offsets_.end();
}

// From here on, this log time stands for now.
void StreamClock::adopt(Time log_time) {
  std::shift_right(other_offsets_.begin(), other_offsets_.end(), 1);
  other_offsets_.front() = offset_;
  offset_ = now_ - log_time;
  const Duration zone = round<Zone>(offset_);  // That keeps both timelines in step.
  if (abs(offset_ - zone) <= kInStep / 2) offset_ = zone;
}

void StreamClock::on_tick(Time wall) {
  if (now_ == Time{}) return;
  if (anchor_wall_ == Time{} || wall < anchor_wall_ - kJitter) {
    anchor_ = now_;
    anchor_wall_ = wall;
  }
  if (wall - anchor_wall_ < patience_) return;
  now_ = std::max(now_, anchor_ + (wall - anchor_wall_));
  ticked_to_ = now_;
  catching_up_ = false;
}

// A backlog runs faster than the wall clock. A log in a zone that was misread only keeps its distance.
void StreamClock::compare_with_wall(Time wall) {
  constexpr Duration kCurrent = 10 * kJitter;
  const bool is_first = bearings_wall_ == Time{};
  const Duration waited = wall - std::exchange(bearings_wall_, wall);
  const Duration passed = now_ - std::exchange(bearings_, now_);
  const Duration behind = wall - to_log_time(now_);
  if (abs(behind) <= kCurrent) zone_error_ = {};
  if (abs(behind - zone_error_) <= kCurrent) {
    catching_up_ = false;
  } else if (is_first || waited > passed + kJitter) {
    catching_up_ = behind > zone_error_;
  } else if (passed > waited + kJitter) {
    catching_up_ = true;
  } else if (waited > kJitter) {
    catching_up_ = false;
    const Duration zone = round<Zone>(behind);
    if (abs(behind - zone) <= kCurrent && abs(zone) <= days(1)) zone_error_ = zone;
  }
}

void StreamClock::take_bearings(const Record& record) {
  // A record from the time that was taken for empty shows that a writer or shipper holds lines back.
  if (const auto ticked_to = std::exchange(ticked_to_, {}); ticked_to && record.time) {
    const Duration held = *ticked_to - (*record.time + offset_);
    if (held > kJitter) patience_ = std::clamp(2 * held, patience_, kMostPatience);
  }
  if (live_) compare_with_wall(record.arrival);
  if (record.origin == leader_) return;
  has_peers_ = has_peers_ || record.origin == former_leader_;
  former_leader_ = std::exchange(leader_, record.origin);
}

}  // namespace oddline
