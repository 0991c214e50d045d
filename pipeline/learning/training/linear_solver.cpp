#include <linear.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "pipeline/learning/training/solvers.h"
#include "pipeline/trained/failure.h"

namespace oddline::learning {
namespace {

constexpr double kSvmCost = 3;
constexpr double kLogisticCost = 30;

// LIBLINEAR's defaults stop early enough for a close call to depend on the solver's path. A small set can
// afford to converge.
double tolerance_for(bool is_svm, std::size_t examples) {
  constexpr std::size_t kSmallSet = 10'000;
  return (is_svm ? 0.1 : 0.01) / (examples <= kSmallSet ? 100 : 1);
}

struct FreeModel {
  void operator()(::model* fitted) const { free_and_destroy_model(&fitted); }
};

// The training set as LIBLINEAR wants it: columns from 1, a constant column for the bias, an end marker.
class LinearProblem {
 public:
  explicit LinearProblem(TrainingSet set) : dimensions_(set.dimensions), labels_(std::move(set.labels)) {
    rows_.reserve(set.inputs.size());
    for (SparseVector& input : set.inputs) {
      std::vector<feature_node>& row = rows_.emplace_back();
      row.reserve(input.size() + 2);
      for (const auto& [column, value] : input) row.push_back({static_cast<int>(column) + 1, value});
      row.push_back({static_cast<int>(dimensions_) + 1, 1});
      row.push_back({-1, 0});
      row_pointers_.push_back(row.data());
      input = SparseVector();  // So that the vectors are never in memory twice.
    }
  }

  // Sets output `label` of the layer to tell that class from all the others.
  void fit(std::uint32_t label, const SolverOptions& options, Layer& layer) {
    std::vector<double> signs(labels_.size());
    std::ranges::transform(labels_, signs.begin(), [&](std::uint32_t own) { return own == label ? 1 : -1; });
    const ::problem problem{.l = static_cast<int>(signs.size()),
                            .n = static_cast<int>(dimensions_) + 1,
                            .y = signs.data(),
                            .x = row_pointers_.data(),
                            .bias = 1};

    const auto all = static_cast<double>(signs.size());
    const auto inside = static_cast<double>(std::ranges::count(labels_, label));
    std::array sides{1, -1};
    std::array side_weights{all / (2 * inside), all / (2 * (all - inside))};
    const bool is_svm = options.method == Method::svm;
    // The SVM's dual solver is much the faster on large sets. It visits the examples in the order of rand().
    std::srand(options.seed);
    const ::parameter parameter{.solver_type = is_svm ? L2R_L2LOSS_SVC_DUAL : L2R_LR,
                                .eps = tolerance_for(is_svm, signs.size()),
                                .C = options.cost.value_or(is_svm ? kSvmCost : kLogisticCost),
                                .nr_weight = options.balance ? 2 : 0,
                                .weight_label = sides.data(),
                                .weight = side_weights.data()};
    if (const char* refusal = check_parameter(&problem, &parameter)) fail("LIBLINEAR refused: {}", refusal);

    const std::unique_ptr<::model, FreeModel> fitted(::train(&problem, &parameter));
    const int side = fitted->label[0] == 1 ? 0 : 1;
    for (std::size_t column = 0; column < dimensions_; ++column) {
      layer.weights[column * layer.outputs() + label] =
          static_cast<float>(get_decfun_coef(fitted.get(), static_cast<int>(column) + 1, side));
    }
    layer.biases[label] = static_cast<float>(get_decfun_bias(fitted.get(), side));
  }

 private:
  std::size_t dimensions_;
  std::vector<std::uint32_t> labels_;
  std::vector<std::vector<feature_node>> rows_;
  std::vector<feature_node*> row_pointers_;
};

}  // namespace

Scorer fit_linear(TrainingSet set, const SolverOptions& options, const Progress& progress) {
  set_print_string_function([](const char*) {});
  Layer layer{std::vector<float>(set.dimensions * set.classes), std::vector<float>(set.classes)};
  // Of two classes, the second is simply the one that scores 0.
  const std::size_t fits = set.classes == 2 ? 1 : set.classes;
  LinearProblem problem(std::move(set));
  for (std::uint32_t label = 0; label < fits; ++label) {
    progress("fitting", label, fits);
    problem.fit(label, options, layer);
  }
  return {std::nullopt, std::move(layer)};
}

}  // namespace oddline::learning
