#include "pipeline/text/pattern_set.h"

#include <algorithm>
#include <stdexcept>

#include "pipeline/text/ascii.h"

namespace oddline {
namespace {

constexpr int kShortestLiteral = 3;

// The last three bytes, with letter case ignored.
class Window {
 public:
  void add(char byte) { bytes_ = bytes_ << 8U | static_cast<std::uint8_t>(byte); }
  std::uint16_t hash() const { return ((bytes_ | 0x202020U) << 8U) * 0x9e3779b1U >> 16U; }

 private:
  std::uint32_t bytes_ = 0;
};

}  // namespace

PatternSet::PatternSet(std::span<const char* const> patterns) : patterns_(kShortestLiteral) {
  for (const char* pattern : patterns) {
    if (int index = 0; patterns_.Add(pattern, RE2::Latin1, &index) != RE2::NoError)
      throw std::invalid_argument(std::string("not a pattern: ") + pattern);
  }
  patterns_.Compile(&literals_);
  std::vector<int> unfiltered;
  patterns_.AllPotentials({}, &unfiltered);
  if (!unfiltered.empty())
    throw std::invalid_argument(std::string("no literal in ") + patterns[unfiltered.front()]);
  for (int literal = 0; literal < std::ssize(literals_); ++literal) {
    Window start;
    for (const char byte : literals_[literal].substr(0, kShortestLiteral)) start.add(byte);
    may_start_literal_.set(start.hash());
    literals_by_start_[start.hash()].push_back(literal);
  }
}

std::vector<int> PatternSet::literals_in(std::string_view text) const {
  std::vector<int> found;
  Window window;
  for (std::size_t end = 1; end <= text.size(); ++end) {
    window.add(text[end - 1]);
    if (!may_start_literal_[window.hash()] || end < kShortestLiteral) [[likely]]
      continue;
    for (const int literal : literals_by_start_.at(window.hash())) {
      const std::string& wanted = literals_[literal];
      if (ascii::equals_lower(text.substr(end - kShortestLiteral, wanted.size()), wanted) &&
          std::ranges::find(found, literal) == found.end())
        found.push_back(literal);
    }
  }
  return found;
}

bool PatternSet::any_matches(std::string_view text) const {
  const std::vector<int> literals = literals_in(text);
  return !literals.empty() && patterns_.FirstMatch(text, literals) >= 0;
}

}  // namespace oddline
