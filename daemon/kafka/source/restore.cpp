#include "daemon/kafka/source/restore.h"

namespace oddline::kafka {

Restore::Restore(Fetcher& fetcher, int partition, std::int64_t floor, std::int64_t claim)
    : fetcher_(fetcher), partition_(partition), claim_(claim) {
  start(floor < claim ? floor : 0);
}

void Restore::start(std::int64_t from) {
  from_ = next_ = from;
  replay_ = {};
  failure_.clear();
  reading_.reset();
  if (from == claim_) return;
  reading_.emplace(fetcher_, Fetcher::Log::changelog, partition_, from,
                   [this](const rd_kafka_message_t& message) { take(message); });
}

void Restore::take(const rd_kafka_message_t& message) {
  if (next_ >= claim_ || !failure_.empty()) return;
  if (message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
    next_ = std::max(next_, message.offset);
  } else if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR) {
    failure_ = rd_kafka_message_errstr(&message);
  } else if (message.offset >= next_) {
    next_ = message.offset + 1;
    try {
      if (message.offset < claim_) replay_.take(message.offset, key_of(message), value_of(message));
    } catch (const std::exception& error) {
      failure_ = error.what();
    }
  }
}

Replay* Restore::poll() {
  if (next_ < claim_ && failure_.empty()) return nullptr;
  reading_.reset();
  if (from_ != 0 && (!failure_.empty() || replay_.is_broken() || replay_.head().offset == kNoOffset)) {
    start(0);
    return nullptr;
  }
  if (!failure_.empty()) throw std::runtime_error(failure_);
  return &replay_;
}

double Restore::progress() const {
  return next_ >= claim_ ? 1 : static_cast<double>(next_ - from_) / static_cast<double>(claim_ - from_);
}

}  // namespace oddline::kafka
