#pragma once

#include <array>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace oddline {

inline constexpr std::size_t kContextLines = 3;
inline constexpr std::size_t kContextBytes = 400;

// The last few records of a stream, in memory only, kept without allocating.
class RecentRecords {
 public:
  void add(std::string_view text) {
    Slot& slot = slots_[added_++ % slots_.size()];
    slot.size = std::min(text.size(), slot.bytes.size());
    std::memmove(slot.bytes.data(), text.data(), slot.size);
  }

  // The last `most`, redacted, oldest first.
  std::vector<std::string> excerpts(std::size_t most = kContextLines) const;

 private:
  struct Slot {
    std::size_t size = 0;
    std::array<char, kContextBytes + 4> bytes;  // A little more, so that excerpt() sees the cut.
  };

  std::array<Slot, kContextLines + 1> slots_{};  // A power of two.
  std::size_t added_ = 0;
};

}  // namespace oddline
