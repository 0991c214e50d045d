#pragma once

#include "pipeline/watches/scene.h"

// How harmful a line is, from its meaning and from the size of its outbreak against the stream's past.
namespace oddline {

// One record of a line that sounds like trouble.
struct Occurrence {
  const Record& record;
  std::uint64_t pattern = 0;
  LineMeaning meaning;
  Level level = Level::unknown;
  std::uint16_t status = 0;
  bool is_new = false;      // Its pattern is.
  bool is_routine = false;  // Its family is everyday traffic.
};

struct Assessment {
  Outbreak outbreak;  // As it is with this record.
  Sign sign;
};

// `past` is that of its family. It changes nothing.
Assessment assess(const Scene& scene, const Occurrence& occurrence, const Outbreak& past, Time now);

// True only if a further record of a known pattern would leave the outbreak as it is, and harmless.
bool changes_nothing(const Occurrence& occurrence, const Outbreak& outbreak, Time now);

// Makes the assessed outbreak the family's own, and the record part of the stream's past.
void learn_from(Scene& scene, const Occurrence& occurrence, Outbreak assessed, Outbreak& outbreak, Time now);

// Takes an outbreak that goes on for the usual level from now on.
void adopt(Outbreak& outbreak);

}  // namespace oddline
