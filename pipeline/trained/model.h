#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/trained/representation.h"
#include "pipeline/trained/scorer.h"

namespace oddline::learning {

// A pattern from the training data, kept so that similar ones can be looked up.
struct KnownPattern {
  std::vector<std::uint32_t> columns;  // Its terms in order, less those outside the vocabulary.
  std::uint32_t label = 0;
  std::uint64_t count = 0;
};

// How far one class is ahead of another, and why: bias + the contributions.
struct Margin {
  double bias = 0;
  Contributions contributions;  // Largest first, by size.
};

// Everything that training produces. Its const functions are thread-safe.
struct Model {
  Representation representation;
  Scorer scorer;
  std::vector<std::string> classes;  // Two or more, in the order of the scorer's outputs.
  std::optional<std::uint32_t> normal_class;
  std::vector<KnownPattern> patterns;

  const Vectorizer& vectorizer() const { return representation.vectorizer; }
  std::vector<double> scores(const Terms& terms) const {
    return scorer.scores(representation.input_for(terms));
  }
  // `input` is what the representation makes of the terms.
  Margin explain(const Terms& terms, const SparseVector& input, std::size_t ahead, std::size_t behind) const;
};

struct ModelTerm {
  std::string term;
  std::uint64_t frequency = 0;
  double idf = 0;
  std::string label;  // The class that the term speaks for.
  double weight = 0;  // What it adds, when it stands alone, to that class's lead over the next.
};

// The vocabulary, strongest weights first.
std::vector<ModelTerm> strongest_terms(const Model& model, std::size_t limit);

struct SimilarPattern {
  std::string pattern;
  std::string label;
  std::uint64_t count = 0;
  double similarity = 0;
};

// The known patterns nearest to the text by cosine, nearest first. Those at 0 or less are left out.
std::vector<SimilarPattern> similar_patterns(const Model& model, std::string_view text, std::size_t limit);

}  // namespace oddline::learning
