#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "pipeline/clock/moment.h"
#include "pipeline/incidents/episodes.h"
#include "pipeline/incidents/incident.h"
#include "pipeline/state/change_log.h"

namespace oddline {

// Gathers one stream's findings into incidents, resolves them, and says what to store and send.
class IncidentTracker {
 public:
  // `episodes` must outlive it.
  IncidentTracker(std::string stream, Episodes& episodes) : stream_(std::move(stream)), episodes_(episodes) {}
  ~IncidentTracker();
  IncidentTracker(const IncidentTracker&) = delete;
  IncidentTracker& operator=(const IncidentTracker&) = delete;

  // What it takes to rank a finding. Describing one costs much more, and most of a flood's are never shown.
  struct Candidate {
    Kind kind = Kind::unusual;
    Severity severity = Severity::warning;
    double score = 0;
    std::uint64_t subject = 0;
    std::uint64_t records = 1;
    std::uint64_t stream_records =
        0;                      // So far. With the subject, it gives the id of an incident that it opens.
    bool is_at_record = false;  // Its record is the latest, so the next ones follow it in the log.
    bool is_teething = false;   // It may only be a new stream's first sight of an everyday failure.
    std::function<Finding()> describe;
  };

  // Joins an open incident or opens one, and returns its id. A finding above `info` that comes after a lull
  // opens one of its own, so that it pages under its own headline.
  std::uint64_t add(const Candidate& candidate, Moment now);

  // The subject still holds, with further records. False if its incident has resolved.
  bool repeat(std::uint64_t incident, std::uint64_t subject, std::uint64_t records, Moment now);
  // A finding that is shown has grown to that severity.
  void raise_to(std::uint64_t incident, std::uint64_t subject, Severity severity, Moment now);
  // For bringing a finding up to date. Null unless the incident is open and shows it.
  Finding* shown(std::uint64_t incident, std::uint64_t subject);

  // A further case of what is shown, such as one more session, for on_finding alone.
  void tell_of(std::uint64_t incident, const Finding& shown, Finding& further, Moment now);

  // Whether it is open, and would still be at that time.
  bool is_open(std::uint64_t incident, Time now) const;

  // How many findings above `info` are shown by the newest incident, unless that has had a lull since.
  std::size_t failures_of_late(Time now) const;

  bool wants_context() const { return wants_context_; }
  void add_context(std::string_view text);

  // Resolves the incidents that are over. Call it every few seconds.
  void pass_time(Moment now);
  void resolve_all();
  void resolve_info() {
    resolve_where([](const Open& open) { return open.incident.severity == Severity::info; });
  }
  void report_again() {
    for (Open& open : open_) open.progressed = true;
  }
  // Resolves the incidents of which `picks` every finding.
  void resolve_covered(const std::function<bool(const Finding&)>& picks);

  // Lets held-back updates go out, and ends a mute.
  void set_wall_time(Time wall) { wall_ = wall; }
  Time wall_time() const { return wall_; }
  bool muted() const { return wall_ < muted_until; }

  bool has_alerts() const;
  void take_events(std::vector<IncidentEvent>& events);
  std::size_t open_count() const { return open_.size(); }
  std::size_t memory_bytes() const;

  void save(StreamWriter& writer);
  void load(std::uint64_t id, std::string_view bytes);

  Duration quiet_period{};
  Time muted_until;
  bool tells_only_of_ends = false;  // Each other event is a copy of its incident.
  // If set, it hears of every finding, those that an incident has no room for included.
  std::function<void(const Incident&, const Finding&)> on_finding;

 private:
  struct Open {
    std::uint64_t id = 0;
    Incident incident;
    std::vector<std::uint64_t> subjects;         // Of the findings, in their order.
    std::vector<std::uint64_t> wanting_context;  // Those whose next lines are still to come.
    Time began;
    Time last_join;
    std::uint64_t stream_records = 0;  // At its newest finding.
    Time active;
    Time active_in_common;
    Duration longest_pause{};  // Between the signs that it still holds.
    std::uint32_t signs = 0;
    bool teething = false;
    bool recorded = false;   // An event has told of it, perhaps a muted one.
    bool announced = false;  // An event that was not muted has.
    bool joined = false;     // Since the last announcement.
    bool progressed = false;
    Time next_update;  // By the wall clock.
    Saved saved;
    std::string format_1_json;  // State format 1 has the incident as its JSON.

    bool is_recurring() const;
    bool is_raging() const;  // Recurring, with no long pause.
    void fields(auto& field) {
      field(1, format_1_json);
      field(2, began);
      field(3, last_join);
      field(4, active);
      field(5, announced);
      field(6, joined);
      field(7, incident);
      field(8, longest_pause);
      field(9, signs);
      field(10, teething);
      field(11, active_in_common);
      field(12, stream_records);
    }
  };

  Open* find(std::uint64_t id);
  Open* joinable(const Candidate& candidate, Time now);
  Time end_of(const Open& open) const;
  void count(Open& open, std::uint64_t records, Severity severity, Moment now);
  void resolve_where(const std::function<bool(const Open&)>& picks);
  bool may_announce(const Open& open) const;
  void report(Open& open, std::vector<IncidentEvent>& events);

  std::string stream_;
  Episodes& episodes_;
  std::vector<Open> open_;  // Oldest first.
  std::vector<IncidentEvent> finished_;
  std::vector<std::uint64_t> erased_;
  // The last recurring incident that ended, to tell a failure that comes in pulses from one that has
  // recovered.
  struct {
    std::vector<std::uint64_t> subjects;
    Time active;
  } ended_;
  Time wall_;
  bool wants_context_ = false;
};

}  // namespace oddline
