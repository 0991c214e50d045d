#include "pipeline/trained/model.h"

#include <algorithm>
#include <cmath>

namespace oddline::learning {
namespace {

template <typename Item>
void keep_largest(std::vector<Item>& items, double Item::* size, std::size_t limit) {
  std::ranges::stable_sort(items, std::greater{}, size);
  items.resize(std::min(limit, items.size()));
}

}  // namespace

Margin Model::explain(const Terms& terms, const SparseVector& input, std::size_t ahead,
                      std::size_t behind) const {
  const LinearForm form = scorer.margin(input, ahead, behind);
  Margin margin{form.bias, representation.contributions(terms, input, form.slopes)};
  std::ranges::stable_sort(margin.contributions, std::greater{},
                           [](const auto& part) { return std::abs(part.second); });
  return margin;
}

std::vector<ModelTerm> strongest_terms(const Model& model, std::size_t limit) {
  const FittedVocabulary& vocabulary = model.vectorizer().vocabulary();
  const std::vector<double> without_terms = model.scores({});
  std::vector<ModelTerm> terms;
  for (std::uint32_t column = 0; column < vocabulary.columns.size(); ++column) {
    const std::string& term = vocabulary.columns[column];
    std::vector<double> gains =
        model.representation.vectors ? model.scores({term}) : model.scorer.scores({{column, 1}});
    for (std::size_t label = 0; label < gains.size(); ++label) gains[label] -= without_terms[label];
    const std::size_t label = best_class(gains);
    const double weight = lead_of(gains, label);
    terms.push_back({term, vocabulary.frequencies[column], model.vectorizer().idf_of(column),
                     weight > 0 ? model.classes[label] : "", weight});
  }
  keep_largest(terms, &ModelTerm::weight, limit);
  return terms;
}

std::vector<SimilarPattern> similar_patterns(const Model& model, std::string_view text, std::size_t limit) {
  const SparseVector wanted = model.representation.input_for(model.vectorizer().analyze(text));
  std::vector<SimilarPattern> similar;
  for (const KnownPattern& known : model.patterns) {
    Terms terms;
    for (const std::uint32_t column : known.columns)
      terms.push_back(model.vectorizer().vocabulary().columns[column]);
    const double similarity = cosine(wanted, model.representation.input_for(terms));
    if (similarity > 0)
      similar.push_back({readable_pattern(terms), model.classes[known.label], known.count, similarity});
  }
  keep_largest(similar, &SimilarPattern::similarity, limit);
  return similar;
}

}  // namespace oddline::learning
