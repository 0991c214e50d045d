#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <vector>

#include "pipeline/model/classifier_state.h"
#include "pipeline/vector/vectorizer.h"

namespace oddline::learning {

// Keeps a trained vectorizer's document frequencies following a stream, also across restarts. The columns
// stay as they are. The vectorizer is given the counts in steps, each time the documents have grown by a
// 32nd, so that its answers stay the same, and can be remembered, in between.
class LiveFrequencies {
 public:
  // Repeats are recognised among up to this many patterns; then the record of them starts afresh.
  static constexpr std::size_t kPatternsRemembered = 100'000;

  // The vectorizer must be as it was trained, and outlive this.
  explicit LiveFrequencies(Vectorizer& vectorizer);

  // Adds a document. Unless the vectorizer counts repeats, one with the same terms as an earlier one is none.
  // `columns` are those of the terms.
  void count(const Terms& terms, std::vector<std::uint32_t> columns);
  // It changes whenever the vectorizer does, and whenever a pattern that was counted may count again.
  std::uint64_t revision() const { return revision_; }

  // As in Classifier. State that is damaged is cleared, like that of another model.
  void load(ClassifierState& state);
  void save(ClassifierState& state);

 private:
  bool is_new_pattern(const Terms& terms);
  bool restore(const ClassifierState& state);
  void apply();

  Vectorizer& vectorizer_;
  std::uint64_t identity_;  // Of the trained vocabulary and its counts.
  std::vector<std::uint64_t> frequencies_;
  std::uint64_t documents_;
  std::vector<std::uint64_t> patterns_;  // The hashes of those counted, in that order.
  boost::unordered_flat_set<std::uint64_t> pattern_set_;
  std::uint64_t revision_ = 0;
  boost::unordered_flat_set<std::uint64_t> unsaved_;  // Entry ids.
};

}  // namespace oddline::learning
