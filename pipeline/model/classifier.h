#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace oddline {

struct Classification {
  std::string label;
  // How far the record is on the anomalous side: bias + the contributions, positive for an anomaly.
  double bias = 0;
  std::vector<std::pair<std::string, double>> contributions;
};

// A trained model, as a stream sees it. It is called on the stream's thread only.
class Classifier {
 public:
  virtual ~Classifier() = default;
  virtual Classification classify(std::string_view record_text) const = 0;
  // Adds the record to the model's document frequencies.
  virtual void count(std::string_view record_text) = 0;
};

}  // namespace oddline
