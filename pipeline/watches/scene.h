#pragma once

#include <string>

#include "pipeline/clock/stream_clock.h"
#include "pipeline/incidents/context.h"
#include "pipeline/incidents/title.h"
#include "pipeline/incidents/tracker.h"
#include "pipeline/incidents/wake.h"
#include "pipeline/model/marks.h"
#include "pipeline/model/model.h"
#include "pipeline/role.h"
#include "pipeline/series/tuning.h"
#include "pipeline/watches/policy.h"

namespace oddline {

inline constexpr std::size_t kShownBytes = 8 * 1024;  // Of a finding's or an explanation's text.
inline constexpr std::size_t kNameBytes = 255;

// The record that is being judged.
struct Observation {
  const Record& record;
  const ShapeKey& shape;
  Moment now;
};

// What the watches of one stream share: what it has seen, what time it is, and where findings go.
class Scene {
 public:
  // `policy` must outlive it.
  Scene(const std::string& stream, const Policy& shared)
      : policy(shared), clock(shared.live), incidents(stream, *shared.episodes) {}

  // A thin stream takes long to learn its words, and its series need not wait for that.
  bool is_warming_up() const { return learning && clock.now() - began < tuning::kWarmUp; }
  // Whether the findings of series are wanted. Before that, watches only learn.
  bool is_watching() const { return role == Role::live && !is_warming_up(); }

  // A finding that shows the record being judged, or a recent one of the pattern, or the stream's last one.
  Finding finding_at(const Observation& seen, const Pattern* pattern) const;
  Finding finding_of(const Pattern& pattern) const;
  Finding finding_of_stream() const;

  // What a watch has found, beyond the record that shows it.
  struct Alarm {
    Kind kind = Kind::surge;
    Harm harm = Harm::minor;
    std::uint64_t subject = 0;
    double excess = 1;  // Its evidence, as a multiple of what was needed.
    Time since;         // By the stream's clock.
    std::uint64_t records = 1;
    bool is_at_record = false;
  };
  // Takes a finding with its title, reason and evidence. Returns its incident, or zero if it is not wanted.
  std::uint64_t raise(const Alarm& alarm, Finding finding, Moment now);
  // What was raised still holds, at this harm and excess, with `alarm.records` further records. Call it in
  // every step until it ends. False if its incident has resolved all the same, as after a mark.
  bool sustain(std::uint64_t incident, const Alarm& alarm, Moment now);

  // A pattern in a few words, for a title.
  static std::string quote(const Pattern& pattern);

  const Policy& policy;
  Model model;
  Marks marks;
  StreamClock clock;
  IncidentTracker incidents;
  RecentRecords recent;
  Role role = Role::history;  // Of the latest record.
  bool learning = true;
  bool has_baseline = false;
  Time began;           // These two are by the stream's clock.
  Time baseline_ended;  // When the first record after it came.

  struct {
    Time time;  // By the log.
    std::uint64_t line = 0;
    std::string origin;
    std::string stored_text;  // Stands in for `recent` after a restart.
  } last;
};

}  // namespace oddline
