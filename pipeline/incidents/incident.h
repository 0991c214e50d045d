#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/time.h"

namespace oddline {

enum class Kind { unusual, surge, silence };
enum class Severity { warning, critical };

std::string_view name_of(Kind kind);
std::string_view name_of(Severity severity);

struct TermContribution {
  std::string term;
  double contribution = 0;
  double frequency = 0;            // Records that held the term before this one.
  std::optional<Time> first_seen;  // Empty for a term that was new.
  std::size_t begin = 0;           // Its bytes in the finding's text; begin == end if it is not spelt out.
  std::size_t end = 0;

  bool operator==(const TermContribution&) const = default;
};

// Records per minute, for a surge or a silence.
struct RateEvidence {
  double observed = 0;
  double usual_low = 0;
  double usual_high = 0;
  std::vector<double> recent;  // Oldest first; ends at the finding.

  bool operator==(const RateEvidence&) const = default;
};

// One anomalous pattern, shown by its first record. All text is valid UTF-8 with secrets redacted, and
// is otherwise untrusted. bias + the contributions + rest = score.
struct Finding {
  Kind kind = Kind::unusual;
  std::string pattern;  // Its id in the stream.
  std::string text;
  std::string reason;  // One sentence of our own: "first time seen", "nothing for 12 min".
  std::string origin;
  std::uint64_t line = 0;
  Time time;
  std::string level;  // These four may be empty.
  std::string host;
  std::string program;
  std::string label;  // The class that a trained model predicts.
  std::uint64_t count = 1;
  double score = 0;
  double threshold = 0;
  double bias = 0;
  std::vector<TermContribution> terms;  // Strongest first.
  double rest = 0;
  std::string nearest_routine;
  std::vector<std::string> before;
  std::vector<std::string> after;
  std::optional<RateEvidence> rate;

  bool operator==(const Finding&) const = default;
};

// Anomalies close in time in one stream: one interruption of a person. Times are the log's own.
struct Incident {
  std::string id;  // 16 hex digits that follow from the stream's name and input alone.
  std::string stream;
  Severity severity = Severity::warning;  // It may rise when a finding joins, and never falls.
  Kind kind = Kind::unusual;              // Fixed when it opens. The leading finding is of this kind.
  Time opened;
  Time last_seen;
  bool resolved = false;
  std::uint64_t count = 0;        // Records, over all its patterns.
  std::vector<Finding> findings;  // One to ten, strongest first.

  const Finding& lead() const { return findings.front(); }
  bool operator==(const Incident&) const = default;
};

// Every event is stored. All but `progressed`, which only moves counts and context, are also sent.
struct IncidentEvent {
  enum class Type { opened, joined, progressed, resolved };
  Type type = Type::opened;
  Incident incident;
  bool muted = false;  // Store it, but send nothing.
};

}  // namespace oddline
