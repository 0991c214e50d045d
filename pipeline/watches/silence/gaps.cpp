#include "pipeline/watches/silence/gaps.h"

#include <algorithm>

namespace oddline {
namespace {

using namespace std::chrono;

constexpr Duration kShortestSilence = 15s;
// Something is watched after a few minutes if those held this many of its longest gaps, or else after longer.
constexpr Duration kShortEvidence = 3min;
constexpr int kEvidenceGaps = 30;
constexpr Duration kLongEvidence = 30min;
constexpr std::uint32_t kEvidenceBeats = 20;
constexpr std::uint32_t kCostOfMiss = 5;     // In beats.
constexpr std::uint32_t kFewestSurely = 12;  // A minute with none is then no chance.
constexpr float kBusyIntervalMs = 4000;
constexpr Duration kSteadyGap = 5min;  // A stream with longer gaps is steady only if they are regular.

std::size_t hour_of_day(Time time) { return floor<hours>(time).time_since_epoch().count() % 24; }

Duration scaled(Duration duration, double factor) { return duration_cast<Duration>(duration * factor); }

}  // namespace

void StreamSilence::skip_to(Time now) {
  if (heard_ == 0 || now <= last_heard_) return;
  observed_from_ += now - last_heard_;
  last_heard_ = now;
  teaching_ = false;
}

void StreamSilence::learn_gap(Time now) {
  if (now >= hour_ends_) {
    hour_ends_ = floor<hours>(now) + 1h;
    ++hours_[hour_of_day(now)].days_heard;
  }
  if (heard_ == 0) {
    observed_from_ = now;
    return;
  }
  Hour& hour = hours_[hour_of_day(last_heard_)];
  const Duration gap = now - last_heard_;
  if ((teaching_ || !silent_) && 4 * gap > hour.longest_gap &&
      gap > scaled(hour.longest_gap, remembered_after(now - hour.longest_at))) {
    hour.longest_gap = gap;
    hour.longest_at = now;
  }
  silent_ = false;
}

// Until it has been heard at that hour on every day of a week, the longest gap at any hour has to do.
Duration StreamSilence::longest_near(Time start) const {
  const std::size_t hour = hour_of_day(start);
  if (hours_[hour].days_heard <= 7) return std::ranges::max(hours_, {}, &Hour::longest_gap).longest_gap;
  return std::max(
      {hours_[(hour + 23) % 24].longest_gap, hours_[hour].longest_gap, hours_[(hour + 1) % 24].longest_gap});
}

std::optional<Silence> StreamSilence::check(Time now, bool teaches) {
  const Duration gap = now - last_heard_;
  const Duration span = last_heard_ - observed_from_;
  if (silent_ || gap < kShortestSilence || heard_ < kEvidenceBeats || span < kShortEvidence)
    return std::nullopt;
  const Duration longest = longest_near(last_heard_);
  const Duration mean = mean_gap();
  const Duration allowed = std::max(kShortestSilence, 3 * longest);
  const bool is_steady = span >= std::min(kLongEvidence, kEvidenceGaps * longest) &&
                         (longest <= kSteadyGap || longest <= 2 * mean);
  if (gap <= allowed || !is_steady) return std::nullopt;
  silent_ = true;
  teaching_ = recurrence_.is_habit_at(last_heard_) || teaches;
  incident = 0;
  if (teaching_) return std::nullopt;
  return Silence{gap, allowed, mean};
}

void Heartbeat::close_step(std::uint32_t count, Time last_seen, Time stream_began) {
  const Duration since = last_seen - (last_beat_ == Time{} ? stream_began : last_beat_);
  const bool was_excused = silent_ || waiting_since_ > last_beat_;
  // Records that come together after a wait are one beat.
  const float interval =
      static_cast<float>(since.count()) / static_cast<float>(since > kShortestSilence ? 1 : count);
  const bool is_first = std::exchange(last_beat_, last_seen) == Time{};
  silent_ = false;
  // A timer keeps better time than a person or a bot, give or take a timestamp's whole second.
  const float tolerance = interval_ms_ < kBusyIntervalMs ? 0.25F * interval_ms_ : 0.08F * interval_ms_ + 1000;
  // In a log whose times have no seconds, a few lines at random seem to come every minute.
  const bool is_by_chance = std::exchange(last_count_, count) != count && count < kFewestSurely &&
                            since == 1min && last_seen == floor<minutes>(last_seen);
  if (is_by_chance) {
    streak_ = 0;
  } else if (std::abs(interval - interval_ms_) < tolerance) {
    interval_ms_ += (interval - interval_ms_) / 8;
    ++streak_;
  } else if (streak_ >= kEvidenceBeats + kCostOfMiss && interval < 2.5F * interval_ms_) {
    streak_ = std::min(streak_, 2 * kEvidenceBeats) - kCostOfMiss;  // One beat that is late or skipped.
    longest_pause_ = std::max(longest_pause_, since);
  } else if (!was_excused || !regular()) {
    if (is_first) {
      late_by_ = since;
    } else if (since > std::max<Duration>(1min, 3 * this->interval())) {
      longest_pause_ = std::max(since, scaled(longest_pause_, remembered_after(last_seen - regular_since_)));
    }
    interval_ms_ = interval;
    streak_ = 0;
    regular_since_ = last_seen;
  }
}

// What comes and goes is no heartbeat, until it has run for over a day. A busy pattern that starts late may
// be a job on its first run; any other that does must last as long as it was missing, or four hours.
bool Heartbeat::regular() const {
  if (streak_ < kEvidenceBeats) return false;
  const Duration pause = std::max(
      longest_pause_, interval_ms_ < kBusyIntervalMs ? late_by_ : std::min<Duration>(late_by_ / 4, 1h));
  return last_beat_ - regular_since_ >= std::clamp<Duration>(4 * pause, kShortEvidence, 26h);
}

std::optional<Silence> Heartbeat::check(Time now, Time last_seen, Duration stream_gap, bool teaches) {
  const Duration allowed =
      std::max(kShortestSilence, scaled(interval(), longest_pause_ > interval() ? 3.5 : 2.5));
  if (stream_gap > allowed - interval()) waiting_since_ = now;
  const Duration gap = now - std::max(last_seen, waiting_since_);
  if (silent_ && now - last_seen > kLongestSilence) {
    silent_ = false;
    streak_ = 0;
  }
  if (silent_ || !regular() || gap <= allowed) return std::nullopt;
  if (recurrence_.is_habit_at(last_seen) || teaches) {
    streak_ = 0;
    return std::nullopt;
  }
  silent_ = true;
  incident = 0;
  return Silence{now - last_seen, allowed, interval()};
}

}  // namespace oddline
