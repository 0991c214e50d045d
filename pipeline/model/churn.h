#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace oddline {

// The recent share of a stream's records that did something, such as bring a new word. It looks back
// over a fixed part of a young stream's life, so the rush of new words at the start soon stops counting.
class Churn {
 public:
  // `record` is the stream's count of records, which never goes back.
  double share(std::uint64_t record) const {
    return share_ *
           std::exp(-static_cast<double>(record - last_record_) / horizon((record + last_record_) / 2));
  }

  void note(std::uint64_t record) {
    burst_ = record - last_record_ <= kBurstGap ? burst_ + 1 : 1;
    const double weight = burst_ > kLongestBurst ? 1 : 1 / static_cast<double>(burst_);
    share_ = std::min(1.0, share(record) + weight / std::max(kFewestRecords, horizon(record)));
    last_record_ = record;
  }

  std::uint64_t last_record() const { return last_record_; }

  void fields(auto& field) {
    field(1, share_);
    field(2, last_record_);
    field(3, burst_);
  }

 private:
  // A start-up or a crash says many new things at once, and must not make the stream deaf to the next one.
  // So each record of a burst counts less than the one before, until the burst is too long to be an event.
  static constexpr std::uint64_t kBurstGap = 20;
  static constexpr std::uint64_t kLongestBurst = 300;
  // One event in a short log is no evidence of a high share.
  static constexpr double kFewestRecords = 1000;

  static double horizon(std::uint64_t record) {
    return std::clamp(static_cast<double>(record) / 4, 50.0, 10'000.0);
  }

  double share_ = 0;
  std::uint64_t last_record_ = 0;
  std::uint64_t burst_ = 0;
};

}  // namespace oddline
