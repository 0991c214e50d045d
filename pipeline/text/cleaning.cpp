#include "pipeline/text/cleaning.h"

#include <simdjson.h>
#include <unicode/unistr.h>

namespace oddline {
namespace {

constexpr char kEscape = '\x1b';

// The length of the terminal sequence at the start of `text`: a control sequence, or the escape alone.
std::size_t escape_length(std::string_view text) {
  if (text.size() < 2 || text[1] != '[') return 1;
  std::size_t end = 2;
  while (end < text.size() && text[end] >= '0' && text[end] <= '?') ++end;
  return end < text.size() && text[end] >= '@' && text[end] <= '~' ? end + 1 : end;
}

std::string_view trim_edges(std::string_view text) {
  while (!text.empty() && text.front() == '\0') text.remove_prefix(1);
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  while (!text.empty() && (text.back() == '\r' || text.back() == '\n' || text.back() == '\0')) {
    text.remove_suffix(1);
  }
  return text;
}

}  // namespace

CleanText clean_text(std::string_view bytes, std::string& scratch) {
  CleanText clean{trim_edges(bytes)};
  const bool has_nul = clean.text.find('\0') != std::string_view::npos;
  if (has_nul || clean.text.find(kEscape) != std::string_view::npos) {
    scratch.clear();
    for (std::string_view rest = clean.text; !rest.empty();) {
      if (rest.front() != kEscape && rest.front() != '\0') scratch += rest.front();
      rest.remove_prefix(rest.front() == kEscape ? escape_length(rest) : 1);
    }
    clean = {trim_edges(scratch), has_nul};
  }
  if (!simdjson::validate_utf8(clean.text)) {
    const icu::UnicodeString decoded = icu::UnicodeString::fromUTF8(clean.text);
    scratch.clear();
    clean = {decoded.toUTF8String(scratch), true};
  }
  return clean;
}

std::string_view cut_text(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return text;
  for (int back = 0; back < 3 && limit > 0 && U8_IS_TRAIL(text[limit]); ++back) --limit;
  return text.substr(0, limit);
}

}  // namespace oddline
