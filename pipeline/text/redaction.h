#pragma once

#include <string>
#include <string_view>

namespace oddline {

inline constexpr std::string_view kRedacted = "[redacted]";

// Replaces passwords, tokens, keys and URL credentials by kRedacted. Returns whether anything changed;
// doing it twice changes nothing more. Thread-safe.
bool redact(std::string& text);

// Log text that may be stored and shown: redacted, and cut to about `limit` bytes.
std::string excerpt(std::string_view text, std::size_t limit);

class PatternSet;
// What redact() looks for.
const PatternSet& secret_patterns();

}  // namespace oddline
