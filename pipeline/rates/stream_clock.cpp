#include "pipeline/rates/stream_clock.h"

#include <algorithm>
#include <utility>

namespace oddline {
namespace {

using namespace std::chrono;

constexpr Duration kEvenSpacing = 250ms;
constexpr Duration kLongestGap = weeks(1);
constexpr std::uint32_t kStragglers = 20;  // More late records than this in a row are another timeline.

}  // namespace

void StreamClock::adopt(Time log_time) {
  std::shift_right(other_offsets_.begin(), other_offsets_.end(), 1);
  other_offsets_.front() = offset_;
  offset_ = ceil<minutes>(now_ - log_time);
  now_ = log_time + offset_;
  behind_ = 0;
}

bool StreamClock::on_odd_record(const std::optional<Time>& log_time, Time arrival) {
  if (!log_time) {
    if (live_ && timed_) on_tick(arrival, 30s);
    if (!timed_) now_ = live_ ? std::max(now_, arrival) : now_ + kEvenSpacing;
    if (!timed_) anchor(arrival);
    return true;
  }
  const Duration step = *log_time + offset_ - now_;
  const auto fits = [&](Duration offset) { return abs(*log_time + offset - now_) <= kInStep; };
  bool is_real_step = true;
  if (!timed_) {
    timed_ = true;
    is_real_step = false;
    step < 0s ? adopt(*log_time) : void(now_ = *log_time);
  } else if (auto* other = std::find_if(other_offsets_.begin(), other_offsets_.end(), fits);
             other != other_offsets_.end()) {
    std::swap(offset_, *other);
  } else if (step < 0s) {
    if (++behind_ > kStragglers) adopt(*log_time);
  } else if (live_ && *log_time > arrival + 5min && step > 14min && arrival - anchor_wall_ < step / 2 &&
             to_log_time(now_) < arrival + 5min) {
    adopt(*log_time);  // A sender whose clock or zone is ahead.
  } else if (step > kLongestGap) {
    // One line with a wrong date must not age the whole model, so the next has to confirm the jump.
    if (std::exchange(ahead_, true)) now_ += step;
    is_real_step = false;
  } else {
    // Live lines that follow straight on a backlog or a slow clock's do not prove a gap.
    is_real_step = !(live_ && abs(*log_time - arrival) < kInStep && arrival - anchor_wall_ < 30s);
    now_ += step;
    behind_ = 0;
  }
  ahead_ = ahead_ && *log_time + offset_ - now_ > kLongestGap;
  anchor(arrival);
  return is_real_step;
}

void StreamClock::on_tick(Time wall, Duration patience) {
  if (now_ == Time{}) return;
  if (anchor_wall_ == Time{}) anchor(wall);
  if (wall - anchor_wall_ >= patience) now_ = std::max(now_, anchor_ + (wall - anchor_wall_));
}

}  // namespace oddline
