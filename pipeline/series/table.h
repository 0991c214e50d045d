#pragma once

#include <boost/unordered/unordered_map.hpp>
#include <functional>
#include <queue>
#include <vector>

#include "pipeline/series/series.h"
#include "pipeline/text/hash.h"

namespace oddline {

// All the series of one stream: their steps, deadlines, bounds and storage. A step closes only the series
// that it touched, those whose deadline has come, and those in alarm. Series stay where they are until tidy()
// or forget() is called.
class SeriesTable {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    // Its excursion is about to end.
    virtual void on_end(Series& series, Ending ending, bool is_adopted) = 0;
  };

  // The stream's own counts, which the others are measured against.
  struct Pace {
    Exposure exposure;
    Counts lines;  // Over days.
    Counts requests;
    Counts recent_lines;
    Time counted_until;

    void fields(auto& field) {
      field(1, exposure);
      field(2, lines);
      field(3, requests);
      field(4, recent_lines);
      field(5, counted_until);
    }
  };

  static constexpr std::size_t kMostSeries = 10'000;

  explicit SeriesTable(Listener& listener) : listener_(listener) {}

  Series* find(std::uint64_t id) {
    const auto found = all_.find(id);
    return found == all_.end() ? nullptr : &found->second;
  }
  // Null while the table is full; tidy() makes room.
  Series* create(std::uint64_t id, Measure measure, std::uint64_t pattern = 0, std::uint64_t family = 0);

  // Adds to the step that is open. `exposure` is for a row that has none of the stream's.
  void count(Series& series, double count, double exposure = 0);
  // Something with a deadline came from `first` to `latest`.
  void beat(Series& series, Time first, Time latest);
  // Tells something with a deadline that it has not come.
  void wait(Series& series);
  void note_change(Series& series) {
    // Most measurements of a rare route come once.
    if (!series.range || series.range->usual.count() > 3) changes_.note_change(series.id, series.saved);
  }

  void note_pace_change() { has_pace_changed_ = true; }

  // No step has been counted from the last one until `setting.now`. Unless `is_observed`, nobody listened.
  void pass_idle_time(bool is_observed);
  // Ends a step at `setting.now`. Unless `is_whole`, some of its lines may be yet to come.
  void close_step(double lines, double requests, bool is_whole);
  // The level of its alarm is the usual one from now on.
  void adopt(Series& series) { end_excursion(series, Ending::no_longer_watched, true); }

  // In order of id.
  const std::vector<Series*>& alarms() const { return alarms_; }
  // Those that have lately had a good part of the evidence for an alarm.
  const std::vector<Series*>& notable() const { return notable_; }
  const auto& all() const { return all_; }
  auto& all() { return all_; }

  // Evicts the stalest series if there are too many. Call it between steps.
  void tidy();
  // Evicts a quarter of them, and grows back only slowly.
  void shrink();
  void forget(const std::function<bool(const Series&)>& picks);
  std::uint64_t evicted() const { return evicted_; }
  std::size_t memory_bytes() const;

  void save(StreamWriter& writer);
  // Returns whether the entry is one of its own. Call link() after the last.
  bool load(Table table, std::uint64_t id, std::string_view bytes);
  void link();
  void clear();

  Series::Setting setting;
  Pace pace;
  Duration stream_gap{};  // Before the step that is open; the longest there is if nobody listened.

 private:
  void touch(Series& series);
  void end_excursion(Series& series, Ending ending, bool adopts = false);
  void close(Series& series, const Exposure& before, bool is_whole);
  void feed(Series& series, const Counts& sample, bool is_idle, const Exposure& start);
  void advance(double lines, double requests, double seconds);
  bool is_excused(const Series& series) const;
  void follow(Series& series);
  void evict(std::size_t count, Duration fresh);

  Listener& listener_;
  boost::unordered_map<std::uint64_t, Series, AlreadyHashed> all_;
  ChangeLog changes_;
  std::vector<Series*> touched_;
  std::vector<Series*> alarms_;
  std::vector<Series*> notable_;
  using Deadline = std::pair<Time, std::uint64_t>;
  std::priority_queue<Deadline, std::vector<Deadline>, std::greater<>> deadlines_;
  std::size_t capacity_ = kMostSeries;
  Time tidied_;
  bool has_refused_ = false;
  std::uint64_t evicted_ = 0;
  mutable std::size_t bytes_each_ = sizeof(Series);
  mutable std::size_t samples_since_weighed_ = 0;
  bool has_pace_changed_ = false;
  bool is_cleared_ = false;
};

}  // namespace oddline
