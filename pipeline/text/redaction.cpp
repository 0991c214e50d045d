#include "pipeline/text/redaction.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <array>
#include <deque>

#include "pipeline/text/cleaning.h"

namespace oddline {
namespace {

// A value in brackets or quotes, which may be escaped themselves or cut off, or else up to a separator.
// An ampersand separates only before another "name=".
#define ODDLINE_VALUE                                                              \
  R"((?:\[[^\]]*\]?|\{[^}]*\}?|\\"[^"]*"?|[bu]?"(?:[^"\\]|\\.)*"?|[bu]?'[^']*'?|)" \
  R"([^\s"'&]*[^\s"'&,;)}\]](?:&[^\s"'&=]*(?:$|(\s)))?))"
#define ODDLINE_SECRET_NAME                                                                         \
  R"((?:pass(?:word|wd|phrase|code)|(?:\b|_)pass|secret|token|credentials?|signature|session_?id|)" \
  R"((?:api|access|private|secret|account|license|routing|signing|encryption|auth)[_-]?key)\d*)"

// In each, the groups are kept and the rest of the match is the secret.
constexpr std::array kSecrets = {
    R"((?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----).*?(-----END [A-Z ]*-----|$))",
    R"((?i)((?:authorization|cookie)\\?["']?\s*(?:=>|[:=])\s*(?:\[?\\?["'])?)(?:\[redacted\]|\[?(?:[a-z]+ )?[^\s"'\\;]+(?:; ?[^\s"'\\;]+)*))",
    R"((?i)(\bbearer )[\w.~+/=-]{12,})",
    R"((://[^\s:/@]*:)(?:[^\s/]+|\d*[^\s\d/]\S*)(@))",
    R"((\w:)[^\s/@]+(@(?:tcp|unix)\())",
    "(?i)(<[\\w:-]*" ODDLINE_SECRET_NAME ">)[^<]+",
    R"((?i)(\(['"][\w-]*)" ODDLINE_SECRET_NAME R"(['"], *))" ODDLINE_VALUE,
    R"((://)[\w-]{20,}(@))",
    "(?i)(" ODDLINE_SECRET_NAME R"(\\?["']?[ \t]*(?:=>|[:=])[ \t]*))" ODDLINE_VALUE,
    R"((?i)(\s--?[\w-]*)" ODDLINE_SECRET_NAME " +)" ODDLINE_VALUE,
    R"((?i)(\bpwd=|[?&](?:key|sig|auth)=)[^\s"'&;/][^\s"'&;]*)",
    R"((?i)(\b(?:password|identified by) +)'[^']*'?)",
    R"((hooks\.slack\.com/services/)[\w/]+)",
    R"(()\b(?:eyJ[\w-]{8,}\.[\w-]+\.[\w-]*|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}|(?:gh[pousr]|github_pat|npm)_\w{20,}|)"
    R"((?:glpat|xox[abeprs])-[\w-]{10,}|sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{10,}))",
};

// One pass settles the usual line, which has no secret.
const RE2& any_secret() {
  static const RE2 any(fmt::format("(?:{})", fmt::join(kSecrets, ")|(?:")), RE2::Latin1);
  return any;
}

const std::deque<RE2>& each_secret() {
  static const std::deque<RE2> each = [] {
    std::deque<RE2> rules;
    for (const char* secret : kSecrets) rules.emplace_back(secret, RE2::Latin1);
    return rules;
  }();
  return each;
}

}  // namespace

bool redact(std::string& text) {
  if (!RE2::PartialMatch(text, any_secret())) return false;
  const std::string original = text;
  for (const RE2& rule : each_secret()) {
    RE2::GlobalReplace(&text, rule,
                       rule.NumberOfCapturingGroups() == 2 ? R"(\1[redacted]\2)" : R"(\1[redacted])");
  }
  return text != original;
}

std::string excerpt(std::string_view text, std::size_t limit) {
  std::string_view kept = cut_text(text, limit);
  const bool cut = kept.size() < text.size();
  // Half a secret is no longer recognisable, so the cut falls between words if it can.
  if (const std::size_t space = kept.find_last_of(" \n\t\""); cut && space != std::string_view::npos) {
    if (kept.size() - space < 200) kept = kept.substr(0, space);
  }
  std::string shown(kept);
  redact(shown);
  return cut ? shown + " …" : shown;
}

}  // namespace oddline
