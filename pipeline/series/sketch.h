#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "pipeline/state/members.h"

namespace oddline {

// The quantiles of some values, each within 3%, in bounded memory. It is DDSketch (Masson, Rim and Lee, VLDB
// 2019): buckets of equal ratio, of which the lowest are merged when there are too many.
class Sketch {
 public:
  void add(double value, std::uint32_t times = 1) { add_to(index_of(value), times); }
  void merge(const Sketch& other) {
    for (const Bucket& bucket : other.buckets_) add_to(bucket.index, bucket.count);
  }
  // Gives what it holds half its weight. No bucket is emptied, so the extremes stay known.
  void halve() {
    count_ = 0;
    for (Bucket& bucket : buckets_) count_ += bucket.count -= bucket.count / 2;
  }

  // It must hold a value.
  double quantile(double share) const {
    double below = share * (count_ - 1);
    const auto bucket = std::find_if(buckets_.begin(), buckets_.end() - 1,
                                     [&](const Bucket& each) { return (below -= each.count) < 0; });
    if (bucket->index == 0) return 0;
    return std::copysign(std::exp(std::abs(bucket->index) * double{kLogRatio} + kLogOfLeast), bucket->index);
  }
  double count() const { return count_; }
  double count_above(double value) const {
    double count = 0;
    for (const std::int32_t index = index_of(value); const Bucket& bucket : buckets_)
      count += bucket.index > index ? bucket.count : 0;
    return count;
  }

  std::size_t memory_bytes() const { return buckets_.capacity() * sizeof(Bucket); }
  void fields(auto& field) { number_in_order(field, count_, buckets_); }

 private:
  static constexpr float kLogRatio = 0.06F;  // Of each bucket's bounds.
  static constexpr float kLogOfLeast = -24;  // Anything smaller counts as zero.
  static constexpr std::size_t kMostBuckets = 256;

  struct Bucket {
    std::int32_t index = 0;  // It has the sign of its values.
    std::uint32_t count = 0;

    void fields(auto& field) { number_in_order(field, index, count); }
  };

  static std::int32_t index_of(double value) {
    const float logarithm = std::log(static_cast<float>(std::clamp(std::abs(value), 1e-30, 1e30)));
    const auto index =
        static_cast<std::int32_t>(std::max(0.0F, (logarithm - kLogOfLeast) / kLogRatio + 0.5F));
    return value < 0 ? -index : index;
  }

  void add_to(std::int32_t index, std::uint32_t count) {
    auto bucket = std::ranges::lower_bound(buckets_, index, {}, &Bucket::index);
    if (bucket == buckets_.end() || bucket->index != index) bucket = buckets_.insert(bucket, {index});
    bucket->count += count;
    count_ += count;
    if (buckets_.size() <= kMostBuckets) return;
    buckets_[1].count += buckets_[0].count;
    buckets_.erase(buckets_.begin());
  }

  std::uint32_t count_ = 0;
  std::vector<Bucket> buckets_;  // In order of index.
};

}  // namespace oddline
