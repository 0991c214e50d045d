#include <fmt/format.h>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/serialize.hpp>

#include "daemon/cli/learning_commands.h"
#include "pipeline/learning/files.h"
#include "pipeline/learning/model_file.h"
#include "pipeline/text/printable.h"

namespace oddline::learning {
namespace {

namespace json = boost::json;

// The input, analysed. Without labels, every line is a document, blank or not, and there are no classes.
struct Documents {
  struct Row {
    std::uint32_t pattern = 0;
    std::uint32_t label = 0;
  };

  Corpus corpus;
  std::vector<Row> rows;
  std::vector<std::string> classes;
};

Documents read_documents(const VectorizeRequest& request, const AnalyzerOptions& analyzer) {
  Documents documents;
  AnalysisCache<std::uint32_t> cache(analyzer);
  const auto add = [&](std::string_view text, std::uint32_t label) {
    documents.rows.push_back({documents.corpus.add(text, cache), label});
  };
  if (request.has_labels) {
    const Dataset data = load_dataset(request.data);
    for (const Example& example : data.examples) add(example.text, example.label);
    documents.classes = data.classes;
    return documents;
  }
  for (const std::string& path : request.data.labelled) {
    const TextFile file{path, request.data.encoding};
    std::size_t bytes = 0;
    check_data_size(file, bytes);
    for_each_line(file, [&](std::string_view line) {
      check_data_size(file, bytes += line.size() + 1);
      add(line, 0);
    });
  }
  return documents;
}

// A row is its vector between these two, which tell its class.
struct Frame {
  std::string before;
  std::string after;
};

Frame frame_for(std::uint32_t target, const std::string* label, bool svmlight) {
  if (svmlight) return {fmt::to_string(target), label != nullptr ? " # " + *label + '\n' : "\n"};
  const std::string member =
      label != nullptr ? "\"label\":" + json::serialize(json::string(*label)) + ',' : "";
  return {'{' + member + "\"terms\":", "}\n"};
}

std::string vector_text(const SparseVector& vector, const TermIndex& columns, bool svmlight) {
  if (svmlight) {
    std::string text;
    for (const auto& [column, value] : vector)
      fmt::format_to(std::back_inserter(text), " {}:{}", column + 1, value);
    return text;
  }
  json::monotonic_resource memory;
  json::object terms(vector.size(), &memory);
  for (const auto& [column, value] : vector) terms[columns[column]] = value;
  return printable(json::serialize(terms));
}

void write_vectors(const Documents& documents, const Vectorizer& vectorizer,
                   const VectorizeRequest& request) {
  const TermIndex& columns = vectorizer.vocabulary().columns;
  if (!request.vocabulary_file.empty()) {
    write_atomically(request.vocabulary_file, fmt::format("{}\n", fmt::join(columns, "\n")));
  }
  std::vector<Frame> frames;
  if (!request.has_labels) frames.push_back(frame_for(0, nullptr, request.svmlight));
  for (const std::string& label : documents.classes)
    frames.push_back(frame_for(static_cast<std::uint32_t>(frames.size()), &label, request.svmlight));

  // A pattern's text is kept from its first row until its last.
  const Corpus& corpus = documents.corpus;
  const CorpusVectors vectors(corpus, vectorizer);
  std::vector<std::string> texts(corpus.patterns());
  std::vector<std::uint64_t> written(corpus.patterns());
  ResultBuffer out;
  for (const auto& [pattern, label] : documents.rows) {
    std::string& text = texts[pattern];
    if (written[pattern] == 0) text = vector_text(vectors.of(pattern), columns, request.svmlight);
    out.add(frames[label].before);
    out.add(text);
    out.add(frames[label].after);
    if (++written[pattern] == corpus.copies(pattern)) std::string().swap(text);
  }
  out.flush();
}

}  // namespace

int run_vectorize(const VectorizeRequest& request) {
  check_not_an_input(request.vocabulary_file, request.data, request.model_file);
  if (!request.model_file.empty()) {
    const Model model = load_model(request.model_file);
    write_vectors(read_documents(request, model.vectorizer().options().analyzer), model.vectorizer(),
                  request);
    return 0;
  }
  const Documents documents = read_documents(request, request.vectorizer.analyzer);
  write_vectors(documents, Vectorizer::fit(documents.corpus, request.vectorizer, request.limits), request);
  return 0;
}

}  // namespace oddline::learning
