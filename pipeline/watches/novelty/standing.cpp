#include "pipeline/watches/novelty/standing.h"

#include <fmt/core.h>

#include <cmath>

namespace oddline {
namespace {

using namespace std::chrono;

// What makes a family everyday traffic, and what undoes that.
struct Everyday {
  float outbreaks;  // Separate ones, faded with
  Duration half_life;
  Duration lasting;  // Or one that goes on this long.
  Duration absence;
};

// It must also have been away for this many times as long as it ever was.
constexpr int kAbsencesToForget = 4;
constexpr std::uint64_t kFewestRecordsAway = 150;
// A failure that a new stream shows this soon, and for as long again, was there before it was watched.
constexpr Duration kFirstMinutes = 10min;

// The less sure it is that the line is a failure, the sooner it is everyday traffic.
Everyday everyday_for(const PatternText& text) {
  if (text.tone == Tone::fatal) return {6, 12h, 24h, 24h};
  if (text.level == Level::error || text.status >= 500) return {4, 12h, 24h, weeks(1)};
  if (text.tone == Tone::failure && text.level == Level::unknown) return {2.2F, 24h, 24h, weeks(1)};
  return {text.tone == Tone::failure ? 2.2F : 1.2F, weeks(2), 1h, weeks(1)};
}

bool has_long_been_away(const Scene& scene, const Pattern& head, Time now) {
  const Outbreaks& past = head.outbreaks;
  const Duration away = now - std::max(past.last_seen, scene.baseline_ended);
  if (away < everyday_for(head.text).absence || away < kAbsencesToForget * past.longest_absence) return false;
  // That it has not come means little unless other records have.
  return scene.model.totals.records - past.last_record >=
         std::max(kFewestRecordsAway, kAbsencesToForget * past.last_record / (head.count + 1));
}

std::uint32_t times_this_week(const Outbreaks& past, Time now) {
  return now - past.week_began < weeks(1) ? past.this_week + 1 : 1;
}

}  // namespace

Standing standing_of(const Scene& scene, const Pattern& head, Time now) {
  if (head.routine && (head.text.tone == Tone::calm || !has_long_been_away(scene, head, now)))
    return Standing::routine;
  // Something else may be keeping its incident open.
  const bool is_recent = now - head.outbreaks.last_seen < scene.policy.settings.quiet_period;
  return is_recent && scene.incidents.is_open(head.incident, now) ? Standing::ongoing : Standing::returning;
}

bool follow_outbreaks(Scene& scene, Pattern& head, Standing standing, Time now) {
  Outbreaks& past = head.outbreaks;
  const Duration away = now - std::max({past.last_seen, scene.began, scene.baseline_ended});
  past.last_seen = now;
  past.last_record = scene.model.totals.records;
  scene.model.note_change(head);
  if (standing == Standing::routine || scene.role == Role::baseline) {
    past.longest_absence = std::max(past.longest_absence, away);
    if (!head.routine) scene.model.make_routine(head);
    return false;
  }
  head.routine = false;
  const Everyday everyday = everyday_for(head.text);
  const bool is_separate = scene.role == Role::live || away >= scene.policy.settings.quiet_period;
  if (standing == Standing::unknown || (standing == Standing::returning && is_separate)) {
    past.recent =
        1 + past.recent * std::exp2(-duration<float>(now - past.began) / duration<float>(everyday.half_life));
    past.began = now;
    past.this_week = times_this_week(past, now);
    if (past.this_week == 1) past.week_began = now;
    past.longest_absence = std::min(away, everyday.half_life);
  }
  const bool was_always_there =
      past.present.harm != Harm::outage && !scene.has_baseline && past.began - scene.began < kFirstMinutes;
  // What is going on as a ticket or a page is watched for a whole day.
  const bool is_harmful =
      past.present.harm != Harm::none && static_cast<float>(past.present.size) > everyday.outbreaks;
  const Duration lasting = was_always_there ? kFirstMinutes : is_harmful ? 24h : everyday.lasting;
  const bool has_lasted = now - past.began >= lasting;
  if (has_lasted || past.recent >= everyday.outbreaks) scene.model.make_routine(head);
  return has_lasted;
}

std::string describe_return(const Pattern& head, Time now) {
  const Duration away = now - head.outbreaks.last_seen;
  const std::uint32_t times = times_this_week(head.outbreaks, now);
  if (away < 1min) return "not yet routine";
  const int last = times / 10 % 10 == 1 ? 0 : static_cast<int>(times % 10);
  const char* ending = last == 1 ? "st" : last == 2 ? "nd" : last == 3 ? "rd" : "th";
  return "back after " + format_duration(away) +
         (times > 1 ? fmt::format(", the {}{} time this week", times, ending) : "");
}

}  // namespace oddline
