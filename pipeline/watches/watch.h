#pragma once

#include "pipeline/series/table.h"
#include "pipeline/watches/slices.h"

namespace oddline {

// A few seconds of a stream in which it said something.
struct Step {
  static constexpr Duration kLength = tuning::kStep;

  Moment end;
  Duration span{};                   // Since the end of the step before, less any time that went unobserved.
  std::span<Pattern* const> active;  // Each has its count in `this_step`.
  bool whole = false;                // All that was logged in `span` has been read, so too little is news.
};

// The stream has said nothing since `last_record`.
struct Gap {
  Moment now;
  Time last_record;
  bool ends = false;     // A record is about to end it.
  bool observed = true;  // Somebody was listening.
};

// What the watches of one stream work with.
struct Bench {
  Scene& scene;
  SeriesTable& table;
  Slices& slices;

  // The pattern of that Pattern::key(), or null.
  const Pattern* pattern(std::uint64_t key) const { return scene.model.find_by_key(key); }
  // That pattern in a few words.
  std::string quote(std::uint64_t key) const {
    return pattern(key) != nullptr ? Scene::quote(*pattern(key)) : "a forgotten line";
  }
};

// Turns a stream's records into samples for its series, and puts their alarms into words. The table decides
// when there is an alarm, and when it is over. Watches::observe() says which records each is shown.
//
// A new kind of finding is a Watch, a row in series/measures.h and one in incidents/kinds.h.
class Watch : protected Bench {
 public:
  explicit Watch(const Bench& bench) : Bench(bench) {}
  virtual ~Watch() = default;

  // What is to become of one of its series that is in alarm. It is asked whenever the evidence has grown.
  struct Ruling {
    Harm harm = Harm::none;
    std::string_view withheld;  // If it is not empty: why this is no finding, for now.
    bool is_explained = false;  // By another finding, so it must outlast that to be one itself.
    bool is_adopted = false;    // It is the usual level from now on.
    Duration lag{};             // From its events until they could be counted.
  };
  virtual Ruling rule_on(const Series&) = 0;
  // Gives a finding of the series its title, reason and evidence, as they stand now.
  virtual void word(const Series&, Finding&) const = 0;
  // Adds a sentence on each thing that it watches in such a record.
  virtual void explain(Sighting&, std::vector<std::string>& sentences) const = 0;
};

// Why an alarm is no finding when a person has answered it. What it accounts for must stay quiet too.
inline constexpr std::string_view kAnswered = "it is marked as normal, or muted";
inline constexpr std::string_view kTooBrief = "it has not lasted";

// Of a busy pattern, only the first few records of a step have their parts read, and then one in so many.
// That is a prime, so that it keeps in step with no balancer.
inline constexpr std::uint32_t kSampleStride = 17;
inline bool is_in_sample(const Pattern& pattern) { return pattern.this_step < kSampleStride; }
// For how many records the latest one of the pattern stands.
inline double weight_of(const Pattern& pattern) {
  return is_in_sample(pattern)                                    ? 1
         : pattern.this_step % kSampleStride == kSampleStride / 2 ? kSampleStride
                                                                  : 0;
}

// Whether the pattern counts as the stream's traffic. Turning on a debug log, or a flood that is muted,
// shifts nobody's share. A failed request that is marked still counts: more of them is a surge, and they
// explain the good ones that are missing.
inline bool is_traffic(const Pattern& pattern) {
  return pattern.text.level != Level::debug &&
         (pattern.answer != Answer::normal || pattern.text.status >= 400);
}

inline void keep_example(Series& series, const Sighting& seen) {
  Example& example = series.example;
  example.text.assign(seen.record.text.substr(0, kContextBytes + 4));
  std::tie(example.line, example.time, example.source) =
      std::tie(seen.record.line, seen.now.log, seen.source.id);
  example.pattern = seen.pattern.key();
}

// "1200", "12", "0.3": as many digits as a person wants of a rate or a share.
std::string round_rate(double rate);
// Gives the finding the count in each minute of a series, over its excursion or the last whole minute of a
// long one, as its evidence and reason.
void show_rate(Finding& finding, const Series& series, double usual_per_second, Time now);
// For a title's end: the slice that explains the excursion, once one does.
std::string where(const Series& series);
// Adds a point, or replaces the last if it has that time. A long chart is thinned.
void plot(Chart& chart, Time time, double value);

}  // namespace oddline
