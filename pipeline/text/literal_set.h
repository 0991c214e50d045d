#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/text/ascii.h"

namespace oddline {

// Finds any of many strings in a text that seldom holds one, whatever the case of its ASCII letters. It looks
// up a few bytes at every so many places: the longer the shortest string, the fewer places. Thread-safe.
class LiteralSet {
 public:
  static constexpr int kShortest = 3;

  // They are in lower case, and none is shorter than kShortest.
  explicit LiteralSet(std::vector<std::string> literals = {});

  // Calls stop(place, index) for each literal in the text until that returns true, and returns whether it
  // did.
  bool search(std::string_view text, auto stop) const {
    const auto may_hold = [followers = followers_.data(), mixer = mixer_](std::uint64_t bytes,
                                                                          std::uint64_t follower) {
      return (followers[slot_of(bytes, mixer)] >> follower % 8 & 1U) != 0;
    };
    std::size_t at = 0;
    if (text.size() >= 8) {
      const char* const after_sample = text.data() + sample_bytes_;
      const auto may_hold_at = [&](std::size_t place) {
        return may_hold(load({&text[place], 8}), static_cast<std::uint8_t>(after_sample[place]));
      };
      for (const std::size_t stride = stride_, end = text.size() - 8; at <= end; at += stride) {
        // Short literals leave no place out, so this is where the time goes.
        while (stride == 1 && at + 4 <= end && !may_hold_at(at) && !may_hold_at(at + 1) &&
               !may_hold_at(at + 2) && !may_hold_at(at + 3))
          at += 4;
        if (may_hold_at(at) && look(text, at, load({&text[at], 8}), stop)) [[unlikely]]
          return true;
      }
    }
    const std::size_t last = text.size() - std::min<std::size_t>(text.size(), 8);
    const std::uint64_t ending = text.size() >= 8 ? load({&text[last], 8}) : load(text);
    for (; at + sample_bytes_ <= text.size(); at += stride_) {
      const std::uint64_t bytes = ending >> 8 * (at - last);
      if (may_hold(bytes, bytes >> 8 * sample_bytes_) && look(text, at, bytes, stop)) [[unlikely]]
        return true;
    }
    return false;
  }

  std::size_t size_of(int index) const { return literals_[index].size(); }

 private:
  // The bytes at one offset of one literal. Those of a few neighbouring slots form a list.
  struct Piece {
    std::uint64_t sample = 0;
    std::uint32_t next = 0;
    std::uint32_t offset = 0;
    int literal = 0;
  };

  [[gnu::noinline]] bool look(std::string_view text, std::size_t at, std::uint64_t bytes, auto& stop) const {
    const std::uint64_t sample = sample_of(bytes);
    for (std::uint32_t next = table_[slot_of(sample, mixer_) / kSlotsPerList]; next != 0;
         next = pieces_[next].next) {
      const Piece& piece = pieces_[next];
      if (piece.sample != sample || piece.offset > at) continue;
      const std::string& literal = literals_[piece.literal];
      const std::size_t place = at - piece.offset;
      if (ascii::equals_lower(text.substr(place, literal.size()), literal) && stop(place, piece.literal))
        return true;
    }
    return false;
  }

  // Up to eight bytes as a number, lowest first.
  static std::uint64_t load(std::string_view bytes) {
    static_assert(std::endian::native == std::endian::little);
    std::uint64_t number = 0;
    if (!bytes.empty()) std::memcpy(&number, bytes.data(), bytes.size());
    return number;
  }
  std::uint64_t sample_of(std::uint64_t bytes) const { return (bytes | kCaseBits) & sample_mask_; }
  static std::size_t slot_of(std::uint64_t bytes, std::uint64_t mixer) {
    return (bytes | kCaseBits) * mixer >> (64 - kSlotBits);
  }

  static constexpr int kSlotBits = 14;
  static constexpr std::size_t kSlotsPerList = 4;
  static constexpr std::uint64_t kCaseBits = 0x2020202020202020;

  std::vector<std::string> literals_;
  std::size_t sample_bytes_ = 0;
  std::uint64_t sample_mask_ = 0;
  std::uint64_t mixer_ = 0;  // It ends in so many zeros that only a sample's bytes reach the product.
  std::size_t stride_ = 0;
  std::vector<std::uint32_t> table_;     // Places in `pieces_`, whose first stands for none.
  std::vector<std::uint8_t> followers_;  // For each slot, the bytes that may follow its samples, modulo 8.
  std::vector<Piece> pieces_;
};

}  // namespace oddline
