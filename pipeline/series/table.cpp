#include "pipeline/series/table.h"

#include "pipeline/state/codec.h"

namespace oddline {

using namespace tuning;
using enum MeasureRow::Test;

constexpr std::size_t kFewestSeries = 16;
constexpr std::uint32_t kStepsOfRound = 32;

SeriesTable::SeriesTable(Listener& listener) : stream(all_[0]), listener_(listener) {
  stream.measure = Measure::stream_gap;
  stream.pace.emplace();
}

Series* SeriesTable::create(const SeriesKey& key) {
  // The stream's own series are few, and always have room.
  const bool is_streams = (key.pattern | key.family | key.source) == 0;
  if (all_.size() >= capacity_ + (is_streams ? kFewestSeries : 0)) {
    has_refused_ = true;
    return nullptr;
  }
  Series& series = all_[key.id];
  static_cast<SeriesKey&>(series) = key;
  series.born = series.seen = setting.now;
  const MeasureRow& row = series.row();
  if (row.test != deadline_passes) series.last = stream.pace->counted_until;
  if (key.measure == Measure::stream_gap)
    series.pace.emplace().exposure.seconds = stream.pace->exposure.seconds;
  if (row.out_of != nullptr)
    series.exposed = source(row.test == rate_falls ? 0 : key.source).pace->exposure.*row.out_of;
  return &series;
}

// A gap of the whole stream is not a heartbeat's own. A source, which may be its cause, is excused only once.
bool SeriesTable::is_excused(const Series& series) const {
  if (stream_gap < kStep || stream_gap == Duration::max()) return stream_gap >= kStep;
  if (&series == &stream || (series.pace && series.last != series.seen)) return false;
  return stream_gap > series.allowed_gap() - duration_of(series.gaps.mean);
}

void SeriesTable::beat(Series& series, Time first, Time latest) {
  if (stream_gap == Duration::max() ||
      (series.gaps.beats >= kFewestBeats && !series.pace && is_excused(series))) {
    series.last = first;
  } else if (!series.run.is_alarm()) {
    // A gap that is over raises no alarm, but its size is remembered.
    series.wait({first, true, setting.caution});
  }
  if (series.pace && series.run.harm >= Harm::internal) series.pace->resumed = setting.now;
  series.beat(first, latest);
  if (series.run.is_open()) end_excursion(series, Ending::recovered);
  follow(series);
}

void SeriesTable::wait(Series& series) {
  if (!series.run.is_alarm() && series.last != Time{} && is_excused(series)) {
    series.last = setting.now;
    series.run = {};
  }
  series.wait(setting);
  follow(series);
}

void SeriesTable::pass_idle_time(bool is_observed) {
  if (stream.born == Time{}) stream.born = stream.seen = setting.now;
  stream_gap = is_observed ? setting.now - stream.seen : Duration::max();
  if (stream_gap >= kStep && stream.last != Time{}) wait(stream);
  const Time until = setting.now - setting.now.time_since_epoch() % kStep;
  Pace& pace = *stream.pace;
  if (until <= pace.counted_until) return;
  const Time from = std::exchange(pace.counted_until, until);
  if (!is_observed || from == Time{}) return;
  pace.advance({}, seconds_of(until - from));
  pace.before = pace.exposure;
  // Sessions come to rest while nothing is logged, and a surge calms.
  for (Series* series : notable()) {
    if (series->run.incident != 0 && series->row().test == share_rises) touch(*series);
  }
  std::erase_if(touched_, [&](Series* series) {
    if (series->row().test == share_rises) close(*series, false);
    return !series->is_touched;
  });
}

void SeriesTable::close_step(bool is_whole) {
  Pace& whole = *stream.pace;
  const double seconds = whole.exposure.seconds;
  if (whole.open.records == 0) heard_.push_back(&stream);
  for (Series* source : heard_) {
    source->pace->idle_until(seconds);
    source->pace->advance(std::exchange(source->pace->open, {}), seconds_of(kStep));
    note_change(*source);
  }
  heard_.clear();
  whole.counted_until = std::max(whole.counted_until, setting.now);
  if (is_whole) whole.exposure.heard_seconds += seconds_of(kStep);

  // An old alarm that nobody has been told of is in no hurry.
  const bool is_round = ++whole.steps % kStepsOfRound == 0;
  for (Series* series : notable()) {
    const Excursion& run = series->run;
    if (run.is_alarm() && series != &stream &&
        (is_round || run.incident != 0 || setting.now - run.alarmed < kRarestEvent))
      touch(*series);
  }
  const bool can_wait = is_whole || stream_gap == Duration::max();
  for (; can_wait && !deadlines_.empty() && deadlines_.top().first <= setting.now; deadlines_.pop()) {
    Series* const series = find(deadlines_.top().second);
    if (series == nullptr || series->queued != deadlines_.top().first) continue;
    series->queued = {};
    touch(*series);
  }
  for (Series* series : touched_) close(*series, is_whole);
  touched_.clear();
  for (auto entry = notable_.begin(); entry != notable_.end();) {
    Series& series = *entry->second;
    series.is_listed = series.run.is_alarm() || setting.now - series.run.last_sign <= kAtOnce;
    entry = series.is_listed ? entry + 1 : notable_.erase(entry);
  }
  if (!has_refused_ || setting.now - tidied_ < kCalmTime) return;
  has_refused_ = false;
  tidied_ = setting.now;
  // What is still in use keeps its place, or in a table that is too small nothing would ever be ready.
  evict(all_.size() / 8, 2 * kWarmUp);
  capacity_ = std::min(kMostSeries, capacity_ + 1 + capacity_ / 64);
}

// Weighs the stretch in which a series had nothing, and then the step that is ending.
void SeriesTable::close(Series& series, bool is_whole) {
  series.is_touched = false;
  ++closed_since_weighed_;
  const MeasureRow& row = series.row();
  if (row.test == deadline_passes) return is_whole || stream_gap == Duration::max() ? wait(series) : void();
  Counts sample = std::exchange(series.open, {});
  if (sample.count > 0 || sample.exposure > 0) series.seen = setting.now;
  if (sample.count > 0 && !series.range) series.history.add(setting.now - kStep, sample.count);
  if (row.test == rate_falls && !is_whole) return follow(series);

  Pace& pace = *source(row.test == rate_falls ? 0 : series.source).pace;
  const double elapsed = seconds_of(setting.now - series.last);
  double total = series.exposed + sample.exposure;
  double share = 1;
  if (row.out_of != nullptr) {
    if (pace.exposure.seconds < stream.pace->exposure.seconds) {
      pace.idle_until(stream.pace->exposure.seconds);
      pace.before = pace.exposure;
    }
    total = pace.exposure.*row.out_of;
    sample.exposure = total - pace.before.*row.out_of;
  } else if (const Series* family = series.share > 0 ? find(series.family) : nullptr) {
    std::tie(total, share) = std::tie(family->exposed, series.share);
    sample.exposure = family->last == setting.now ? family->last_exposure : 0;
  }
  const double idle = total - sample.exposure - std::exchange(series.exposed, total);
  // The step that ends a silence may hold all that had piled up, which says nothing of the usual rate.
  if (row.test == rate_falls && std::max(pace.resumed, source(series.source).pace->resumed) == setting.now) {
    series.last = setting.now;
    return follow(series);
  }
  if (row.out_of == nullptr) {
    // Without values or sessions, nothing is known of how it goes on.
    if (series.run.is_open() && elapsed > seconds_of(kRarestEvent) &&
        elapsed * series.usual.exposure > kFewestBeats * series.usual.seconds)
      end_excursion(series, Ending::no_longer_watched);
    if (sample.count == 0 && sample.exposure == 0) return;
  }
  series.last_exposure = sample.exposure;
  sample.exposure *= share;
  sample.seconds =
      row.out_of != nullptr || series.share > 0 ? seconds_of(kStep) : std::max(elapsed, seconds_of(kStep));
  const double idle_seconds =
      row.test == rate_falls ? idle : std::max(0.0, elapsed - (sample.exposure > 0 ? sample.seconds : 0));
  const Counts before = idle > 1e-6 ? Counts{0, share * idle, idle_seconds} : Counts();
  const auto feed = [&](const Counts& counts, bool is_idle) {
    const bool was_open = series.run.is_open();
    if (series.weigh(counts, is_idle, setting)) end_excursion(series, Ending::recovered);
    if (!was_open && series.run.is_open()) series.run.start = pace.before;
  };
  if (!series.absorb(before, sample, setting)) {
    if (before.exposure > 0) feed(before, true);
    feed(sample, false);
  }
  if (!series.run.is_notable() && !series.run.is_alarm()) series.blame.reset();
  series.last = setting.now;
  follow(series);
}

void SeriesTable::end_excursion(Series& series, Ending ending, bool adopts) {
  if (series.run.peak >= kNotable * series.run.bar) listener_.on_end(series, ending, adopts);
  series.end_excursion(adopts, setting);
  if (ending != Ending::recovered) follow(series);
}

// Puts a series that has changed on the lists where it now belongs.
void SeriesTable::follow(Series& series) {
  note_change(series);
  if (const bool belongs = series.run.is_alarm() || series.run.is_notable(); belongs != series.is_listed) {
    series.is_listed = belongs;
    belongs ? void(notable_[series.id] = &series) : void(notable_.erase(series.id));
  }
  // A deadline that has only moved later is found out when the earlier one comes.
  if (series.row().test == share_rises || &series == &stream ||
      (series.queued != Time{} && series.queued <= setting.now + kAtOnce))
    return;
  const Time deadline = series.deadline();
  if (deadline == Time{} || (series.queued != Time{} && deadline + kAtOnce >= series.queued)) return;
  series.queued = std::max(deadline, setting.now + Duration(1));
  deadlines_.emplace(series.queued, series.id);
}

void SeriesTable::shrink() {
  if (all_.size() > kFewestSeries) evict(all_.size() / 4, Duration());
  capacity_ = std::max(kFewestSeries, all_.size());
  all_.rehash(0);
}

// Those that never became ready go first, so a flood of routes displaces only itself.
void SeriesTable::evict(std::size_t count, Duration fresh) {
  const auto worth = [](const Series& series) {
    return std::tuple(series.is_ready(), series.seen, series.id);
  };
  const auto may_go = [&](const Series& series) {
    const bool is_stray = !series.is_ready() && series.seen - series.born < kStep;
    return (series.pattern != 0 || !series.name.empty()) && !series.run.is_alarm() &&
           setting.now - series.seen >= (is_stray ? std::min(fresh, kCalmTime) : fresh);
  };
  std::vector<decltype(worth(stream))> stale;
  for (const Series& series : all() | std::views::filter(may_go)) stale.push_back(worth(series));
  if (stale.empty()) return;
  std::ranges::sort(stale);
  const auto unready = static_cast<std::size_t>(
      std::ranges::count(stale, false, [](const auto& each) { return std::get<bool>(each); }));
  count = std::clamp<std::size_t>(
      std::min(count, unready > 0 && fresh > 0s ? std::max(unready, count / 8) : count), 1, stale.size());
  evicted_ += count;
  forget([&](const Series& series) { return may_go(series) && worth(series) <= stale[count - 1]; });
}

void SeriesTable::forget(const std::function<bool(const Series&)>& picks) {
  for (auto entry = notable_.begin(); entry != notable_.end();) {
    Series& series = *entry->second;
    if (series.run.incident != 0 && picks(series)) listener_.on_end(series, Ending::no_longer_watched, false);
    entry = picks(series) ? notable_.erase(entry) : entry + 1;
  }
  for (auto* list : {&touched_, &heard_})
    std::erase_if(*list, [&](const Series* series) { return picks(*series); });
  changes_.erase_where(all_, [&](std::uint64_t, const Series& series) { return picks(series); });
  listener_.on_forget();
}

std::size_t SeriesTable::memory_bytes() const {
  // Weighing them all costs far less than the steps since the last time did.
  if (closed_since_weighed_ / 4 > all_.size() && !all_.empty()) {
    closed_since_weighed_ = bytes_each_ = 0;
    for (const Series& series : all()) bytes_each_ += series.memory_bytes();
    bytes_each_ /= all_.size();
  }
  constexpr std::size_t kOverhead = 128;  // Of the map's node, the lists and the allocator.
  return all_.size() * (bytes_each_ + kOverhead) + deadlines_.size() * sizeof(Deadline);
}

void SeriesTable::save(StreamWriter& writer, const std::function<void(Series&)>& prepare) {
  changes_.drain(
      all_, [&](std::uint64_t id) { writer.erase(Table::series, id); },
      [&](std::uint64_t id, Series& series) {
        prepare(series);
        writer.put(Table::series, id, encode(series));
      });
}

void SeriesTable::load(std::uint64_t id, std::string_view bytes) {
  Series& series = all_[id];
  decode(bytes, series);
  series.id = id;
  series.saved.stored = true;
  if ((series.row().test == deadline_passes && series.measure == Measure::stream_gap) !=
      series.pace.has_value())
    throw std::invalid_argument("a stored series is damaged");
}

void SeriesTable::link() {
  closed_since_weighed_ = SIZE_MAX / 2;
  for (Series& series : all()) {
    const bool had_changed = std::exchange(series.saved.changed, true);  // Loading changes nothing.
    follow(series);
    series.saved.changed = had_changed;
    if (series.open.count > 0 || series.open.exposure > 0) touch(series);
    if (series.pace && series.pace->open.records > 0) heard_.push_back(&series);
  }
  // A whole is closed before its parts.
  std::ranges::sort(touched_, {}, [](const Series* series) { return std::pair(series->share, series->id); });
}

}  // namespace oddline
