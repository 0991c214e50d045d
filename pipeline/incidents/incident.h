#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "pipeline/incidents/evidence.h"
#include "pipeline/incidents/kinds.h"
#include "pipeline/incidents/wake.h"
#include "pipeline/time.h"

// All text here is valid UTF-8 with secrets redacted, and is otherwise untrusted. Times are the log's own.
// `fields` lists the stored members: see pipeline/state/codec.h.
namespace oddline {

// One thing that is wrong in one stream, shown by a record. bias + the contributions + rest = score.
struct Finding {
  Kind kind = Kind::unusual;
  Severity severity = Severity::warning;
  std::string pattern;  // The id in the stream of its record's pattern; all zeros for the whole stream.
  std::string subject;  // The id of what was watched: a line, a rate, a measurement or a step.
  std::string title;    // What happened, in one short line: the record's message, or a sentence of our own.
  std::string text;     // The whole record.
  std::string reason;   // Why it was flagged: "first time seen", "nothing for 12 min".
  std::string origin;
  std::uint64_t line = 0;
  Time time;          // Of its record.
  Time since;         // When it began, which may be before it was noticed.
  Time raised;        // When it was noticed.
  Time last_seen;     // When it last held.
  std::string level;  // These four may be empty.
  std::string host;
  std::string program;
  std::string label;  // The class that a trained model predicts.
  std::uint64_t count = 1;
  double score = 0;
  double threshold = 0;
  double bias = 0;
  std::vector<TermContribution> terms;  // Strongest first. Only an unusual line has any.
  double rest = 0;
  std::string nearest_routine;
  std::vector<std::string> before;
  std::vector<std::string> after;
  Evidence evidence;
  Sign sign;                               // The gravest that it has been.
  std::optional<MeaningEvidence> meaning;  // For an unusual line.
  Chart chart;
  std::string component;  // See component_of(). Empty if it is about the whole stream.

  bool operator==(const Finding&) const = default;
  void fields(auto& field) {
    field(1, kind);
    field(2, severity);
    field(3, pattern);
    field(4, subject);
    field(5, title);
    field(6, text);
    field(7, reason);
    field(8, origin);
    field(9, line);
    field(10, time);
    field(11, since);
    field(12, raised);
    field(13, last_seen);
    field(14, level);
    field(15, host);
    field(16, program);
    field(17, label);
    field(18, count);
    field(19, score);
    field(20, threshold);
    field(21, bias);
    field(22, terms);
    field(23, rest);
    field(24, nearest_routine);
    field(25, before);
    field(26, after);
    field(27, evidence);
    field(40, sign);
    field(41, meaning);
    field(42, chart);
    field(43, component);
  }
};

// One interruption of a person: the incidents, in any streams, that belong to one event. Each event carries
// its episode as that stood then, so a receiver needs no other record of it.
struct Episode {
  std::string id;                         // That of its first incident.
  std::string headline;                   // What happened and where: the likeliest cause, then the effects.
  std::string why;                        // Why that cause was picked.
  std::string news;                       // What the event adds to the episode. Empty if nothing.
  Severity severity = Severity::warning;  // It may rise, and never falls.
  Time began;
  std::vector<std::string> streams;   // The cause's first.
  bool resolved = false;              // Set in the event that resolves the last of its incidents.
  std::string verdict;                // Why it is a page, or only a ticket, in a sentence.
  std::string cause;                  // A short key that is the same wherever this outage is seen.
  double cause_rank = 0;              // How well the cause explains the rest. Only a better one replaces it.
  Ending ending = Ending::recovered;  // It means something once it has resolved.

  bool operator==(const Episode&) const = default;
  void fields(auto& field) {
    field(1, id);
    field(2, headline);
    field(3, why);
    field(4, news);
    field(5, severity);
    field(6, began);
    field(7, streams);
    field(8, resolved);
    field(9, verdict);
    field(10, cause);
    field(11, ending);
    field(12, cause_rank);
  }
};

// Findings close in time in one stream.
struct Incident {
  std::string id;  // 16 hex digits that follow from the stream's name and input alone.
  std::string stream;
  Severity severity = Severity::warning;  // It may rise when a finding joins, and never falls.
  Kind kind = Kind::unusual;              // That of the finding that opened it.
  Time opened;
  Time last_seen;
  bool resolved = false;
  std::uint64_t count = 0;        // Records, over all its patterns.
  std::vector<Finding> findings;  // At least one, strongest first.
  std::uint64_t omitted = 0;      // Weaker findings, for which there was no room.
  // Its id is empty while the incident is `info`, and in one from state format 1. It never changes once set.
  Episode episode;

  const Finding& lead() const { return findings.front(); }
  const std::string& episode_id() const { return episode.id.empty() ? id : episode.id; }

  bool operator==(const Incident&) const = default;
  void fields(auto& field) {
    field(1, id);
    field(2, stream);
    field(3, severity);
    field(4, kind);
    field(5, opened);
    field(6, last_seen);
    field(7, resolved);
    field(8, count);
    field(9, findings);
    field(10, omitted);
    field(11, episode);
  }
};

// Every event is stored. All but `progressed`, which only moves counts and context, are also sent.
struct IncidentEvent {
  enum class Type { opened, joined, progressed, resolved };
  Type type = Type::opened;
  Incident incident;
  bool muted = false;  // Store it, but send nothing.
};

}  // namespace oddline
