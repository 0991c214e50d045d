#pragma once

#include "daemon/kafka/source/context.h"

namespace oddline::kafka {

// Takes one partition's messages to its worker, and keeps the partition's time.
//
// That time is the newest message timestamp so far, so the verdicts follow from the input alone, whoever
// reads it and when. It runs on by the clock only while the brokers confirm that there is nothing to read.
class Feed {
 public:
  // It carries on from the worker's stored position. If there is none, the backlog ends at `end`.
  Feed(Context& context, int partition, std::shared_ptr<StreamWorker> worker, std::int64_t end);

  void start();
  void stop();
  // Call it after each Fetcher::deliver().
  void flush();
  // Has the worker commit all that it was given, soon.
  void request_commit();
  // The partition ended at `end` when the brokers were asked. Without one, they did not answer.
  void note_end(std::optional<std::int64_t> end, SteadyClock::time_point asked);

  std::int64_t next_offset() const { return next_; }
  const std::string& problem() const { return problem_; }

 private:
  void take(const rd_kafka_message_t& message);
  void take_error(const rd_kafka_message_t& message);
  Time timestamp_of(const rd_kafka_message_t& message);
  void push();

  Context& context_;
  const int partition_;
  const std::shared_ptr<StreamWorker> worker_;
  ChannelId channel_ = 0;
  std::optional<Fetcher::Reading> reading_;
  Batch batch_;
  std::int64_t next_ = 0;
  std::int64_t pushed_ = kNoOffset;
  std::int64_t history_end_ = 0;
  Time time_;
  Time wall_;  // As last looked up.
  Duration idle_{0};
  std::optional<SteadyClock::time_point> idle_at_;
  bool out_of_range_ = false;
  std::string problem_;
};

}  // namespace oddline::kafka
