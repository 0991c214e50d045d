#include "pipeline/text/redaction.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <vector>

#include "pipeline/text/ascii.h"
#include "pipeline/text/card_numbers.h"
#include "pipeline/text/cleaning.h"
#include "pipeline/text/diagnoses.h"
#include "pipeline/text/hash.h"
#include "pipeline/text/hex_secrets.h"
#include "pipeline/text/pattern_set.h"
#include "pipeline/text/random_tokens.h"

namespace oddline {
namespace {

using Parts = std::vector<std::string_view>;

constexpr std::size_t kMaxGroups = 8;
constexpr std::size_t kLongestLabel = 32;

void find_matches(const RE2& pattern, std::string_view text, Parts& found) {
  std::array<re2::StringPiece, 1 + kMaxGroups> groups;
  const int count = 1 + pattern.NumberOfCapturingGroups();
  for (std::size_t at = 0; pattern.Match(text, at, text.size(), RE2::UNANCHORED, groups.data(), count);) {
    const re2::StringPiece group = *std::find_if(&groups[1], &groups[count - 1],
                                                 [](re2::StringPiece one) { return one.data() != nullptr; });
    const std::string_view secret(group.data(), group.size());
    const std::size_t begin = secret.data() - text.data();
    if (const std::size_t last = secret.find_last_not_of(" \t\r\n"); last != std::string_view::npos)
      found.push_back(secret.substr(0, last + 1));
    // After an escaped newline, a value runs on into the next one's label: "token=a#012password: b".
    at = std::max<std::size_t>(groups[0].data() - text.data() + 1,
                               begin + secret.size() - std::min(secret.size(), kLongestLabel));
  }
}

bool has_digit(std::string_view text) { return std::ranges::any_of(text, ascii::is_digit); }

// Which digits a part holds must not matter here, since a shape does not tell.
Parts secret_words_in(std::string_view text) {
  Parts secrets;
  for (const int index : secret_patterns().candidates(text)) {
    if (!depends_on_digits(index)) find_matches(secret_patterns()[index], text, secrets);
  }
  std::erase_if(secrets,
                [&](std::string_view value) { return !has_digit(value) && is_diagnosis(text, value); });
  const std::ptrdiff_t named = std::ssize(secrets);
  find_random_tokens(text, secrets);
  secrets.erase(std::remove_if(secrets.begin() + named, secrets.end(), has_digit), secrets.end());
  return secrets;
}

// The parts lie in `text`, and may overlap.
bool replace(std::string& text, Parts& parts) {
  if (parts.empty()) return false;
  std::ranges::sort(parts, {}, &std::string_view::data);
  std::string redacted;
  std::size_t done = 0;
  for (const std::string_view part : parts) {
    const std::size_t begin = part.data() - text.data();
    if (begin > done || redacted.empty()) redacted.append(text, done, begin - done).append(kRedacted);
    done = std::max(done, begin + part.size());
  }
  redacted.append(text, done);
  text.swap(redacted);
  return text != redacted;
}

}  // namespace

bool redact(std::string& text) {
  // A line is shown as a finding, as its title, and before and after the findings around it.
  thread_local constinit std::array<std::uint64_t, 1024> found_clean{};
  const std::uint64_t hash = hash_text(text);
  std::uint64_t& known = found_clean[hash % found_clean.size()];
  if (known == hash) return false;
  Parts secrets;
  for (const int index : secret_patterns().candidates(text))
    find_matches(secret_patterns()[index], text, secrets);
  std::erase_if(secrets, [&](std::string_view value) { return is_diagnosis(text, value); });
  find_random_tokens(text, secrets);
  find_hex_secrets(text, secrets);
  find_card_numbers(text, secrets);
  if (secrets.empty()) known = hash;
  return replace(text, secrets);
}

bool redact_words(std::string& text) {
  Parts secrets = secret_words_in(text);
  return replace(text, secrets);
}

bool names_a_secret(std::string_view key) {
  std::string probe = std::string(key) + "=1234";
  return redact(probe);
}

bool has_secret_words(std::string_view text) { return !secret_words_in(text).empty(); }

std::string excerpt(std::string_view text, std::size_t limit) {
  std::string_view kept = cut_text(text, limit);
  const bool cut = kept.size() < text.size();
  // Half a secret is no longer recognisable, so the cut falls between words if it can.
  if (const std::size_t space = kept.find_last_of(" \n\t\""); cut && space != std::string_view::npos) {
    if (kept.size() - space < 200) kept = kept.substr(0, space);
  }
  std::string shown(kept);
  redact(shown);
  if (cut) shown += " …";
  return shown;
}

}  // namespace oddline
