#include "pipeline/series/sketch.h"

#include <algorithm>
#include <cmath>

namespace oddline {
namespace {

constexpr float kLogRatio = 0.06F;  // Of each bucket's bounds.
constexpr float kLogOfLeast = -24;  // Anything smaller counts as zero.
constexpr std::size_t kMostBuckets = 256;

}  // namespace

std::int32_t Sketch::index_of(double value) {
  const float place =
      (std::log(static_cast<float>(std::clamp(std::abs(value), 1e-30, 1e30))) - kLogOfLeast) / kLogRatio;
  const auto index = static_cast<std::int32_t>(std::max(0.0F, place + 0.5F));
  return value < 0 ? -index : index;
}

void Sketch::add_to(std::int32_t index, std::uint32_t count) {
  // lower_bound(), without the branches that random values make unpredictable.
  auto bucket = buckets_.begin();
  for (std::ptrdiff_t left = std::ssize(buckets_); left > 0; left /= 2)
    bucket += (left - left / 2) & -static_cast<std::ptrdiff_t>(bucket[left / 2].index < index);
  if (bucket == buckets_.end() || bucket->index != index) bucket = buckets_.insert(bucket, {index});
  bucket->count += count;
  count_ += count;
  if (buckets_.size() <= kMostBuckets) return;
  buckets_[1].count += buckets_[0].count;
  buckets_.erase(buckets_.begin());
}

void Sketch::merge(const Sketch& other) {
  for (const Bucket& bucket : other.buckets_) add_to(bucket.index, bucket.count);
}

double Sketch::quantile(double share) const {
  double below = share * (count_ - 1);
  const auto bucket = std::find_if(buckets_.begin(), buckets_.end() - 1, [&](const Bucket& each) {
    below -= each.count;
    return below < 0;
  });
  if (bucket->index == 0) return 0;
  return std::copysign(std::exp(std::abs(bucket->index) * double{kLogRatio} + kLogOfLeast), bucket->index);
}

double Sketch::count_above(double value) const {
  const std::int32_t index = index_of(value);
  double count = 0;
  for (const Bucket& bucket : buckets_) count += bucket.index > index ? bucket.count : 0;
  return count;
}

void Sketch::halve() {
  count_ = 0;
  for (Bucket& bucket : buckets_) count_ += bucket.count -= bucket.count / 2;
}

}  // namespace oddline
