#include "daemon/kafka/source/feed.h"

#include <spdlog/spdlog.h>

#include <utility>

#include "daemon/engine/clock.h"
#include "storage/format.h"

namespace oddline::kafka {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kBatchBytes = 256 << 10;
constexpr std::size_t kLongestKey = 256;
constexpr Duration kTickPeriod = 10s;  // Of the partition's time.
constexpr Duration kIdleBeforeTicks = 5s;
constexpr Duration kLongestIdleStep = 5s;  // A longer one means that we were not looking.
constexpr Duration kClockTolerance = 1min;

}  // namespace

Feed::Feed(Context& context, int partition, std::shared_ptr<StreamWorker> worker, std::int64_t end)
    : context_(context), partition_(partition), worker_(std::move(worker)) {
  const std::vector<StoredPosition> stored = worker_->positions(context.reading->name());
  if (!stored.empty()) {
    Decoder cursor(stored.front().position.cursor);
    time_ = cursor.time();
    history_end_ = static_cast<std::int64_t>(cursor.number());
    next_ = static_cast<std::int64_t>(stored.front().position.offset);
  } else if (context.config.backlog == Backlog::learn) {
    history_end_ = end;
  } else if (context.config.backlog == Backlog::skip) {
    next_ = end;
  }
  channel_ =
      worker_->open({context.reading, fmt::format("{}[{}]", context.config.topic, partition), "input"});
  if (time_ == Time{}) return;
  batch_.tick = time_;  // A loaded stream times its silence from its first tick.
  push();
}

void Feed::start() {
  if (reading_) return;
  reading_.emplace(context_.fetcher, Fetcher::Log::input, partition_, next_,
                   [this](const rd_kafka_message_t& message) { take(message); });
}

void Feed::stop() {
  reading_.reset();
  idle_at_.reset();
}

void Feed::take(const rd_kafka_message_t& message) {
  if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR) return take_error(message);
  if (message.offset < next_) return;
  if (const bool history = message.offset < history_end_; history != batch_.history) {
    if (!batch_.envelopes.empty()) push();
    batch_.history = history;
  }
  next_ = message.offset + 1;
  if (message.len == 0) {
    ++context_.events["empty_message"];
    return;
  }
  const Time before = std::exchange(time_, std::max(time_, timestamp_of(message)));
  if (!context_.config.ignore_keys) batch_.bytes += key_of(message).substr(0, kLongestKey);
  const auto key_end = static_cast<std::uint32_t>(batch_.bytes.size());
  batch_.bytes += *value_of(message);
  batch_.envelopes.push_back({key_end, static_cast<std::uint32_t>(batch_.bytes.size()), time_});
  context_.bytes_read += message.len;
  if (before.time_since_epoch() / kTickPeriod != time_.time_since_epoch() / kTickPeriod && !batch_.history)
    batch_.tick = time_;
  if (batch_.tick || batch_.bytes.size() >= kBatchBytes) push();
}

// One sender's wrong clock must not take the whole partition into the future.
Time Feed::timestamp_of(const rd_kafka_message_t& message) {
  const Time stamp{Duration(rd_kafka_message_timestamp(&message, nullptr))};
  if (stamp > Time{} && stamp <= wall_ + kClockTolerance) return stamp;
  wall_ = wall_time();
  if (stamp > Time{} && stamp <= wall_ + kClockTolerance) return stamp;
  ++context_.events["bad_timestamp"];
  return wall_;
}

void Feed::take_error(const rd_kafka_message_t& message) {
  if (message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
    next_ = std::max(next_, message.offset);  // Transaction markers take offsets too.
  } else if (message.err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
    out_of_range_ = true;
  } else {
    ++context_.events["fetch_error"];
    problem_ = fmt::format("cannot read offset {}: {}", next_, rd_kafka_message_errstr(&message));
  }
}

void Feed::flush() {
  if (next_ != pushed_) push();
  if (!std::exchange(out_of_range_, false)) return;
  ++context_.events["offset_out_of_range"];
  spdlog::warn(
      "source {}: partition {} no longer has offset {}, so reading goes on from its oldest message. "
      "Either its retention ran out before that was read, or the topic was made anew",
      context_.name, partition_, next_);
  stop();
  next_ = history_end_ = 0;
  start();
}

void Feed::push() {
  if (std::exchange(pushed_, next_) != next_) {
    idle_ = {};
    idle_at_.reset();
    problem_.clear();
  }
  batch_.position = {Encoder().time(time_).number(history_end_).take(), static_cast<std::uint64_t>(next_)};
  Batch next{.history = batch_.history};
  if (batch_.bytes.size() >= kBatchBytes) {
    next.bytes.reserve(kBatchBytes + kBatchBytes / 16);
    next.envelopes.reserve(batch_.envelopes.size() + batch_.envelopes.size() / 8);
  }
  const std::size_t cost =
      sizeof(Batch) + batch_.bytes.capacity() + batch_.envelopes.capacity() * sizeof(Envelope);
  context_.load->queued_bytes += cost;
  worker_->push(channel_, std::exchange(batch_, std::move(next)),
                [load = context_.load, cost] { load->queued_bytes -= cost; });
}

void Feed::request_commit() {
  batch_.on_stored = [](bool) {};
  push();
}

void Feed::note_end(std::optional<std::int64_t> end, SteadyClock::time_point asked) {
  if (!reading_ || !end || *end > next_ || !worker_->accepts_input()) return idle_at_.reset();
  problem_.clear();
  if (const auto before = std::exchange(idle_at_, asked)) {
    idle_ += std::min(std::chrono::floor<Duration>(asked - *before), kLongestIdleStep);
  }
  if (idle_ < kIdleBeforeTicks || time_ == Time{}) return;
  batch_.tick = time_ + idle_;
  push();
}

}  // namespace oddline::kafka
