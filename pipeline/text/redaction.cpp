#include "pipeline/text/redaction.h"

#include <re2/re2.h>

#include <array>

#include "pipeline/text/cleaning.h"
#include "pipeline/text/pattern_set.h"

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

}  // namespace

const PatternSet& secret_patterns() {
  static const PatternSet patterns(kSecrets);
  return patterns;
}

bool redact(std::string& text) {
  const PatternSet& rules = secret_patterns();
  if (!rules.any_matches(text)) return false;
  const std::string original = text;
  for (int i = 0; i < rules.size(); ++i) {
    RE2::GlobalReplace(&text, rules[i],
                       rules[i].NumberOfCapturingGroups() == 2 ? R"(\1[redacted]\2)" : R"(\1[redacted])");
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
