#include "pipeline/text/hex_secrets.h"

#include <re2/re2.h>

#include <algorithm>
#include <boost/container/static_vector.hpp>

#include "pipeline/text/ascii.h"
#include "pipeline/text/ids.h"

namespace oddline {
namespace {

constexpr std::size_t kShortestKey = 32;
constexpr std::size_t kDigitsShown = 8;
constexpr std::size_t kShortestEncoded = 6;
constexpr std::size_t kLongestAuditKey = 32;
constexpr std::size_t kMostIdsRecalled = 8;  // An id is still one where it is repeated without its label.

// auditd encodes an argument, a command or keystrokes that hold a space, a quote or a control character. The
// arguments of a system call have the same keys, and are numbers.
class AuditKeys {
 public:
  explicit AuditKeys(std::string_view text)
      : is_call_(text.find("syscall=") != std::string_view::npos),
        names_a_login_(text.find("auid=") != std::string_view::npos) {}

  bool end(std::string_view before) const {
    static const RE2 argument(R"((?:^|\s)a\d+(?:\[\d+\])?=$)", RE2::Latin1);
    return (names_a_login_ && (before.ends_with(" cmd=") || before.ends_with(" data="))) ||
           (!is_call_ && before.ends_with('=') && RE2::PartialMatch(before, argument));
  }

 private:
  bool is_call_;
  bool names_a_login_;
};

}  // namespace

void find_hex_secrets(std::string_view text, std::vector<std::string_view>& found) {
  const AuditKeys audit_keys(text);
  boost::container::static_vector<std::string_view, kMostIdsRecalled> ids;
  // A run that is long enough has a digit at one of these places.
  for (std::size_t at = kShortestEncoded - 1, end = 0; at < text.size();
       at = std::max(at, end) + kShortestEncoded) {
    if (!is_hex(text[at])) continue;
    std::size_t begin = at;
    while (begin > 0 && is_hex(text[begin - 1])) --begin;
    for (end = at; end < text.size() && is_hex(text[end]);) ++end;
    if (end - begin < kShortestEncoded) continue;
    const std::string_view run = text.substr(begin, end - begin);
    const std::size_t label = std::min(begin, kLongestAuditKey);
    const std::string_view before = text.substr(begin - label, label);
    if (std::ranges::none_of(run, ascii::is_lower) && audit_keys.end(before)) {
      found.push_back(run);
    } else if (run.size() >= kShortestKey && !std::ranges::all_of(run, ascii::is_digit) &&
               std::ranges::any_of(run, ascii::is_digit) && std::ranges::find(ids, run) == ids.end()) {
      if (!is_hexadecimal_id(text, run)) {
        found.push_back(run.substr(kDigitsShown));
      } else if (ids.size() < kMostIdsRecalled) {
        ids.push_back(run);
      }
    }
  }
}

}  // namespace oddline
