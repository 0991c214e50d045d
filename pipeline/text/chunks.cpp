#include "pipeline/text/chunks.h"

#include <string>

#include "pipeline/text/cursor.h"
#include "pipeline/text/lexicon.h"

namespace oddline {
namespace {

constexpr std::size_t kLongestWord = 60;
constexpr auto npos = std::string_view::npos;

constexpr bool is_word_byte(char c) { return ascii::is_alnum(c) || c == '_' || ascii::is_beyond(c); }

constexpr ascii::ByteSet in_chunk([](char c) {
  return is_word_byte(c) || std::string_view("-./@+%~\\$").find(c) != npos;
});

bool in_location(char c) {
  return (c > ' ' || ascii::is_beyond(c)) && c != '"' && c != '\'' && c != '>' && c != ']' && c != ')' &&
         c != '|';
}

constexpr bool is_hex_letter(char c) { return ascii::to_lower(c) >= 'a' && ascii::to_lower(c) <= 'f'; }

// Random ids that happen to hold no digit change case far more often than any name does.
bool looks_random(std::string_view word) {
  std::size_t changes = 0;
  for (std::size_t i = 1; i < word.size(); ++i) {
    if (ascii::is_lower(word[i - 1]) && ascii::is_upper(word[i])) ++changes;
  }
  return changes >= 3 && changes * 4 > word.size();
}

}  // namespace

bool starts_chunk(char c) { return is_word_byte(c) || c == '/'; }

std::string_view take_chunk(std::string_view text) {
  Cursor cursor(text);
  cursor.take_word();  // Most chunks end with it, and this is much quicker.
  cursor.take_while(in_chunk);
  // "can't"; and "0:ab:0:cd", where a colon inside an address does not end it.
  while (ascii::is_alnum(cursor.peek(1))) {
    const std::string_view taken = text.substr(0, text.size() - cursor.rest().size());
    const bool apostrophe = cursor.peek() == '\'' && !ascii::is_alnum(cursor.peek(2));
    const auto in_address = [](char c) { return c == '0' || c == ':' || is_hex_letter(c); };
    Cursor ahead = cursor;
    const bool address = cursor.peek() == ':' && std::all_of(taken.begin(), taken.end(), in_address) &&
                         ahead.take_while(in_address).size() > 1 && !ascii::is_alnum(ahead.peek());
    if (!apostrophe && !address) break;
    if (address) cursor = ahead;
    cursor.skip('\'');
    cursor.take_while(in_chunk);
    if (address) break;
  }
  if (text.front() == '/' || cursor.rest().starts_with("://") || cursor.rest().starts_with(":\\")) {
    cursor.take_while(in_location);
  }
  std::string_view chunk = text.substr(0, text.size() - cursor.rest().size());
  while (chunk.size() > 1 && !is_word_byte(chunk.back()) && chunk.back() != '/') chunk.remove_suffix(1);
  return chunk;
}

unsigned contents_of(std::string_view chunk) {
  static constexpr auto kContents = [] {
    std::array<std::uint8_t, 256> contents{};
    for (std::size_t byte = 0; byte < contents.size(); ++byte) {
      const char c = static_cast<char>(byte);
      const auto when = [](bool holds, Content content) { return holds ? unsigned{content} : 0; };
      contents[byte] = when(std::string_view("0@%\\:+~").find(c) != npos, kVariableMark) |
                       when(c == '/' || c == '\\' || c == '@', kLocationMark) | when(c == '/', kSlash) |
                       when(c == '.', kDot) | when(ascii::is_upper(c), kCapital) |
                       when(!is_hex_letter(c), kNoHexLetter) | when(!ascii::is_lower(c), kNoSmallLetter) |
                       when(ascii::is_beyond(c), kBeyondAscii);
    }
    return contents;
  }();
  unsigned holds = 0;
  for (const char c : chunk) holds |= kContents[static_cast<std::uint8_t>(c)];
  return holds;
}

std::string_view word_of_chunk(std::string_view chunk, unsigned holds) {
  if ((holds & kVariableMark) != 0) return {};
  if ((holds & kSlash) != 0 &&
      (chunk.front() == '/' || (holds & kDot) != 0 || chunk.find('/') != chunk.rfind('/')))
    return {};
  if ((holds & kDot) != 0) {
    chunk.remove_prefix(chunk.rfind('.') + 1);
    holds = contents_of(chunk);
    if ((holds & kCapital) == 0 || std::ranges::none_of(chunk, ascii::is_lower)) return {};
  }
  const bool is_hex = chunk.size() >= 6 && (holds & kNoHexLetter) == 0;
  const bool is_random = (holds & kCapital) != 0 && looks_random(chunk);
  return chunk.size() < 2 || chunk.size() > kLongestWord || is_hex || is_random ? std::string_view() : chunk;
}

std::string_view failure_part(std::string_view name) {
  return for_each_part(
      name, [](const std::string& folded) { return folded.size() >= 3 && is_failure_word(folded); });
}

}  // namespace oddline
