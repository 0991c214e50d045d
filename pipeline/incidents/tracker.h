#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "pipeline/incidents/incident.h"
#include "pipeline/state/change_log.h"

namespace oddline {

struct Moment {
  Time stream;  // By the stream's clock, which decides.
  Time log;     // By the log's own time, which is shown.
};

// Gathers one stream's findings into incidents, resolves them, and says what to store and send.
class IncidentTracker {
 public:
  explicit IncidentTracker(std::string stream) : stream_(std::move(stream)) {}

  struct Candidate {
    Kind kind = Kind::unusual;
    double score = 0;
    Severity severity = Severity::warning;
    std::uint64_t seed = 0;  // For the id of an incident that it opens.
    std::uint64_t records = 1;
    std::function<Finding()> describe;  // Called only if it is among the strongest.
  };

  // Joins the newest incident if that is recent enough, or else opens one. Returns the incident's id.
  std::uint64_t add(const Candidate& candidate, Moment now);

  // Counts further records of a pattern and keeps its incident open. False if that has resolved.
  bool repeat(std::uint64_t incident, std::uint64_t pattern, Kind kind, std::uint64_t records, Moment now);

  // Whether add() would join an incident, and leave room in it for other findings.
  bool has_room_for_variant(Time now) const;
  bool is_open(std::uint64_t incident) const;
  // Open, and not too old for findings to join it.
  bool is_young(std::uint64_t incident, Time now) const;
  // The incident that was last active, or zero.
  std::uint64_t latest() const;

  bool wants_context() const { return wants_context_; }
  void add_context(std::string_view text);

  void resolve_quiet(Time now) {
    if (now >= next_resolve_)
      resolve_where([&](const Open& open) { return now - open.active >= quiet_period; });
  }
  void resolve_all();
  void report_again() {
    for (Open& open : open_) open.progressed = true;
  }
  // Resolves the incidents of which `picks` every finding.
  void resolve_covered(const std::function<bool(const Finding&)>& picks);

  // Lets held-back updates go out, and ends a mute.
  void set_wall_time(Time wall) { wall_ = std::max(wall_, wall); }
  bool muted() const { return wall_ < muted_until; }

  bool has_alerts() const;
  void take_events(std::vector<IncidentEvent>& events);
  std::size_t open_count() const { return open_.size(); }

  void save(StreamWriter& writer);
  void load(std::uint64_t id, std::string_view bytes);

  Duration quiet_period{};
  Time muted_until;

 private:
  struct Open {
    std::uint64_t id = 0;
    Incident incident;
    std::vector<std::uint64_t> patterns;  // Of the findings, in their order.
    Time began;
    Time last_join;
    Time active;
    bool recorded = false;   // An event has told of it, perhaps a muted one.
    bool announced = false;  // An event that was not muted has.
    bool joined = false;     // Since the last announcement.
    bool progressed = false;
    Time next_update;  // By the wall clock.
    Saved saved;
  };

  bool can_join(Time now) const;
  Open* find(std::uint64_t id);
  void keep_if_strong(Open& open, const Candidate& candidate);
  void resolve_where(const std::function<bool(const Open&)>& picks);
  bool may_announce(const Open& open) const;
  void report(Open& open, std::vector<IncidentEvent>& events);

  std::string stream_;
  std::vector<Open> open_;  // Oldest first.
  std::vector<IncidentEvent> finished_;
  std::vector<std::uint64_t> erased_;
  Time next_resolve_;
  Time wall_;
  bool wants_context_ = false;
};

}  // namespace oddline
