#include "pipeline/trained/model_codec.h"

#include <algorithm>
#include <cmath>

#include <xxhash.h>

#include "pipeline/trained/binary_fields.h"
#include "pipeline/trained/failure.h"
#include "pipeline/vector/option_names.h"

namespace oddline::learning {
namespace {

constexpr std::uint32_t kFormatVersion = 1;
constexpr std::size_t kChecksumBytes = sizeof(std::uint64_t);

void require(bool holds, std::string_view part) {
  if (!holds) fail("the model is damaged: its {} cannot be right", part);
}

std::uint64_t checksum_of(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

template <typename Choice>
Choice read_choice(FieldReader& in, const ChoiceNames<Choice>& names) {
  const auto found = names.find(in.string());
  require(found != names.end(), "options");
  return found->second;
}

TermIndex read_index(FieldReader& in) {
  TermIndex index;
  const std::size_t count = in.size();
  index.reserve(std::min(count, in.bytes_left() / sizeof(std::uint32_t)));
  for (std::size_t i = 0; i < count; ++i) require(index.add(in.string()) == i, "terms");
  return index;
}

std::vector<float> read_finite(FieldReader& in) {
  std::vector<float> values = in.numbers<float>();
  require(std::ranges::all_of(values, [](float value) { return std::isfinite(value); }), "weights");
  return values;
}

void write_vectorizer(FieldWriter& out, const Vectorizer& vectorizer) {
  const VectorizerOptions& options = vectorizer.options();
  out.string(name_in(analyzer_names(), options.analyzer.kind));
  out.size(options.analyzer.shortest_ngram);
  out.size(options.analyzer.longest_ngram);
  out.flag(options.analyzer.lowercase);
  out.flag(options.analyzer.strip_accents);
  out.strings(options.analyzer.stop_words);
  out.string(name_in(tf_names(), options.tf));
  out.string(name_in(idf_names(), options.idf));
  out.flag(options.normalise);
  out.flag(options.unknown_bucket);
  out.flag(options.count_repeats);
  out.strings(vectorizer.vocabulary().columns);
  out.numbers(vectorizer.vocabulary().frequencies);
  out.number(vectorizer.vocabulary().documents);
}

Vectorizer read_vectorizer(FieldReader& in) {
  AnalyzerOptions analyzer{read_choice(in, analyzer_names()), in.size(), in.size(), in.flag(), in.flag(), {}};
  require(analyzer.shortest_ngram >= 1 && analyzer.longest_ngram <= kLongestNgram, "options");
  for (std::string& word : in.strings()) analyzer.stop_words.insert(std::move(word));
  VectorizerOptions options{std::move(analyzer),
                            read_choice(in, tf_names()),
                            read_choice(in, idf_names()),
                            in.flag(),
                            in.flag(),
                            in.flag()};
  FittedVocabulary vocabulary{read_index(in), in.numbers<std::uint64_t>(), in.number<std::uint64_t>()};
  require(vocabulary.frequencies.size() == vocabulary.columns.size() && vocabulary.documents > 0,
          "frequencies");
  return {std::move(options), std::move(vocabulary)};
}

void write_vectors(FieldWriter& out, const WordVectors& vectors) {
  out.strings(vectors.words);
  out.size(vectors.dimensions);
  out.numbers(vectors.values);
}

WordVectors read_vectors(FieldReader& in) {
  WordVectors vectors{read_index(in), in.size(), read_finite(in)};
  require(vectors.values.size() == vectors.words.size() * vectors.dimensions, "word vectors");
  return vectors;
}

void write_layer(FieldWriter& out, const Layer& layer) {
  out.numbers(layer.weights);
  out.numbers(layer.biases);
}

Layer read_layer(FieldReader& in, std::size_t inputs) {
  Layer layer{read_finite(in), read_finite(in)};
  require(layer.outputs() > 0 && layer.weights.size() == inputs * layer.outputs(), "weights");
  return layer;
}

void write_body(FieldWriter& out, const Model& model) {
  write_vectorizer(out, model.vectorizer());
  out.flag(model.representation.vectors.has_value());
  if (model.representation.vectors) write_vectors(out, *model.representation.vectors);
  out.flag(model.scorer.hidden.has_value());
  if (model.scorer.hidden) write_layer(out, *model.scorer.hidden);
  write_layer(out, model.scorer.output);
  out.strings(model.classes);
  out.flag(model.normal_class.has_value());
  if (model.normal_class) out.number(*model.normal_class);
  out.size(model.patterns.size());
  for (const KnownPattern& pattern : model.patterns) {
    out.numbers(pattern.columns);
    out.number(pattern.label);
    out.number(pattern.count);
  }
}

KnownPattern read_pattern(FieldReader& in, const Model& model) {
  KnownPattern pattern{in.numbers<std::uint32_t>(), in.number<std::uint32_t>(), in.number<std::uint64_t>()};
  const auto exists = [&](std::size_t column) {
    return column < model.vectorizer().vocabulary().columns.size();
  };
  require(pattern.label < model.classes.size() && std::ranges::all_of(pattern.columns, exists), "patterns");
  return pattern;
}

Model read_body(FieldReader& in) {
  Model model{.representation = {read_vectorizer(in), std::nullopt}};
  if (in.flag()) model.representation.vectors = read_vectors(in);
  Scorer& scorer = model.scorer;
  if (in.flag()) scorer.hidden = read_layer(in, model.representation.dimensions());
  scorer.output =
      read_layer(in, scorer.hidden ? scorer.hidden->outputs() : model.representation.dimensions());
  model.classes = in.strings();
  if (in.flag()) model.normal_class = in.number<std::uint32_t>();
  const std::size_t classes = model.classes.size();
  require(classes >= 2 && classes == scorer.output.outputs() && model.normal_class.value_or(0) < classes,
          "classes");
  for (std::size_t left = in.size(); left > 0; --left) model.patterns.push_back(read_pattern(in, model));
  require(in.bytes_left() == 0, "length");
  return model;
}

}  // namespace

std::string encode_model(const Model& model) {
  std::string bytes(kModelMagic);
  FieldWriter out(bytes);
  out.number(kFormatVersion);
  write_body(out, model);
  out.number(checksum_of(bytes));
  if (bytes.size() > kMaxModelBytes) fail("the model is over the limit of 2 GiB; set --max-features");
  return bytes;
}

Model decode_model(std::string_view bytes) {
  if (!bytes.starts_with(kModelMagic)) fail("this is not a model written by oddline train");
  require(bytes.size() >= kModelMagic.size() + kChecksumBytes, "length");
  const std::string_view checked = bytes.substr(0, bytes.size() - kChecksumBytes);
  if (FieldReader(bytes.substr(checked.size())).number<std::uint64_t>() != checksum_of(checked)) {
    fail("the model is damaged or cut short: its checksum does not match");
  }
  FieldReader in(checked.substr(kModelMagic.size()));
  if (const auto version = in.number<std::uint32_t>(); version != kFormatVersion) {
    fail("the model has format version {}, and this oddline reads version {}; upgrade it", version,
         kFormatVersion);
  }
  return read_body(in);
}

}  // namespace oddline::learning
