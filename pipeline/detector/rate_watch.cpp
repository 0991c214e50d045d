#include "pipeline/detector/rate_watch.h"

#include <algorithm>

#include "pipeline/incidents/context.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

using std::chrono::minutes;

constexpr std::size_t kMostWaitingSurges = 32;
constexpr std::int64_t kYoungMinutes = 45;

std::int64_t minute_of(Time time) { return floor<minutes>(time).time_since_epoch().count(); }

bool by_id(const Pattern* a, const Pattern* b) { return a->id < b->id; }

}  // namespace

std::vector<RateWatch::Stopped> RateWatch::start_minute(Moment now, bool observed) {
  if (state_.began == Time{}) state_.began = now.stream;
  if (minute_of(now.stream) != state_.minute) close_minute(now);
  state_.minute = minute_of(now.stream);
  minute_ends_ = Time(minutes(state_.minute + 1));

  std::vector<Stopped> stopped;
  const Duration gap = now.stream - state_.silence.last_heard();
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

void RateWatch::close_minute(Moment now) {
  if (state_.this_minute == 0) return;
  state_.total.add(state_.minute, state_.this_minute);
  activity_.add(state_.minute, std::exchange(state_.this_minute, 0));
  // One whose pattern did not come again is over.
  state_.waiting.clear();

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
    if (pattern->text.level == Level::debug) continue;
    watch_surge(pattern->surge, 0, *pattern, count, now);
    const bool was_regular = pattern->heartbeat.regular();
    if (!pattern->text.failure) pattern->heartbeat.close_minute(count, pattern->last_seen, state_.began);
    if (pattern->heartbeat.regular() && !was_regular) {
      const auto place = std::lower_bound(heartbeats_.begin(), heartbeats_.end(), pattern, by_id);
      if (place == heartbeats_.end() || *place != pattern) heartbeats_.insert(place, pattern);
    }
    pattern->wanted = pattern->wanted || pattern->heartbeat.regular();
    if (!pattern->text.server_error && pattern->text.level < Level::error) continue;
    ClassCount& counted = classes[pattern->text.server_error ? 0 : 1];
    counted.records += count;
    if (std::pair(count, pattern->id) > counted.most)
      counted = {counted.records, {count, pattern->id}, pattern};
  }
  active_.clear();
  for (std::uint8_t i = 0; i < kClasses; ++i) {
    if (classes[i].records == 0) continue;
    watch_surge(state_.classes[i], i + 1, *classes[i].commonest, classes[i].records, now);
  }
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

void RateWatch::watch_surge(SurgeWatch& watch, std::uint8_t which, Pattern& shown_by, std::uint32_t count,
                            Moment now) {
  std::optional<SurgeWatch::Surge> surge =
      watch.close_minute(count, state_.total, surge_limits(shown_by.text));
  if (!surge) {
    if (watch.surging()) incidents_.repeat(watch.incident, shown_by.id, Kind::surge, count, now);
    return;
  }
  // A class's surge that one pattern explains is that pattern's.
  if ((which != 0 && shown_by.surge.surging()) || state_.waiting.size() == kMostWaitingSurges) return;
  state_.waiting.push_back({{std::move(*surge), which}, shown_by.id});
  shown_by.wanted = true;
}

std::optional<RateWatch::PendingSurge> RateWatch::show(Pattern& pattern, std::string_view text) {
  pattern.wanted = false;
  if (pattern.heartbeat.regular()) pattern.last_text = excerpt(text, kContextBytes);
  const auto found = std::find_if(state_.waiting.begin(), state_.waiting.end(),
                                  [&](const WaitingSurge& waiting) { return waiting.pattern == pattern.id; });
  if (found == state_.waiting.end()) return std::nullopt;
  PendingSurge pending = std::move(*found);
  state_.waiting.erase(found);
  return pending;
}

SurgeWatch& RateWatch::watch_of(Pattern& pattern, const PendingSurge& pending) {
  return pending.watch == 0 ? pattern.surge : state_.classes.at(pending.watch - 1);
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
