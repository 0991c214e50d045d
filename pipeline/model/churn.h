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
    share_ = std::min(1.0, share(record) + 1 / horizon(record));
    last_record_ = record;
  }

  std::uint64_t last_record() const { return last_record_; }

  void fields(auto& field) {
    field(1, share_);
    field(2, last_record_);
  }

 private:
  static double horizon(std::uint64_t record) {
    return std::clamp(static_cast<double>(record) / 4, 50.0, 10'000.0);
  }

  double share_ = 0;
  std::uint64_t last_record_ = 0;
};

}  // namespace oddline
