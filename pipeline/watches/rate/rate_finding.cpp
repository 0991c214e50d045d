#include "pipeline/watches/rate/rate_finding.h"

#include <fmt/core.h>

namespace oddline {

std::string round_rate(double rate) {
  return rate >= 10 || rate < 0.0005 ? fmt::format("{:.0f}", rate)
                                     : fmt::format("{:.{}g}", rate, rate < 1 ? 1 : 2);
}

void report_excursion(Scene& scene, Excursion& run, Scene::Alarm alarm, Moment now,
                      const std::function<Finding()>& show, const std::function<void(Finding&)>& word) {
  if (scene.incidents.sustain(run.incident, alarm.subject, {Harm::minor}, alarm.records, now)) {
    if (Finding* shown = scene.incidents.shown(run.incident, alarm.subject)) word(*shown);
    return;
  }
  if (!scene.is_watching()) return;
  Finding finding = show();
  word(finding);
  alarm.since = run.since;
  if (alarm.kind == Kind::surge) alarm.records = static_cast<std::uint64_t>(run.count);
  run.incident = scene.raise(alarm, std::move(finding), now);
}

}  // namespace oddline
