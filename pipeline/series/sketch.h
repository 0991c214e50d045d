#pragma once

#include <cstdint>
#include <vector>

namespace oddline {

// The quantiles of some values, each within 3%, in bounded memory. It is DDSketch (Masson, Rim and Lee, VLDB
// 2019): buckets of equal ratio, of which the lowest are merged when there are too many.
class Sketch {
 public:
  void add(double value) { add_to(index_of(value), 1); }
  void merge(const Sketch& other);
  // It must hold a value.
  double quantile(double share) const;
  double count() const { return count_; }
  double count_above(double value) const;
  // Gives what it holds half its weight. No bucket is emptied, so the extremes stay known.
  void halve();

  std::size_t memory_bytes() const { return buckets_.capacity() * sizeof(Bucket); }
  void fields(auto& field) {
    field(1, count_);
    field(2, buckets_);
  }

 private:
  struct Bucket {
    std::int32_t index = 0;  // It has the sign of its values.
    std::uint32_t count = 0;

    void fields(auto& field) {
      field(1, index);
      field(2, count);
    }
  };

  static std::int32_t index_of(double value);
  void add_to(std::int32_t index, std::uint32_t count);

  std::uint32_t count_ = 0;
  std::vector<Bucket> buckets_;  // In order of index.
};

}  // namespace oddline
