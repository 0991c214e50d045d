#include <CLI/CLI.hpp>
#include <memory>

#include "daemon/cli/commands.h"
#include "daemon/cli/learning_commands.h"
#include "daemon/cli/learning_flags.h"
#include "pipeline/vector/option_names.h"

namespace oddline {
namespace {

using namespace learning;

const char* const kData = "Data";
const char* const kVectorizer = "Vectoriser";
const char* const kModel = "Model";

template <typename Choice>
CLI::Validator one_of(const ChoiceNames<Choice>& names) {
  std::vector<std::string> words;
  words.reserve(names.size());
  for (const auto& [name, choice] : names) words.push_back(name);
  return CLI::IsMember(words);
}

void add_encoding_flag(CLI::App& command, std::string& encoding) {
  command.add_option("--encoding", encoding,
                     "Such as windows-1252 (default: UTF-8, or as a byte order mark says)");
}

void add_column_flags(CLI::App& command, DataFlags& flags) {
  command.option_defaults()->group(kData);
  command.add_option("--label-column", flags.label_column,
                     "Column or JSON field of the label (default: label)");
  command.add_option("--text-column", flags.text_column, "Column or JSON field of the text (default: text)");
  command.add_flag("--no-header", flags.no_header,
                   "The table has no header; columns are numbers (default: 1 and 2)");
  command.add_option("--delimiter", flags.delimiter, "One character, or tab (default: found from the file)");
  add_encoding_flag(command, flags.files.encoding);
}

void add_data_flags(CLI::App& command, DataFlags& flags) {
  command.add_option("DATA", flags.files.labelled,
                     "CSV, TSV or JSON-lines files of labels and texts; - is standard input");
  add_column_flags(command, flags);
  command.add_option("--normal", flags.files.normal, "A file of normal lines")
      ->type_name("FILE")
      ->allow_extra_args(false);
  command.add_option("--anomalous", flags.files.anomalous, "A file of anomalous lines")
      ->type_name("FILE")
      ->allow_extra_args(false);
}

void add_vectorizer_flags(CLI::App& command, VectorizerFlags& flags) {
  command.option_defaults()->group(kVectorizer);
  command.add_option("--analyzer", flags.analyzer, "How text becomes terms (default: log)")
      ->check(one_of(analyzer_names()));
  command.add_option("--ngrams", flags.ngrams,
                     "Longest n-gram, or a range such as 2-3 (default: 2; sklearn: 1)");
  command.add_option("--tf", flags.tf, "Term frequency (default: binary; sklearn: raw)")
      ->check(one_of(tf_names()));
  command.add_option("--idf", flags.idf, "Inverse document frequency (default: smooth)")
      ->check(one_of(idf_names()));
  command.add_option("--norm", flags.norm, "Normalisation (default: l2)")
      ->check(CLI::IsMember({"l2", "none"}));
  command
      .add_option("--unknown", flags.unknown, "Terms outside the vocabulary (default: bucket; sklearn: drop)")
      ->check(CLI::IsMember({"bucket", "drop"}));
  command
      .add_option("--documents", flags.documents,
                  "What frequencies count (default: rows; log: distinct patterns)")
      ->check(CLI::IsMember({"rows", "patterns"}));
  command.add_option("--min-df", flags.min_df,
                     "Leave out terms in fewer documents: a count, or a share such as 0.01");
  command.add_option("--max-df", flags.max_df,
                     "Leave out terms in more documents: a count, or a share such as 0.9");
  command.add_option("--max-features", flags.max_features, "Keep this many of the most frequent terms")
      ->check(CLI::Range(1, 1 << 30));
  command.add_option("--stop-words", flags.stop_words_file, "A file of words to leave out")
      ->type_name("FILE");
  command.add_flag("--keep-case", flags.keep_case, "Do not change text to lower case");
  command.add_flag("--strip-accents", flags.strip_accents, "Remove accents");
}

void add_training_flags(CLI::App& command, TrainingFlags& flags) {
  command.add_option("--normal-label", flags.normal_label,
                     "The label of normal rows (default: normal, ok, 0 and the like)");
  add_vectorizer_flags(command, flags.vectorizer);
  command.option_defaults()->group(kModel);
  SolverOptions& solver = flags.solver;
  command.add_option("--method", flags.method, "What to fit (default: logistic)")
      ->check(one_of(method_names()));
  command.add_option("--cost", solver.cost, "Higher fits the data more closely (default: 30; svm: 3)")
      ->check(CLI::Range(1e-6, 1e6));
  command.add_flag("!--no-balance", solver.balance, "Do not give rare classes more weight");
  command.add_option("--hidden", solver.hidden_units, "The network's ReLU units (default: 32)")
      ->check(CLI::Range(1, 1024));
  command.add_option("--epochs", solver.epochs, "The network's passes over the data (default: 10)")
      ->check(CLI::Range(1, 1000));
  command.add_option("--seed", solver.seed, "For fitting and for random splits (default: 1)");
  CLI::Option* vectors =
      command
          .add_option("--vectors", flags.vectors_file, "Use the mean of these GloVe or word2vec text vectors")
          ->type_name("FILE");
  command.add_option("--max-vectors", flags.max_vectors, "Keep only this many of their first words")
      ->needs(vectors);
}

// So that a flag which would have no effect is refused.
void exclude_group(CLI::App& command, CLI::Option* option, const std::string& group) {
  for (CLI::Option* other : command.get_options()) {
    if (other->get_group() == group) other->excludes(option);
  }
}

void add_train(CLI::App& app, Action& action) {
  struct Flags {
    DataFlags data;
    TrainingFlags training;
    std::string model_file;
  };
  auto flags = std::make_shared<Flags>();
  CLI::App& command = *app.add_subcommand("train", "Train a model on labelled text");
  command.add_option("--model", flags->model_file, "Where to write the model")->type_name("FILE")->required();
  add_data_flags(command, flags->data);
  add_training_flags(command, flags->training);
  command.callback([flags, &action] {
    const TrainingOptions training = flags->training.resolve();
    action = std::bind_front(run_train, TrainRequest{flags->data.resolve(training.vectorizer.analyzer.kind),
                                                     training, flags->model_file});
  });
}

void add_eval(CLI::App& app, Action& action) {
  struct Flags {
    DataFlags data;
    TrainingFlags training;
    std::string split;
    EvalRequest request;
  };
  auto flags = std::make_shared<Flags>();
  EvalRequest& request = flags->request;
  CLI::App& command = *app.add_subcommand("eval", "Measure a model, or feedback, on labelled text");
  CLI::Option* model = command
                           .add_option("--model", request.model_file,
                                       "Test this model on every row, instead of training on a part")
                           ->type_name("FILE");
  CLI::Option* feedback =
      command.add_flag("--feedback", request.feedback, "Replay the log, answering each alert with its label")
          ->excludes(model);
  command.add_flag("--json", request.json, "Print JSON");
  command.add_option("--html", request.html_file, "Also write a report with a precision-recall curve")
      ->type_name("FILE");
  add_data_flags(command, flags->data);
  add_training_flags(command, flags->training);
  command.add_option("--split", flags->split, "Which rows to test on (default: time for logs, else random)")
      ->check(CLI::IsMember({"time", "random"}));
  command.add_option("--test-share", request.test_share, "The share of rows to test on (default: 0.2)")
      ->check(CLI::Range(0.0, 1.0));
  for (CLI::Option* untrained : {model, feedback}) {
    exclude_group(command, untrained, kVectorizer);
    exclude_group(command, untrained, kModel);
  }
  command.get_option("--normal-label")->excludes(model);
  command.callback([flags, &request, &action] {
    request.training = flags->training.resolve();
    const Analyzer analyzer = request.training.vectorizer.analyzer.kind;
    request.data = flags->data.resolve(analyzer);
    request.by_time = flags->split.empty() ? analyzer == Analyzer::log : flags->split == "time";
    action = std::bind_front(run_eval, request);
  });
}

void add_predict(CLI::App& app, Action& action) {
  auto request = std::make_shared<PredictRequest>();
  CLI::App& command = *app.add_subcommand("predict", "Classify each line with a trained model, and say why");
  command.add_option("FILE", request->files, "Files of lines (default: standard input)");
  command.add_option("--model", request->model_file, "A model from oddline train")
      ->type_name("FILE")
      ->required();
  command.add_flag("--json", request->json, "Print one JSON object per line");
  command.add_option("--terms", request->terms, "How many of the strongest terms to show (default: 5)");
  add_encoding_flag(command, request->encoding);
  command.callback([request, &action] { action = std::bind_front(run_predict, *request); });
}

void add_vectorize(CLI::App& app, Action& action) {
  struct Flags {
    DataFlags data{.files = {.labelled = {"-"}}};
    VectorizerFlags vectorizer;
    VectorizeRequest request;
  };
  auto flags = std::make_shared<Flags>();
  VectorizeRequest& request = flags->request;
  CLI::App& command = *app.add_subcommand("vectorize", "Write the TF-IDF vector of each line");
  command.add_option("FILE", flags->data.files.labelled, "Files of lines (default: standard input)");
  CLI::Option* json = command.add_flag("--json")->description("Print one JSON object per line (the default)");
  command.add_flag("--svmlight", request.svmlight, "Print svmlight, with columns from 1")->excludes(json);
  command.add_option("--vocabulary", request.vocabulary_file, "Also write the columns' terms, one per line")
      ->type_name("FILE");
  CLI::Option* model =
      command.add_option("--model", request.model_file, "Use this model's vocabulary and options")
          ->type_name("FILE");
  CLI::Option* labelled =
      command.add_flag("--labelled", request.has_labels, "The files are CSV, TSV or JSON lines with labels");
  add_column_flags(command, flags->data);
  for (const char* name : {"--label-column", "--text-column", "--no-header", "--delimiter"})
    command.get_option(name)->needs(labelled);
  add_vectorizer_flags(command, flags->vectorizer);
  exclude_group(command, model, kVectorizer);
  command.callback([flags, &request, &action] {
    request.vectorizer = flags->vectorizer.resolve();
    request.limits = flags->vectorizer.resolve_limits();
    request.data = flags->data.resolve(request.vectorizer.analyzer.kind);
    action = std::bind_front(run_vectorize, request);
  });
}

}  // namespace

void add_learning_commands(CLI::App& app, Action& action) {
  add_train(app, action);
  add_predict(app, action);
  add_eval(app, action);
  add_vectorize(app, action);
}

}  // namespace oddline
