#include "daemon/cli/learning_flags.h"

#include <charconv>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "pipeline/trained/failure.h"
#include "pipeline/vector/option_names.h"

namespace oddline::learning {
namespace {

// As in scikit-learn, 1 is one document and 1.0 is all of them.
DocumentBound parse_bound(std::string_view flag, std::string_view text) {
  DocumentBound bound{.is_share = text.find('.') != std::string_view::npos};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), bound.value, std::chars_format::fixed);
  if (error != std::errc{} || end != text.end() || !(bound.value >= 0) ||
      (bound.is_share && bound.value > 1)) {
    fail("{} takes a number of documents such as 2, or a share from 0.0 to 1.0, not {}", flag,
         quoted_excerpt(text));
  }
  return bound;
}

void parse_ngrams(std::string_view text, AnalyzerOptions& analyzer) {
  const bool is_range = text.size() == 3 && (text[1] == '-' || text[1] == ',');
  analyzer.shortest_ngram = is_range ? static_cast<std::size_t>(text.front() - '0') : 1;
  analyzer.longest_ngram = static_cast<std::size_t>(text.back() - '0');
  if ((!is_range && text.size() != 1) || analyzer.shortest_ngram == 0 ||
      analyzer.shortest_ngram > analyzer.longest_ngram || analyzer.longest_ngram > kLongestNgram) {
    fail("--ngrams takes a length or a range within 1-{}, such as 2 or 2-3, not {}", kLongestNgram,
         quoted_excerpt(text));
  }
}

void read_stop_words(const std::string& path, AnalyzerOptions& analyzer) {
  std::vector<std::string> words;
  boost::split(words, read_text({path, ""}), boost::is_any_of(" \t\n,"));
  for (const std::string& word : words) {
    if (!word.empty()) analyzer.stop_words.insert(normalise_text(word, analyzer));
  }
}

}  // namespace

DataFiles DataFlags::resolve(Analyzer analyzer) const {
  DataFiles resolved = files;
  resolved.are_logs = reads_logs(analyzer);
  Columns& columns = resolved.columns;
  if (no_header) columns = {.label = "1", .text = "2", .header = false};
  if (!label_column.empty()) columns.label = label_column;
  if (!text_column.empty()) columns.text = text_column;
  if (delimiter == "tab" || delimiter == "\\t") {
    columns.delimiter = '\t';
  } else if (delimiter.size() == 1) {
    columns.delimiter = delimiter[0];
  } else if (!delimiter.empty()) {
    fail("--delimiter takes one character or the word tab, not {}", quoted_excerpt(delimiter));
  }
  return resolved;
}

VectorizerOptions VectorizerFlags::resolve() const {
  VectorizerOptions options = VectorizerOptions::defaults_for(analyzer_names().at(analyzer));
  if (reads_logs(options.analyzer.kind) && (keep_case || strip_accents)) {
    fail("--keep-case and --strip-accents need --analyzer words or sklearn");
  }
  options.analyzer.lowercase = !keep_case;
  options.analyzer.strip_accents = strip_accents;
  if (!ngrams.empty()) parse_ngrams(ngrams, options.analyzer);
  if (!stop_words_file.empty()) read_stop_words(stop_words_file, options.analyzer);
  if (!tf.empty()) options.tf = tf_names().at(tf);
  if (!idf.empty()) options.idf = idf_names().at(idf);
  if (!unknown.empty()) options.unknown_bucket = unknown == "bucket";
  if (!documents.empty()) options.count_repeats = documents == "rows";
  options.normalise = norm == "l2";
  return options;
}

VocabularyLimits VectorizerFlags::resolve_limits() const {
  return {parse_bound("--min-df", min_df), parse_bound("--max-df", max_df), max_features};
}

TrainingOptions TrainingFlags::resolve() const {
  TrainingOptions options{
      vectorizer.resolve(), vectorizer.resolve_limits(), solver, std::nullopt, max_vectors, normal_label};
  options.solver.method = method_names().at(method);
  if (!vectors_file.empty()) options.vectors = TextFile{vectors_file, ""};
  return options;
}

}  // namespace oddline::learning
