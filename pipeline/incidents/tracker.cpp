#include "pipeline/incidents/tracker.h"

#include <algorithm>
#include <ranges>

#include "pipeline/incidents/context.h"
#include "pipeline/incidents/incident_json.h"
#include "pipeline/state/codec.h"
#include "pipeline/text/hash.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;
using Type = IncidentEvent::Type;

constexpr std::size_t kMostFindings = 10;
// A trickle of findings must not keep one incident open for ever and hide the next failure in it.
constexpr int kJoinablePeriods = 3;
// What came this often, for this long, has recovered once it has been away for many times its longest pause.
constexpr std::uint32_t kSignsToRecur = 4;
constexpr Duration kSpanToRecur = 10s;
constexpr std::uint64_t kRecordsOfLull = 10;
constexpr int kPausesToRecover = 6;
constexpr Duration kLongestRagingPause = 30s;
constexpr Duration kLongestPulse = 100s;
// A few updates go out at once; after that, one for each interval.
constexpr Duration kUpdateInterval = 30s;
constexpr int kUpdateBurst = 3;

// A line that says what is wrong leads the rates and values that only show it.
auto rank_of(const auto& finding) {
  return std::tuple(finding.severity != Severity::info, finding.kind == Kind::unusual, finding.score);
}

}  // namespace

IncidentTracker::~IncidentTracker() {
  for (const Open& open : open_) episodes_.forget(open.incident);
}

bool IncidentTracker::Open::is_recurring() const {
  return signs >= kSignsToRecur && active - began >= kSpanToRecur;
}

bool IncidentTracker::Open::is_raging() const {
  return is_recurring() && longest_pause < kLongestRagingPause;
}

Time IncidentTracker::end_of(const Open& open) const {
  if (!open.is_recurring() || open.teething || open.incident.severity == Severity::info)
    return open.active + quiet_period;
  return open.active +
         std::min(quiet_period, std::max(Episodes::kRecovery, kPausesToRecover * open.longest_pause));
}

IncidentTracker::Open* IncidentTracker::find(std::uint64_t id) {
  const auto found = std::ranges::find(open_, id, &Open::id);
  return found == open_.end() ? nullptr : &*found;
}

bool IncidentTracker::is_open(std::uint64_t incident, Time now) const {
  const auto found = std::ranges::find(open_, incident, &Open::id);
  return found != open_.end() && now < end_of(*found);
}

std::size_t IncidentTracker::failures_of_late(Time now) const {
  if (open_.empty() || now - open_.back().last_join >= Episodes::kLull || now >= end_of(open_.back()))
    return 0;
  return std::ranges::count_if(open_.back().incident.findings,
                               [](const Finding& finding) { return finding.severity != Severity::info; });
}

IncidentTracker::Open* IncidentTracker::joinable(const Candidate& candidate, Time now) {
  for (Open& open : open_ | std::views::reverse) {
    if (now - open.began >= kJoinablePeriods * quiet_period) break;
    const bool pages = open.incident.severity != Severity::info;
    if (candidate.severity == Severity::info || !pages || (candidate.is_teething && open.teething))
      return &open;
    // A rate or a value that goes wrong while an incident goes on is more likely its effect than a new event.
    const bool is_effect = candidate.kind != Kind::unusual && open.is_raging() && !open.teething;
    if (is_effect && now - open.active < Episodes::kRecovery) return &open;
    // In a stream that says little, time alone does not show that all was well in between.
    const bool was_well = candidate.stream_records - open.stream_records >= kRecordsOfLull;
    if (now - open.last_join < (was_well ? std::min(quiet_period, Episodes::kLull) : quiet_period))
      return &open;
  }
  return nullptr;
}

std::uint64_t IncidentTracker::add(const Candidate& candidate, Moment now) {
  Open* joined = joinable(candidate, now.stream);
  if (joined == nullptr) {
    const std::uint64_t id = hash_text(stream_, hash_pair(candidate.stream_records, candidate.subject));
    joined = &open_.emplace_back(Open{.id = id, .began = now.stream, .active = now.stream});
    joined->incident = {.id = format_id(id),
                        .stream = stream_,
                        .severity = Severity::info,
                        .kind = candidate.kind,
                        .opened = now.log,
                        .last_seen = now.log};
  }
  Open& open = *joined;
  Incident& incident = open.incident;
  const bool pages = candidate.severity != Severity::info;
  if (pages && incident.severity == Severity::info) {
    open.began = open.active = now.stream;
    const Duration away = now.stream - ended_.active;
    const bool pulses = away < kLongestPulse && std::ranges::count(ended_.subjects, candidate.subject) != 0;
    open.longest_pause = pulses ? away : Duration();
    open.signs = 0;
    open.teething = candidate.is_teething;
  }
  // Effects that come to light one by one must not put off the lull.
  if (pages && (candidate.kind == Kind::unusual || incident.severity == Severity::info))
    open.last_join = now.stream;
  if (pages) open.stream_records = candidate.stream_records;
  if (candidate.severity > incident.severity) {
    incident.severity = candidate.severity;
    open.next_update = {};
  }
  count(open, candidate.records, candidate.severity, now);

  std::vector<Finding>& findings = incident.findings;
  const auto place =
      std::ranges::find_if(findings,
                           [&](const Finding& shown) { return rank_of(shown) < rank_of(candidate); }) -
      findings.begin();
  const bool is_known = std::ranges::find(open.subjects, candidate.subject) != open.subjects.end();
  const bool is_shown = !is_known && static_cast<std::size_t>(place) < kMostFindings;
  if (!is_known && findings.size() == kMostFindings) ++incident.omitted;
  // What is left out is at least said to be.
  open.joined = open.joined || (!is_known && (pages || incident.severity == Severity::info));
  if (!is_shown && !on_finding && (!pages || muted() || !incident.episode.id.empty())) return open.id;

  Finding finding = candidate.describe();
  if (pages && !muted()) episodes_.add(incident, finding, now.common, candidate.is_teething);
  if (on_finding) on_finding(incident, finding);
  if (!is_shown) return open.id;
  findings.insert(findings.begin() + place, std::move(finding));
  open.subjects.insert(open.subjects.begin() + place, candidate.subject);
  findings.resize(std::min(findings.size(), kMostFindings));
  open.subjects.resize(findings.size());
  if (candidate.is_at_record) open.wanting_context.push_back(candidate.subject);
  wants_context_ = wants_context_ || candidate.is_at_record;
  return open.id;
}

void IncidentTracker::count(Open& open, std::uint64_t records, Severity severity, Moment now) {
  open.incident.count += records;
  open.progressed = open.saved.changed = true;
  if (severity == Severity::info && open.incident.severity != Severity::info) return;
  open.incident.last_seen = std::max(open.incident.last_seen, now.log);
  open.longest_pause = std::max(open.longest_pause, now.stream - open.active);
  open.signs += now.stream > open.active ? 1 : 0;
  open.active = now.stream;
  open.active_in_common = now.common;
}

bool IncidentTracker::repeat(std::uint64_t incident, std::uint64_t subject, std::uint64_t records,
                             Moment now) {
  Open* open = find(incident);
  if (open == nullptr) return false;
  Finding* finding = shown(incident, subject);
  count(*open, records, finding != nullptr ? finding->severity : open->incident.severity, now);
  if (finding != nullptr) {
    finding->count += records;
    finding->last_seen = std::max(finding->last_seen, now.log);
  }
  return true;
}

void IncidentTracker::raise_to(std::uint64_t incident, std::uint64_t subject, Severity severity, Moment now) {
  Finding* finding = shown(incident, subject);
  if (finding == nullptr || severity <= finding->severity) return;
  Open& open = *find(incident);
  finding->severity = severity;
  finding->raised = now.log;
  open.incident.severity = std::max(open.incident.severity, severity);
  open.joined = true;
  open.next_update = {};
  if (!muted()) episodes_.add(open.incident, *finding, now.common, false);
  if (on_finding) on_finding(open.incident, *finding);
}

Finding* IncidentTracker::shown(std::uint64_t incident, std::uint64_t subject) {
  Open* open = find(incident);
  if (open == nullptr) return nullptr;
  const auto found = std::ranges::find(open->subjects, subject);
  return found == open->subjects.end() ? nullptr : &open->incident.findings[found - open->subjects.begin()];
}

void IncidentTracker::tell_of(std::uint64_t incident, const Finding& shown, Finding& further, Moment now) {
  if (!on_finding) return;
  std::tie(further.kind, further.severity, further.subject, further.since, further.score) =
      std::tie(shown.kind, shown.severity, shown.subject, shown.since, shown.score);
  further.raised = now.log;
  on_finding(find(incident)->incident, further);
}

void IncidentTracker::add_context(std::string_view text) {
  wants_context_ = false;
  const std::string line = excerpt(text, kContextBytes);
  for (Open& open : open_) {
    std::erase_if(open.wanting_context, [&](std::uint64_t subject) {
      Finding* finding = shown(open.id, subject);
      if (finding == nullptr) return true;
      finding->after.push_back(line);
      open.progressed = open.saved.changed = true;
      return finding->after.size() >= kContextLines;
    });
    wants_context_ = wants_context_ || !open.wanting_context.empty();
  }
}

void IncidentTracker::pass_time(Moment now) {
  if (open_.empty()) return;
  for (const Open& open : open_) episodes_.follow(open.incident, open.active_in_common, open.is_raging());
  resolve_where([&](const Open& open) {
    return now.stream >= end_of(open) || (!open.teething && now.stream - open.active >= Episodes::kRecovery &&
                                          episodes_.has_recovered(open.incident, now.common));
  });
}

void IncidentTracker::resolve_where(const std::function<bool(const Open&)>& picks) {
  for (auto open = open_.begin(); open != open_.end();) {
    if (!picks(*open)) {
      ++open;
      continue;
    }
    // What has not gone out yet does so now, in spite of the rate limit.
    open->next_update = {};
    if (may_announce(*open)) report(*open, finished_);
    if (open->is_recurring()) ended_ = {open->subjects, open->active};
    open->incident.resolved = true;
    episodes_.describe(open->incident, false);
    if (open->saved.stored) erased_.push_back(open->id);
    finished_.push_back({Type::resolved, std::move(open->incident), !open->announced});
    open = open_.erase(open);
  }
}

void IncidentTracker::resolve_all() {
  resolve_where([](const Open&) { return true; });
}

void IncidentTracker::resolve_covered(const std::function<bool(const Finding&)>& picks) {
  resolve_where([&](const Open& open) {
    // New lines that are only worth a look keep no page open.
    const bool pages = open.incident.severity != Severity::info;
    return open.incident.omitted == 0 &&
           std::ranges::all_of(open.incident.findings, [&](const Finding& finding) {
             return (pages && finding.severity == Severity::info) || picks(finding);
           });
  });
}

bool IncidentTracker::may_announce(const Open& open) const {
  // An update that is due much later than it could be was planned by a wall clock that has been set back.
  const bool is_due = wall_ >= open.next_update || open.next_update > wall_ + 2 * kUpdateInterval;
  return !muted() && (!open.announced || (open.joined && is_due));
}

bool IncidentTracker::has_alerts() const {
  return !finished_.empty() ||
         std::ranges::any_of(open_, [this](const Open& open) { return may_announce(open); });
}

void IncidentTracker::report(Open& open, std::vector<IncidentEvent>& events) {
  Incident& incident = open.incident;
  if (may_announce(open)) {
    if (!open.announced && incident.severity != Severity::info && incident.episode.id.empty())
      episodes_.add(incident, incident.lead(), open.active_in_common, open.teething);  // It was muted.
    episodes_.describe(incident, true);
    if (!tells_only_of_ends) events.push_back({open.announced ? Type::joined : Type::opened, incident});
    open.next_update =
        std::clamp(open.next_update, wall_ - kUpdateBurst * kUpdateInterval, wall_) + kUpdateInterval;
    open.announced = open.saved.changed = true;
    open.joined = false;
  } else if (!open.recorded || open.progressed) {
    episodes_.describe(incident, false);
    if (!tells_only_of_ends)
      events.push_back({open.recorded ? Type::progressed : Type::opened, incident, !open.announced});
  }
  open.recorded = true;
  open.progressed = false;
}

void IncidentTracker::take_events(std::vector<IncidentEvent>& events) {
  std::ranges::move(finished_, std::back_inserter(events));
  finished_ = std::vector<IncidentEvent>();
  for (Open& open : open_) report(open, events);
}

std::size_t IncidentTracker::memory_bytes() const {
  constexpr std::size_t kTypicalFinding = 4096;  // With its text, terms and surrounding lines.
  std::size_t findings = finished_.size();
  for (const Open& open : open_) findings += open.incident.findings.size();
  return findings * kTypicalFinding;
}

void IncidentTracker::save(StreamWriter& writer) {
  for (const std::uint64_t id : erased_) writer.erase(Table::open_incident, id);
  erased_.clear();
  for (Open& open : open_) {
    if (open.saved.stored && !open.saved.changed) continue;
    writer.put(Table::open_incident, open.id, encode(open));
    open.saved = {.stored = true};
  }
}

void IncidentTracker::load(std::uint64_t id, std::string_view bytes) {
  Open open{.id = id, .recorded = true, .saved = {.stored = true}};
  decode(bytes, open);
  if (!open.format_1_json.empty()) open.incident = incident_from_json(std::exchange(open.format_1_json, {}));
  if (open.incident.findings.empty()) throw std::invalid_argument("an open incident has no findings");
  for (const Finding& finding : open.incident.findings)
    open.subjects.push_back(std::stoull(finding.subject, nullptr, 16));
  episodes_.restore(open.incident, open.active_in_common - (open.active - open.last_join), open.teething);
  open_.insert(std::ranges::upper_bound(open_, open.began, {}, &Open::began), std::move(open));
}

}  // namespace oddline
