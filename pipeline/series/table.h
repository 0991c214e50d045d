#pragma once

#include <boost/container/flat_map.hpp>
#include <boost/unordered/unordered_map.hpp>
#include <functional>
#include <queue>
#include <ranges>
#include <vector>

#include "pipeline/series/series.h"
#include "pipeline/text/hash.h"

namespace oddline {

// All the series of one stream: their steps, deadlines, bounds and storage. A step closes only the series
// that it touched, those whose deadline has come, and those in alarm.
class SeriesTable {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    // Its excursion is about to end. Those that were never notable are not told of.
    virtual void on_end(Series& series, Ending ending, bool is_adopted) = 0;
    // Some series are gone. Until this is called, all stay where they are.
    virtual void on_forget() {}
  };

  static constexpr std::size_t kMostSeries = 10'000;

  explicit SeriesTable(Listener& listener);

  Series* find(std::uint64_t id) {
    const auto found = all_.find(id);
    return found == all_.end() ? nullptr : &found->second;
  }
  // Finds it, or makes it and calls `start` with it. Null while the table is full; the next steps make room.
  Series* obtain(const SeriesKey& key, auto&& start) {
    if (Series* known = find(key.id)) return known;
    Series* const series = create(key);
    if (series != nullptr) start(*series);
    return series;
  }
  Series* create(const SeriesKey& key);
  // The source of that id, or the whole stream if it has been evicted.
  Series& source(std::uint64_t id) { return id == 0 || find(id) == nullptr ? stream : *find(id); }

  // Adds to the step that is open, which is stored when it closes. `exposure` is for a row that has none of
  // its source's.
  void count(Series& series, double count, double exposure = 0) {
    series.open.count += count;
    series.open.exposure += exposure;
    touch(series);
  }
  // A source has had a record. Returns its open step, to count that in.
  Pace::Open& hear(Series& source, Time now) {
    Pace::Open& open = source.pace->open;
    if (open.records++ == 0) {
      open.first = now;
      heard_.push_back(&source);
    }
    open.latest = now;
    return open;
  }
  // Something with a deadline came from `first` to `latest`.
  void beat(Series& series, Time first, Time latest);
  void note_change(Series& series) {
    // Most measurements of a rare route come once.
    if (!series.range || series.range->usual.count() > tuning::kFewestLines)
      changes_.note_change(series.id, series.saved);
  }

  // The stream has said nothing until `setting.now`. Unless `is_observed`, nobody listened.
  void pass_idle_time(bool is_observed);
  // Ends a step at `setting.now`. Unless `is_whole`, some of its lines may be yet to come.
  void close_step(bool is_whole);
  // The level of its alarm is the usual one from now on.
  void adopt(Series& series) { end_excursion(series, Ending::no_longer_watched, true); }

  // The sources that have had a record in the open step.
  const std::vector<Series*>& heard() const { return heard_; }
  // Those that are in alarm, or have lately had a good part of the evidence for one, in order of id.
  auto notable() const { return std::views::values(notable_); }
  auto all() { return std::views::values(all_); }
  auto all() const { return std::views::values(all_); }

  // Evicts a quarter of them, and grows back only slowly.
  void shrink();
  void forget(const std::function<bool(const Series&)>& picks);
  std::uint64_t evicted() const { return evicted_; }
  std::size_t memory_bytes() const;

  // `prepare` is called with each series that is about to be written.
  void save(StreamWriter& writer, const std::function<void(Series&)>& prepare);
  void load(std::uint64_t id, std::string_view bytes);
  // Call it after the last load().
  void link();

 private:
  // It comes first, since `stream` is in it.
  boost::unordered_map<std::uint64_t, Series, AlreadyHashed> all_;

 public:
  Series::Setting setting;
  Series& stream;         // The source that all records have. Its id is zero.
  Duration stream_gap{};  // Before the step that is open; the longest there is if nobody listened.

 private:
  void touch(Series& series) {
    if (!std::exchange(series.is_touched, true)) touched_.push_back(&series);
  }
  void end_excursion(Series& series, Ending ending, bool adopts = false);
  void close(Series& series, bool is_whole);
  void wait(Series& series);
  bool is_excused(const Series& series) const;
  void follow(Series& series);
  void evict(std::size_t count, Duration fresh);

  using Deadline = std::pair<Time, std::uint64_t>;

  Listener& listener_;
  ChangeLog changes_;
  std::vector<Series*> touched_;
  std::vector<Series*> heard_;
  boost::container::flat_map<std::uint64_t, Series*> notable_;
  std::priority_queue<Deadline, std::vector<Deadline>, std::greater<>> deadlines_;
  std::size_t capacity_ = kMostSeries;
  Time tidied_;
  bool has_refused_ = false;
  std::uint64_t evicted_ = 0;
  mutable std::size_t bytes_each_ = sizeof(Series);
  mutable std::size_t closed_since_weighed_ = 0;
};

}  // namespace oddline
