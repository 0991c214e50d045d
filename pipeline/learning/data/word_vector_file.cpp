#include "pipeline/learning/data/word_vector_file.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "pipeline/trained/failure.h"

namespace oddline::learning {
namespace {

using Columns = std::vector<std::string_view>;

Columns split_at_blanks(std::string_view line) {
  Columns fields;
  for (std::size_t begin = 0; (begin = line.find_first_not_of(" \t", begin)) != std::string_view::npos;) {
    fields.push_back(line.substr(begin, line.find_first_of(" \t", begin) - begin));
    begin += fields.back().size();
  }
  return fields;
}

template <typename Number>
std::optional<Number> as_number(std::string_view field) {
  Number value{};
  const auto [end, error] = std::from_chars(field.begin(), field.end(), value);
  return error == std::errc{} && end == field.end() ? std::optional(value) : std::nullopt;
}

class VectorFileReader {
 public:
  VectorFileReader(const TextFile& file, const AnalyzerOptions& analyzer)
      : file_(file), analyzer_(analyzer) {}

  WordVectors read(std::size_t max_words) && {
    const auto full = [&] { return max_words != 0 && vectors_.words.size() == max_words; };
    for_each_line(file_, [&](std::string_view line) {
      ++line_;
      if (full()) return;
      const Columns fields = split_at_blanks(line);
      if (!fields.empty() && !take_header(fields)) take_vector(fields);
    });
    if (rows_ == 0) fail("{} holds no word vectors", file_.path);
    if (rows_ < declared_rows_ && !full()) {
      fail("{} is cut short: it has {} of the {} words that it declares", file_.path, rows_, declared_rows_);
    }
    return std::move(vectors_);
  }

 private:
  // word2vec starts with the numbers of words and dimensions; GloVe does not.
  bool take_header(const Columns& fields) {
    if (vectors_.dimensions != 0 || fields.size() != 2) return false;
    const auto rows = as_number<std::size_t>(fields[0]);
    const auto dimensions = as_number<std::size_t>(fields[1]);
    if (!rows || !dimensions) return false;
    declared_rows_ = *rows;
    vectors_.dimensions = *dimensions;
    return true;
  }

  void take_vector(const Columns& fields) {
    if (fields.size() < 2) reject("a word without numbers");
    if (vectors_.dimensions == 0) vectors_.dimensions = fields.size() - 1;
    ++rows_;
    const std::size_t numbers = fields.size() - 1;
    // Some published files have entries of several words, which no single term can match.
    if (numbers > vectors_.dimensions && !as_number<double>(fields[numbers - vectors_.dimensions])) return;
    if (numbers != vectors_.dimensions) {
      reject(fmt::format("{} values where {} are expected", numbers, vectors_.dimensions));
    }

    const std::string word = normalise_text(fields[0], analyzer_);
    if (vectors_.words.find(word)) return;
    if (vectors_.values.size() + numbers > kMaxVectorValues) {
      fail("{} is over the limit of {} values; keep its first words with --max-vectors", file_.path,
           kMaxVectorValues);
    }
    vectors_.words.add(word);
    for (const std::string_view field : std::span(fields).subspan(1))
      vectors_.values.push_back(value_of(field));
  }

  float value_of(std::string_view field) const {
    constexpr double kLargest = 1e15;  // Its square still fits a float.
    const auto value = as_number<double>(field);
    if (!value || !(std::abs(*value) < kLargest)) reject(quoted_excerpt(field) + " is not a usable number");
    return static_cast<float>(*value);
  }

  [[noreturn]] void reject(const std::string& problem) const {
    fail("{}, line {}: {}. Word vectors are GloVe or word2vec text, such as \"disk 0.12 -0.4\"", file_.path,
         line_, problem);
  }

  const TextFile& file_;
  const AnalyzerOptions& analyzer_;
  WordVectors vectors_;
  std::size_t line_ = 0;
  std::size_t rows_ = 0;
  std::size_t declared_rows_ = 0;
};

}  // namespace

WordVectors read_word_vectors(const TextFile& file, const AnalyzerOptions& analyzer, std::size_t max_words) {
  return VectorFileReader(file, analyzer).read(max_words);
}

}  // namespace oddline::learning
