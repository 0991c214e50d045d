#include "pipeline/text/search.h"

#include <re2/re2.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "pipeline/text/ascii.h"

namespace oddline {

std::string fold_case(std::string_view text) {
  if (std::ranges::none_of(text, ascii::is_beyond)) {
    std::string lower(text);
    for (char& c : lower) c = ascii::to_lower(c);
    return lower;
  }
  std::string folded;
  return icu::UnicodeString::fromUTF8(text).foldCase().toUTF8String(folded);
}

Search::Search(std::string_view typed) {
  // Quotes inside a word, as in "status":500, are part of it.
  static const RE2 kPart(R"re("([^"]+)"(?:\s|$)|(\S+))re");
  const std::string folded = fold_case(typed);
  re2::StringPiece rest(folded);
  for (std::string phrase, word; RE2::FindAndConsume(&rest, kPart, &phrase, &word);)
    parts_.push_back(phrase + word);
}

bool Search::matches(std::string_view folded, std::string_view id) const {
  return std::ranges::all_of(parts_, [&](const std::string& part) {
    return id.starts_with(part) || folded.find(part) != std::string_view::npos;
  });
}

}  // namespace oddline
