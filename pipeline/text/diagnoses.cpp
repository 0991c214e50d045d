#include "pipeline/text/diagnoses.h"

#include <re2/re2.h>

#include <algorithm>
#include <string>

#include "pipeline/text/ascii.h"
#include "pipeline/text/ids.h"
#include "pipeline/text/lexicon.h"
#include "pipeline/text/word_list.h"

namespace oddline {
namespace {

constexpr std::size_t kLongestLead = 160;
constexpr std::size_t kLongestDiagnosis = 16;

// What is said of a secret, or written in its place. Nobody chooses one of these as a password.
constexpr WordList kStates(
    " absent accepted bad blank change changed configured conflict correct denied disabled done empty "
    "enabled eof "
    "error expired "
    "failed false filtered flag forbidden found good hidden incorrect invalid loaded locked malformed masked "
    "match "
    "matched mismatch missing n/a name nil no none not null ok omitted option optional passed pending "
    "present "
    "provided "
    "read-only ready redacted refreshed rejected required reset revoked rotated sanitized set skipped stale "
    "string "
    "succeeded success "
    "successful "
    "true "
    "unavailable unchanged undefined unknown unset unverified updated valid verified wrong yes ");

// What a reason starts with. Some are weak passwords too, so they count only where a sentence goes on.
constexpr WordList kOpeners(
    " a about access account all already also an and argument at authentication authorization because been "
    "being below but by can cannot case certificate cipher client command connect connection context could "
    "couldn't credentials deadline decryption dial did do does due end entry errno exec exit field "
    "file for from get has have header host http i/o identical illegal in inappropriate input instead "
    "insufficient interrupted is it key large least length less long longer lookup may mechanism method "
    "minimum more "
    "must "
    "needs network never now of older on one only open operation or out parameter password permission please "
    "post rate read remote quota request requires resource response rpc same scheme secrets server service "
    "short shorter "
    "should signature similar socket sorry ssl stat status still such system tcp temporary that the there "
    "this "
    "timed "
    "tls to token too unable unexpected unsupported user value verification was weak when will with without "
    "write you your ");

// What the keys are named for that look something up or sort it. Others are named for what they open.
constexpr WordList kLookups(
    " aggregation attribute blob bucket business cache column composite config context correlation "
    "customer dedup dedupe document duplicate entity error event feature field file filter flag foreign "
    "group "
    "grouping hash host idempotency index issue item job label language last locale lock lookup map message "
    "meta metric missing natural next object option order param parent partition preference primary project "
    "property pub public query queue range record request resource route row rule search "
    "setting shard sharding sort source start state table tag target task tenant topic "
    "translation type unique unknown ");

std::string_view unwrapped(std::string_view value) {
  if (value.starts_with("u'") || value.starts_with("b'")) value.remove_prefix(1);
  value.remove_prefix(std::min(value.find_first_not_of("\"'\\[(<{"), value.size()));
  return value.substr(0, value.find_last_not_of("\"'\\])>}.,:") + 1);
}

bool tells_of_failure(std::string_view word) {
  std::string lower(word);
  std::ranges::transform(lower, lower.begin(), ascii::to_lower);
  return std::ranges::all_of(word, ascii::is_letter) && is_failure_word(lower);
}

bool is_state(std::string_view word) { return kStates.has(word) || tells_of_failure(word); }

// A word in small letters, perhaps after a capital, or a short abbreviation.
bool is_word(std::string_view text) {
  static const RE2 word(R"([A-Za-z][a-z]*|[A-Z]{2,5})", RE2::Latin1);
  return text.size() <= kLongestDiagnosis && RE2::FullMatch(text, word);
}

// As "invalid_grant", "AccessDenied", "java.io.IOException" and "ECONNRESET" do.
bool names_an_error(std::string_view name) {
  static const RE2 whole(R"([A-Za-z_./$]+)", RE2::Latin1);
  static const RE2 part(R"(([A-Z]?[a-z]+|[A-Z]+(?:_|$)))", RE2::Latin1);
  if (!RE2::FullMatch(name, whole)) return false;
  for (re2::StringPiece rest(name), word; RE2::FindAndConsume(&rest, part, &word);) {
    if (is_state(ascii::before({word.data(), word.size()}, '_'))) return true;
  }
  return false;
}

// The text before a value. It ends in the value's label.
class Lead {
 public:
  explicit Lead(std::string_view before)
      : text_(before.substr(before.size() - std::min(before.size(), kLongestLead))) {}

  // As "token: " and "password is " are, and "token=", "\"token\": " and "-p " are not.
  bool is_prose() const {
    static const RE2 prose(R"(\w\w:? +$)", RE2::Latin1);
    return text_.ends_with(' ') && matches(prose);
  }

  // What follows "password is", or the bare word, is either the password or something said of it.
  bool may_precede_a_predicate() const {
    static const RE2 verb(R"( (?:is|is now|was|password|community|string) $)", RE2::Latin1);
    return matches(verb);
  }

  // A parser's token is a piece of its input, a test that passed has a name, PAM names the program passwd,
  // and a limit is a count.
  bool is_no_label() const {
    static const RE2 other(
        R"((?:(?:(?i:\b(?:unexpected|unrecognized|illegal|offending|near) token)|--- PASS|\b(?:ch|g|ht|smb)passwd): |)"
        R"(\(passwd:|(?i:\b(?:max|min|num)_?token)["']? ?[:=] ?)$)",
        RE2::Latin1);
    return matches(other);
  }

  bool names_a_lookup_key() const {
    const std::string_view label = label_ending(text_);
    if (!ascii::equals_lower(label, "key")) return false;
    const std::string_view before = text_.substr(0, label.data() - text_.data());
    const bool is_one_name = before.ends_with('_') || before.ends_with('-') || label == "Key";
    return is_one_name && kLookups.has(label_ending(before));
  }

  // A machine makes these secrets, so none is a word or a small number.
  bool names_a_generated_secret() const {
    static const RE2 generated(
        R"((?i)(?:^|[^\w-])(?:token|signature|credentials?|authorization|cookie|key|bearer)(?::| is| is now| was)? +$)",
        RE2::Latin1);
    return matches(generated) && !presents_a_secret();
  }

  // "cannot read the password: " goes on with the reason.
  bool tells_of_failed_step() const {
    static const RE2 step(R"((?i)\b(?:(?:(?:failed|unable) to|cannot|can't|couldn't|could not) [a-z]+|)"
                          R"((?:error|failed|while|when) [a-z]+ing)(?: [a-z_-]+){1,4}: $|)"
                          R"(\b(?:get|fetch|read|load|resolve|reconcile|sync|decrypt)(?:t?ing)? secret: $)",
                          RE2::Latin1);
    return matches(step) && !presents_a_secret();
  }

 private:
  bool presents_a_secret() const {
    static const RE2 presents(R"((?i)\b(?:with|using|and|(?:as|user) [a-z_-]+)(?: [a-z_-]+){1,2}: $)",
                              RE2::Latin1);
    return matches(presents);
  }

  bool matches(const RE2& pattern) const { return RE2::PartialMatch(text_, pattern); }

  std::string_view text_;
};

// Whether more of a sentence follows, and not a field or the end of the line.
bool goes_on(std::string_view after) {
  if (after.starts_with(',')) after.remove_prefix(1);
  if (after.size() < 2 || after[0] != ' ') return false;
  const std::string_view next = ascii::before(after.substr(1, kLongestLead), ' ');
  return !next.empty() && next != "|" && !ascii::has_any<'='>(next);
}

// Values that only say where the secret is kept, or that it was left out.
bool is_stand_in(std::string_view value) {
  static const RE2 stand_in(
      R"(\**|--[a-z-]+(?:=.*)?|\$\{[A-Z_]+|/(?:etc|var|run|home|root|usr|opt|srv|mnt|tmp|app)/[\w./-]+)",
      RE2::Latin1);
  return RE2::FullMatch(value, stand_in);
}

// Whether a reason may start so, where one is expected.
bool starts_a_reason(std::string_view value, bool sentence_goes_on) {
  // Go puts the package first, and HTTP's clients the status.
  static const RE2 source(R"((?:[a-z]+(?:[/.][a-z]+)*|x509|oauth2|asn1|pkcs\d+|http2|s3):|\(?[1-5]\d\d\)?:?)",
                          RE2::Latin1);
  static const RE2 code(R"([45]\d\d|E(?:CONN|NO|ACCES|PERM|TIMED|HOST|NET|PIPE|AI_)[A-Z]*)", RE2::Latin1);
  const std::string_view word = unwrapped(value);
  return names_an_error(word) || RE2::FullMatch(word, code) ||
         (sentence_goes_on && (is_word(word) || RE2::FullMatch(value, source)));
}

}  // namespace

bool is_diagnosis(std::string_view text, std::string_view value) {
  const std::string_view word = unwrapped(value);
  if (is_state(word) || is_stand_in(word)) return true;
  const std::size_t begin = value.data() - text.data();
  const Lead lead(text.substr(0, begin));
  const bool may_be_a_name = word.size() <= kLongestDiagnosis || std::ranges::none_of(word, ascii::is_digit);
  if ((may_be_a_name && lead.names_a_lookup_key()) || lead.is_no_label()) return true;
  if (!lead.is_prose()) return false;
  if (ascii::has_any<'"', '\'', '\\'>(value.substr(0, 2))) return false;
  // Two words are a header's scheme and its secret, or the start of a reason.
  if (const std::string_view first = ascii::before(word, ' '); first != word) {
    const std::string_view second = word.substr(first.size() + 1);
    return first == "Errno" || (lead.tells_of_failed_step() && is_word(first) && is_word(second)) ||
           is_state(first) || (kOpeners.has(first) && (is_state(second) || kOpeners.has(second)));
  }
  const std::string_view after = text.substr(begin + value.size());
  if (after.starts_with("'t ") && is_word(word)) return true;
  const bool sentence_goes_on = goes_on(after);
  if (sentence_goes_on && kOpeners.has(word)) return true;
  const bool expects_reason = lead.names_a_generated_secret() || lead.tells_of_failed_step();
  if (expects_reason && starts_a_reason(value, sentence_goes_on)) return true;
  static const RE2 predicate(R"([a-z]{3,13}(?:ed|ing|ly|ble|ive|ory|ent|ure|ous)|weak|short|long|old)",
                             RE2::Latin1);
  return (expects_reason || lead.may_precede_a_predicate()) && RE2::FullMatch(word, predicate);
}

}  // namespace oddline
