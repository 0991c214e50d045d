#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "daemon/cli/scan_turns.h"
#include "daemon/sources/past/record_block.h"
#include "pipeline/pipeline.h"

// What stands between a scan's logs and a pipeline.
namespace oddline {

// The times of the first and last dated records.
struct Period {
  Time first = Time::max();
  Time last = Time::min();
};

// Gives a pipeline the records before `since` as history, and the rest in their role.
class SinceFeed final : public RecordConsumer {
 public:
  SinceFeed(Pipeline& pipeline, Role role, Time since)
      : history_(pipeline.input(Role::history)), rest_(pipeline.input(role)), since_(since) {}

  void consume(const Record& record) override { consume_all({&record, 1}); }
  void consume_all(std::span<const Record> records) override;

  Period judged;
  Time last_learned = Time::min();

 private:
  RecordConsumer& history_;
  RecordConsumer& rest_;
  Time since_;
};

// Stands in for the daemon's wall clock. Records arrive at their own times, and the pipeline is told of the
// time that passes between them, so that it notices a silence or an end when the daemon would have.
// It runs within Turns::run().
class TimedFeed final : public RecordConsumer {
 public:
  // `on_second` is called with each second in which the pipeline may have raised something.
  TimedFeed(Pipeline& pipeline, RecordConsumer& input, Turns& turns, std::function<void(Time)> on_second)
      : pipeline_(pipeline), input_(input), turns_(turns), on_second_(std::move(on_second)) {}

  void consume(const Record& record) override { consume_all({&record, 1}); }
  void consume_all(std::span<const Record> records) override;
  // After the last record. Time goes on for as long as another stream has records.
  void finish();

 private:
  void take(const Record& record);
  void settle_leap(bool is_real);
  void pass_on();
  void move_to(Time time);
  Time next_tick() const;
  void tick();

  Pipeline& pipeline_;
  RecordConsumer& input_;
  Turns& turns_;
  std::function<void(Time)> on_second_;
  Time now_ = Time::min();
  Time last_record_ = Time::min();
  std::vector<Record> arrived_;  // At `now_`, and not yet passed on.
  // A record far ahead, and the undated ones after it. One wrong stamp must move no clock, so they wait for
  // the next to agree.
  RecordBlock held_;
  Time leap_;
};

}  // namespace oddline
