#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "pipeline/incidents/context.h"
#include "pipeline/incidents/tracker.h"
#include "pipeline/model/model.h"
#include "pipeline/settings.h"

namespace oddline {

// Counts one stream's patterns by the minute, and notices their surges and silences and the stream's own.
// It keeps their incidents open while they last; the detector opens them.
class RateWatch {
 public:
  RateWatch(Model& model, IncidentTracker& incidents) : model_(model), incidents_(incidents) {}

  struct Stopped {
    Pattern* pattern = nullptr;  // Null for the whole stream.
    Silence silence;
    std::uint64_t* incident = nullptr;  // To be set to the one that reports it.
  };

  struct Surging {
    Pattern* pattern = nullptr;  // For a class, its commonest.
    SurgeWatch::Surge surge;
    std::string_view subject;  // For a class, its name after a space.
    std::uint64_t* incident = nullptr;
  };

  Sensitivity sensitivity = Sensitivity::normal;
  bool learning = false;  // A surge in a baseline is a habit.

  bool is_new_minute(Time now) const { return now >= minute_ends_; }

  // Judges the minute's counts. Call it once that is over, or no more is coming.
  std::vector<Surging> close_minute(Moment now);
  Time minute_end() const { return Time(std::chrono::minutes(state_.minute + 1)); }
  bool has_counts() const { return state_.this_minute != 0; }

  // Call before a record that starts a new minute. `observed` is false if the gap before it means nothing.
  std::vector<Stopped> start_minute(Moment now, bool observed);
  // Call as time passes with no record.
  std::optional<Stopped> idle(Moment now);

  void hear(Time now) {
    ++state_.this_minute;
    state_.silence.hear(now);
  }

  void count(Pattern& pattern, const Record& record) {
    pattern.last_line = record.line;
    if (pattern.this_minute++ != 0) return;
    active_.push_back(&pattern);
    pattern.sample.assign(record.text.substr(0, kContextBytes + 4));
    pattern.sample_line = record.line;
  }

  // Call after patterns were loaded or dropped.
  void find_patterns();

  Activity activity(Time now) const;
  Activity trend(const Pattern& pattern, Time now) const;
  RateEvidence silence_evidence(const Stopped& stopped, Time now) const;

  void save(StreamWriter& writer) { activity_.save(writer); }
  void load_activity(std::uint64_t hour, std::string_view bytes) { activity_.load(hour, bytes); }

  void fields(auto& field) {
    field(1, state_.began);
    field(2, state_.minute);
    field(3, state_.this_minute);
    field(4, state_.total);
    field(5, state_.classes);
    field(6, state_.silence);
  }

 private:
  // Failures spread over many patterns are also watched together: server errors, and error levels.
  static constexpr std::size_t kClasses = 2;

  void watch_heartbeat(Pattern& pattern, std::uint32_t count);
  SurgeWatch::Limits surge_limits(const PatternText& text) const;

  struct State {
    Time began;
    std::int64_t minute = 0;
    std::uint32_t this_minute = 0;
    MinuteCounts total;
    std::array<SurgeWatch, kClasses> classes;
    StreamSilence silence;
  };

  Model& model_;
  IncidentTracker& incidents_;
  State state_;
  Time minute_ends_;
  ActivityLog activity_;
  std::vector<Pattern*> active_;  // In this minute.
  std::vector<Pattern*> heartbeats_;
};

}  // namespace oddline
