#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "pipeline/trained/word_vectors.h"
#include "pipeline/vector/vectorizer.h"

namespace oddline::learning {

using Contributions = std::vector<std::pair<std::string, double>>;

// Terms -> what a Scorer takes: their TF-IDF vector, or the TF-IDF-weighted mean of their word vectors.
// Either is a sum with one part per term, which is what lets a score be shared out among the terms.
struct Representation {
  Vectorizer vectorizer;
  std::optional<WordVectors> vectors;

  std::size_t dimensions() const;
  SparseVector input_for(const Terms& terms) const;
  // The same, for a caller that has looked up the terms' columns.
  SparseVector input_for(const Terms& terms, const std::vector<std::uint32_t>& columns) const {
    return vectors ? input_for(terms) : vectorizer.transform_columns(columns);
  }

  // Each term's part of input . slopes, where `input` is input_for(terms).
  Contributions contributions(const Terms& terms, const SparseVector& input,
                              const std::vector<double>& slopes) const;
};

}  // namespace oddline::learning
