#include "daemon/cli/scan_feed.h"

#include <algorithm>

namespace oddline {
namespace {

using namespace std::chrono;

constexpr Duration kGrain = 250ms;  // Records that are closer than this arrive together.
constexpr Duration kLeap = 2min;
constexpr Duration kFirstTick = 10s;  // A stream's clock takes no notice of a shorter pause.
constexpr Duration kShortestTick = 2s;
constexpr int kTicksPerPause = 8;           // Later ticks come at this part of the pause so far.
constexpr Duration kLongestGap = weeks(1);  // A longer one is a wrong clock or a log that was not kept.

}  // namespace

void SinceFeed::consume_all(std::span<const Record> records) {
  while (judged.first == Time::max() && !records.empty()) {
    const Record& record = records.front();
    if (record.time >= since_) {
      judged.first = record.time.value_or(since_);
      break;
    }
    last_learned = record.time.value_or(last_learned);
    if (last_learned == Time::min()) break;
    history_.consume(record);
    records = records.subspan(1);
  }
  if (records.empty()) return;
  for (const Record& record : records) judged.last = record.time.value_or(judged.last);
  rest_.consume_all(records);
}

void TimedFeed::consume_all(std::span<const Record> records) {
  for (const Record& record : records) take(record);
  pass_on();
}

void TimedFeed::take(const Record& record) {
  if (!held_.records().empty()) {
    if (!record.time && held_.records().size() < kMostUndatedRecords) return held_.consume(record);
    settle_leap(record.time >= leap_ - kLeap);
  }
  if (record.time && *record.time >= now_ + kGrain) {
    pass_on();
    if (now_ != Time::min() && *record.time > now_ + kLeap) {
      leap_ = *record.time;
      return held_.consume(record);
    }
    move_to(*record.time);
  }
  Record& arrived = arrived_.emplace_back(record);
  if (now_ != Time::min()) arrived.arrival = std::clamp(record.time.value_or(now_), now_, now_ + kGrain);
}

void TimedFeed::settle_leap(bool is_real) {
  if (is_real) move_to(leap_);
  for (Record record : held_.records()) {
    record.arrival = now_;
    input_.consume(record);
  }
  held_.clear();
}

void TimedFeed::pass_on() {
  if (!arrived_.empty()) input_.consume_all(arrived_);
  arrived_.clear();
}

void TimedFeed::move_to(Time time) {
  if (now_ != Time::min()) {
    if (floor<seconds>(time) != floor<seconds>(now_)) on_second_(now_);
    while (time - last_record_ <= kLongestGap && next_tick() < time) tick();
  }
  now_ = last_record_ = time;
  turns_.advance(time);
}

Time TimedFeed::next_tick() const {
  return std::max(last_record_ + kFirstTick,
                  now_ + std::max(kShortestTick, (now_ - last_record_) / kTicksPerPause));
}

void TimedFeed::tick() {
  now_ = next_tick();
  turns_.advance(now_);
  pipeline_.tick(now_);
  on_second_(now_);
}

void TimedFeed::finish() {
  turns_.end_input();
  if (now_ == Time::min()) return;
  on_second_(now_);
  if (!held_.records().empty()) {
    while (next_tick() < leap_ && turns_.is_reached(next_tick())) tick();
    settle_leap(next_tick() >= leap_);
    on_second_(now_);
  }
  while (turns_.is_reached(next_tick())) tick();
}

}  // namespace oddline
