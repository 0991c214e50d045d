#include "pipeline/trained/scorer.h"

namespace oddline::learning {
namespace {

// The units that are switched on, with their values.
SparseVector rectified(const std::vector<double>& values) {
  SparseVector active;
  for (std::uint32_t unit = 0; unit < values.size(); ++unit) {
    if (values[unit] > 0) active.push_back({unit, values[unit]});
  }
  return active;
}

// The sum of a layer's outputs, each times its entry in `mix`, in terms of the layer's input.
LinearForm mix_outputs(const Layer& layer, const SparseVector& input, const SparseVector& mix) {
  LinearForm form{.slopes = std::vector<double>(input.size())};
  for (const auto& [output, share] : mix) {
    form.bias += share * layer.biases[output];
    for (std::size_t i = 0; i < input.size(); ++i) {
      form.slopes[i] += share * layer.weights[input[i].column * layer.outputs() + output];
    }
  }
  return form;
}

}  // namespace

std::vector<double> Layer::apply(const SparseVector& input) const {
  std::vector<double> values(biases.begin(), biases.end());
  for (const auto& [column, value] : input) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] += value * weights[column * values.size() + i];
  }
  return values;
}

std::vector<double> Scorer::scores(const SparseVector& input) const {
  return hidden ? output.apply(rectified(hidden->apply(input))) : output.apply(input);
}

LinearForm Scorer::margin(const SparseVector& input, std::size_t ahead, std::size_t behind) const {
  const SparseVector difference{{static_cast<std::uint32_t>(ahead), 1},
                                {static_cast<std::uint32_t>(behind), -1}};
  if (!hidden) return mix_outputs(output, input, difference);

  SparseVector units = rectified(hidden->apply(input));
  const LinearForm of_units = mix_outputs(output, units, difference);
  for (std::size_t i = 0; i < units.size(); ++i) units[i].value = of_units.slopes[i];
  LinearForm of_input = mix_outputs(*hidden, input, units);
  of_input.bias += of_units.bias;
  return of_input;
}

std::size_t best_class(const std::vector<double>& scores, std::optional<std::size_t> excluded) {
  std::size_t best = excluded == 0 ? 1 : 0;
  for (std::size_t label = best + 1; label < scores.size(); ++label) {
    if (label != excluded && scores[label] > scores[best]) best = label;
  }
  return best;
}

double lead_of(const std::vector<double>& scores, std::size_t label) {
  return scores[label] - scores[best_class(scores, label)];
}

}  // namespace oddline::learning
