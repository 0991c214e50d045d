#include "pipeline/text/pattern_set.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <stdexcept>

#include "pipeline/text/hash.h"

namespace oddline {

PatternSet::PatternSet(std::span<const char* const> patterns) : patterns_(LiteralSet::kShortest) {
  for (const char* pattern : patterns) {
    if (int index = 0; patterns_.Add(pattern, RE2::Latin1, &index) != RE2::NoError)
      throw std::invalid_argument(std::string("not a pattern: ") + pattern);
    hash_ = hash_text(pattern, hash_);
  }
  std::vector<std::string> literals;
  patterns_.Compile(&literals);
  literals_ = LiteralSet(std::move(literals));
  std::vector<int> unfiltered;
  patterns_.AllPotentials({}, &unfiltered);
  if (!unfiltered.empty())
    throw std::invalid_argument(std::string("no literal in ") + patterns[unfiltered.front()]);
}

std::span<const int> PatternSet::candidates(std::string_view text) const {
  boost::container::small_vector<int, 32> found;
  std::uint64_t key = hash_;
  literals_.search(text, [&](std::size_t, int literal) {
    if (std::ranges::find(found, literal) != found.end()) return false;
    found.push_back(literal);
    key = hash_pair(key, literal);
    return false;
  });
  if (found.empty()) return {};
  // RE2 takes longer over this than the search does, and a log has the same few literals again and again.
  constexpr std::size_t kMostAnswers = 1024;
  thread_local boost::unordered_flat_map<std::uint64_t, std::vector<int>, AlreadyHashed> answers;
  if (answers.size() >= kMostAnswers) answers.clear();
  const auto [answer, is_new] = answers.try_emplace(key);
  if (is_new) patterns_.AllPotentials({found.begin(), found.end()}, &answer->second);
  return answer->second;
}

}  // namespace oddline
