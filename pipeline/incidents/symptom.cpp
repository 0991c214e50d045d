#include "pipeline/incidents/symptom.h"

#include <algorithm>
#include <ranges>

#include "pipeline/incidents/blame.h"
#include "pipeline/incidents/title.h"
#include "pipeline/text/cursor.h"
#include "pipeline/text/hash.h"
#include "pipeline/text/lexicon.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kShortestId = 7;
constexpr std::size_t kWordsInCommon = 4;
constexpr Duration kCommonStart = 30s;

// Ids have the lowest bit set.
std::vector<std::uint64_t> names_in(std::string_view text) {
  const auto in_name = [](char c) { return ascii::is_alnum(c) || c == '.' || c == ':' || c == '-'; };
  std::vector<std::uint64_t> names;
  for (Cursor cursor(text); !cursor.done();) {
    cursor.take_while([](char c) { return !ascii::is_alnum(c); });
    std::string_view name = cursor.take_while(in_name);
    while (!name.empty() && !ascii::is_alnum(name.back())) name.remove_suffix(1);
    const bool is_id = std::ranges::any_of(name, ascii::is_digit);
    if (is_id && name.size() >= kShortestId && name != "127.0.0.1") names.push_back(hash_text(name) | 1);
    if (!is_id && name.size() > 3 && !is_failure_word(name)) names.push_back(hash_text(name) & ~1ULL);
  }
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

bool name_the_same(const Symptom& first, const Symptom& second) {
  std::vector<std::uint64_t> shared;
  std::ranges::set_intersection(first.names, second.names, std::back_inserter(shared));
  return shared.size() >= kWordsInCommon ||
         std::ranges::any_of(shared, [](std::uint64_t name) { return (name & 1) != 0; });
}

// A line that says why explains more than something that stopped, and that more than a rate or a status.
double depth_of(const Finding& finding, bool names_an_address) {
  const KindRow& row = row_of(finding.kind);
  if (finding.kind != Kind::unusual)
    return finding.sign.harm == Harm::users ? row.depth_for_users : row.depth;
  const bool is_specific = names_an_address || names_an_exception(finding.title);
  // A failed request is only an effect, unless an error follows it.
  if (!is_specific && is_title_of_request(finding.title) && finding.title.find(": ") == std::string::npos)
    return 0;
  const bool is_played_down = finding.level == "warning" || finding.level == "info";
  const bool is_grave = finding.sign.harm >= Harm::outage;
  return row.depth +
         (is_grave         ? 1
          : is_played_down ? -1
                           : 0) +
         (is_specific ? 0.5 : 0) + (finding.level == "error" || finding.level == "fatal" ? 0.25 : 0);
}

}  // namespace

Symptom symptom_of(const Finding& finding, const std::string& stream, Time now) {
  Symptom symptom{.stream = stream,
                  .component = finding.component,
                  .source = hash_text(finding.host, hash_text(finding.origin, hash_text(finding.program))),
                  .subject = std::stoull(finding.subject, nullptr, 16),
                  .pattern = std::stoull(finding.pattern, nullptr, 16),
                  .kind = finding.kind,
                  .sign = finding.sign,
                  .title = finding.title,
                  .began = now - std::max(0ms, finding.raised - finding.since),
                  .active = now};
  if (symptom.is_line()) {
    symptom.blamed = blamed_in(finding.title);
    symptom.names = names_in(finding.title);
  }
  symptom.depth = depth_of(finding, std::ranges::any_of(symptom.blamed, is_address));
  return symptom;
}

bool have_one_source(const Symptom& first, const Symptom& second) {
  return first.stream == second.stream &&
         (first.component == second.component || first.component.empty() || second.component.empty()) &&
         (first.source == second.source || !first.is_line() || !second.is_line());
}

Time onset_of(std::span<const Symptom> event) {
  return std::ranges::min_element(
             event, {},
             [](const Symptom& symptom) { return std::pair(!symptom.is_pressing(), symptom.began); })
      ->began;
}

bool belongs_to(const Symptom& symptom, std::span<const Symptom> event) {
  if (event.empty()) return false;
  const bool is_soon = abs(symptom.began - onset_of(event)) <= kAftermath;
  // A pager does not ring for an update, so what would be a page by itself needs more evidence to join one.
  const bool is_page =
      std::ranges::any_of(event, [](const Symptom& other) { return pressure_of(other.sign) >= 1; });
  const bool is_graver = is_page && symptom.sign.harm >= (symptom.is_line() ? Harm::outage : Harm::users);
  // An effect that comes back without the failure elsewhere that explained it has another cause.
  const auto explains = [&](const Symptom& other) {
    return other.is_line() && other.is_pressing() && other.depth > symptom.depth &&
           !have_one_source(symptom, other);
  };
  const bool is_orphan = !symptom.is_line() && std::ranges::any_of(event, explains) &&
                         std::ranges::none_of(event, [&](const Symptom& other) {
                           return other.is_pressing() && symptom.began - other.active < kGoingOn;
                         });
  return std::ranges::any_of(event, [&](const Symptom& other) {
    if (abs(symptom.began - other.began) <= kCommonStart) return true;
    const Duration pause = std::max(symptom.began - other.active, other.began - symptom.active);
    if (symptom.is_same_as(other)) return pause < other.recovery() && !is_orphan;
    if (pause >= kGoingOn) return false;
    if (symptom.pattern != 0 && symptom.pattern == other.pattern && symptom.is_line() != other.is_line())
      return true;  // A failure and its own surge.
    const bool has_one_source = have_one_source(symptom, other);
    if (is_soon && (has_one_source || !is_graver || !symptom.is_line())) return true;
    if (!symptom.is_line())
      return has_one_source && (other.is_pressing() || !symptom.is_pressing()) && !is_graver;
    const bool follows_on = has_one_source && other.is_line() && other.is_pressing() &&
                            abs(symptom.began - other.began) <= kAftermath;
    return follows_on || name_the_same(symptom, other);
  });
}

}  // namespace oddline
