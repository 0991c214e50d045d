#pragma once

#include <string>

#include "pipeline/watches/novelty/harm.h"
#include "pipeline/watches/novelty/scoring.h"
#include "pipeline/watches/novelty/standing.h"

namespace oddline {

struct Decision {
  Score score;  // It points into the draft and the vocabulary.
  Standing standing = Standing::unknown;
  const Pattern* head = nullptr;       // Of its family; null if it is unknown.
  const Pattern* neighbour = nullptr;  // The nearest routine pattern, if any is near.
  Answer answer = Answer::none;        // What the marks say.
  bool outgrows_mark = false;          // There is more of it than a mark has called normal.
  bool by_rule = false;
  bool by_classifier = false;
  std::string label;
  bool reports = false;   // It is a finding, or a further record of one whose incident is open.
  bool is_rare = false;   // Its next record may be one, so its pattern must not become routine.
  Assessment assessment;  // Of a line that sounds like trouble.
  Sign sign;              // Of the finding, if it reports.
};

// Why no watch is to see the record, or an empty string.
std::string reason_to_ignore(const Policy& policy, const Record& record);
inline bool is_ignored(const Policy& policy, const Record& record) {
  // Our own alerts come back through syslog, and must not raise more.
  return record.program == "oddline" ||
         (policy.ignore.match(record.text) != nullptr && policy.always.match(record.text) == nullptr);
}

// Whether a live record that came at `now` would be an unusual line. Ingestion and `explain` both ask this,
// and it changes nothing that either could see. The model must have been folded.
Decision decide(Scene& scene, const Draft& draft, const Record& record, Time now);

// What assess() is to know of a record.
Occurrence occurrence_of(const Record& record, const Draft& draft, bool is_new, Standing standing);

// The decision in words.
std::string reason_for(const Decision& decision, const Scene& scene, Time now);

}  // namespace oddline
