#include "pipeline/learning/training/trainer.h"

#include <algorithm>
#include <map>

#include "pipeline/trained/failure.h"

namespace oddline::learning {
namespace {

constexpr std::size_t kMostShownAsUnseen = 10'000;  // Of more patterns, an even sample is enough.

// How many examples of one pattern have one label.
struct Votes {
  std::uint32_t pattern = 0;
  std::uint32_t label = 0;
  std::uint64_t count = 0;
};

struct PresentClasses {
  std::vector<std::string> names;
  std::vector<std::size_t> sizes;
  std::vector<std::uint32_t> renumbered;  // By the dataset's label.
};

PresentClasses present_classes(std::span<const Example> examples, const std::vector<std::string>& classes) {
  std::vector<std::size_t> sizes(classes.size());
  for (const Example& example : examples) ++sizes[example.label];
  PresentClasses present;
  for (std::size_t label = 0; label < classes.size(); ++label) {
    present.renumbered.push_back(static_cast<std::uint32_t>(present.names.size()));
    if (sizes[label] == 0) continue;
    present.names.push_back(classes[label]);
    present.sizes.push_back(sizes[label]);
  }
  if (present.names.empty()) fail("there is nothing to train on");
  if (present.names.size() == 1) {
    fail("training needs two or more labels, but every row to train on has the label {}",
         quoted_excerpt(present.names[0]));
  }
  return present;
}

// Fills the corpus. The result is in order of pattern.
std::vector<Votes> gather_votes(std::span<const Example> examples, const PresentClasses& classes,
                                const AnalyzerOptions& analyzer, Corpus& corpus, const Progress& progress) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint64_t> counts;
  AnalysisCache<std::uint32_t> cache(analyzer);
  for (std::size_t done = 0; const Example& example : examples) {
    progress("analysing", done++, examples.size());
    ++counts[{corpus.add(example.text, cache), classes.renumbered[example.label]}];
  }
  std::vector<Votes> votes;
  votes.reserve(counts.size());
  for (const auto& [key, count] : counts) votes.push_back({key.first, key.second, count});
  return votes;
}

// Leaves each pattern's commonest labels, and returns how many patterns had several.
std::size_t keep_majorities(std::vector<Votes>& votes, std::size_t patterns) {
  std::vector<std::uint64_t> most(patterns);
  std::vector<std::size_t> labels(patterns);
  for (const Votes& vote : votes) {
    most[vote.pattern] = std::max(most[vote.pattern], vote.count);
    ++labels[vote.pattern];
  }
  std::erase_if(votes, [&](const Votes& vote) { return vote.count < most[vote.pattern]; });
  return static_cast<std::size_t>(std::ranges::count_if(labels, [](std::size_t count) { return count > 1; }));
}

void require_every_class(const std::vector<Votes>& votes, const std::vector<std::string>& classes) {
  for (std::uint32_t label = 0; label < classes.size(); ++label) {
    if (std::ranges::find(votes, label, &Votes::label) != votes.end()) continue;
    fail(
        "the label {} cannot be learned: each of its rows has the same terms as more rows with another "
        "label. "
        "If only numbers tell them apart, try --analyzer sklearn",
        quoted_excerpt(classes[label]));
  }
}

void require_some_vectors(const Representation& representation, const TextFile& file) {
  const auto has_vector = [&](const std::string& term) { return !representation.vectors->of(term).empty(); };
  if (std::ranges::none_of(representation.vectorizer.vocabulary().columns, has_vector)) {
    fail("{} has a vector for none of the terms in the data", file.path);
  }
}

std::vector<KnownPattern> commonest_patterns(std::vector<Votes> votes, const Corpus& corpus,
                                             const Model& model) {
  std::ranges::stable_sort(votes, std::greater{}, &Votes::count);
  std::vector<std::size_t> seen(model.classes.size());
  std::vector<KnownPattern> patterns;
  for (const Votes& vote : votes) {
    if (++seen[vote.label] > kPatternsKeptPerClass) continue;
    KnownPattern& known = patterns.emplace_back(KnownPattern{{}, vote.label, vote.count});
    for (const std::string& term : corpus.terms_of(vote.pattern)) {
      if (const auto column = model.vectorizer().vocabulary().columns.find(term))
        known.columns.push_back(*column);
    }
  }
  return patterns;
}

// For each term of the corpus, whether more than one pattern has it.
std::vector<bool> shared_terms(const Corpus& corpus) {
  std::vector<std::optional<std::size_t>> first_pattern(corpus.terms().size());
  std::vector<bool> shared(corpus.terms().size());
  for (std::size_t pattern = 0; pattern < corpus.patterns(); ++pattern) {
    for (const std::uint32_t term : corpus.term_numbers_of(pattern)) {
      if (!first_pattern[term]) first_pattern[term] = pattern;
      if (first_pattern[term] != pattern) shared[term] = true;
    }
  }
  return shared;
}

// The pattern as it would look had it been left out of training: the terms that only it has are unknown.
Terms as_if_unseen(const Corpus& corpus, std::size_t pattern, const std::vector<bool>& shared) {
  Terms terms;
  for (const std::uint32_t term : corpus.term_numbers_of(pattern)) {
    terms.emplace_back(shared[term] ? corpus.terms()[term] : kUnknownTerm);
  }
  return terms;
}

// With a bucket for unknown terms, each pattern is also shown as if unseen. That gives the bucket its weight,
// and makes the model rely on terms that carry over to new patterns, not only on those that name old ones.
TrainingSet training_set(const std::vector<Votes>& votes, const Corpus& corpus, const Model& model,
                         const Progress& progress) {
  TrainingSet set{.dimensions = model.representation.dimensions(), .classes = model.classes.size()};
  const Representation& representation = model.representation;
  const CorpusVectors vectors(corpus, model.vectorizer());
  const auto add = [&](SparseVector input, std::uint32_t label) {
    set.inputs.push_back(std::move(input));
    set.labels.push_back(label);
  };
  const bool has_bucket = model.vectorizer().options().unknown_bucket && !model.representation.vectors;
  const std::vector<bool> shared = shared_terms(corpus);
  const std::size_t stride = votes.size() / kMostShownAsUnseen + 1;
  for (std::size_t done = 0; const Votes& vote : votes) {
    progress("vectorising", done++, votes.size());
    add(representation.vectors ? representation.input_for(corpus.terms_of(vote.pattern))
                               : vectors.of(vote.pattern),
        vote.label);
    if (has_bucket && done % stride == 0)
      add(representation.input_for(as_if_unseen(corpus, vote.pattern, shared)), vote.label);
  }
  return set;
}

Scorer fit_scorer(TrainingSet set, const SolverOptions& options, const Progress& progress) {
  const bool is_network = options.method == Method::network;
  if (const std::size_t weights = set.dimensions * (is_network ? options.hidden_units : set.classes);
      weights > kMaxWeights) {
    fail("the model would have {} weights, over the limit of {}; set --min-df or --max-features", weights,
         kMaxWeights);
  }
  return is_network ? fit_network(set, options, progress) : fit_linear(std::move(set), options, progress);
}

}  // namespace

TrainingResult train_model(std::span<const Example> examples, const std::vector<std::string>& classes,
                           const TrainingOptions& options, const Progress& progress) {
  const PresentClasses present = present_classes(examples, classes);
  const auto normal_class = find_normal_class(present.names, options.normal_label);
  Corpus corpus;
  std::vector<Votes> votes = gather_votes(examples, present, options.vectorizer.analyzer, corpus, progress);
  const std::size_t patterns = corpus.patterns();
  const std::size_t conflicts = keep_majorities(votes, patterns);
  require_every_class(votes, present.names);

  Model model{.representation = {Vectorizer::fit(corpus, options.vectorizer, options.limits), std::nullopt},
              .classes = present.names,
              .normal_class = normal_class};
  if (options.vectors) {
    progress("reading word vectors", 0, 1);
    model.representation.vectors =
        read_word_vectors(*options.vectors, options.vectorizer.analyzer, options.max_vectors);
    require_some_vectors(model.representation, *options.vectors);
  }
  model.patterns = commonest_patterns(votes, corpus, model);
  TrainingSet set = training_set(votes, corpus, model, progress);
  corpus = Corpus();  // The solver needs its memory more.
  model.scorer = fit_scorer(std::move(set), options.solver, progress);
  return {std::move(model), present.sizes, patterns, conflicts};
}

}  // namespace oddline::learning
