#include <unistd.h>

#include <chrono>

#include <fmt/format.h>

#include "daemon/cli/learning_commands.h"
#include "pipeline/learning/evaluation/report.h"
#include "pipeline/learning/evaluation/split.h"
#include "pipeline/learning/files.h"
#include "pipeline/learning/model_file.h"
#include "pipeline/text/printable.h"
#include "pipeline/trained/failure.h"

namespace oddline::learning {
namespace {

// One line on standard error that is redrawn as training goes and erased after it, on a terminal only.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { draw(""); }

  void operator()(std::string_view stage, std::size_t done, std::size_t total) {
    constexpr std::size_t kWidth = 30;
    if (!on_terminal_) return;
    draw(fmt::format("{:<20} [{:<{}}] {}%", stage, std::string(done * kWidth / total, '#'), kWidth,
                     done * 100 / total));
  }

 private:
  void draw(std::string line) {
    if (line != shown_) std::fputs(("\r\x1b[K" + line).c_str(), stderr);
    shown_ = std::move(line);
  }

  bool on_terminal_ = ::isatty(STDERR_FILENO) != 0;
  std::string shown_;
};

TrainingResult train_showing_progress(std::span<const Example> examples, const Dataset& data,
                                      const TrainingOptions& options) {
  ProgressLine progress;
  return train_model(examples, data.classes, options, std::ref(progress));
}

std::string summary_of(const TrainingResult& result, std::size_t rows) {
  const Model& model = result.model;
  std::string text = fmt::format("Trained on {} rows: {} distinct patterns, {} terms.\n", rows,
                                 result.patterns, model.vectorizer().vocabulary().columns.size());
  for (std::size_t label = 0; label < model.classes.size(); ++label) {
    text += fmt::format("{:>10}  {}{}\n", result.examples_per_class[label], model.classes[label],
                        model.normal_class == label ? " (the normal class)" : "");
  }
  if (result.conflicts > 0) {
    text +=
        fmt::format("Patterns with more than one label: {}. Each keeps its commonest.\n", result.conflicts);
  }
  if (!model.normal_class)
    text += "No class is known to be normal. To use the model on a stream, give --normal-label.\n";
  return text;
}

Time current_time() { return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now()); }

// Puts the examples in the order in which they are split, and describes that order.
std::string arrange(Dataset& data, const EvalRequest& request) {
  if (!request.by_time) {
    shuffle_within_classes(data.examples, request.training.solver.seed);
    return fmt::format("at random with seed {}", request.training.solver.seed);
  }
  return sort_by_time(data.examples, current_time()) == Ordering::by_own_time ? "by their own times"
                                                                              : "in row order";
}

Evaluation evaluate_on_split(Dataset data, const EvalRequest& request) {
  const std::string order = arrange(data, request);
  const Split split = split_off_end(data.examples, request.test_share);
  const auto differs = [&](const Example& example) { return example.label != split.train[0].label; };
  if (request.by_time && data.classes.size() > 1 && std::ranges::none_of(split.train, differs)) {
    fail("split {}, the first {} rows all have the label {}; try --split random", order, split.train.size(),
         quoted_excerpt(data.classes[split.train[0].label]));
  }
  Evaluation evaluation =
      evaluate(train_showing_progress(split.train, data, request.training).model, split.test, data.classes);
  evaluation.method = fmt::format("Trained on {} rows and tested on the other {}, split {}.",
                                  split.train.size(), split.test.size(), order);
  return evaluation;
}

Evaluation evaluate_model_file(const EvalRequest& request) {
  const Model model = load_model(request.model_file);
  DataFiles files = request.data;
  files.are_logs = reads_logs(model.vectorizer().options().analyzer.kind);
  const Dataset data = load_dataset(files);
  Evaluation evaluation = evaluate(model, data.examples, data.classes);
  evaluation.method = fmt::format("Tested a saved model on all {} rows.", evaluation.rows);
  return evaluation;
}

FeedbackGain replay(Dataset data, const EvalRequest& request) {
  const auto normal = find_normal_class(data.classes, request.training.normal_label);
  if (!normal)
    fail("say which of the labels {} is normal with --normal-label", fmt::join(data.classes, ", "));
  const Time now = current_time();
  sort_by_time(data.examples, now);
  return replay_with_feedback(data.examples, *normal, now);
}

template <typename Result>
int publish(const Result& result, const EvalRequest& request) {
  write_result(request.json ? printable(render_json(result)) + '\n' : render_text(report_of(result)));
  if (!request.html_file.empty()) write_atomically(request.html_file, render_html(report_of(result)));
  return 0;
}

}  // namespace

int run_train(const TrainRequest& request) {
  check_model_destination(request.model_file);
  const Dataset data = load_dataset(request.data);
  const TrainingResult result = train_showing_progress(data.examples, data, request.training);
  save_model(result.model, request.model_file);
  write_result(fmt::format("{}Wrote {}.\n", summary_of(result, data.examples.size()), request.model_file));
  return 0;
}

int run_eval(const EvalRequest& request) {
  check_not_an_input(request.html_file, request.data, request.model_file);
  if (request.feedback) return publish(replay(load_dataset(request.data), request), request);
  if (!request.model_file.empty()) return publish(evaluate_model_file(request), request);
  return publish(evaluate_on_split(load_dataset(request.data), request), request);
}

}  // namespace oddline::learning
