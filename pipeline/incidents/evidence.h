#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "pipeline/time.h"

// What a finding rests on, in its own terms. `fields` lists the stored members: see pipeline/state/codec.h.
namespace oddline {

struct TermContribution {
  std::string term;  // A word, or a phrase of neighbouring words.
  double contribution = 0;
  double frequency = 0;            // Records that held the term before this one.
  std::optional<Time> first_seen;  // Empty for a term that was new.
  std::size_t begin = 0;           // Its bytes in the finding's text; begin == end if it is not spelt out.
  std::size_t end = 0;

  bool operator==(const TermContribution&) const = default;
  void fields(auto& field) {
    field(1, term);
    field(2, contribution);
    field(3, frequency);
    field(4, first_seen);
    field(5, begin);
    field(6, end);
  }
};

// What the built-in model makes of a line. bias + the contributions + rest = score.
struct MeaningEvidence {
  std::string sense;  // "outage", "failure", "outsider" or "harmless".
  double score = 0;   // How far that is ahead of the next best.
  double bias = 0;
  std::vector<TermContribution> terms;  // Strongest first, with only a term and a contribution each.
  double rest = 0;

  bool operator==(const MeaningEvidence&) const = default;
  void fields(auto& field) {
    field(1, sense);
    field(2, score);
    field(3, bias);
    field(4, terms);
    field(5, rest);
  }
};

// Records per minute, for a surge, a drop or a silence.
struct RateEvidence {
  double observed = 0;
  double usual_low = 0;
  double usual_high = 0;
  std::vector<double> recent;  // One for each minute, oldest first; the last is that of Finding::last_seen.

  bool operator==(const RateEvidence&) const = default;
  void fields(auto& field) {
    field(1, observed);
    field(2, usual_low);
    field(3, usual_high);
    field(4, recent);
  }
};

// A measurement outside its usual range, in the unit that the log gives it in.
struct ValueEvidence {
  std::string name;     // "duration_ms of POST /api/orders"
  double observed = 0;  // The median of the values outside, or the lone one.
  double usual_low = 0;
  double usual_high = 0;
  std::vector<double> recent;  // The last values, oldest first.
  double scale = 1;            // Turns these into seconds or bytes, for a log whose unit varies.

  bool operator==(const ValueEvidence&) const = default;
  void fields(auto& field) {
    field(1, name);
    field(2, observed);
    field(3, usual_low);
    field(4, usual_high);
    field(5, recent);
    field(6, scale);
  }
};

// Sessions, the lines that share an id, that lack a step or have an odd one.
struct SessionEvidence {
  std::string key;      // What the id is called: "order_id".
  std::string step;     // The step that they had.
  std::string missing;  // The step that should have followed it. Empty if `step` itself is the odd one.
  std::uint64_t affected = 0;
  std::uint64_t sessions = 0;      // Judged since the first that was affected.
  std::vector<std::string> ids;    // A few of those affected.
  std::vector<std::string> steps;  // Those of the first of `ids`, in order.

  bool operator==(const SessionEvidence&) const = default;
  void fields(auto& field) {
    field(1, key);
    field(2, step);
    field(3, missing);
    field(4, affected);
    field(5, sessions);
    field(6, ids);
    field(7, steps);
  }
};

// The course of a finding's series before, during and after it, drawn alike for every kind.
struct Chart {
  struct Point {
    Time time;
    double value = 0;

    bool operator==(const Point&) const = default;
    void fields(auto& field) {
      field(1, time);
      field(2, value);
    }
  };

  std::string unit;  // "a minute", "ms"; empty for a plain number.
  double usual_low = 0;
  double usual_high = 0;
  std::vector<Point> points;  // Oldest first. There are none unless the finding is of a series.

  bool operator==(const Chart&) const = default;
  void fields(auto& field) {
    field(1, unit);
    field(2, usual_low);
    field(3, usual_high);
    field(4, points);
  }
};

// An unusual line has none of these: its evidence is its terms. The order is stored.
using Evidence = std::variant<std::monostate, RateEvidence, ValueEvidence, SessionEvidence>;

}  // namespace oddline
