#include "pipeline/detector/rate_watch.h"

#include <algorithm>

namespace oddline {
namespace {

using std::chrono::minutes;

constexpr std::int64_t kYoungMinutes = 45;
constexpr double kUnrelatedErrors = 5;  // Errors of any kinds say less than as many of one kind.

std::int64_t minute_of(Time time) { return floor<minutes>(time).time_since_epoch().count(); }

bool by_id(const Pattern* a, const Pattern* b) { return a->id < b->id; }

}  // namespace

std::vector<RateWatch::Stopped> RateWatch::start_minute(Moment now, bool observed) {
  const Duration gap = now.stream - state_.silence.last_heard();
  if (state_.began == Time{} || !observed) state_.began = std::min(now.stream, state_.began + gap);

  state_.minute = minute_of(now.stream);
  minute_ends_ = minute_end();

  std::vector<Stopped> stopped;
  if (!observed) state_.silence.skip_to(now.stream);
  if (const auto stream = idle(now)) stopped.push_back(*stream);
  for (Pattern* pattern : heartbeats_) {
    Heartbeat& heartbeat = pattern->heartbeat;
    if (const auto silence = heartbeat.check(now.stream, pattern->last_seen, gap)) {
      stopped.push_back({pattern, *silence, &heartbeat.incident});
    }
    if (heartbeat.silent()) incidents_.repeat(heartbeat.incident, 0, Kind::silence, 0, now);
    model_.note_change(*pattern);
  }
  std::erase_if(heartbeats_, [](const Pattern* pattern) { return !pattern->heartbeat.regular(); });
  return stopped;
}

std::optional<RateWatch::Stopped> RateWatch::idle(Moment now) {
  StreamSilence& watch = state_.silence;
  if (const auto silence = watch.check(now.stream)) return Stopped{nullptr, *silence, &watch.incident};
  if (watch.silent(now.stream)) incidents_.repeat(watch.incident, 0, Kind::silence, 0, now);
  return std::nullopt;
}

std::vector<RateWatch::Surging> RateWatch::close_minute(Moment now) {
  state_.total.add(state_.minute, state_.this_minute);
  activity_.add(state_.minute, std::exchange(state_.this_minute, 0));

  std::vector<Surging> started;
  const auto watch = [&](SurgeWatch& series, Pattern& shown_by, std::uint32_t count,
                         std::string_view subject) {
    SurgeWatch::Limits limits = surge_limits(shown_by.text);
    if (&series == &state_.classes[1]) limits.fewest *= kUnrelatedErrors;
    std::optional<SurgeWatch::Surge> surge = series.close_minute(count, state_.total, limits);
    if (!surge) {
      if (series.surging()) incidents_.repeat(series.incident, shown_by.id, Kind::surge, count, now);
    } else if (subject.empty() || !shown_by.surge.surging()) {  // Otherwise that pattern explains its class.
      started.push_back({&shown_by, std::move(*surge), subject, &series.incident});
    }
  };
  struct ClassCount {
    std::uint32_t records = 0;
    std::pair<std::uint32_t, std::uint64_t> most;
    Pattern* commonest = nullptr;
  };
  std::array<ClassCount, kClasses> classes;
  for (Pattern* pattern : active_) {
    const std::uint32_t count = std::exchange(pattern->this_minute, 0);
    model_.note_change(*pattern);
    pattern->trend.add(state_.minute, count);
    if (pattern->text.level != Level::debug) watch(pattern->surge, *pattern, count, "");
    if (!pattern->text.server_error && pattern->text.level < Level::error) {
      watch_heartbeat(*pattern, count);
      continue;
    }
    ClassCount& counted = classes[pattern->text.server_error ? 0 : 1];
    counted.records += count;
    if (std::pair(count, pattern->id) > counted.most)
      counted = {counted.records, {count, pattern->id}, pattern};
  }
  active_.clear();
  for (std::size_t i = 0; i < kClasses; ++i) {
    if (classes[i].records == 0) continue;
    watch(state_.classes[i], *classes[i].commonest, classes[i].records,
          i == 0 ? " server errors" : " errors");
  }
  // The order of active_ does not survive a restart.
  std::sort(started.begin(), started.end(),
            [](const Surging& a, const Surging& b) { return by_id(a.pattern, b.pattern); });
  return started;
}

// Nobody misses trouble when it stops. "0 errors" at level info is no trouble.
void RateWatch::watch_heartbeat(Pattern& pattern, std::uint32_t count) {
  if (pattern.text.level == Level::warning || (pattern.text.failure && pattern.text.level == Level::unknown))
    return;
  pattern.heartbeat.close_minute(count, pattern.last_seen, state_.began);
  if (!pattern.heartbeat.regular()) return;
  const auto place = std::lower_bound(heartbeats_.begin(), heartbeats_.end(), &pattern, by_id);
  if (place == heartbeats_.end() || *place != &pattern) heartbeats_.insert(place, &pattern);
}

// More of a failure is news sooner than more of anything else. In a stream's first minutes, whatever it says
// has no past, so a flood then is only its usual rate.
SurgeWatch::Limits RateWatch::surge_limits(const PatternText& text) const {
  const double scale = sensitivity == Sensitivity::high ? 0.6 : sensitivity == Sensitivity::low ? 2 : 1;
  const bool is_established = state_.minute - minute_of(state_.began) > kYoungMinutes;
  return {.factor = scale * (text.failure ? 5 : 8),
          .fewest = scale * (text.failure ? 8 : 100),
          .flood_is_news = is_established && (text.failure || text.level == Level::warning),
          .is_normal = learning};
}

void RateWatch::find_patterns() {
  active_.clear();
  heartbeats_.clear();
  for (auto& [id, pattern] : model_.patterns()) {
    if (pattern.this_minute != 0) active_.push_back(&pattern);
    if (pattern.heartbeat.regular()) heartbeats_.push_back(&pattern);
  }
  std::sort(heartbeats_.begin(), heartbeats_.end(), by_id);
}

Activity RateWatch::activity(Time now) const {
  if (state_.began == Time{}) return {.step = minutes(1)};
  return activity_.report(minute_of(now), state_.minute, state_.this_minute);
}

Activity RateWatch::trend(const Pattern& pattern, Time now) const {
  HourlyTrend trend = pattern.trend;
  if (pattern.this_minute != 0) trend.add(state_.minute, pattern.this_minute);
  return trend.report(minute_of(now));
}

RateEvidence RateWatch::silence_evidence(const Stopped& stopped, Time now) const {
  MinuteCounts counts = stopped.pattern != nullptr ? stopped.pattern->surge.counts() : state_.total;
  if (stopped.pattern == nullptr) counts.add(state_.minute, state_.this_minute);
  counts.add(std::min(minute_of(now), counts.latest() + MinuteCounts::kKept / 2), 0);
  const double usual =
      60'000.0 / static_cast<double>(std::max<std::int64_t>(1, stopped.silence.usual.count()));
  return {.usual_low = usual, .usual_high = usual, .recent = counts.oldest_first()};
}

}  // namespace oddline
