#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <vector>

#include "pipeline/time.h"

namespace oddline {

// Sorts, and keeps no more than `limit`.
template <class T>
void keep_first(std::vector<T>& items, std::size_t limit, auto precedes) {
  const auto end = items.begin() + static_cast<std::ptrdiff_t>(std::min(limit, items.size()));
  std::partial_sort(items.begin(), end, items.end(), precedes);
  items.erase(end, items.end());
}

// A full table drops its rarest quarter. Among equally rare entries the newest go first, so a flood of
// words that never repeat displaces only itself; old entries leave by fading.
using EvictionRank = std::tuple<double, Duration, std::uint64_t>;

inline EvictionRank eviction_rank(double frequency, Time last_seen, std::uint64_t id) {
  return {frequency, Time{} - last_seen, id};
}

// Entries of `table` whose rank(id, entry) is below the result are to go.
EvictionRank eviction_cut(const auto& table, std::size_t limit, auto rank) {
  std::vector<EvictionRank> ranks;
  ranks.reserve(table.size());
  for (const auto& [id, entry] : table) ranks.push_back(rank(id, entry));
  const auto cut =
      ranks.end() - static_cast<std::ptrdiff_t>(std::clamp<std::size_t>(limit * 3 / 4, 1, ranks.size()));
  std::nth_element(ranks.begin(), cut, ranks.end());
  return *cut;
}

}  // namespace oddline
