#include "pipeline/learning/evaluation/evaluation.h"

#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/format.h>

#include "pipeline/trained/failure.h"
#include "pipeline/vector/analysis_cache.h"

namespace oddline::learning {
namespace {

// A yes-or-no question: is it this class, or with `negated` is it any other?
struct Question {
  std::string name;
  std::size_t label = 0;
  bool negated = false;
  Tally tally;
  std::vector<ScoredAnswer> answers;

  void answer(std::size_t truth, std::size_t predicted, const std::vector<double>& scores) {
    const bool is_true = (truth == label) != negated;
    tally.add(is_true, (predicted == label) != negated);
    answers.push_back({lead_of(scores, label) * (negated ? -1 : 1), is_true});
  }
};

std::vector<Question> questions_for(const Model& model, const std::vector<std::string>& classes) {
  if (const auto normal = model.normal_class) {
    return {{classes.size() == 2 ? classes[1 - *normal] : "anything but " + classes[*normal], *normal, true}};
  }
  std::vector<Question> questions(model.classes.size());
  for (std::size_t label = 0; label < questions.size(); ++label) questions[label] = {classes[label], label};
  return questions;
}

// Where each of the data's classes is in `known`, to which the missing ones are added.
std::vector<std::size_t> merge_classes(const std::vector<std::string>& of_data,
                                       std::vector<std::string>& known) {
  if (std::ranges::none_of(of_data,
                           [&](const std::string& name) { return find_name(known, name).has_value(); })) {
    fail("the data's labels ({}) are none of the model's ({})", fmt::join(of_data, ", "),
         fmt::join(known, ", "));
  }
  std::vector<std::size_t> places;
  for (const std::string& name : of_data) {
    places.push_back(find_name(known, name).value_or(known.size()));
    if (places.back() == known.size()) known.push_back(name);
  }
  return places;
}

using MistakeCounts = std::map<std::tuple<std::string, std::size_t, std::size_t>, std::size_t>;

std::vector<Mistake> commonest(const MistakeCounts& counts, const std::vector<std::string>& classes) {
  std::vector<Mistake> mistakes;
  for (const auto& [key, count] : counts) {
    const auto& [pattern, truth, predicted] = key;
    mistakes.push_back({pattern, classes[truth], classes[predicted], count});
  }
  std::ranges::stable_sort(mistakes, std::greater{}, &Mistake::count);
  mistakes.resize(std::min(mistakes.size(), kMistakesListed));
  return mistakes;
}

}  // namespace

double Evaluation::accuracy() const {
  std::size_t right = 0;
  for (const Tally& tally : per_class) right += tally.hits;
  return static_cast<double>(right) / static_cast<double>(rows);
}

double Evaluation::macro_f1() const {
  double sum = 0;
  double counted = 0;
  for (const Tally& tally : per_class) {
    sum += tally.f1();
    counted += tally.support() + tally.false_alarms > 0 ? 1 : 0;
  }
  return sum / counted;
}

Evaluation evaluate(const Model& model, std::span<const Example> examples,
                    const std::vector<std::string>& classes) {
  Evaluation result{.rows = examples.size(), .classes = model.classes};
  const std::vector<std::size_t> places = merge_classes(classes, result.classes);
  const std::size_t class_count = result.classes.size();
  result.confusion.assign(class_count, std::vector<std::size_t>(class_count));
  result.per_class.resize(class_count);

  std::vector<Question> questions = questions_for(model, result.classes);
  MistakeCounts mistakes;
  AnalysisCache<std::pair<std::vector<double>, std::string>> cache(model.vectorizer().options().analyzer);
  for (const Example& example : examples) {
    const auto& [scores, pattern] = cache.find(example.text, [&](const Terms& terms) {
      return std::pair(model.scores(terms), readable_pattern(terms));
    });
    const std::size_t truth = places[example.label];
    const std::size_t predicted = best_class(scores);
    ++result.confusion[truth][predicted];
    result.per_class[truth].add(true, predicted == truth);
    for (Question& question : questions) question.answer(truth, predicted, scores);
    if (predicted == truth) continue;
    result.per_class[predicted].add(false, true);
    ++mistakes[{pattern, truth, predicted}];
  }

  for (Question& question : questions) {
    result.detections.push_back(
        {question.name, question.tally, precision_recall_curve(std::move(question.answers))});
  }
  result.mistakes = commonest(mistakes, result.classes);
  return result;
}

}  // namespace oddline::learning
