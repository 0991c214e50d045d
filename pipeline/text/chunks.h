#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "pipeline/text/ascii.h"

// Rules for the pieces of a shape between spaces and punctuation. In a shape, '0' is the only digit.
namespace oddline {

bool starts_chunk(char c);

// The chunk at the start of `text`. A URL or an absolute path is one chunk, whatever punctuation it holds.
std::string_view take_chunk(std::string_view text);

// The sorts of byte that a chunk holds, as bits.
enum Content : std::uint8_t {
  kVariableMark = 1,  // No word has one.
  kLocationMark = 2,  // Of a path or a mail address.
  kSlash = 4,
  kDot = 8,
  kCapital = 16,
  kNoHexLetter = 32,
  kNoSmallLetter = 64,
  kBeyondAscii = 128,
};
unsigned contents_of(std::string_view chunk);

// The word that an ASCII chunk stands for: itself, or the last part of a qualified class name.
// Empty if it is a variable: a number, id, path, host name or address. `holds` is its contents_of().
std::string_view word_of_chunk(std::string_view chunk, unsigned holds);

// Calls visit(folded) for each word of a name such as "query_wait_timeout" or "SocketException", until that
// returns true. Returns the word at which it did, as it is spelt.
std::string_view for_each_part(std::string_view name, auto visit) {
  std::string folded;
  for (std::size_t begin = 0, end = 0; begin < name.size(); begin = std::max(end, begin + 1)) {
    folded.clear();
    for (end = begin; end < name.size() && (ascii::is_letter(name[end]) || name[end] == '\''); ++end) {
      const bool starts_part =
          end > begin && ascii::is_upper(name[end]) &&
          (ascii::is_lower(name[end - 1]) || (end + 1 < name.size() && ascii::is_lower(name[end + 1])));
      if (starts_part) break;
      folded += ascii::to_lower(name[end]);
    }
    if (!folded.empty() && visit(folded)) return name.substr(begin, end - begin);
  }
  return {};
}

// The first such word that is a failure word.
std::string_view failure_part(std::string_view name);

}  // namespace oddline
