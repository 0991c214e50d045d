#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace oddline {

// The text without its letter case, in any script.
std::string fold_case(std::string_view text);

// What a person types to find something: words that must all occur, in any order and letter case. Words in
// double quotes must occur side by side.
class Search {
 public:
  explicit Search(std::string_view typed);

  bool empty() const { return parts_.empty(); }
  // `folded` has been through fold_case(). A word may also be the start of `id`.
  bool matches(std::string_view folded, std::string_view id = "") const;
  // A bit for each word that is not in the text, so that several texts can be searched as one.
  std::uint64_t missing_from(std::string_view folded, std::string_view id = "") const;

 private:
  std::vector<std::string> parts_;
};

}  // namespace oddline
