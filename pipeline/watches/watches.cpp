#include "pipeline/watches/watches.h"

#include <boost/container/small_vector.hpp>

#include "pipeline/records/component.h"
#include "pipeline/state/codec.h"
#include "pipeline/text/redaction.h"

namespace oddline {

using namespace tuning;

constexpr std::size_t kMostNearMisses = 256;
// The records of a step that are measured while a pattern's values are at rest.
constexpr std::uint32_t kCalmSample = 4;
constexpr std::uint64_t kSecondLookEvery = 1024;  // Records of a pattern that a watch had no use for.

void Watches::observe(const Observation& observation, Pattern& pattern) {
  Handles& handles = pattern.handles;
  Sighting seen{observation, pattern, sources_.of(observation.record, pattern)};
  if (std::exchange(handles.source, &seen.source) != &seen.source) {
    handles.lines = nullptr;
    handles.failures = {};
  }
  const auto count_in = [&](Series& source) {
    Pace::Open& open = table.hear(source, seen.now.stream);
    if (!is_traffic(pattern)) return;
    ++open.lines;
    if (pattern.text.tone == Tone::calm) ++open.calm;
    if (pattern.text.status != 0) ++open.requests;
  };
  count_in(table.stream);
  if (seen.source.id != 0) count_in(seen.source);
  if (!seen.source.pace->origin.empty()) keep_example(seen.source, seen);
  if (seen.source.id != 0) seen.source.example.pattern = pattern.key();
  surges_.observe(seen);
  seen.is_measured =
      pattern.this_step <= kCalmSample || (is_in_sample(pattern) && seen.now.stream < handles.closely_until);

  // The rest must read the record's parts, so each is spared the patterns that it has had no use for.
  const auto show = [&](std::uint8_t& interest, bool is_due, auto take) {
    if (interest != 0 && is_due) interest = take() ? Handles::kInterest : interest - 1;
  };
  if (pattern.count % kSecondLookEvery == 0) {
    for (std::uint8_t* interest : {&handles.labels, &handles.values, &handles.peers, &handles.sessions})
      *interest = std::max<std::uint8_t>(*interest, 1);
  }
  // Once a pattern's labels are well known, a smaller sample keeps them so.
  const std::uint64_t stride = pattern.count < 4 * kSecondLookEvery ? kSampleStride : 5 * kSampleStride;
  show(handles.labels,
       handles.labels != 0 && pattern.count % stride == 0 && pattern.this_step < 4 * kSampleStride,
       [&] { return slices.sample(seen); });
  show(handles.values, seen.is_measured || values_.is_marked(pattern), [&] { return values_.observe(seen); });
  if (!scene_.clock.is_real()) return;
  show(handles.peers, weight_of(pattern) > 0, [&] { return absences_.count_peer(seen); });
  if (pattern.text.is_farewell) absences_.let_go(seen);
  if (pattern.count >= handles.next_trial) absences_.follow_sender(seen);
  show(handles.sessions, true, [&] { return sessions_.observe(seen); });
}

void Watches::on_forget() {
  sources_.forget(false);
  for (auto& [id, pattern] : scene_.model.patterns())
    pattern.handles = {.next_trial = pattern.handles.next_trial};
}

void Watches::set_time(Moment now) {
  now_ = now;
  table.setting = {now.stream, scene_.role == Role::baseline || scene_.is_warming_up(),
                   scene_.policy.caution()};
}

void Watches::close_step(const Step& step) {
  set_time(step.end);
  if (scene_.clock.is_real()) absences_.close_step(step);
  sessions_.close_step(step);
  table.close_step(step.whole && scene_.clock.is_real());
  report_alarms();
}

void Watches::pass_time(const Gap& gap) {
  set_time(gap.now);
  if (!gap.observed && !scene_.policy.live) sources_.forget(true);
  sessions_.pass_time(gap);
  table.pass_idle_time(gap.observed);
  report_alarms(gap.ends);
}

Watch& Watches::watch_of(const Series& series) {
  const std::array<Watch*, kKinds.size()> by_kind = {nullptr,    &surges_, &absences_,
                                                     &absences_, &values_, &sessions_};
  return *by_kind.at(static_cast<std::size_t>(series.row().kind));
}

void Watches::report_alarms(bool is_gap_over) {
  if (table.notable().empty()) return;
  boost::container::small_vector<Series*, 16> alarms;
  std::ranges::copy_if(table.notable(), std::back_inserter(alarms), [&](const Series* series) {
    return series->run.is_alarm() &&
           (series->run.incident != 0 || series->run.peaked > series->run.reported ||
            series->has_lasted(now_.stream));
  });
  // A whole speaks before its parts, and what has risen before what has fallen in its place.
  std::ranges::sort(alarms, {}, [](const Series* series) {
    return std::tuple(series->row().kind, series->family != 0, series->pattern != 0,
                      -series->run.counts.count, series->id);
  });
  for (Series* series : alarms) report(*series, is_gap_over && series == &table.stream);
}

// A whole and its parts make one finding for each thing that goes wrong.
bool Watches::is_told_by_a_relative(const Series& series) const {
  return series.row().test == MeasureRow::Test::share_rises &&
         std::ranges::any_of(table.notable(), [&](const Series* other) {
           // Once a whole has been answered its parts do not speak instead, nor the other way round.
           const bool is_answered = other->run.withheld == kAnswered && other->family != series.family;
           const bool tells =
               other->run.incident != 0 && (other->run.harm >= series.run.harm || series.source == 0);
           if ((!tells && !is_answered) || other == &series || other->row().kind != series.row().kind)
             return false;
           if (other->family == series.id) return 2 * other->run.counts.count >= series.run.counts.count;
           return series.family != 0 && (other->id == series.family || other->family == series.family) &&
                  series.run.since < other->run.alarmed + kCalmTime;
         });
}

// It shows the series' example, or else a record of its pattern, or the stream's last.
Finding Watches::finding_of(const Series& series) {
  const Example& example = series.measure == Measure::rate && series.pattern == 0
                               ? table.source(series.source).example
                               : series.example;
  const Pattern* shown = scene_.model.find_by_key(example.pattern != 0 ? example.pattern : series.pattern);
  Finding finding = shown != nullptr ? scene_.finding_of(*shown) : scene_.finding_of_stream();
  const Series* source = shown != nullptr && shown->handles.source != nullptr ? shown->handles.source
                                                                              : &table.source(series.source);
  if (shown != nullptr && !example.text.empty()) {
    finding.text = excerpt(example.text, kContextBytes);
    std::tie(finding.line, finding.time) = std::tie(example.line, example.time);
    source = &table.source(example.source);
  } else if (!series.last_beat.empty() && (shown == nullptr || shown->sample.empty())) {
    finding.text = series.last_beat;
  }
  if (const std::string& origin = source->pace->origin; !origin.empty()) {
    finding.origin = origin;
    finding.component = excerpt(service_of_origin(origin), kNameBytes);
  }
  watch_of(series).word(series, finding);
  draw(series, finding);
  return finding;
}

void Watches::report(Series& series, bool is_over) {
  Excursion& run = series.run;
  const bool is_news = run.peaked > run.reported;
  const Watch::Ruling ruling = is_news ? watch_of(series).rule_on(series) : Watch::Ruling();
  if (ruling.is_adopted) return table.adopt(series);
  if (is_news) {
    run.reported = run.peaked;
    run.harm = ruling.harm;
    if (ruling.is_explained || is_told_by_a_relative(series)) run.explained = now_.stream;
    const bool is_explained = ruling.withheld.empty() && now_.stream - run.explained < kCalmTime;
    run.withheld = is_explained ? "another finding tells of it" : ruling.withheld;
    table.note_change(series);
  }
  const bool rises = series.row().test == MeasureRow::Test::share_rises;
  if (series.has_lasted(now_.stream)) return table.adopt(series);

  // The lines of a slice are counted by its class, and those that are missing are none.
  const bool counts = rises && (series.name.empty() || series.row().kind != Kind::surge);
  // Nobody need get up for a moment's silence that is over.
  const double excess = is_over && now_.stream - run.since < kAtOnce ? 1 : series.excess();
  const Scene::Alarm alarm{
      .kind = series.row().kind,
      .harm = run.harm,
      .subject = series.id,
      .excess = run.incident != 0 ? excess : std::max(1.0, excess),
      .since = run.since - ruling.lag,
      .records = counts ? static_cast<std::uint64_t>(run.counts.count - run.counted) : 0};
  if (run.incident != 0) {
    // Words cost far more than counts, so they follow less closely as it ages, unless it is about to be told.
    const bool is_due = 4 * (now_.stream - run.worded) >= std::min(now_.stream - run.alarmed, 2 * kCalmTime);
    Finding* const shown = scene_.incidents.shown(run.incident, series.id);
    if (shown != nullptr && (is_due || severity_of({run.harm, excess}) > shown->severity)) {
      if (run.peaked > std::exchange(run.worded, now_.stream)) watch_of(series).word(series, *shown);
      draw(series, *shown);
    }
    // It stays open while its evidence drains, but it last held at its last sign.
    const Duration calm = now_.stream - run.last_sign;
    if (!scene_.sustain(run.incident, alarm, {now_.stream, now_.log - calm, now_.common - calm}))
      run.incident = 0;
  }
  if (run.incident == 0 && is_news && run.withheld.empty() && scene_.is_watching()) {
    run.incident = scene_.raise(alarm, finding_of(series), now_);
    if (run.incident == 0) run.withheld = kAnswered;
  }
  if (run.incident != 0) run.counted += static_cast<double>(alarm.records);
}

// Values are plotted by their watch, and all else is a count in each minute.
void Watches::draw(const Series& series, Finding& finding) const {
  if (series.row().kind == Kind::value) return;
  Chart& chart = finding.chart;
  const auto* rate = std::get_if<RateEvidence>(&finding.evidence);
  const double usual = rate != nullptr ? rate->usual_high : 60 * series.usual.per_second();
  const double error = series.gaps.are_regular() ? 0 : 2 * std::sqrt(series.dispersion() * usual);
  chart.unit = "a minute";
  std::tie(chart.usual_low, chart.usual_high) = std::pair(std::max(0.0, usual - error), usual + error);
  const Time minute = floor<std::chrono::minutes>(now_.stream);
  const std::vector<History::Minute>& kept = series.history.minutes;
  const Time known_since = kept.size() == History::kKept ? kept.front().time : scene_.began;
  Time then = minute - static_cast<int>(History::kKept) * 1min;
  for (const double sum : series.history.sums_until(minute - 1min)) {
    if (then >= known_since) plot(chart, scene_.clock.to_log_time(then), sum);
    then += 1min;
  }
  // The minute that is under way shows the excursion, unless that has calmed.
  if (series.run.calm == 0)
    plot(chart, scene_.clock.to_log_time(minute),
         rate != nullptr ? rate->observed : 60 * series.run.counts.per_second());
}

NearMiss Watches::near_miss_of(const Series& series) {
  const Excursion& run = series.run;
  Finding finding;
  watch_of(series).word(series, finding);
  return {series.row().kind,
          std::move(finding.title),
          scene_.clock.to_log_time(run.since),
          scene_.clock.to_log_time(run.peaked),
          run.peak / run.bar,
          std::string(run.withheld)};
}

void Watches::on_end(Series& series, Ending ending, bool is_adopted) {
  const Excursion& run = series.run;
  const Kind kind = series.row().kind;
  Finding* const shown = run.incident != 0 ? scene_.incidents.shown(run.incident, series.id) : nullptr;
  if (shown != nullptr && kind == Kind::silence && ending == Ending::recovered) {
    absences_.word(series, *shown);
    // It ends with the first step that has a line, so that is all there is to show of the recovery.
    const double lines = series.history.minutes.empty() ? 1 : series.history.minutes.back().sum;
    plot(shown->chart, scene_.clock.to_log_time(series.seen),
         60 * lines / std::max(seconds_of(kStep), series.gaps.mean));
  }
  if (shown != nullptr && kind != Kind::silence) draw(series, *shown);
  if (run.incident != 0) {
    scene_.incidents.end(run.incident, series.id, ending);
  } else if (run.peak >= 2 * kNotable * run.bar && scene_.is_watching()) {
    const std::uint64_t number = near_misses_.empty() ? 0 : near_misses_.rbegin()->first + 1;
    miss_changes_.note_change(number, (near_misses_[number] = {near_miss_of(series)}).saved);
    if (near_misses_.size() > kMostNearMisses)
      miss_changes_.erase_where(
          near_misses_, [&](std::uint64_t each, auto&) { return each + kMostNearMisses * 7 / 8 < number; });
  }
  if (kind == Kind::value) values_.on_end(series, is_adopted, shown);
}

std::vector<NearMiss> Watches::near_misses(Time at) {
  std::vector<NearMiss> found;
  std::ranges::copy(std::views::values(near_misses_), std::back_inserter(found));
  for (const Series& series : table.all()) {
    if (series.run.peak >= kNotable * series.run.bar && series.run.incident == 0)
      found.push_back(near_miss_of(series));
  }
  std::erase_if(found, [&](const NearMiss& miss) {
    return miss.title.empty() || at < miss.since - kWarmUp || at > miss.until + kWarmUp;
  });
  std::ranges::sort(found, std::greater(),
                    [](const NearMiss& miss) { return std::tie(miss.excess, miss.title); });
  return found;
}

void Watches::explain(const Record& record, Pattern& pattern, Explanation& explanation) {
  ShapeKey shape;
  ShapeKey::assign({&record, 1}, {&shape, 1});
  Sighting seen{{record, shape, now_}, pattern, table.stream};
  for (const Watch* watch : std::initializer_list<const Watch*>{&absences_, &surges_, &values_, &sessions_})
    watch->explain(seen, explanation.watched);
  if (!explanation.anomalous && scene_.model.head_of(pattern).routine)
    values_.find_odd_values(seen, explanation.odd_values);
}

void Watches::describe(StreamStatus& status) const {
  std::array<WatchStatus, kMeasures.size()> rows;
  for (const Series& series : table.all()) {
    WatchStatus& row = rows.at(static_cast<std::size_t>(series.measure));
    const std::optional<Duration> wait = series.time_to_ready(now_.stream);
    row.name = series.row().name;
    row.watched += series.is_ready() ? 1 : 0;
    row.learning += wait ? 1 : 0;
    if (wait) row.ready_in = std::min(row.ready_in.value_or(*wait), *wait);
  }
  rows.at(static_cast<std::size_t>(Measure::broken_sessions)) = sessions_.status();
  std::ranges::copy_if(rows, std::back_inserter(status.watches),
                       [](const WatchStatus& row) { return row.watched + row.learning > 0; });
  status.evicted_series = table.evicted() + sessions_.evicted();
}

void Watches::find_patterns() {
  absences_.senders.shrink();
  table.forget([&](const Series& series) {
    return series.pattern != 0 && scene_.model.find_by_key(series.pattern) == nullptr;
  });
}

std::size_t Watches::memory_bytes() const {
  constexpr std::size_t kTypicalMiss = 256;
  return table.memory_bytes() + slices.memory_bytes() + absences_.senders.memory_bytes() +
         sessions_.memory_bytes() + near_misses_.size() * kTypicalMiss;
}

void Watches::shrink() {
  slices.shrink();
  absences_.senders.shrink();
  sessions_.memory_bytes() > table.memory_bytes() ? sessions_.shrink() : table.shrink();
}

void Watches::save(StreamWriter& writer) {
  // A heartbeat that stops at a restart is shown by its last record from before.
  table.save(writer, [&](Series& series) {
    if (series.row().kind != Kind::silence || !(series.pace || series.gaps.are_regular())) return;
    const Pattern* const beat = scene_.model.find_by_key(series.pattern);
    const std::string& text =
        series.example.text.empty() && beat != nullptr ? beat->sample : series.example.text;
    if (!text.empty()) series.last_beat = excerpt(text, kContextBytes);
  });
  sessions_.save(writer);
  miss_changes_.drain(
      near_misses_, [&](std::uint64_t id) { writer.erase(Table::near_miss, id); },
      [&](std::uint64_t id, const NearMiss& miss) { writer.put(Table::near_miss, id, encode(miss)); });
}

bool Watches::load(Table stored, std::uint64_t id, std::string_view bytes) {
  if (stored == Table::series) table.load(id, bytes);
  if (stored == Table::near_miss) decode(bytes, near_misses_[id] = {{}, {.stored = true}});
  return stored == Table::series || stored == Table::near_miss || sessions_.load(stored, id, bytes);
}

void Watches::link_loaded() {
  set_time(scene_.clock.moment());
  table.link();
  sessions_.link_loaded();
}

void Watches::clear() {
  table.forget([](const Series&) { return true; });
  sessions_.clear();
  miss_changes_.erase_where(near_misses_, [](std::uint64_t, auto&) { return true; });
}

}  // namespace oddline
