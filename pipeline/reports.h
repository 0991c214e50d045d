#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/incidents/incident.h"
#include "pipeline/time.h"

// What a stream tells about itself. Text is valid UTF-8, redacted, and untrusted.
namespace oddline {

// How many series of one sort a stream has.
struct WatchStatus {
  std::string name;  // "heartbeats"
  std::size_t watched = 0;
  std::size_t learning = 0;
  std::optional<Duration> ready_in;  // At its present pace, for the first of those that are learning.
};

// A series that had a good part of the evidence for a finding.
struct NearMiss {
  Kind kind = Kind::surge;
  std::string title;
  Time since;  // By the log's own time.
  Time until;
  double excess = 0;     // Its peak, as a multiple of its bar.
  std::string withheld;  // If it passed the bar, why it was no finding.

  void fields(auto& field) {
    field(1, kind);
    field(2, title);
    field(3, since);
    field(4, until);
    field(5, excess);
    field(6, withheld);
  }
};

struct StreamStatus {
  std::string name;
  std::uint64_t records = 0;  // Over all restarts.
  bool learning = true;
  std::size_t terms = 0;
  std::size_t patterns = 0;
  std::size_t open_incidents = 0;
  std::uint64_t evicted = 0;  // Terms and patterns forgotten at their limits since this process started.
  std::size_t memory_bytes = 0;
  std::optional<Time> last_record;  // By the log's own time.
  std::optional<Time> muted_until;  // By arrival time.
  Time now;                         // By the log's own time, which runs on while nothing is logged.
  std::vector<WatchStatus> watches;
  std::uint64_t evicted_series = 0;  // Series, steps and sorts of id, since this process started.
};

// Record counts in equal steps of log time, oldest first.
struct Activity {
  Time start;
  Duration step{};
  std::vector<std::uint32_t> counts;
};

// A stretch of log time. What is kept of it is given, in steps that are as short as `most_steps` allows.
struct ActivityQuery {
  std::optional<Time> since;
  std::optional<Time> until;
  std::int64_t most_steps = 360;
};

struct TermReport {
  std::string term;
  double frequency = 0;  // Document frequency; it fades with age.
  double idf = 0;
  std::optional<Time> first_seen;
  double learned = 0;  // From marks and a trained model.
};

struct ExplainedTerm : TermReport {
  double value = 0;  // Its entry in the normalised TF-IDF vector.
  double novelty = 0;
  double prior = 0;
  double contribution = 0;  // value * (novelty + prior + learned)
  std::size_t begin = 0;    // Its bytes in the explanation's text; begin == end if it is not spelt out.
  std::size_t end = 0;
};

struct Explanation {
  std::string text;
  std::string pattern;  // The line with its variable parts masked.
  std::string level;
  std::string label;  // A trained model's class, if there is one.
  double score = 0;
  double threshold = 0;
  double bias = 0;
  std::string severity;  // Of the finding that it would be.
  std::string verdict;   // Why that would be a page, a ticket or neither.
  MeaningEvidence meaning;
  bool anomalous = false;            // Whether it would alert now.
  std::string reason;                // Why, or why not.
  std::vector<ExplainedTerm> terms;  // All of them, strongest first.
  std::string nearest_routine;
  std::string stream;                // The one that would judge it.
  std::vector<std::string> watched;  // A sentence on each rate, value and id that is watched in it.
  std::vector<Finding> odd_values;   // Each value of a routine line that is far from its usual range.
  // Set if the text does not say which of these streams it would come to. The rest then means nothing.
  std::vector<std::string> undecided;
};

struct PatternReport {
  std::string id;
  std::string pattern;
  std::string example;
  std::string level;
  std::uint64_t count = 0;
  Time first_seen;
  Time last_seen;
  bool routine = true;
  Activity trend;         // The last 24 hours.
  double similarity = 0;  // Cosine, from similar_patterns() only.
};

struct PatternQuery {
  std::optional<Time> new_since;
  // A Search, in the pattern, its first and a recent record, and `known_lines`. It may also be a part of a
  // line with other numbers and names.
  std::string containing;
  std::map<std::string, std::string> known_lines;  // By their pattern's id.
  std::string id_prefix;
  std::size_t limit = 200;  // The commonest are kept.
};

enum class Verdict { normal, anomaly };

// A rate, a value or a session's step that a mark is about.
struct MarkedSubject {
  std::string id;     // Finding::subject.
  std::string title;  // Of the finding that was marked.
  // The sizes that the mark covers, in words and as numbers. With none of these, it covers all.
  std::string reach;
  std::optional<double> lowest;
  std::optional<double> highest;

  void fields(auto& field) {
    field(1, id);
    field(2, title);
    field(3, reach);
    field(4, lowest);
    field(5, highest);
  }
};

// How much of a line that sounds like trouble is normal. All zero stands for any amount.
struct MarkedSize {
  static constexpr Duration kStep = std::chrono::seconds(5);

  std::uint32_t steps = 0;  // Of an outbreak.
  double per_minute = 0;    // Of a surge.
  Time running;  // The start of an outbreak that was going on, and is covered however long it lasts.

  void fields(auto& field) {
    field(1, steps);
    field(2, per_minute);
    field(3, running);
  }
};

// A person's answer about some findings, or about a kind of line.
struct Mark {
  std::string id;
  Verdict verdict = Verdict::normal;
  std::vector<std::string> texts;  // A record of each kind of line that it is about.
  std::string incident;            // Empty for a raw line.
  Time made;
  std::vector<MarkedSubject> subjects;
  std::optional<Time> until;          // By arrival time. A `normal` mark that ends is a mute.
  std::vector<std::string> findings;  // Finding::subject of those in `incident`. State format 1 has none.
  std::string episode;            // Instead of `incident`. Each of its streams has a mark, with the same id.
  std::vector<MarkedSize> sizes;  // One for each of `texts`, or none.
};

// The records so far of the kinds of line that a mark covers.
struct Traffic {
  std::size_t patterns = 0;
  std::uint64_t records = 0;
  std::uint64_t routine_records = 0;
  std::uint64_t last_day = 0;
  double share = 0;                   // Of the stream's records.
  std::vector<PatternReport> others;  // The commonest of those kinds that it does not name itself.
};

}  // namespace oddline
