#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "pipeline/clock/moment.h"
#include "pipeline/incidents/episodes.h"
#include "pipeline/incidents/open_incident.h"

namespace oddline {

// Gathers one stream's findings into incidents, resolves them, and says what to store and send.
class IncidentTracker {
 public:
  // `episodes` must outlive it.
  IncidentTracker(std::string stream, Episodes& episodes);
  ~IncidentTracker();
  IncidentTracker(const IncidentTracker&) = delete;
  IncidentTracker& operator=(const IncidentTracker&) = delete;

  // What it takes to rank a finding. Describing one costs much more, and most of a flood's are never shown.
  struct Candidate {
    Kind kind = Kind::unusual;
    Sign sign;
    double score = 0;
    std::uint64_t subject = 0;
    std::uint64_t records = 1;
    // So far. With the subject, it gives the id of an incident that it opens.
    std::uint64_t stream_records = 0;
    bool is_at_record = false;  // Its record is the latest, so the next ones follow it in the log.
    std::function<Finding()> describe;
  };

  // Joins the open incident that it belongs to, or opens one, and returns its id.
  std::uint64_t add(const Candidate& candidate, Moment now);

  // The subject still holds, with further records. False if it must be added again: its incident has
  // resolved, or it has turned harmful, and may belong to another.
  bool sustain(std::uint64_t incident, std::uint64_t subject, Sign sign, std::uint64_t records, Moment now);
  void end(std::uint64_t incident, std::uint64_t subject, Ending ending);
  // For bringing a finding up to date. Null unless the incident is open and shows it.
  Finding* shown(std::uint64_t incident, std::uint64_t subject);

  // A further case of what is shown, such as one more session, for on_finding alone.
  void tell_of(std::uint64_t incident, const Finding& shown, Finding& further, Moment now);

  // Whether it is open, and would still be at that time.
  bool is_open(std::uint64_t incident, Time now) const;

  // How many harmful findings the newest incident has, unless it has had a lull since.
  std::size_t failures_of_late(Time now) const;

  bool wants_context() const { return wants_context_; }
  void add_context(std::string_view text);

  // Resolves the incidents that are over. Call it every few seconds.
  void pass_time(Moment now);
  // Nobody was listening for that long, so it is no part of a recovery.
  void skip(Duration gap);
  // The input has ended.
  void resolve_all();
  void resolve_info();
  // Resolves the incidents of which `picks` every finding, as dismissed.
  void resolve_covered(const std::function<bool(const Finding&)>& picks);
  void report_again() {
    for (OpenIncident& open : open_) open.progressed = true;
  }

  // Lets held-back updates go out, and ends a mute.
  void set_wall_time(Time wall) { wall_ = wall; }
  Time wall_time() const { return wall_; }
  bool muted() const { return wall_ < muted_until; }

  bool has_alerts() const;
  void take_events(std::vector<IncidentEvent>& events);
  std::size_t open_count() const { return open_.size() + held_.size(); }
  std::size_t memory_bytes() const;
  const std::string& stream() const { return stream_; }

  void save(StreamWriter& writer);
  void load(std::uint64_t id, std::string_view bytes);

  Duration quiet_period{};
  Time muted_until;
  bool is_live = false;             // Its wall time is real, so it can tell that it is reading a backlog.
  bool tells_only_of_ends = false;  // Each other event is a copy of its incident.
  // If set, it hears of every finding, those that an incident has no room for included, and again when its
  // severity rises.
  std::function<void(const Incident&, const Finding&)> on_finding;

 private:
  // An incident that was over in a backlog. Its episode stays open until the other streams have caught up.
  struct Held {
    OpenIncident open;
    Ending ending = Ending::recovered;
    Time since;  // By the wall clock.
  };

  OpenIncident* find(std::uint64_t id);
  OpenIncident& home_of(const Candidate& candidate, const Symptom* symptom, Moment now);
  bool belongs_elsewhere(const Symptom& grown, const OpenIncident& open);
  void raise(OpenIncident& open, std::uint64_t subject, Severity severity, Time now);
  bool tell_episode(OpenIncident& open);
  // `ending_of` gives nothing for an incident that stays open.
  void resolve_where(const std::function<std::optional<Ending>(const OpenIncident&)>& ending_of,
                     bool holds = false);
  void resolve(OpenIncident& open, Ending ending);
  void release_held(bool all);
  bool may_announce(const OpenIncident& open) const;
  void report(OpenIncident& open, std::vector<IncidentEvent>& events);

  std::string stream_;
  Episodes& episodes_;
  std::vector<OpenIncident> open_;  // Oldest first.
  std::vector<Held> held_;
  std::vector<IncidentEvent> finished_;
  std::vector<std::uint64_t> erased_;
  Time wall_;
  Time now_;  // By the stream's clock, at the last pass_time().
  bool wants_context_ = false;
};

}  // namespace oddline
