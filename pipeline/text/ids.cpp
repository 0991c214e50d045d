#include "pipeline/text/ids.h"

#include <re2/re2.h>

#include <algorithm>

#include "pipeline/text/ascii.h"
#include "pipeline/text/word_list.h"

namespace oddline {
namespace {

constexpr std::size_t kLongestGap = 8;
constexpr std::size_t kLongestIdLabel = 32;
constexpr std::size_t kLongestIdLead = 160;
constexpr std::size_t kKsuidSize = 27;
constexpr std::size_t kUuidDigits = 32;
// Services put the kind of object before an id, and the kind of key before a secret, which is longer.
constexpr std::size_t kLongestPrefixedId = 28;

// Names of ids and digests, and of things that are known by an id.
constexpr WordList kIdNames(
    " account artifact batch blob boot build charge checksum chunk cluster commit conversation "
    "correlation "
    "customer "
    "deployment device digest document domain etag event execution fingerprint guid hash id incident "
    "instance "
    "integrity invoice job machine md node object order org organization owner parent payment pod project "
    "ref reference "
    "req "
    "replica request rev revision run sha snapshot span subscription task tenant thumbprint trace "
    "transaction tx txn "
    "uid upload "
    "user uuid version volume workflow workspace ");
constexpr WordList kNotIdNames(
    " android avoid did forbid hybrid invalid paid rapid said sessid sessionid sid ssid valid void ");
constexpr WordList kSecretNames(
    " access ak api apikey auth bearer code cookie credential dev invite key live otp pass password pat priv "
    "private prod pw refresh reset rk sec secret sess session sid sig signature sk test tk tok token whsec ");

std::string_view last(std::string_view text, std::size_t size) {
  return text.substr(text.size() - std::min(text.size(), size));
}

std::string_view text_before(std::string_view text, std::string_view part) {
  return text.substr(0, part.data() - text.data());
}

bool hints_at_a_secret(std::string_view before) {
  const std::string_view label = label_ending(before);
  return kSecretNames.has(label) ||
         (label.ends_with('s') && kSecretNames.has(label.substr(0, label.size() - 1)));
}

// As "ch_3Nx…" is. The token may or may not include the prefix.
bool is_prefixed_id(std::string_view text, std::string_view token) {
  static const RE2 prefix(R"((?:^|[^\w+-])([a-z]{2,10})_$)", RE2::Latin1);
  const std::string_view body = token.substr(token.rfind('_') + 1);
  if (body.size() > kLongestPrefixedId || !std::ranges::all_of(body, ascii::is_alnum)) return false;
  const std::string_view before = text_before(text, body);
  re2::StringPiece kind;
  return before.ends_with('_') && RE2::PartialMatch(last(before, kLongestIdLabel), prefix, &kind) &&
         kind.data() <= token.data() && !kSecretNames.has({kind.data(), kind.size()}) &&
         !hints_at_a_secret(text.substr(0, kind.data() - text.data()));
}

// Its first digit is part of a time, and stays below 5 until 2033.
bool is_ksuid(std::string_view token) {
  return token.size() == kKsuidSize && token[0] >= '0' && token[0] < '5' &&
         std::ranges::all_of(token, ascii::is_alnum);
}

// A request's tag in brackets, the end of an access line, or OpenStack's places for a user and a project:
// after the request's id, and between an API's version and the rest of a path.
bool stands_where_ids_do(std::string_view before, std::string_view run, std::string_view after) {
  static const RE2 context(R"(\breq-[\da-f-]{36}(?: [\w-]+){0,4} $)", RE2::Latin1);
  static const RE2 status(R"( [1-5]\d\d $)", RE2::Latin1);
  static const RE2 version(R"(/v[23](?:\.\d)?/$)", RE2::Latin1);
  if (before.ends_with(' ') && RE2::PartialMatch(before, context)) return true;
  if (run.size() != kUuidDigits) return false;
  if (after.starts_with('/')) return RE2::PartialMatch(before, version);
  return ((before.ends_with('[') && after.starts_with(']')) ||
          (after.empty() && RE2::PartialMatch(before, status))) &&
         !hints_at_a_secret(before);
}

}  // namespace

std::string_view label_ending(std::string_view before) {
  static constexpr ascii::ByteSet in_gap(
      [](char c) { return std::string_view(" =:\"'\\_-[(</#").find(c) != std::string_view::npos; });
  before = last(before, kLongestIdLabel);
  if (before.ends_with(" u'")) before.remove_suffix(2);  // As Python 2 quotes text.
  std::size_t end = before.size();
  while (end > 0 && in_gap(before[end - 1])) --end;
  while (end > 0 && ascii::is_digit(before[end - 1])) --end;
  if (end > 0 && before[end - 1] == '-') --end;  // As in "SHA-256".
  if (end == 0 || before.size() - end > kLongestGap) return {};
  std::size_t first = end;
  const bool capitals = ascii::is_upper(before[end - 1]);
  while (first > 0 && (capitals ? ascii::is_upper : ascii::is_lower)(before[first - 1])) --first;
  if (!capitals && first > 0 && ascii::is_upper(before[first - 1])) --first;
  return before.substr(first, end - first);
}

bool announces_an_id(std::string_view before) {
  std::string_view label = label_ending(before);
  if (label.ends_with('s')) label.remove_suffix(1);
  return kIdNames.has(label) || (ascii::equals_lower(last(label, 2), "id") && !kNotIdNames.has(label));
}

bool is_id(std::string_view text, std::string_view token) {
  const std::string_view before = text_before(text, token);
  return announces_an_id(before) || is_prefixed_id(text, token) ||
         (is_ksuid(token) && !hints_at_a_secret(before));
}

bool is_hexadecimal_id(std::string_view text, std::string_view run) {
  static const RE2 label(
      R"((?i)(?:container[sd]?|docker|cri-?o|libpod|sandbox|image|layer|overlay2|traceparent)[\s=:"'\\/_\[(-]{1,5}$)",
      RE2::Latin1);
  static const RE2 span(R"(^[-,:/ ][\da-f]{16}\b)", RE2::Latin1);
  const std::string_view before = text_before(text, run);
  const std::string_view after = text.substr(before.size() + run.size(), kLongestIdLabel);
  return stands_where_ids_do(last(before, kLongestIdLead), run, after) || announces_an_id(before) ||
         RE2::PartialMatch(last(before, kLongestIdLabel), label) || RE2::PartialMatch(after, span);
}

}  // namespace oddline
