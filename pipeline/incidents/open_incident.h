#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "pipeline/clock/moment.h"
#include "pipeline/incidents/symptom.h"
#include "pipeline/state/change_log.h"

namespace oddline {

// An incident that has not resolved, with what it takes to rank its findings and to tell when it is over.
// Times are the stream clock's unless they say otherwise.
struct OpenIncident {
  // Past the first few, only harmful findings are kept.
  static constexpr std::size_t kMostCuriosities = 10;
  static constexpr std::size_t kMostFindings = 50;

  std::uint64_t id = 0;
  Incident incident;
  std::vector<std::uint64_t> subjects;         // Of the findings, in their order.
  std::vector<Symptom> symptoms;               // One for each finding that is harmful.
  std::vector<std::uint64_t> wanting_context;  // The subjects whose next lines are still to come.
  Time began;
  Time last_join;
  std::uint64_t stream_records = 0;  // At its newest harmful finding.
  Time active;                       // At its last sign of trouble.
  Time active_in_common;
  Duration longest_pause{};  // Between such signs.
  std::uint32_t signs = 0;
  bool recorded = false;   // An event has told of it, perhaps a muted one.
  bool announced = false;  // An event that was not muted has.
  bool joined = false;     // Since the last announcement.
  bool progressed = false;
  bool is_told = false;  // Its episode knows its symptoms as they stand.
  Time next_update;      // By the wall clock.
  Saved saved;

  bool is_harmful() const { return incident.severity != Severity::info; }
  // Whether it has held often enough for its end to show.
  bool is_recurring() const;
  // When it resolves, if nothing more comes.
  Time end(Duration quiet_period) const;
  // What to say of it when it does.
  Ending ending() const;

  Finding* finding_of(std::uint64_t subject);
  Symptom* symptom_of(std::uint64_t subject);
  // Whether a finding of that rank would be kept.
  bool has_room_for(Severity severity, Kind kind, double score) const;
  // Puts it in its place by rank, instead of an earlier one of its subject. The weakest may make room.
  void keep(std::uint64_t subject, Finding finding);
  // The finding goes on in another incident. It stays here as a harmless one, unless it is the only symptom.
  void hand_over(std::uint64_t subject);
  // Counts further records. Only harmful ones hold a harmful incident open.
  void count(std::uint64_t records, Harm harm, Moment now);

  // Number 1 is retired.
  void fields(auto& field) {
    field(2, began);
    field(3, last_join);
    field(4, active);
    field(5, announced);
    field(6, joined);
    field(7, incident);
    field(8, longest_pause);
    field(9, signs);
    field(11, active_in_common);
    field(12, stream_records);
    field(13, symptoms);
  }
};

}  // namespace oddline
