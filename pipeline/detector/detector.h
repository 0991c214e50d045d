#pragma once

#include <string>

#include "pipeline/detector/migration.h"
#include "pipeline/stream.h"
#include "pipeline/watches/novelty/novelty_watch.h"
#include "pipeline/watches/watches.h"

namespace oddline {

// Reads typed text as a file of the stream's would be, and returns what `explain` says of its gravest record.
Explanation explain_records(std::string_view text, const StreamSettings& settings, Time wall,
                            const std::function<Explanation(const Record&)>& explain);

// One stream. It keeps the stream's time, counts each record under its pattern, and shows records and steps
// to the watches. detector.cpp follows a record; detector_queries.cpp and detector_marks.cpp are the Stream
// interface.
class Detector final : public Stream {
 public:
  // `policy` outlives it; call apply_policy() when that changes.
  Detector(std::string name, const Policy& policy);

  // The record's text must last until end_batch().
  void observe(const Record& record, const ShapeKey& shape, Role role);
  void end_batch() { scene_.recent.own(); }
  void prefetch(const ShapeKey& shape) const { scene_.model.shapes.prefetch(shape); }
  void tick(Time wall);
  // Judges what has been counted so far, and resolves every incident.
  void finish();
  // Nothing was listened for since the last record.
  void interrupt();
  // Its writer is gone on purpose, so nothing is expected of it until its next record.
  void depart();
  void apply_policy();
  IncidentTracker& incidents() { return scene_.incidents; }

  // Scores the record without learning from it.
  Explanation explain(const Record& record);
  // Whether explain() would call it anomalous, whatever its values.
  bool would_alert(const Record& record, const ShapeKey& shape);

  // How long it has been since its last record. Zero while it has an open incident or a mark, and must be
  // kept.
  Duration idle_for() const;
  std::size_t memory_bytes() const;
  // Forgets what it can best do without. False if there is too little of that to matter.
  bool shrink();

  void save(StateWriter& writer);
  void load(Table table, std::uint64_t id, std::string_view bytes);
  bool is_stored() const { return stored_; }
  // Erases all its entries. It is of no further use.
  void erase(StateWriter& writer);

  const std::string& name() const override { return name_; }
  StreamStatus status() const override;
  Activity activity(const ActivityQuery& query) const override;
  Explanation explain(std::string_view text) override;
  std::vector<NearMiss> near_misses(Time at) override { return watches_.near_misses(at); }
  std::vector<TermReport> terms(std::size_t limit) override;
  std::vector<PatternReport> patterns(const PatternQuery& query) override;
  std::vector<PatternReport> similar_patterns(std::string_view text, std::size_t limit) override;
  std::vector<double> similarities(std::string_view text, const std::vector<std::string>& others) override;
  void add_to(Mark& mark, const Finding& finding) override;
  Mark add_mark(Mark mark) override;
  bool remove_mark(std::string_view id) override;
  std::vector<Mark> marks() const override { return scene_.marks.list(); }
  std::optional<Mark> mark_in_force(const Finding& finding) override;
  std::string always_rule(std::string_view text) const override;
  std::vector<bool> covered_by(const Mark& mark, const std::vector<const Finding*>& findings) override;
  Traffic traffic_of(const Mark& mark) override;
  void mute_until(Time until) override;

  // The stream's summary entry. Number 3 is retired.
  void fields(auto& field) {
    field(1, scene_.model.totals);
    field(2, scene_.clock);
    field(4, scene_.learning);
    field(5, scene_.has_baseline);
    field(6, scene_.role);
    field(7, faded_at_);
    field(8, next_fade_record_);
    field(9, scene_.incidents.muted_until);
    field(10, scene_.last.time);
    field(11, scene_.last.line);
    field(12, scene_.last.stored_text);
    field(13, scene_.began);
    field(14, scene_.baseline_ended);
    field(15, step_);
    field(19, scene_.last.origin);
  }

  // Call it after the last load() and before any function of Stream.
  void finish_loading() {
    if (loading_) [[unlikely]]
      link_loaded();
  }

 private:
  // The step whose records are being counted. Times are the stream clock's.
  struct OpenStep {
    std::uint32_t records = 0;
    Time counted_from;  // The end of the step before, moved on by time that went unobserved.
    Time ends;
    Time first_record;
    Time last_record;
    bool whole = true;
    Time late_began;  // By the log's time, if it holds records from an origin that is behind.

    void fields(auto& field) {
      field(1, records);
      field(2, counted_from);
      field(3, ends);
      field(4, first_record);
      field(5, last_record);
      field(6, whole);
      field(7, late_began);
    }
  };

  void begin_step(const Observation& seen, Role role, StreamClock::Passage passage);
  void close_step();
  void count(const Observation& seen, Pattern& pattern);
  bool is_still_learning(Role role, Time now) const;
  void keep_house(Time now);
  void find_patterns();
  void link_loaded();
  void explain_watches(const Record& record, Pattern& pattern, Explanation& explanation);
  bool was_raised_only_by_a_mark(const Finding& finding);
  Time time_at(const Record& record) const;
  auto rehearse(const Record& record, Time now, auto use);
  Explanation describe(const Record& record, const Draft& draft, const Decision& decision, Time now);
  PatternReport report(const Pattern& pattern) const;

  std::string name_;
  Scene scene_;
  NoveltyWatch novelty_;
  Watches watches_{scene_};
  std::unique_ptr<Migration> migration_;  // From the first load() until the next save().
  ActivityLog activity_;
  OpenStep step_;
  std::vector<Pattern*> active_;  // In that step.

  Time last_arrival_;  // Of the latest record.
  Time faded_at_;
  std::uint64_t next_fade_record_ = 1000;
  std::uint64_t evicted_ = 0;
  bool interrupted_ = false;
  bool loading_ = false;
  bool stored_ = false;
  bool changed_ = false;
};

}  // namespace oddline
