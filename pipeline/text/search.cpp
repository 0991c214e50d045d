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
  return missing_from(folded, id) == 0;
}

std::uint64_t Search::missing_from(std::string_view folded, std::string_view id) const {
  std::uint64_t missing = 0;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    if (!id.starts_with(parts_[i]) && folded.find(parts_[i]) == std::string_view::npos)
      missing |= std::uint64_t{1} << (i % 64);
  }
  return missing;
}

}  // namespace oddline
