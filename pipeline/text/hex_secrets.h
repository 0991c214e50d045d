#pragma once

#include <string_view>
#include <vector>

namespace oddline {

// Adds to `found` the hexadecimal parts of `text` that may be secret: what auditd has encoded, and each run
// of 128 bits or more that nothing calls an id or a digest. Such a run is as likely a commit, a container or
// a trace as a key, so its first digits are left, which are enough to look it up. Takes linear time.
void find_hex_secrets(std::string_view text, std::vector<std::string_view>& found);

}  // namespace oddline
