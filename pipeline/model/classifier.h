#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pipeline/model/classifier_state.h"

namespace oddline {

struct Classification {
  std::string label;
  // How far the record is on the anomalous side: bias + the contributions, positive for an anomaly.
  double bias = 0;
  std::vector<std::pair<std::string, double>> contributions;

  double margin() const {
    double sum = bias;
    for (const auto& [term, contribution] : contributions) sum += contribution;
    return sum;
  }
};

// A trained model, as a stream sees it. It is called on the stream's thread only, with secrets still in the
// text, and must keep them out of its terms.
class Classifier {
 public:
  virtual ~Classifier() = default;
  // The answer is valid until the next call of any function.
  virtual const Classification& classify(std::string_view record_text) const = 0;
  // Adds the record to the model's document frequencies.
  virtual void count(std::string_view record_text) = 0;

  // While this stays the same, a record is classified like the last one of its shape and codes, and counting
  // it changes nothing. Empty if the model makes no such promise.
  virtual std::optional<std::uint64_t> revision() const = 0;

  // Takes up what this same model has counted before, and clears the state if it is another model's.
  // It is called once, before the first record.
  virtual void load(ClassifierState& /*state*/) {}
  // Puts the entries that counting has changed since the last call.
  virtual void save(ClassifierState& /*state*/) {}
};

}  // namespace oddline
