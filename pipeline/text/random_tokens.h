#pragma once

#include <string_view>
#include <vector>

namespace oddline {

// Adds to `found` the parts of `text` that look like a generated secret or a line of a key, though nothing
// names them so. Hexadecimal numbers, UUIDs, short ids in one letter case, names made of words, and whatever
// is labelled as an id or a hash are left alone. Takes linear time.
void find_random_tokens(std::string_view text, std::vector<std::string_view>& found);

// Whether the text ends in "request_id=", "traceId": ", "sha512-" or the like.
bool announces_an_id(std::string_view before);

}  // namespace oddline
