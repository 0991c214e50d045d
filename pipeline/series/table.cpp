#include "pipeline/series/table.h"

#include "pipeline/incidents/context.h"
#include "pipeline/state/codec.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

using namespace tuning;
using enum MeasureRow::Test;

constexpr std::size_t kFewestSeries = 16;

void keep_in(std::vector<Series*>& list, Series& series, bool belongs) {
  if (!belongs && list.empty()) return;
  const auto place = std::ranges::lower_bound(list, series.id, {}, &Series::id);
  const bool is_in = place != list.end() && *place == &series;
  if (belongs && !is_in) list.insert(place, &series);
  if (!belongs && is_in) list.erase(place);
}

}  // namespace

Series* SeriesTable::create(std::uint64_t id, Measure measure, std::uint64_t pattern, std::uint64_t family) {
  // The stream's own series are few, and always have room.
  if (all_.size() >= capacity_ && (pattern != 0 || family != 0 || all_.size() >= capacity_ + kFewestSeries)) {
    has_refused_ = true;
    return nullptr;
  }
  Series& series = all_[id];
  series.id = id;
  series.measure = measure;
  series.pattern = pattern;
  series.family = family;
  series.born = series.seen = setting.now;
  if (series.row().test != deadline_passes) series.last = pace.counted_until;
  if (series.row().out_of != nullptr) series.exposed = pace.exposure.*series.row().out_of;
  return &series;
}

void SeriesTable::touch(Series& series) {
  if (!std::exchange(series.is_touched, true)) touched_.push_back(&series);
}

void SeriesTable::count(Series& series, double count, double exposure) {
  series.open.count += count;
  series.open.exposure += exposure;
  touch(series);
  note_change(series);
}

// A gap of the whole stream is not a heartbeat's own.
bool SeriesTable::is_excused(const Series& series) const {
  if (series.measure == Measure::stream_gap) return stream_gap == Duration::max();
  return stream_gap > series.allowed_gap() - duration_of(series.gaps.mean());
}

void SeriesTable::beat(Series& series, Time first, Time latest) {
  if (stream_gap == Duration::max() || (series.gaps.beats >= kFewestBeats && is_excused(series))) {
    series.last = first;
  } else if (!series.run.is_alarm()) {
    // A gap that is over raises no alarm, but its size is remembered.
    series.wait({first, true, setting.caution});
  }
  series.beat(first, latest);
  if (series.run.is_open()) end_excursion(series, Ending::recovered);
  follow(series);
}

void SeriesTable::wait(Series& series) {
  if (is_excused(series) && !series.run.is_alarm() && series.last != Time{}) {
    series.last = setting.now;
    series.run = {};
  }
  series.wait(setting);
  follow(series);
}

void SeriesTable::advance(double lines, double requests, double seconds) {
  Exposure& total = pace.exposure;
  total.lines += lines;
  total.requests += requests;
  total.paced_lines += std::max(lines, pace.lines.per_second() * seconds);
  total.paced_requests += std::max(requests, pace.requests.per_second() * seconds);
  const double surplus = lines - pace.recent_lines.per_second() * seconds;
  total.surplus += surplus;
  const auto kept = [&](Duration memory) { return seconds_of(memory) / (seconds_of(memory) + seconds); };
  const double squares =
      pace.lines.seconds > 0 ? surplus * surplus / std::max(1.0, seconds / seconds_of(kStep)) : 0;
  pace.lines.add({lines, 0, seconds, squares}, kept(kShareMemory));
  pace.requests.add({requests, 0, seconds}, kept(kShareMemory));
  pace.recent_lines.add({lines, 0, seconds}, kept(kRateMemory));
}

void SeriesTable::pass_idle_time(bool is_observed) {
  const Time until = setting.now - setting.now.time_since_epoch() % kStep;
  if (until <= pace.counted_until) return;
  const Time from = std::exchange(pace.counted_until, until);
  if (!is_observed || from == Time{}) return;
  advance(0, 0, seconds_of(until - from));
  // Sessions come to rest while nothing is logged.
  std::erase_if(touched_, [&](Series* series) {
    if (series->measure == Measure::broken_sessions) close(*series, pace.exposure, false);
    return !series->is_touched;
  });
  if (alarms_.empty()) return;
  for (Series* series : std::vector(alarms_)) {
    if (series->row().test == share_rises && !series->is_touched) close(*series, pace.exposure, false);
  }
}

void SeriesTable::close_step(double lines, double requests, bool is_whole) {
  const Exposure before = pace.exposure;
  advance(lines, requests, seconds_of(kStep));
  pace.counted_until = std::max(pace.counted_until, setting.now);
  has_pace_changed_ = true;
  if (is_whole) pace.exposure.heard_seconds += seconds_of(kStep);
  for (Series* series : alarms_) {
    if (series->measure != Measure::stream_gap) touch(*series);
  }
  for (; (is_whole || stream_gap == Duration::max()) && !deadlines_.empty() &&
         deadlines_.top().first <= setting.now;
       deadlines_.pop()) {
    Series* const series = find(deadlines_.top().second);
    if (series == nullptr || series->queued != deadlines_.top().first) continue;
    series->queued = {};
    touch(*series);
  }
  for (Series* series : touched_) close(*series, before, is_whole);
  touched_.clear();
  std::erase_if(notable_,
                [&](const Series* series) { return setting.now - series->run.last_sign > kAtOnce; });
}

void SeriesTable::close(Series& series, const Exposure& before, bool is_whole) {
  series.is_touched = false;
  const MeasureRow& row = series.row();
  if (row.test == deadline_passes) {
    if (is_whole || stream_gap == Duration::max()) wait(series);
    return;
  }
  Counts sample = std::exchange(series.open, {});
  if (sample.count > 0 || sample.exposure > 0) series.seen = setting.now;
  if (sample.count > 0 && !series.range) series.history.add(setting.now - kStep, sample.count);
  const double elapsed = seconds_of(setting.now - series.last);
  if (row.test == rate_falls && !is_whole) return follow(series);
  if (row.out_of == nullptr) {
    // Without values or sessions, nothing is known of how it goes on.
    const double usual_wait = series.usual.seconds / std::max(1.0, series.usual.exposure);
    if (series.run.is_open() && elapsed > std::max(seconds_of(kRarestEvent), kFewestBeats * usual_wait))
      end_excursion(series, Ending::no_longer_watched);
    if (sample.count == 0 && sample.exposure == 0) return;
    sample.seconds = std::max(elapsed, seconds_of(kStep));
  } else {
    sample.exposure = pace.exposure.*row.out_of - before.*row.out_of;
    sample.seconds = seconds_of(kStep);
    const double idle = before.*row.out_of - std::exchange(series.exposed, pace.exposure.*row.out_of);
    const double idle_seconds =
        row.test == rate_falls ? idle : std::max(0.0, elapsed - (sample.exposure > 0 ? sample.seconds : 0));
    if (idle > 0) feed(series, {0, idle, idle_seconds}, true, before);
  }
  feed(series, sample, false, before);
  series.last = setting.now;
  follow(series);
}

void SeriesTable::feed(Series& series, const Counts& sample, bool is_idle, const Exposure& start) {
  ++samples_since_weighed_;
  if (!series.run.is_open()) series.run.start = start;
  if (series.weigh(sample, is_idle, setting)) end_excursion(series, Ending::recovered);
}

void SeriesTable::end_excursion(Series& series, Ending ending, bool adopts) {
  listener_.on_end(series, ending, adopts);
  series.end_excursion(adopts, setting);
  follow(series);
}

// Puts a series that has changed on the lists where it now belongs.
void SeriesTable::follow(Series& series) {
  keep_in(alarms_, series, series.run.is_alarm());
  keep_in(notable_, series, series.run.evidence >= kNotable * series.run.bar);
  note_change(series);
  // A deadline that has only moved later is found out when the earlier one comes.
  if (series.queued != Time{} && series.queued <= setting.now + kAtOnce) return;
  const Time deadline = series.deadline();
  if (deadline == Time{} || (series.queued != Time{} && deadline + kAtOnce >= series.queued)) return;
  series.queued = std::max(deadline, setting.now + Duration(1));
  deadlines_.emplace(series.queued, series.id);
}

void SeriesTable::tidy() {
  if (!has_refused_ || setting.now - tidied_ < kCalmTime) return;
  has_refused_ = false;
  tidied_ = setting.now;
  // What is still in use keeps its place, or in a table that is too small nothing would ever be ready.
  evict(all_.size() / 8, 2 * kWarmUp);
  capacity_ = std::min(kMostSeries, capacity_ + 1 + capacity_ / 64);
}

void SeriesTable::shrink() {
  if (all_.size() > kFewestSeries) evict(all_.size() / 4, Duration());
  capacity_ = std::max(kFewestSeries, all_.size());
  all_.rehash(0);
}

// Those that never became ready go first, so a flood of routes displaces only itself.
void SeriesTable::evict(std::size_t count, Duration fresh) {
  std::vector<std::tuple<bool, Time, std::uint64_t>> stale;
  for (const auto& [id, series] : all_) {
    const bool is_streams = series.pattern == 0 && series.name.empty();
    const bool is_stray =
        !series.is_ready() && series.seen - series.born < kStep && setting.now - series.seen > kCalmTime;
    if (!is_streams && !series.run.is_alarm() && (setting.now - series.seen >= fresh || is_stray))
      stale.emplace_back(series.is_ready(), series.seen, id);
  }
  if (stale.empty()) return;
  std::ranges::sort(stale);
  std::vector<std::uint64_t> doomed;
  for (std::size_t i = 0; i < std::min(count, stale.size()); ++i) {
    if (std::get<bool>(stale[i]) && i >= count / 8 && !std::get<bool>(stale.front()) && fresh > Duration())
      break;
    doomed.push_back(std::get<std::uint64_t>(stale[i]));
  }
  std::ranges::sort(doomed);
  evicted_ += doomed.size();
  forget([&](const Series& series) { return std::ranges::binary_search(doomed, series.id); });
}

void SeriesTable::forget(const std::function<bool(const Series&)>& picks) {
  for (Series* series : std::vector(alarms_)) {
    if (picks(*series)) listener_.on_end(*series, Ending::no_longer_watched, false);
  }
  for (std::vector<Series*>* list : {&touched_, &alarms_, &notable_})
    std::erase_if(*list, [&](const Series* series) { return picks(*series); });
  changes_.erase_where(all_, [&](std::uint64_t, const Series& series) { return picks(series); });
}

std::size_t SeriesTable::memory_bytes() const {
  // Weighing them all costs far less than the samples since the last time did.
  constexpr std::size_t kSamplesEach = 8;
  if (samples_since_weighed_ > kSamplesEach * all_.size() && !all_.empty()) {
    samples_since_weighed_ = 0;
    std::size_t bytes = 0;
    for (const auto& [id, series] : all_) bytes += series.memory_bytes();
    bytes_each_ = bytes / all_.size();
  }
  constexpr std::size_t kOverhead = 128;  // Of the map's node, the lists and the allocator.
  return all_.size() * (bytes_each_ + kOverhead) + deadlines_.size() * sizeof(Deadline);
}

void SeriesTable::save(StreamWriter& writer) {
  changes_.drain(
      all_, [&](std::uint64_t id) { writer.erase(Table::series, id); },
      [&](std::uint64_t id, const Series& series) {
        if (series.measure == Measure::beat_gap && !series.example.text.empty())
          find(id)->last_beat = excerpt(series.example.text, kContextBytes);
        writer.put(Table::series, id, encode(series));
      });
  if (is_cleared_) return writer.erase(Table::pace, 0);
  if (std::exchange(has_pace_changed_, false)) writer.put(Table::pace, 0, encode(pace));
}

bool SeriesTable::load(Table table, std::uint64_t id, std::string_view bytes) {
  if (table == Table::pace) decode(bytes, pace);
  if (table != Table::series) return table == Table::pace;
  Series& series = all_[id];
  decode(bytes, series);
  series.id = id;
  series.saved.stored = true;
  row_of(series.measure);  // It throws if there is no such row.
  return true;
}

void SeriesTable::link() {
  samples_since_weighed_ = SIZE_MAX / 2;
  for (auto& [id, series] : all_) {
    keep_in(alarms_, series, series.run.is_alarm());
    series.queued = series.deadline();
    if (series.queued != Time{}) deadlines_.emplace(series.queued, id);
    if (series.open.count > 0 || series.open.exposure > 0) touch(series);
  }
}

void SeriesTable::clear() {
  alarms_.clear();
  forget([](const Series&) { return true; });
  is_cleared_ = true;
}

}  // namespace oddline
