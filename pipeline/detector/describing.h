#pragma once

#include <string>
#include <string_view>

#include "pipeline/detector/judge.h"
#include "pipeline/incidents/incident.h"
#include "pipeline/reports.h"

// Turns scores into what people read.
namespace oddline {

inline constexpr std::size_t kShownBytes = 8 * 1024;  // Of a finding's or an explanation's text.

// All terms, strongest first, each with its place in `shown`.
std::vector<ExplainedTerm> explain_terms(const Score& score, std::string_view shown);

// Sets the finding's score, bias, strongest terms and rest. Its text must be set.
void add_terms(Finding& finding, const Score& score);

// A surge or a silence is evidence about a whole pattern, so its score is shared among the pattern's words
// by their TF-IDF values. `excess` is 1 at the threshold.
Score share_among_words(const Model& model, const Draft& draft, double threshold, double excess);

// The example of the most similar routine pattern, or nothing if none is close.
std::string nearest_routine(const Model& model, const Draft& draft);

}  // namespace oddline
