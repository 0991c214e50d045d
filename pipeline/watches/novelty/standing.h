#pragma once

#include "pipeline/watches/scene.h"

// When a line that sounds like trouble is news, and when it is everyday traffic. `head` is the first pattern
// of a family, and stands for all its variants.
namespace oddline {

enum class Standing {
  unknown,    // Nothing like it has been seen.
  routine,    // Part of the stream's everyday traffic.
  ongoing,    // Its incident is open.
  returning,  // It is rare, or was routine and has long been away.
};

Standing standing_of(const Scene& scene, const Pattern& head, Time now);

// Notes one more record, whose standing was that. This may make the family routine, or rare again. Returns
// whether it has become routine only by going on.
bool follow_outbreaks(Scene& scene, Pattern& head, Standing standing, Time now);

// "back after 3 h, the 5th time this week"
std::string describe_return(const Pattern& head, Time now);

}  // namespace oddline
