#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "pipeline/vector/vectorizer.h"

namespace oddline::learning {

// output = biases + input * weights
struct Layer {
  std::vector<float> weights;  // For each input, one per output.
  std::vector<float> biases;

  std::size_t outputs() const { return biases.size(); }
  std::size_t inputs() const { return weights.size() / outputs(); }
  std::vector<double> apply(const SparseVector& input) const;
};

// bias + the sum of input[i].value * slopes[i]
struct LinearForm {
  double bias = 0;
  std::vector<double> slopes;
};

// A vector -> one score per class, linearly or through one layer of ReLU units.
struct Scorer {
  std::optional<Layer> hidden;
  Layer output;

  std::vector<double> scores(const SparseVector& input) const;

  // The score of `ahead` less that of `behind`. This is exact for a network too: among the inputs that
  // switch on the same units, it is linear.
  LinearForm margin(const SparseVector& input, std::size_t ahead, std::size_t behind) const;
};

// The class with the highest score, other than `excluded`. The earlier class wins a tie.
std::size_t best_class(const std::vector<double>& scores, std::optional<std::size_t> excluded = std::nullopt);

// How far a class is ahead of the best other one.
double lead_of(const std::vector<double>& scores, std::size_t label);

}  // namespace oddline::learning
