#include "pipeline/learning/stream_classifier.h"

#include "pipeline/learning/live_frequencies.h"
#include "pipeline/learning/model_file.h"
#include "pipeline/terms/shape.h"
#include "pipeline/text/redaction.h"
#include "pipeline/trained/failure.h"
#include "pipeline/vector/analysis_cache.h"

namespace oddline {
namespace {

using namespace learning;

class StreamClassifier : public Classifier {
 public:
  explicit StreamClassifier(Model model)
      : model_(std::move(model)),
        frequencies_(model_.representation.vectorizer),
        known_(model_.vectorizer().options().analyzer) {}

  const Classification& classify(std::string_view record_text) const override {
    Known& known = find(record_text);
    if (known.classified_at != frequencies_.revision()) {
      const SparseVector input = model_.representation.input_for(known.terms, known.columns);
      const std::vector<double> scores = model_.scorer.scores(input);
      const std::size_t normal = *model_.normal_class;
      Margin margin = model_.explain(known.terms, input, best_class(scores, normal), normal);
      known.classification = {model_.classes[best_class(scores)], margin.bias,
                              std::move(margin.contributions)};
      known.classified_at = frequencies_.revision();
    }
    return known.classification;
  }

  void count(std::string_view record_text) override {
    Known& known = find(record_text);
    if (known.counted_at == frequencies_.revision()) return;
    frequencies_.count(known.terms, known.columns);
    if (!counts_repeats()) known.counted_at = frequencies_.revision();
  }

  std::optional<std::uint64_t> revision() const override {
    if (!reads_logs() || counts_repeats()) return std::nullopt;
    return frequencies_.revision();
  }

  void load(ClassifierState& state) override { frequencies_.load(state); }
  void save(ClassifierState& state) override { frequencies_.save(state); }

 private:
  // The records that have the same terms. Both times are revisions of the frequencies.
  struct Known {
    Terms terms;
    std::vector<std::uint32_t> columns;
    Classification classification;
    std::optional<std::uint64_t> classified_at;
    std::optional<std::uint64_t> counted_at;
  };

  bool reads_logs() const { return model_.vectorizer().options().analyzer.kind == Analyzer::log; }
  bool counts_repeats() const { return model_.vectorizer().options().count_repeats; }

  // The log analyzer redacts by itself, after parsing, as it did in training.
  Known& find(std::string_view record_text) const {
    // A record is counted just after it has been classified.
    if (last_ != nullptr && record_text == last_text_) return *last_;
    const auto make = [this](Terms terms) {
      std::vector<std::uint32_t> columns = model_.vectorizer().columns_of(terms);
      return Known{.terms = std::move(terms), .columns = std::move(columns)};
    };
    last_ = nullptr;
    last_text_ = record_text;
    last_ = reads_logs() ? &known_.find(record_text, make)
                         : &known_.find(excerpt(record_text, Shape::kMaxMessageBytes), make);
    return *last_;
  }

  Model model_;
  LiveFrequencies frequencies_;
  mutable AnalysisCache<Known> known_;
  mutable Known* last_ = nullptr;
  mutable std::string last_text_;
};

}  // namespace

std::unique_ptr<Classifier> load_classifier(const std::filesystem::path& model_file) {
  Model model = load_model(model_file);
  if (!model.normal_class) {
    fail("{} does not say which class is normal; train it again with --normal-label", model_file.string());
  }
  return std::make_unique<StreamClassifier>(std::move(model));
}

}  // namespace oddline
