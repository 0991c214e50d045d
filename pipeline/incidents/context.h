#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace oddline {

inline constexpr std::size_t kContextLines = 3;
inline constexpr std::size_t kContextBytes = 400;

// The last few records of a stream, in memory only, kept without allocating.
class RecentRecords {
 public:
  RecentRecords() = default;
  RecentRecords(const RecentRecords&) = delete;
  RecentRecords& operator=(const RecentRecords&) = delete;

  // The text must last until own() is called.
  void add(std::string_view text) { texts_[added_++ % kSlots] = text; }
  // Copies the few that are still wanted, at the end of a batch.
  void own();

  // The last `most`, redacted, oldest first.
  std::vector<std::string> excerpts(std::size_t most = kContextLines) const;

 private:
  static constexpr std::size_t kSlots = kContextLines + 1;  // A power of two.

  std::array<std::string_view, kSlots> texts_;
  std::array<std::array<char, kContextBytes + 4>, kSlots>
      copies_{};  // A little more, so that excerpt() sees the cut.
  std::size_t owned_ = 0;
  std::size_t added_ = 0;
};

}  // namespace oddline
