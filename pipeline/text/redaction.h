#pragma once

#include <string>
#include <string_view>

namespace oddline {

inline constexpr std::string_view kRedacted = "[redacted]";

// Replaces passwords, keys, URL credentials and tokens, named or only random-looking, by kRedacted. Ids,
// and a diagnosis that follows a secret's name, stay. Returns whether anything changed; doing it twice
// changes nothing more. Thread-safe.
bool redact(std::string& text);

// The same for text that only becomes terms. It leaves unnamed tokens that hold a digit: those make no term,
// and records of one shape must be treated alike.
bool redact_words(std::string& text);

// False only if redact_words() would change nothing.
bool has_secret_words(std::string_view text);

// Log text that may be stored and shown: redacted, and cut to about `limit` bytes.
std::string excerpt(std::string_view text, std::size_t limit);

class PatternSet;
// The secrets that redact() knows by a label, a command or their own prefix.
const PatternSet& secret_patterns();
// Whether that one of them tells a secret by its digits. Those make no term, so redact_words() leaves it out.
bool depends_on_digits(int pattern);

// Whether the whole value of a field with this key is a secret.
bool names_a_secret(std::string_view key);

}  // namespace oddline
