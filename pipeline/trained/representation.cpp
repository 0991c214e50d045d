#include "pipeline/trained/representation.h"

#include <cmath>
#include <numeric>

namespace oddline::learning {
namespace {

struct WeightedMean {
  std::vector<TermWeight>
      parts;  // The terms that have a vector. These weights, times those vectors, sum to `values`.
  std::vector<double> values;
};

WeightedMean mean_of(const Terms& terms, const Vectorizer& vectorizer, const WordVectors& vectors) {
  WeightedMean mean{.values = std::vector<double>(vectors.dimensions)};
  double total_weight = 0;
  for (const TermWeight& part : vectorizer.weigh(terms)) {
    const std::span<const float> vector = vectors.of(part.term);
    if (vector.empty()) continue;
    for (std::size_t i = 0; i < vector.size(); ++i) mean.values[i] += part.weight * vector[i];
    total_weight += std::abs(part.weight);
    mean.parts.push_back(part);
  }
  const double length =
      std::sqrt(std::inner_product(mean.values.begin(), mean.values.end(), mean.values.begin(), 0.0));
  const double divisor = vectorizer.options().normalise ? length : total_weight;
  if (divisor == 0) return mean;
  for (double& value : mean.values) value /= divisor;
  for (TermWeight& part : mean.parts) part.weight /= divisor;
  return mean;
}

}  // namespace

std::size_t Representation::dimensions() const {
  return vectors ? vectors->dimensions : vectorizer.vocabulary().columns.size();
}

SparseVector Representation::input_for(const Terms& terms) const {
  if (!vectors) return vectorizer.transform(terms);
  const WeightedMean mean = mean_of(terms, vectorizer, *vectors);
  SparseVector input(mean.values.size());
  for (std::uint32_t i = 0; i < input.size(); ++i) input[i] = {i, mean.values[i]};
  return input;
}

Contributions Representation::contributions(const Terms& terms, const SparseVector& input,
                                            const std::vector<double>& slopes) const {
  Contributions shares;
  if (vectors) {
    for (const auto& [term, weight] : mean_of(terms, vectorizer, *vectors).parts) {
      shares.emplace_back(
          term, weight * std::inner_product(slopes.begin(), slopes.end(), vectors->of(term).begin(), 0.0));
    }
    return shares;
  }
  shares.reserve(input.size());
  for (const auto& [column, value] : input) {
    shares.emplace_back(vectorizer.vocabulary().columns[column], value * slopes[shares.size()]);
  }
  return shares;
}

}  // namespace oddline::learning
