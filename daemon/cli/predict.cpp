#include <algorithm>

#include <fmt/format.h>
#include <boost/json/serialize.hpp>

#include "daemon/cli/learning_commands.h"
#include "pipeline/learning/model_file.h"
#include "pipeline/text/printable.h"
#include "pipeline/vector/analysis_cache.h"

namespace oddline::learning {
namespace {

namespace json = boost::json;

// bias + the contributions + rest = score, which is the label's lead over the runner-up.
struct Prediction {
  std::string label;
  std::string runner_up;
  double score = 0;
  Margin margin;
  double rest = 0;
};

Prediction predict(const Model& model, const Terms& terms, std::size_t terms_shown) {
  const SparseVector input = model.representation.input_for(terms);
  const std::vector<double> scores = model.scorer.scores(input);
  const std::size_t label = best_class(scores);
  const std::size_t runner_up = best_class(scores, label);
  Prediction prediction{model.classes[label], model.classes[runner_up], scores[label] - scores[runner_up],
                        model.explain(terms, input, label, runner_up)};
  for (Contributions& parts = prediction.margin.contributions; parts.size() > terms_shown; parts.pop_back()) {
    prediction.rest += parts.back().second;
  }
  return prediction;
}

std::string as_json(const Prediction& prediction) {
  json::array terms;
  for (const auto& [term, contribution] : prediction.margin.contributions) {
    terms.push_back({{"term", term}, {"contribution", contribution}});
  }
  return json::serialize(json::object{{"label", prediction.label},
                                      {"runner_up", prediction.runner_up},
                                      {"score", prediction.score},
                                      {"bias", prediction.margin.bias},
                                      {"terms", std::move(terms)},
                                      {"rest", prediction.rest}});
}

std::string as_text(const Prediction& prediction) {
  std::vector<std::string> terms;
  for (const auto& [term, contribution] : prediction.margin.contributions) {
    terms.push_back(fmt::format("{} {:+.2f}", shortened(term, 60), contribution));
  }
  return fmt::format("{}\t{:.2f}\t{}", prediction.label, prediction.score, fmt::join(terms, ", "));
}

}  // namespace

int run_predict(const PredictRequest& request) {
  const Model model = load_model(request.model_file);
  const auto answer = [&](const Terms& terms) {
    const Prediction prediction = predict(model, terms, request.terms);
    return (request.json ? printable(as_json(prediction)) : as_text(prediction)) + '\n';
  };
  AnalysisCache<std::string> answers(model.vectorizer().options().analyzer);
  ResultBuffer out;
  for (const std::string& path : request.files) {
    for_each_line(
        {path, request.encoding}, [&](std::string_view line) { out.add(answers.find(line, answer)); },
        [&] { out.flush(); });
    out.flush();
  }
  return 0;
}

}  // namespace oddline::learning
