#pragma once

#include <span>

#include "pipeline/incidents/blame.h"
#include "pipeline/incidents/symptom.h"

namespace oddline {

// Picks the likeliest cause of an episode. Sets its headline, `why`, `cause`, `cause_rank` and the streams
// that the symptoms name, the culprit's first. There must be a symptom.
void tell_story(std::span<const Symptom> symptoms, const Directory& directory, Episode& episode);

}  // namespace oddline
