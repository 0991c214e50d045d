#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// The two loops that touch every byte. They pick their vector instructions at run time.
namespace oddline {

// The length of the leading run of printable ASCII and tabs.
std::size_t plain_prefix_length(std::string_view bytes);

// Where the masked runs are in up to 64 bytes of text: one bit for each, somewhere inside it.
struct MaskedRuns {
  std::size_t offset = 0;
  std::uint64_t bits = 0;
};

// A run of letters and digits this long is masked even if it holds no digit.
inline constexpr std::size_t kMaskBlock = 64;

// Copies `text` to `out` with each run of ASCII letters and digits that holds a digit replaced by one '0',
// and returns the new length. `out` needs room for text.size() + kMaskBlock bytes. `runs` needs
// max_mask_blocks(text.size()) entries, and is filled in order of offset until the text is covered.
std::size_t mask_numbers(std::string_view text, char* out, MaskedRuns* runs);

constexpr std::size_t max_mask_blocks(std::size_t text_size) { return 2 * (text_size / kMaskBlock) + 2; }

}  // namespace oddline
