#include "pipeline/vector/vectorizer.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace oddline {
namespace {

// Each distinct item in order, with the number of times that it occurs.
template <typename Item>
std::vector<std::pair<Item, double>> tally(std::vector<Item> items) {
  std::ranges::sort(items);
  std::vector<std::pair<Item, double>> counts;
  counts.reserve(items.size());
  for (const Item& item : items) {
    if (counts.empty() || counts.back().first != item) counts.emplace_back(item, 0);
    ++counts.back().second;
  }
  return counts;
}

template <typename Item>
std::vector<std::pair<Item, double>> term_frequencies(std::vector<Item> items, Tf kind) {
  const auto length = static_cast<double>(items.size());
  auto counts = tally(std::move(items));
  double largest = 0;
  for (const auto& [item, count] : counts) largest = std::max(largest, count);
  for (auto& [item, count] : counts) count = term_frequency(kind, count, length, largest);
  return counts;
}

struct TermTotals {
  std::string_view spelling;
  std::uint32_t number = 0;  // In the corpus.
  std::uint64_t documents = 0;
  double occurrences = 0;
};

// For each pattern, how many documents it counts as.
using Copies = std::vector<std::uint64_t>;

std::vector<TermTotals> totals_of(const Corpus& corpus, const Copies& copies) {
  std::vector<TermTotals> totals;
  totals.reserve(corpus.terms().size());
  for (std::uint32_t number = 0; const std::string& term : corpus.terms()) totals.push_back({term, number++});
  for (std::size_t pattern = 0; pattern < corpus.patterns(); ++pattern) {
    for (const auto& [number, count] : tally(corpus.term_numbers_of(pattern))) {
      totals[number].documents += copies[pattern];
      totals[number].occurrences += count * static_cast<double>(copies[pattern]);
    }
  }
  return totals;
}

// The terms within the limits, in byte order.
std::vector<TermTotals> select_terms(const Corpus& corpus, const Copies& copies,
                                     const VocabularyLimits& limits, double documents) {
  const auto resolve = [&](DocumentBound bound) { return bound.value * (bound.is_share ? documents : 1); };
  std::vector<TermTotals> kept = totals_of(corpus, copies);
  if (kept.empty()) throw std::runtime_error("the text holds no terms");
  std::erase_if(kept, [&](const TermTotals& term) {
    const auto frequency = static_cast<double>(term.documents);
    return frequency < resolve(limits.min_df) || frequency > resolve(limits.max_df);
  });
  if (kept.empty()) throw std::runtime_error("no term is left: lower --min-df or raise --max-df");

  std::ranges::sort(kept, {}, &TermTotals::spelling);
  if (limits.max_features != 0 && kept.size() > limits.max_features) {
    std::ranges::stable_sort(kept, std::greater{}, &TermTotals::occurrences);
    kept.resize(limits.max_features);
    std::ranges::sort(kept, {}, &TermTotals::spelling);
  }
  return kept;
}

std::uint64_t documents_with_dropped_terms(const Corpus& corpus, const Copies& copies,
                                           const std::vector<TermTotals>& kept) {
  std::vector<bool> dropped(corpus.terms().size(), true);
  for (const TermTotals& term : kept) dropped[term.number] = false;
  std::uint64_t documents = 0;
  for (std::size_t pattern = 0; pattern < corpus.patterns(); ++pattern) {
    if (std::ranges::any_of(corpus.term_numbers_of(pattern), [&](auto number) { return dropped[number]; })) {
      documents += copies[pattern];
    }
  }
  return documents;
}

double length_of(const SparseVector& vector) {
  double squares = 0;
  for (const VectorEntry& entry : vector) squares += entry.value * entry.value;
  return std::sqrt(squares);
}

}  // namespace

VectorizerOptions VectorizerOptions::defaults_for(Analyzer analyzer) {
  VectorizerOptions options{.analyzer = {.kind = analyzer}, .count_repeats = !reads_logs(analyzer)};
  if (analyzer == Analyzer::sklearn) {
    options.analyzer.longest_ngram = 1;
    options.tf = Tf::raw;
    options.unknown_bucket = false;
  }
  return options;
}

double cosine(const SparseVector& a, const SparseVector& b) {
  double product = 0;
  auto other = b.begin();
  for (const VectorEntry& entry : a) {
    while (other != b.end() && other->column < entry.column) ++other;
    if (other != b.end() && other->column == entry.column) product += entry.value * other->value;
  }
  return product == 0 ? 0 : product / (length_of(a) * length_of(b));
}

Vectorizer::Vectorizer(VectorizerOptions options, FittedVocabulary vocabulary)
    : options_(std::move(options)),
      vocabulary_(std::move(vocabulary)),
      unknown_column_(options_.unknown_bucket ? vocabulary_.columns.find(kUnknownTerm) : std::nullopt) {}

Vectorizer Vectorizer::fit(const Corpus& corpus, const VectorizerOptions& options,
                           const VocabularyLimits& limits) {
  FittedVocabulary vocabulary;
  Copies copies;
  for (std::size_t pattern = 0; pattern < corpus.patterns(); ++pattern) {
    vocabulary.documents += copies.emplace_back(options.count_repeats ? corpus.copies(pattern) : 1);
  }
  const std::vector<TermTotals> kept =
      select_terms(corpus, copies, limits, static_cast<double>(vocabulary.documents));
  for (const TermTotals& term : kept) {
    vocabulary.columns.add(term.spelling);
    vocabulary.frequencies.push_back(term.documents);
  }
  if (options.unknown_bucket && !vocabulary.columns.find(kUnknownTerm)) {
    vocabulary.columns.add(kUnknownTerm);
    vocabulary.frequencies.push_back(documents_with_dropped_terms(corpus, copies, kept));
  }
  return {options, std::move(vocabulary)};
}

std::optional<std::uint32_t> Vectorizer::column_of(std::string_view term) const {
  const auto column = vocabulary_.columns.find(term);
  return column ? column : unknown_column_;
}

std::vector<std::uint32_t> Vectorizer::columns_of(const Terms& terms) const {
  std::vector<std::uint32_t> columns;
  columns.reserve(terms.size());
  for (const std::string& term : terms) {
    if (const auto column = column_of(term)) columns.push_back(*column);
  }
  return columns;
}

double Vectorizer::idf_of(std::uint32_t column) const {
  return inverse_document_frequency(options_.idf, static_cast<double>(vocabulary_.documents),
                                    static_cast<double>(vocabulary_.frequencies[column]));
}

SparseVector Vectorizer::transform_columns(std::vector<std::uint32_t> columns) const {
  const auto frequencies = term_frequencies(std::move(columns), options_.tf);
  std::vector<double> values;
  values.reserve(frequencies.size());
  for (const auto& [column, tf] : frequencies) values.push_back(tf * idf_of(column));
  if (options_.normalise) normalise_l2(values);

  SparseVector vector(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) vector[i] = {frequencies[i].first, values[i]};
  return vector;
}

std::vector<TermWeight> Vectorizer::weigh(const Terms& terms) const {
  const double unseen =
      inverse_document_frequency(options_.idf, static_cast<double>(vocabulary_.documents), 0);
  std::vector<TermWeight> weighted;
  for (const auto& [term, tf] :
       term_frequencies<std::string_view>({terms.begin(), terms.end()}, options_.tf)) {
    const auto column = vocabulary_.columns.find(term);
    weighted.push_back({term, tf * (column ? idf_of(*column) : unseen)});
  }
  return weighted;
}

void Vectorizer::set_frequencies(std::vector<std::uint64_t> frequencies, std::uint64_t documents) {
  vocabulary_.frequencies = std::move(frequencies);
  vocabulary_.documents = documents;
}

CorpusVectors::CorpusVectors(const Corpus& corpus, const Vectorizer& vectorizer)
    : corpus_(corpus), vectorizer_(vectorizer) {
  columns_.reserve(corpus.terms().size());
  for (const std::string& term : corpus.terms()) columns_.push_back(vectorizer.column_of(term));
}

SparseVector CorpusVectors::of(std::size_t pattern) const {
  std::vector<std::uint32_t> columns = corpus_.term_numbers_of(pattern);
  std::erase_if(columns, [&](std::uint32_t term) { return !columns_[term]; });
  for (std::uint32_t& term : columns) term = columns_[term].value_or(0);
  return vectorizer_.transform_columns(std::move(columns));
}

}  // namespace oddline
