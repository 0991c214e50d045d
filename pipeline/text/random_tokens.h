#pragma once

#include <string_view>
#include <vector>

namespace oddline {

// Adds to `found` the parts of `text` that look like a generated secret or a line of a key, though nothing
// names them so. Hexadecimal numbers, UUIDs, short ids in one letter case, names made of words, and whatever
// is an id by its label or form are left alone. Takes linear time.
void find_random_tokens(std::string_view text, std::vector<std::string_view>& found);

}  // namespace oddline
