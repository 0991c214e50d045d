#include "pipeline/incidents/tracker.h"

#include <algorithm>
#include <ranges>

#include "pipeline/incidents/context.h"
#include "pipeline/state/codec.h"
#include "pipeline/text/hash.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;
using Type = IncidentEvent::Type;

// A trickle of findings must not keep one incident open for ever and hide the next failure in it.
constexpr int kJoinablePeriods = 3;
// What is only a ticket joins the latest incident until there has been a lull of this long, and of this many
// other records.
constexpr Duration kLull = 100s;
constexpr std::uint64_t kRecordsOfLull = 10;
// A few updates go out at once; after that, one for each interval.
constexpr Duration kUpdateInterval = 30s;
constexpr int kUpdateBurst = 3;
constexpr Duration kBacklog = 1min;  // A stream that is this far behind is reading one.
constexpr Duration kLongestHold = 5min;
constexpr std::size_t kMostHeld = 64;

bool is_pressing(const OpenIncident& open) {
  return std::ranges::any_of(open.symptoms, &Symptom::is_pressing);
}

const Symptom& gravest_of(const OpenIncident& open) {
  return *std::ranges::max_element(open.symptoms, {},
                                   [](const Symptom& symptom) { return pressure_of(symptom.sign); });
}

}  // namespace

IncidentTracker::IncidentTracker(std::string stream, Episodes& episodes)
    : stream_(std::move(stream)), episodes_(episodes) {
  episodes_.directory.add(stream_, "");
  ++episodes_.backlogs.streams;
}

IncidentTracker::~IncidentTracker() {
  for (const OpenIncident& open : open_) episodes_.forget(open.incident);
  for (const Held& held : held_) episodes_.forget(held.open.incident);
  episodes_.directory.remove_stream(stream_);
  --episodes_.backlogs.streams;
}

OpenIncident* IncidentTracker::find(std::uint64_t id) {
  const auto found = std::ranges::find(open_, id, &OpenIncident::id);
  return found == open_.end() ? nullptr : &*found;
}

bool IncidentTracker::is_open(std::uint64_t incident, Time now) const {
  const auto found = std::ranges::find(open_, incident, &OpenIncident::id);
  return found != open_.end() && now < found->end(quiet_period);
}

std::size_t IncidentTracker::failures_of_late(Time now) const {
  return open_.empty() || now - open_.back().last_join >= kLull ? 0 : open_.back().symptoms.size();
}

// `symptom` is null for a harmless finding.
OpenIncident& IncidentTracker::home_of(const Candidate& candidate, const Symptom* symptom, Moment now) {
  const auto is_young = [&](const OpenIncident& open) {
    return now.stream - open.began < kJoinablePeriods * quiet_period;
  };
  const auto shares_ticket = [&](const OpenIncident& open) {
    const bool was_well = candidate.stream_records - open.stream_records >= kRecordsOfLull;
    // What comes after an outage may be the start of the next.
    const bool is_over = is_pressing(open) && now.stream - open.active >= kGoingOn;
    return !symptom->is_pressing() && !is_over && is_young(open) &&
           now.stream - open.last_join < (was_well ? std::min(quiet_period, kLull) : quiet_period);
  };
  // An event that other streams have met first must not end up in an earlier ticket of this one.
  const std::string episode = symptom != nullptr && !muted() ? episodes_.episode_for(*symptom) : "";
  const auto is_home = [&](const OpenIncident& open) {
    const std::string& own = open.incident.episode.id;
    if (own.empty() || muted()) return belongs_to(*symptom, open.symptoms) || shares_ticket(open);
    return episode.empty() ? shares_ticket(open) : own == episode;
  };
  for (OpenIncident& open : open_ | std::views::reverse) {
    if (symptom != nullptr && open.is_harmful() && is_home(open)) return open;
  }
  for (OpenIncident& open : open_ | std::views::reverse) {
    if (is_young(open) && (symptom == nullptr || !open.is_harmful())) return open;
  }
  const std::uint64_t id = hash_text(stream_, hash_pair(candidate.stream_records, candidate.subject));
  return open_.emplace_back(OpenIncident{.id = find(id) == nullptr ? id : hash_pair(id, open_.size()),
                                         .incident = {.stream = stream_,
                                                      .severity = Severity::info,
                                                      .kind = candidate.kind,
                                                      .opened = now.log,
                                                      .last_seen = now.log},
                                         .began = now.stream,
                                         .active = now.stream});
}

std::uint64_t IncidentTracker::add(const Candidate& candidate, Moment now) {
  const Severity severity = severity_of(candidate.sign);
  const auto describe = [&] {
    Finding finding = candidate.describe();
    finding.severity = severity;
    finding.sign = candidate.sign;
    return finding;
  };
  std::optional<Finding> finding;
  std::optional<Symptom> symptom;
  if (severity != Severity::info) symptom = symptom_of(finding.emplace(describe()), stream_, now.common);
  OpenIncident& open = home_of(candidate, symptom ? &*symptom : nullptr, now);
  Incident& incident = open.incident;
  if (incident.id.empty()) incident.id = format_id(open.id);
  if (open.finding_of(candidate.subject) != nullptr &&
      sustain(open.id, candidate.subject, candidate.sign, candidate.records, now))
    return open.id;

  if (symptom && !open.is_harmful()) {
    open.began = open.active = now.stream;
    open.longest_pause = {};
    open.signs = 0;
  }
  // Effects that come to light one by one must not put off the lull.
  if (symptom && (symptom->is_line() || !open.is_harmful()))
    std::tie(open.last_join, open.stream_records) = std::pair(now.stream, candidate.stream_records);
  open.count(candidate.records, candidate.sign.harm, now);
  open.joined = open.joined || symptom || !open.is_harmful();  // What is left out is at least said to be.
  if (!open.has_room_for(severity, candidate.kind, candidate.score)) {
    ++incident.omitted;
    if (on_finding) on_finding(incident, finding ? *finding : describe());
    return open.id;
  }
  open.keep(candidate.subject, finding ? std::move(*finding) : describe());
  if (candidate.is_at_record) open.wanting_context.push_back(candidate.subject);
  wants_context_ = wants_context_ || candidate.is_at_record;
  if (symptom) open.symptoms.push_back(std::move(*symptom));
  raise(open, candidate.subject, symptom && tell_episode(open) ? Severity::critical : severity, now.log);
  return open.id;
}

// Gives the finding that severity, and its incident at least that.
void IncidentTracker::raise(OpenIncident& open, std::uint64_t subject, Severity severity, Time now) {
  Finding& finding = *open.finding_of(subject);
  finding.severity = severity;
  if (severity > open.incident.severity) {
    open.incident.severity = severity;
    open.joined = open.saved.changed = true;
    open.next_update = {};
  }
  if (!on_finding) return;
  const Time noticed = std::exchange(finding.raised, now);
  on_finding(open.incident, finding);
  finding.raised = noticed;
}

// Returns whether that has made its episode a page. What happens during a mute is told when that ends.
bool IncidentTracker::tell_episode(OpenIncident& open) {
  if (open.symptoms.empty() || muted()) return false;
  // The title of a rate, a value or a silence follows its present figure.
  for (Symptom& symptom : open.symptoms) {
    if (!symptom.is_line()) symptom.title = open.finding_of(symptom.subject)->title;
  }
  open.is_told = true;
  return episodes_.update(open.incident, open.symptoms);
}

// Tickets share an incident on little evidence, so one that sets out to become a page is placed again.
bool IncidentTracker::belongs_elsewhere(const Symptom& grown, const OpenIncident& open) {
  std::vector<Symptom> pressing;
  std::ranges::copy_if(open.symptoms, std::back_inserter(pressing), &Symptom::is_pressing);
  if (!pressing.empty()) return !belongs_to(grown, pressing);
  const std::string episode = muted() ? "" : episodes_.episode_for(grown);
  return !episode.empty() && episode != open.incident.episode.id;
}

bool IncidentTracker::sustain(std::uint64_t incident, std::uint64_t subject, Sign sign, std::uint64_t records,
                              Moment now) {
  OpenIncident* open = find(incident);
  if (open == nullptr) return false;
  Finding* finding = open->finding_of(subject);
  Symptom* symptom = open->symptom_of(subject);
  const Severity severity = severity_of(sign);
  if (symptom == nullptr && severity != Severity::info &&
      (finding != nullptr || open->has_room_for(severity, Kind::unusual, 0)))
    return false;
  // What is back after a long time is another event, even if something else has kept the incident open.
  if (symptom != nullptr && symptom->is_line() && severity != Severity::info &&
      now.common - symptom->active >= quiet_period)
    return false;
  if (symptom != nullptr && !symptom->is_pressing() && pressure_of(sign) >= kPressureToAgree) {
    Symptom grown = *symptom;
    std::tie(grown.sign, grown.active) = std::tie(sign, now.common);
    if (belongs_elsewhere(grown, *open)) {
      episodes_.withdraw(open->incident, grown);
      open->hand_over(subject);
      return false;
    }
  }
  // A failure at its usual size keeps its own ticket open, and nothing that is graver.
  const bool holds_ticket = symptom != nullptr && severity == Severity::info && !is_pressing(*open);
  open->count(records, holds_ticket ? symptom->sign.harm : sign.harm, now);
  if (finding == nullptr) return true;
  finding->count += records;
  finding->last_seen = std::max(finding->last_seen, now.log);
  if (symptom == nullptr || severity == Severity::info) return true;
  symptom->active = std::max(symptom->active, now.common);
  symptom->ending.reset();
  if (std::pair(pressure_of(sign), sign.harm) <= std::pair(pressure_of(symptom->sign), symptom->sign.harm))
    return true;
  finding->sign = symptom->sign = sign;
  // A page has nothing left to decide, so its other symptoms can wait for the end of the step.
  if (open->incident.severity == Severity::critical && !open->incident.episode.id.empty() &&
      severity <= finding->severity)
    return true;
  const Severity risen = tell_episode(*open) ? Severity::critical : severity;
  if (risen > finding->severity) raise(*open, subject, risen, now.log);
  return true;
}

void IncidentTracker::end(std::uint64_t incident, std::uint64_t subject, Ending ending) {
  OpenIncident* open = find(incident);
  Symptom* symptom = open != nullptr ? open->symptom_of(subject) : nullptr;
  if (symptom == nullptr) return;
  symptom->ending = ending;
  open->is_told = false;
  open->progressed = open->saved.changed = true;
}

Finding* IncidentTracker::shown(std::uint64_t incident, std::uint64_t subject) {
  OpenIncident* open = find(incident);
  return open != nullptr ? open->finding_of(subject) : nullptr;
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
  for (OpenIncident& open : open_) {
    std::erase_if(open.wanting_context, [&](std::uint64_t subject) {
      Finding* finding = open.finding_of(subject);
      if (finding == nullptr) return true;
      finding->after.push_back(line);
      open.progressed = open.saved.changed = true;
      return finding->after.size() >= kContextLines;
    });
    wants_context_ = wants_context_ || !open.wanting_context.empty();
  }
}

void IncidentTracker::skip(Duration gap) {
  for (OpenIncident& open : open_) {
    if (!open.is_harmful() || gap < kGoingOn) continue;
    open.is_told = false;
    open.active += gap;
    open.active_in_common += gap;
    for (Symptom& symptom : open.symptoms) symptom.active += gap;
  }
}

void IncidentTracker::pass_time(Moment now) {
  now_ = now.stream;
  const bool is_behind = is_live && wall_ - now.common > kBacklog;
  if (is_behind) episodes_.backlogs.note_reading(wall_);
  if (open_.empty()) return;
  for (OpenIncident& open : open_) {
    if (!open.is_told && now.stream - open.active < kRecovery && tell_episode(open))
      raise(open, gravest_of(open).subject, Severity::critical, now.log);
  }
  const auto ending_of = [&](const OpenIncident& open) {
    // A lone line has no end of its own, and an everyday error must not put off that of its episode.
    const bool follows_episode =
        open.is_harmful() &&
        std::ranges::all_of(open.symptoms,
                            [](const Symptom& symptom) { return symptom.is_line() || symptom.ending; }) &&
        (!open.is_recurring() || !is_pressing(open));
    const bool is_over = now.stream >= open.end(quiet_period) ||
                         (follows_episode && episodes_.has_recovered(open.incident, now.common));
    return is_over ? std::optional(open.ending()) : std::nullopt;
  };
  resolve_where(ending_of, /*holds=*/is_behind && episodes_.backlogs.is_any_left(wall_));
}

void IncidentTracker::resolve_where(
    const std::function<std::optional<Ending>(const OpenIncident&)>& ending_of, bool holds) {
  for (auto open = open_.begin(); open != open_.end();) {
    const std::optional<Ending> ending = ending_of(*open);
    if (!ending) {
      ++open;
      continue;
    }
    // What has not gone out yet does so now, in spite of the rate limit.
    open->next_update = {};
    if (may_announce(*open)) report(*open, finished_);
    tell_episode(*open);
    if (holds && open->is_harmful()) {
      held_.push_back({std::move(*open), *ending, wall_});
      release_held(/*all=*/false);
    } else {
      resolve(*open, *ending);
    }
    open = open_.erase(open);
  }
}

void IncidentTracker::resolve(OpenIncident& open, Ending ending) {
  open.incident.resolved = true;
  episodes_.end(open.incident, ending);
  if (open.saved.stored) erased_.push_back(open.id);
  finished_.push_back({Type::resolved, std::move(open.incident), !open.announced});
}

void IncidentTracker::release_held(bool all) {
  while (!held_.empty() &&
         (all || held_.size() > kMostHeld || abs(wall_ - held_.front().since) > kLongestHold ||
          !episodes_.backlogs.is_any_left(wall_))) {
    resolve(held_.front().open, held_.front().ending);
    held_.erase(held_.begin());
  }
}

void IncidentTracker::resolve_all() {
  release_held(/*all=*/true);
  resolve_where([&](const OpenIncident& open) {
    return now_ - open.active < kRecovery ? Ending::no_longer_watched : open.ending();
  });
}

void IncidentTracker::resolve_info() {
  resolve_where([](const OpenIncident& open) {
    return open.is_harmful() ? std::nullopt : std::optional(Ending::dismissed);
  });
}

void IncidentTracker::resolve_covered(const std::function<bool(const Finding&)>& picks) {
  resolve_where([&](const OpenIncident& open) {
    // Lines that are only worth a look keep no page open.
    const auto is_covered = [&](const Finding& finding) {
      return (open.is_harmful() && finding.severity == Severity::info) || picks(finding);
    };
    const bool knows_all = open.incident.omitted == 0 ||
                           (open.is_harmful() && open.symptoms.size() < OpenIncident::kMostFindings);
    return knows_all && std::ranges::all_of(open.incident.findings, is_covered)
               ? std::optional(Ending::dismissed)
               : std::nullopt;
  });
}

bool IncidentTracker::may_announce(const OpenIncident& open) const {
  // An update that is due much later than it could be was planned by a wall clock that has been set back.
  const bool is_due = wall_ >= open.next_update || open.next_update > wall_ + 2 * kUpdateInterval;
  return !muted() && (!open.announced || (open.joined && is_due));
}

bool IncidentTracker::has_alerts() const {
  return !finished_.empty() ||
         std::ranges::any_of(open_, [this](const OpenIncident& open) { return may_announce(open); });
}

void IncidentTracker::report(OpenIncident& open, std::vector<IncidentEvent>& events) {
  Incident& incident = open.incident;
  if (may_announce(open)) {
    if (tell_episode(open)) raise(open, gravest_of(open).subject, Severity::critical, incident.last_seen);
    if (!tells_only_of_ends) {
      episodes_.describe(incident, true);
      events.push_back({open.announced ? Type::joined : Type::opened, incident});
    }
    open.next_update =
        std::clamp(open.next_update, wall_ - kUpdateBurst * kUpdateInterval, wall_) + kUpdateInterval;
    open.announced = open.saved.changed = true;
    open.joined = false;
  } else if ((!open.recorded || open.progressed) && !tells_only_of_ends) {
    episodes_.describe(incident, false);
    events.push_back({open.recorded ? Type::progressed : Type::opened, incident, !open.announced});
  }
  open.recorded = true;
  open.progressed = false;
}

void IncidentTracker::take_events(std::vector<IncidentEvent>& events) {
  release_held(/*all=*/false);
  std::ranges::move(finished_, std::back_inserter(events));
  finished_ = std::vector<IncidentEvent>();
  for (OpenIncident& open : open_) report(open, events);
}

std::size_t IncidentTracker::memory_bytes() const {
  constexpr std::size_t kTypicalFinding = 4096;  // With its text, terms and surrounding lines.
  std::size_t findings = finished_.size();
  for (const OpenIncident& open : open_) findings += open.incident.findings.size();
  for (const Held& held : held_) findings += held.open.incident.findings.size();
  return findings * kTypicalFinding;
}

void IncidentTracker::save(StreamWriter& writer) {
  for (const std::uint64_t id : erased_) writer.erase(Table::open_incident, id);
  erased_.clear();
  const auto put = [&](OpenIncident& open) {
    if (open.saved.stored && !open.saved.changed) return;
    writer.put(Table::open_incident, open.id, encode(open));
    open.saved = {.stored = true};
  };
  for (OpenIncident& open : open_) put(open);
  for (Held& held : held_) put(held.open);
}

void IncidentTracker::load(std::uint64_t id, std::string_view bytes) {
  OpenIncident open{.id = id, .recorded = true, .saved = {.stored = true}};
  decode(bytes, open);
  if (open.incident.findings.empty()) throw std::invalid_argument("an open incident has no findings");
  for (Finding& finding : open.incident.findings) {
    open.subjects.push_back(std::stoull(finding.subject, nullptr, 16));
    // A finding from before signs were stored keeps the severity that it was sent with.
    if (finding.severity == Severity::info || open.symptom_of(open.subjects.back()) != nullptr) continue;
    finding.sign = {finding.severity == Severity::critical ? Harm::outage : Harm::minor, 1};
    const Time raised = open.active_in_common - (open.incident.last_seen - finding.raised);
    open.symptoms.emplace_back(symptom_of(finding, stream_, raised)).active = open.active_in_common;
  }
  if (open.is_harmful() && open.symptoms.empty()) throw std::invalid_argument("an open incident has no harm");
  episodes_.restore(open.incident, open.symptoms);
  open_.insert(std::ranges::upper_bound(open_, open.began, {}, &OpenIncident::began), std::move(open));
}

}  // namespace oddline
