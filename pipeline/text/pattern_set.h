#pragma once

#include <re2/filtered_re2.h>

#include <span>
#include <string_view>
#include <vector>

#include "pipeline/text/literal_set.h"

namespace oddline {

// Regular expressions over bytes, for texts that seldom match any. RE2 names the literals that a match must
// hold, and a text without them is never given to it. Thread-safe.
class PatternSet {
 public:
  // Throws std::invalid_argument for a pattern that is wrong, or that can match without a literal of three
  // bytes.
  explicit PatternSet(std::span<const char* const> patterns);

  // The patterns whose literals the text holds. No other can match it. Valid until the thread's next call.
  std::span<const int> candidates(std::string_view text) const;

  int size() const { return patterns_.NumRegexps(); }
  const RE2& operator[](int index) const { return patterns_.GetRE2(index); }

 private:
  re2::FilteredRE2 patterns_;
  LiteralSet literals_;
  std::uint64_t hash_ = 0;  // Of the patterns.
};

}  // namespace oddline
