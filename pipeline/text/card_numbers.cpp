#include "pipeline/text/card_numbers.h"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "pipeline/text/ascii.h"
#include "pipeline/text/ids.h"

namespace oddline {
namespace {

constexpr std::size_t kGroup = 4;
constexpr std::size_t kShortestNumber = 14;

bool passes_luhn_check(std::string_view number) {
  int sum = 0;
  bool doubled = false;
  for (const char c : std::views::reverse(number)) {
    if (!ascii::is_digit(c)) continue;
    const int value = (c - '0') * (doubled ? 2 : 1);
    sum += value / 10 + value % 10;
    doubled = !doubled;
  }
  return sum % 10 == 0;
}

// "order_id=" does that, but "payment " may stand before a card.
bool is_called_an_id(std::string_view before) {
  static const RE2 label(R"((?i)(?:id|trace|span)\W{1,4}$)", RE2::Latin1);
  return announces_an_id(before) && RE2::PartialMatch(before, label);
}

bool continues_a_name_or_number(std::string_view before) {
  if (before.ends_with('-')) return before.size() < 2 || !ascii::is_letter(before[before.size() - 2]);
  return before.ends_with('.') || before.ends_with('_') ||
         (!before.empty() && ascii::is_letter(before.back()));
}

// The card number that the text starts with, if any.
std::string_view card_number_starting(std::string_view text) {
  static const RE2 card(
      R"(^((?:4\d\d\d|5[1-5]\d\d|2[2-7]\d\d|35\d\d|6[02-57]\d\d)(?:\d{12}|(?:[ +-]\d{4}){3})|)"
      R"(3[47]\d\d[ -]?\d{6}[ -]?\d{5}|3[068]\d\d[ -]?\d{6}[ -]?\d{4})(?:$|[^\w.-]|[.-](?:$|\W)))",
      RE2::Latin1);
  re2::StringPiece match;
  if (!RE2::PartialMatch(text, card, &match)) return {};
  const std::string_view number(match.data(), match.size());
  return passes_luhn_check(number) ? number : std::string_view();
}

}  // namespace

void find_card_numbers(std::string_view text, std::vector<std::string_view>& found) {
  const auto in_number = [&](std::size_t at) {
    return ascii::is_digit(text[at]) || ascii::is_digit(text[at + 1]);
  };
  // A number's first group has a digit at one of these places.
  for (std::size_t at = kGroup - 1; at + 2 * kGroup + 1 < text.size(); at += kGroup) {
    if (!ascii::is_digit(text[at]) || !in_number(at + kGroup) || !in_number(at + 2 * kGroup)) continue;
    std::size_t begin = at;
    while (begin > 0 && ascii::is_digit(text[begin - 1])) --begin;
    while (at < text.size() && ascii::is_digit(text[at])) ++at;
    const bool is_grouped = at - begin == kGroup && text.size() - at > kGroup &&
                            ascii::is_digit(text[at + 3]) && ascii::is_digit(text[at + kGroup]);
    if ((!is_grouped && at - begin < kShortestNumber) || text[begin] < '2' || text[begin] > '6') continue;
    if (continues_a_name_or_number(text.substr(0, begin))) continue;
    const std::string_view number = card_number_starting(text.substr(begin));
    if (!number.empty() && !is_called_an_id(text.substr(0, begin))) found.push_back(number);
  }
}

}  // namespace oddline
