#pragma once

#include <cstdint>

#include "pipeline/incidents/evidence.h"
#include "pipeline/terms/token.h"

// What a line tells of, by the model that is built into the program. docs/paging.md describes it.
namespace oddline {

// The numbers are stored.
enum class Sense : std::uint8_t {
  unknown,   // The model has not been asked yet.
  harmless,  // Routine, whatever its level and words.
  outsider,  // A client, user or scanner did something wrong or went away.
  failure,   // One operation of ours failed.
  outage,    // Function or data is lost.
};

struct LineMeaning {
  Sense sense = Sense::unknown;
  float trouble = 0;  // The probability that it is a failure or an outage.
  float gravity = 0;  // How far "outage" is ahead of the best other sense, in log odds.

  void fields(auto& field) {
    field(1, sense);
    field(2, trouble);
    field(3, gravity);
  }
};

// Both are thread-safe.
LineMeaning meaning_of(const TokenizedRecord& record);
MeaningEvidence explain_meaning(const TokenizedRecord& record, Sense sense);

}  // namespace oddline
