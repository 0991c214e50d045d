#pragma once

#include <span>
#include <string>
#include <vector>

#include "pipeline/learning/data/dataset.h"
#include "pipeline/learning/evaluation/metrics.h"
#include "pipeline/trained/model.h"

namespace oddline::learning {

inline constexpr std::size_t kMistakesListed = 10;

// How well one thing is found: any class but the normal one, or without a normal class each class in turn.
struct Detection {
  std::string name;
  Tally tally;
  PrecisionRecallCurve curve;
};

struct Mistake {
  std::string pattern;  // Its terms, which under the `log` analyzer hold no secrets.
  std::string label;
  std::string predicted;
  std::size_t count = 0;
};

struct Evaluation {
  std::string method;  // One sentence on which rows were tested. The caller writes it.
  std::size_t rows = 0;
  std::vector<std::string> classes;                 // The model's, then any that only the data has.
  std::vector<std::vector<std::size_t>> confusion;  // [true class][predicted class]
  std::vector<Tally> per_class;
  std::vector<Detection> detections;
  std::vector<Mistake> mistakes;  // The commonest.

  double accuracy() const;
  double macro_f1() const;  // Over the classes that occur or were predicted.
};

// `classes` names the labels of `examples`, which must not be empty. They match the model's in any case.
// Throws std::runtime_error if none does.
Evaluation evaluate(const Model& model, std::span<const Example> examples,
                    const std::vector<std::string>& classes);

}  // namespace oddline::learning
