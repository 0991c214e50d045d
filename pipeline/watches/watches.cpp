#include "pipeline/watches/watches.h"

#include <boost/container/small_vector.hpp>

#include "pipeline/state/codec.h"

namespace oddline {
namespace {

using namespace tuning;

constexpr std::size_t kMostNearMisses = 256;

}  // namespace

void Watches::observe(const Observation& seen, Pattern& pattern) {
  const bool is_in_sample = pattern.this_step <= Step::kSample;
  std::optional<std::span<const Variable>> read;
  if (is_in_sample && slices_.is_collecting()) {
    read = variables.read(seen.record, seen.shape.shape, seen.shape.hash);
    slices_.note(seen.record, pattern, *read, seen.now.stream);
  }
  const auto show = [&](auto& watch, std::uint8_t& interest, bool only_ids = false) {
    if (interest == 0 && pattern.count % kSecondLookEvery == 0) interest = 1;
    if (interest == 0 || (!is_in_sample && !watch.wants_all_of(pattern))) return;
    if (!read) read = variables.read(seen.record, seen.shape.shape, seen.shape.hash, only_ids);
    interest = watch.observe(seen, pattern, *read) ? Pattern::kInterest : interest - 1;
  };
  show(surges_, pattern.interest[0]);
  show(absences, pattern.interest[1]);
  show(values_, pattern.interest[2]);
  show(sessions_, pattern.interest[3], !is_in_sample);
}

void Watches::set_time(Moment now) {
  now_ = now;
  table.setting = {now.stream, scene_.role == Role::baseline || scene_.learning, scene_.policy.caution()};
}

void Watches::close_step(const Step& step) {
  set_time(step.end);
  double lines = 0;
  double requests = 0;
  for (const Pattern* pattern : step.active) {
    if (!is_traffic(*pattern)) continue;
    lines += pattern->this_step;
    requests += pattern->text.status != 0 ? pattern->this_step : 0;
  }
  surges_.close_step(step);
  absences.close_step(step);
  sessions_.close_step(step);
  table.close_step(lines, requests, step.whole && scene_.clock.is_real());
  report_alarms();
  slices_.collect(std::ranges::any_of(table.notable(), [&](const Series* series) {
    return series->row().test == MeasureRow::Test::share_rises && series->run.where.empty() &&
           (!series->run.is_alarm() || now_.stream - series->run.alarmed < kAtOnce);
  }));
  table.tidy();
}

void Watches::pass_time(const Gap& gap) {
  set_time(gap.now);
  sessions_.pass_time(gap);
  absences.pass_time(gap);
  table.pass_idle_time(gap.observed);
  report_alarms();
}

Watch& Watches::watch_of(const Series& series) {
  const std::array<Watch*, kKinds.size()> by_kind = {nullptr,   &surges_, &absences,
                                                     &absences, &values_, &sessions_};
  return *by_kind.at(static_cast<std::size_t>(series.row().kind));
}

void Watches::report_alarms() {
  if (table.alarms().empty()) return;
  // A whole speaks before its parts, and what has risen before what has fallen in its place.
  boost::container::small_vector<Series*, 16> alarms(table.alarms().begin(), table.alarms().end());
  std::ranges::sort(alarms, {}, [](const Series* series) {
    return std::tuple(series->row().kind, series->family != 0, series->pattern != 0,
                      -series->run.counts.count, series->id);
  });
  for (Series* series : alarms) report(*series);
}

// A whole and its parts make one finding for each thing that goes wrong.
bool Watches::is_told_by_a_relative(const Series& series) const {
  return std::ranges::any_of(table.alarms(), [&](const Series* other) {
    // Once a whole has been answered its parts do not speak instead, nor the other way round.
    const bool is_answered = other->run.withheld == kAnswered && other->family != series.family;
    if ((other->run.incident == 0 && !is_answered) || other == &series ||
        other->row().kind != series.row().kind)
      return false;
    if (series.row().test != MeasureRow::Test::share_rises) return false;
    if (other->family == series.id) return 2 * other->run.counts.count >= series.run.counts.count;
    return series.family != 0 && (other->id == series.family || other->family == series.family) &&
           series.run.since < other->run.alarmed + kCalmTime;
  });
}

void Watches::report(Series& series) {
  Excursion& run = series.run;
  const bool is_news = run.peaked > run.reported;
  if (is_news) {
    const Watch::Ruling ruling = watch_of(series).rule_on(series);
    if (ruling.is_adopted) return table.adopt(series);
    run.reported = run.peaked;
    if (ruling.is_explained || is_told_by_a_relative(series)) run.explained = now_.stream;
    run.withheld = ruling.withheld.empty() && now_.stream - run.explained < kCalmTime
                       ? "another finding tells of it"
                       : ruling.withheld;
    run.harm = ruling.harm;
    table.note_change(series);
  }
  const bool has_lasted =
      now_.stream - run.alarmed >= (run.harm >= Harm::internal ? kAdoptAfter : kAdoptMinorAfter);
  if (has_lasted && (run.signs >= kFewestBeats || series.row().test != MeasureRow::Test::share_rises))
    return table.adopt(series);

  // The lines of a slice are counted by its class, and those that are missing are none.
  const bool counts = series.row().test == MeasureRow::Test::share_rises &&
                      (series.family == 0 || series.row().kind != Kind::surge);
  Scene::Alarm alarm{.kind = series.row().kind,
                     .harm = run.harm,
                     .subject = series.id,
                     .excess = series.excess(),
                     .since = run.since - series.lag};
  alarm.records = counts ? static_cast<std::uint64_t>(run.counts.count - run.counted) : 0;
  if (run.incident != 0) {
    if (Finding* shown = scene_.incidents.shown(run.incident, series.id)) {
      if (is_news) word(series, *shown);
      draw(series, *shown);
    }
    // It stays open while its evidence drains, but other findings are compared with its last sign.
    Moment last_sign = now_;
    last_sign.common -= now_.stream - run.last_sign;
    if (!scene_.sustain(run.incident, alarm, last_sign)) run.incident = 0;
  }
  if (run.incident == 0 && is_news && run.withheld.empty() && scene_.is_watching()) {
    Finding finding = Bench{scene_, table, slices_}.finding_of(series);
    word(series, finding);
    draw(series, finding);
    alarm.excess = std::max(1.0, alarm.excess);
    run.incident = scene_.raise(alarm, std::move(finding), now_);
    if (run.incident == 0) run.withheld = kAnswered;
  }
  if (run.incident != 0) run.counted += static_cast<double>(alarm.records);
}

void Watches::word(Series& series, Finding& finding) { watch_of(series).word(series, finding); }

// Values are plotted by their watch, and all else is a count in each minute.
void Watches::draw(const Series& series, Finding& finding) const {
  Chart& chart = finding.chart;
  if (const auto* value = std::get_if<ValueEvidence>(&finding.evidence)) {
    std::tie(chart.usual_low, chart.usual_high) = std::tie(value->usual_low, value->usual_high);
    return;
  }
  const auto* rate = std::get_if<RateEvidence>(&finding.evidence);
  const double usual = rate != nullptr ? rate->usual_high : 60 * series.usual.per_second();
  const double error = series.gaps.are_regular() ? 0 : 2 * std::sqrt(series.dispersion() * usual);
  chart.unit = "a minute";
  chart.usual_low = std::max(0.0, usual - error);
  chart.usual_high = usual + error;
  const Time minute = floor<std::chrono::minutes>(now_.stream);
  const std::vector<double> sums = series.history.sums_until(minute - 1min);
  const std::vector<History::Minute>& kept = series.history.minutes();
  const Time known_since = kept.size() == History::kKept ? kept.front().time() : scene_.began;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const Time then = minute - static_cast<std::int64_t>(sums.size() - i) * 1min;
    if (then >= known_since) plot(chart, scene_.clock.to_log_time(then), sums[i]);
  }
  // The minute that is under way shows the excursion, unless that has calmed.
  if (series.run.calm == 0)
    plot(chart, scene_.clock.to_log_time(minute),
         rate != nullptr ? rate->observed : 60 * series.run.counts.per_second());
}

NearMiss Watches::near_miss_of(Series& series) {
  const Excursion& run = series.run;
  Finding finding;
  word(series, finding);
  return {series.row().kind,
          std::move(finding.title),
          scene_.clock.to_log_time(run.since),
          scene_.clock.to_log_time(run.peaked),
          run.peak / run.bar,
          std::string(run.withheld)};
}

void Watches::on_end(Series& series, Ending ending, bool is_adopted) {
  const Excursion& run = series.run;
  if (run.incident != 0) {
    Finding* const shown = scene_.incidents.shown(run.incident, series.id);
    if (shown != nullptr && series.row().kind == Kind::silence && ending == Ending::recovered) {
      word(series, *shown);
      // It ends with the first step that has a line, so that is all there is to show of the recovery.
      const double lines = series.history.minutes().empty() ? 1 : series.history.minutes().back().sum;
      plot(shown->chart, scene_.clock.to_log_time(series.seen),
           60 * lines / std::max(seconds_of(kStep), series.gaps.mean()));
    } else if (shown != nullptr && series.row().kind == Kind::value) {
      Finding latest{.chart = std::move(shown->chart)};
      word(series, latest);
      shown->chart = std::move(latest.chart);
    }
    scene_.end(run.incident, series.id, ending, now_);
  } else if (run.peak >= 2 * kNotable * run.bar && scene_.is_watching()) {
    if (near_misses_.size() == kMostNearMisses) {
      if (near_misses_.front().first < unsaved_miss_) erased_misses_.push_back(near_misses_.front().first);
      near_misses_.pop_front();
    }
    near_misses_.emplace_back(near_misses_.empty() ? unsaved_miss_ : near_misses_.back().first + 1,
                              near_miss_of(series));
  }
  if (series.row().kind == Kind::value) values_.on_end(series, is_adopted);
}

std::vector<NearMiss> Watches::near_misses(Time at) {
  std::vector<NearMiss> found;
  found.reserve(near_misses_.size());
  for (const auto& [number, miss] : near_misses_) found.push_back(miss);
  for (auto& [id, series] : table.all()) {
    if (series.run.peak >= kNotable * series.run.bar && series.run.incident == 0) {
      Series copy = series;  // Asking changes nothing.
      found.push_back(near_miss_of(copy));
    }
  }
  std::erase_if(found, [&](const NearMiss& miss) {
    return miss.title.empty() || at < miss.since - kWarmUp || at > miss.until + kWarmUp;
  });
  std::ranges::sort(found, std::greater(),
                    [](const NearMiss& miss) { return std::tie(miss.excess, miss.title); });
  return found;
}

void Watches::explain(const Record& record, const Pattern& pattern, Explanation& explanation) {
  ShapeKey shape;
  ShapeKey::assign({&record, 1}, {&shape, 1});
  const std::span<const Variable> read = variables.read(record, shape.shape, shape.hash);
  for (const Watch* watch : std::initializer_list<const Watch*>{&absences, &surges_, &values_, &sessions_})
    watch->explain(pattern, read, explanation.watched);
  if (!explanation.anomalous && scene_.model.head_of(pattern).routine)
    values_.find_odd_values(pattern, read, explanation.odd_values);
}

void Watches::describe(StreamStatus& status) const {
  std::array<WatchStatus, kMeasures.size()> rows;
  for (const auto& [id, series] : table.all()) {
    WatchStatus& row = rows.at(static_cast<std::size_t>(series.measure));
    const std::optional<Duration> wait = series.time_to_ready(now_.stream);
    row.name = series.row().name;
    row.watched += series.is_ready() ? 1 : 0;
    row.learning += wait ? 1 : 0;
    if (wait) row.ready_in = std::min(row.ready_in.value_or(*wait), *wait);
  }
  sessions_.describe(rows.at(static_cast<std::size_t>(Measure::broken_sessions)));
  for (WatchStatus& row : rows) {
    if (row.watched + row.learning > 0 && !row.name.empty()) status.watches.push_back(std::move(row));
  }
  status.evicted_series = table.evicted() + sessions_.evicted();
}

void Watches::find_patterns() {
  const auto is_gone = [&](std::uint64_t key) {
    return key != 0 && scene_.model.find_by_key(key) == nullptr;
  };
  table.forget([&](const Series& series) { return is_gone(series.pattern); });
  absences.senders.forget(is_gone);
}

std::size_t Watches::memory_bytes() const {
  constexpr std::size_t kTypicalMiss = 256;
  return table.memory_bytes() + variables.memory_bytes() + slices_.memory_bytes() +
         absences.senders.memory_bytes() + sessions_.memory_bytes() + near_misses_.size() * kTypicalMiss;
}

void Watches::shrink() {
  variables.clear();
  slices_.clear();
  absences.senders.shrink();
  if (sessions_.memory_bytes() > table.memory_bytes()) return sessions_.shrink();
  table.shrink();
}

void Watches::save(StreamWriter& writer) {
  table.save(writer);
  sessions_.save(writer);
  absences.senders.save(writer);
  for (const std::uint64_t number : std::exchange(erased_misses_, {})) writer.erase(Table::near_miss, number);
  if (near_misses_.empty() || near_misses_.back().first < unsaved_miss_) return;
  for (const auto& [number, miss] : near_misses_) {
    if (number >= unsaved_miss_) writer.put(Table::near_miss, number, encode(miss));
  }
  unsaved_miss_ = near_misses_.back().first + 1;
}

bool Watches::load(Table stored, std::uint64_t id, std::string_view bytes) {
  if (stored == Table::sender_places) {
    absences.senders.load(id, bytes);
  } else if (stored == Table::near_miss) {
    decode(bytes, near_misses_.emplace_back(id, NearMiss()).second);
    unsaved_miss_ = std::max(unsaved_miss_, id + 1);
  } else {
    return table.load(stored, id, bytes) || sessions_.load(stored, id, bytes);
  }
  return true;
}

void Watches::link_loaded() {
  set_time(scene_.clock.moment());
  table.link();
  sessions_.link_loaded();
}

void Watches::clear() {
  table.clear();
  sessions_.clear();
  absences.senders.forget([](std::uint64_t) { return true; });
  for (const auto& [number, miss] : std::exchange(near_misses_, {})) erased_misses_.push_back(number);
}

}  // namespace oddline
