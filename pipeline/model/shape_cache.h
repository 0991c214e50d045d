#pragma once

#include <bitset>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>

#include "pipeline/model/pattern.h"
#include "pipeline/terms/outlines.h"
#include "pipeline/terms/shape_key.h"
#include "pipeline/text/hash.h"

namespace oddline {

// The shortcut that most records take: from a shape straight to its pattern, with no tokenizing.
// It only remembers what the plain path found, and is not stored.
class ShapeCache {
 public:
  Pattern* find(const ShapeKey& key);
  // Starts to load what find() and counting will touch.
  void prefetch(const ShapeKey& key) const {
    const auto found = entries_.find(key.hash);
    if (found == entries_.end() || found->second.pattern == nullptr) return;
    __builtin_prefetch(&found->second.pattern->id);
    __builtin_prefetch(&found->second.pattern->text);
  }

  // The record had these tokens and slots, and so this pattern.
  void remember(const ShapeKey& key, const TokenizedRecord& tokenized,
                const std::vector<std::uint64_t>& slots, Pattern& pattern);

  // Whether a trained model, at this revision, has let pass the like of the record that find() has just
  // found.
  bool has_passed(std::uint64_t revision) const;
  void note_passed(std::uint64_t revision);
  void forget_passes() { passed_at_.clear(); }

  // Words in this slot are masked from now on.
  void forget_slot(std::uint64_t slot);
  void forget_patterns(auto picks) {
    erase_if(entries_, [&](const auto& item) { return item.second.pattern && picks(*item.second.pattern); });
  }
  void clear();

  std::size_t memory_bytes() const {
    return outlines.memory_bytes() + entries_.bucket_count() * (sizeof(Entry) + 9) +
           filters_.capacity() * sizeof(SlotFilter) + passed_at_.bucket_count() * 17;
  }

  Outlines outlines;  // For the records that it misses.

 private:
  // Without a pattern, the shape has codes, and they lead to a second entry.
  struct Entry {
    Pattern* pattern = nullptr;
    ShapeCodes codes;
  };

  // A Bloom filter of the slots in one entry's shape. Look-ups never need it, so it is kept apart.
  struct SlotFilter {
    static constexpr std::size_t kBits = 256;

    void add(std::uint64_t slot) {
      bits.set(slot % kBits).set((slot >> 8) % kBits).set((slot >> 16) % kBits);
    }
    bool may_hold(std::uint64_t slot) const {
      return bits[slot % kBits] && bits[(slot >> 8) % kBits] && bits[(slot >> 16) % kBits];
    }

    std::uint64_t key = 0;
    std::bitset<kBits> bits;
  };

  std::uint64_t found_key_ = 0;  // With its codes, if it has any.
  boost::unordered_flat_map<std::uint64_t, Entry, AlreadyHashed> entries_;
  std::vector<SlotFilter> filters_;
  boost::unordered_flat_map<std::uint64_t, std::uint64_t, AlreadyHashed> passed_at_;
};

}  // namespace oddline
