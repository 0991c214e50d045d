#include "pipeline/incidents/open_incident.h"

#include <algorithm>
#include <tuple>

namespace oddline {
namespace {

using namespace std::chrono_literals;

// What came this often, for this long, has recovered once it has been away for many times its longest pause.
constexpr std::uint32_t kSignsToRecur = 3;
constexpr Duration kSpanToRecur = 10s;
constexpr int kPausesToRecover = 6;

// A line that says what is wrong leads the rates and values that only show it.
std::tuple<bool, bool, double> rank_of(Severity severity, Kind kind, double score) {
  return {severity != Severity::info, kind == Kind::unusual, score};
}
auto rank_of(const Finding& finding) { return rank_of(finding.severity, finding.kind, finding.score); }

std::size_t room_for(Severity severity) {
  return severity == Severity::info ? OpenIncident::kMostCuriosities : OpenIncident::kMostFindings;
}

}  // namespace

bool OpenIncident::is_recurring() const { return signs >= kSignsToRecur && active - began >= kSpanToRecur; }

Time OpenIncident::end(Duration quiet_period) const {
  const auto has_ended = [](const Symptom& symptom) { return symptom.ending.has_value(); };
  // Nobody waits for the end of a ticket, and one that stays open does not come again as another.
  if (std::ranges::none_of(symptoms, &Symptom::is_pressing) ||
      std::ranges::any_of(symptoms,
                          [](const Symptom& symptom) { return !symptom.is_line() && !symptom.ending; }))
    return active + quiet_period;
  const Duration recovery = recovery_after(active - began);
  if (std::ranges::all_of(symptoms, has_ended)) return active + std::min(quiet_period, recovery);
  if (!is_recurring()) return active + quiet_period;
  return active + std::min(quiet_period, std::max(recovery, kPausesToRecover * longest_pause));
}

Ending OpenIncident::ending() const {
  const auto unrecovered = std::ranges::find_if(symptoms, [](const Symptom& symptom) {
    return symptom.ending.value_or(Ending::recovered) != Ending::recovered;
  });
  return unrecovered == symptoms.end() ? Ending::recovered : unrecovered->ending.value_or(Ending::recovered);
}

Finding* OpenIncident::finding_of(std::uint64_t subject) {
  const auto found = std::ranges::find(subjects, subject);
  return found == subjects.end() ? nullptr : &incident.findings[found - subjects.begin()];
}

Symptom* OpenIncident::symptom_of(std::uint64_t subject) {
  const auto found = std::ranges::find(symptoms, subject, &Symptom::subject);
  return found == symptoms.end() ? nullptr : &*found;
}

bool OpenIncident::has_room_for(Severity severity, Kind kind, double score) const {
  const std::size_t room = room_for(severity);
  return severity == Severity::critical || incident.findings.size() < room ||
         rank_of(incident.findings[room - 1]) < rank_of(severity, kind, score);
}

void OpenIncident::keep(std::uint64_t subject, Finding finding) {
  std::vector<Finding>& findings = incident.findings;
  const auto drop = [&](std::ptrdiff_t place) {
    std::erase_if(symptoms, [&](const Symptom& symptom) { return symptom.subject == subjects[place]; });
    findings.erase(findings.begin() + place);
    subjects.erase(subjects.begin() + place);
  };
  if (const Finding* earlier = finding_of(subject)) {
    drop(earlier - findings.data());
  } else if (!findings.empty() && findings.size() >= room_for(findings.back().severity)) {
    // The last of the least severe goes, so that the finding which made a page never does.
    const auto weakest = std::ranges::min_element(findings.rbegin(), findings.rend(), {}, &Finding::severity);
    drop(&*weakest - findings.data());
    ++incident.omitted;
  }
  const auto place =
      std::ranges::find_if(findings, [&](const Finding& shown) { return rank_of(shown) < rank_of(finding); });
  subjects.insert(subjects.begin() + (place - findings.begin()), subject);
  findings.insert(place, std::move(finding));
}

void OpenIncident::hand_over(std::uint64_t subject) {
  if (symptoms.size() == 1) return;
  finding_of(subject)->severity = Severity::info;
  std::erase_if(symptoms, [&](const Symptom& symptom) { return symptom.subject == subject; });
  saved.changed = true;
}

void OpenIncident::count(std::uint64_t records, Harm harm, Moment now) {
  incident.count += records;
  progressed = saved.changed = true;
  if (harm == Harm::none && is_harmful()) return;
  is_told = false;
  incident.last_seen = std::max(incident.last_seen, now.log);
  longest_pause = std::max(longest_pause, now.stream - active);
  signs += now.stream > active ? 1 : 0;
  active = std::max(active, now.stream);
  active_in_common = now.common;
}

}  // namespace oddline
