#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pipeline/learning/data/dataset.h"
#include "pipeline/learning/data/word_vector_file.h"
#include "pipeline/learning/training/solvers.h"
#include "pipeline/trained/model.h"

namespace oddline::learning {

inline constexpr std::size_t kPatternsKeptPerClass = 5000;
inline constexpr std::size_t kMaxWeights = 100'000'000;

struct TrainingOptions {
  VectorizerOptions vectorizer;
  VocabularyLimits limits;
  SolverOptions solver;
  std::optional<TextFile> vectors;
  std::size_t max_vectors = 0;  // 0 keeps all.
  std::string normal_label;     // Empty: found by its customary name.
};

struct TrainingResult {
  Model model;  // Its classes are those that the examples have.
  std::vector<std::size_t> examples_per_class;
  std::size_t patterns = 0;   // Distinct lists of terms.
  std::size_t conflicts = 0;  // Patterns that came with more than one label.
};

// Fits to each distinct pattern once, under its commonest label, so that a line repeated a million times
// neither drowns the others nor is overturned by one wrong label. Throws std::runtime_error if the examples
// have fewer than two classes or no terms.
TrainingResult train_model(std::span<const Example> examples, const std::vector<std::string>& classes,
                           const TrainingOptions& options, const Progress& progress);

}  // namespace oddline::learning
