#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "pipeline/trained/scorer.h"
#include "pipeline/vector/option_names.h"

namespace oddline::learning {

enum class Method { logistic, svm, network };

inline ChoiceNames<Method> method_names() {
  return {{"logistic", Method::logistic}, {"svm", Method::svm}, {"network", Method::network}};
}

struct SolverOptions {
  Method method = Method::logistic;
  bool balance = true;  // Weigh each class equally, however few its examples.
  std::optional<double>
      cost;  // LIBLINEAR's C: higher fits the data more closely. Empty: the method's default.
  std::size_t hidden_units = 32;
  std::size_t epochs = 10;
  std::uint32_t seed = 1;
};

// Told how much of a stage is done. It must be callable.
using Progress = std::function<void(std::string_view stage, std::size_t done, std::size_t total)>;

struct TrainingSet {
  std::size_t dimensions = 0;
  std::size_t classes = 0;
  std::vector<SparseVector> inputs;
  std::vector<std::uint32_t> labels;  // Every class occurs.
};

// Logistic regression or a linear SVM by LIBLINEAR, each class against the rest. Not thread-safe.
Scorer fit_linear(TrainingSet set, const SolverOptions& options, const Progress& progress);

// One hidden layer of ReLU units under a softmax, by Adam. The same seed gives the same weights.
Scorer fit_network(const TrainingSet& set, const SolverOptions& options, const Progress& progress);

}  // namespace oddline::learning
