#include "pipeline/watches/rate/failing_routes.h"

#include <fmt/core.h>

#include <algorithm>

#include "pipeline/text/redaction.h"
#include "pipeline/watches/rate/rate_finding.h"
#include "pipeline/watches/route.h"

namespace oddline {
namespace {

using namespace std::chrono;

constexpr std::size_t kMostRoutes = 64;
constexpr std::size_t kNameBytes = 100;
constexpr double kFewest = 8;
constexpr Duration kApart = 1min;

}  // namespace

bool FailingRoutes::count(const Observation& seen, const Pattern& pattern,
                          std::span<const Variable> variables) {
  route_of(variables, name_);
  if (name_.empty()) return false;
  if (pattern.answer == Answer::normal) return true;
  ++sampled_;
  const std::uint64_t hash = hash_text(name_, static_cast<std::uint64_t>(Kind::surge));
  auto route = std::ranges::find(routes_, hash, &Route::hash);
  if (route == routes_.end()) {
    if (routes_.size() == kMostRoutes) {
      const auto oldest = std::ranges::min_element(routes_, {}, &Route::last_seen);
      if (seen.now.stream - oldest->last_seen < kApart) return true;
      routes_.erase(oldest);
    }
    route = routes_.insert(routes_.end(), {hash, excerpt(name_, kNameBytes)});
  }
  if (route->this_step++ == 0) {
    route->text.assign(seen.record.text.substr(0, kContextBytes + 4));
    route->line = seen.record.line;
    route->pattern = pattern.id;
  }
  route->last_seen = seen.now.stream;
  return true;
}

bool FailingRoutes::close_step(const Step& step, Scene& scene) {
  const double seconds = duration<double>(step.span).count();
  if (sampled_ == 0) {
    total_ = total_ + Exposure{static_cast<double>(step.records), seconds};
    return false;
  }
  std::uint32_t failures = 0;
  for (const Pattern* pattern : step.active)
    failures += pattern->text.status >= 500 && pattern->answer != Answer::normal ? pattern->this_step : 0;
  const double share = 1.0 * sampled_ / std::max(failures, sampled_);
  sampled_ = 0;
  const Exposure exposure{share * step.records, std::min(seconds, duration<double>(Step::kLength).count())};
  total_ = total_ + Exposure{exposure.records, seconds};
  const double caution = scene.policy.caution();
  const Rise::Limits limits{.fewest = caution * kFewest,
                            .ratio = caution * 3 + 1,
                            .is_failure = true,
                            .teaches = scene.role == Role::baseline || scene.learning};
  const Time now = step.end.stream;
  for (Route& route : routes_) {
    const std::uint32_t count = std::exchange(route.this_step, 0);
    if (count == 0) continue;
    Rise& rise = route.rise;
    route.minutes.add(minute_of(step.last_record), static_cast<std::uint32_t>(count / share));
    if (rise.run.incident != 0 && !scene.incidents.is_open(rise.run.incident, now)) rise.end_run(now, limits);
    if (rise.add(count, exposure, total_, now, limits) &&
        (rise.run.incident != 0 || began_after_another(route, now)))
      report(route, share, step, scene);
  }
  return true;
}

// At its pace it would have been seen, had it been failing for as long as the other.
bool FailingRoutes::began_after_another(const Route& route, Time now) const {
  const Excursion& run = route.rise.run;
  return std::ranges::any_of(routes_, [&](const Route& other) {
    const Duration lead = run.since - other.rise.run.since;
    return other.rise.run.alarmed && now - other.rise.run.last_sign < kApart && lead >= kApart &&
           run.count * duration<double>(lead).count() >= kFewest * run.exposure.seconds;
  });
}

void FailingRoutes::report(Route& route, double sampled_share, const Step& step, Scene& scene) {
  const Pattern* pattern = scene.model.find(route.pattern);
  if (pattern == nullptr) return;
  const auto show = [&] {
    Finding finding = scene.finding_of(*pattern);
    if (!route.text.empty()) {
      finding.text = excerpt(route.text, kContextBytes);
      finding.line = route.line;
    }
    return finding;
  };
  Excursion& run = route.rise.run;
  // The surge of all 5xx counts its records.
  const Scene::Alarm alarm{.harm = Harm::outage, .subject = route.hash, .records = 0};
  report_excursion(scene, run, alarm, step.end, show, [&](Finding& finding) {
    RateEvidence rate{.recent = route.minutes.up_to(minute_of(step.last_record))};
    rate.observed = step.end.stream - run.since >= 2min
                        ? rate.recent[rate.recent.size() - 2]
                        : 60 * run.count / sampled_share / std::max(1.0, run.exposure.seconds);
    rate.usual_low = rate.usual_high = 60 * route.rise.usual_per_second();
    finding.reason =
        fmt::format("{} a minute; usually {}", round_rate(rate.observed), round_rate(rate.usual_high));
    finding.title = fmt::format("{} now gets 5xx too: {}", route.name, finding.reason);
    finding.evidence = std::move(rate);
  });
}

}  // namespace oddline
