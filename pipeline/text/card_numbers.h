#pragma once

#include <string_view>
#include <vector>

namespace oddline {

// Adds to `found` the numbers in `text`, whole or in groups, that have the prefix, length and check digit of
// a payment card, and are not labelled as ids. Takes linear time.
void find_card_numbers(std::string_view text, std::vector<std::string_view>& found);

}  // namespace oddline
