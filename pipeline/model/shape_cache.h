#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>

#include "pipeline/model/slots.h"
#include "pipeline/terms/shape.h"
#include "pipeline/terms/tokenizer.h"

namespace oddline {

struct Pattern;

// The shortcut that most records take: from a shape straight to its pattern, with no tokenizing.
// It only remembers what the plain path found, and is not stored.
class ShapeCache {
 public:
  Pattern* find(const Record& record);

  // The record last passed to find() had these tokens and slots, and so this pattern.
  void remember(const TokenizedRecord& tokenized, const std::vector<std::uint64_t>& slots, Pattern& pattern);

  // Words in this slot are masked from now on.
  void forget_slot(std::uint64_t slot);
  void forget_patterns(auto picks) {
    erase_if(entries_, [&](const auto& item) { return item.second.pattern && picks(*item.second.pattern); });
  }
  void clear() { entries_.clear(); }

  std::size_t memory_bytes() const { return entries_.bucket_count() * (sizeof(Entry) + 9); }

 private:
  // Without a pattern, the shape has codes, and they lead to a second entry.
  struct Entry {
    Pattern* pattern = nullptr;
    std::uint16_t codes = 0;
    std::array<std::uint16_t, kMaxCodes> code_ordinals{};
    SlotFilter slots;
  };

  std::uint64_t key_with_codes(const Entry& entry) const;

  Shape shape_;
  std::uint64_t key_ = 0;
  boost::unordered_flat_map<std::uint64_t, Entry, AlreadyHashed> entries_;
};

}  // namespace oddline
