#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "pipeline/model/model.h"

namespace oddline {

// The hashes of its single words, in no order.
std::span<const std::uint64_t> words_of(const Pattern& pattern);

// One record's words under a stream's inverse document frequencies, to compare with others by cosine.
// Word order does not count. The model must have been folded.
class WordVector {
 public:
  WordVector(const Model& model, const Draft& draft);

  double cosine(const Draft& other) const;
  double cosine(const Pattern& pattern) const;

  struct Match {
    const Pattern* pattern = nullptr;
    double cosine = 0;
  };
  // The closest patterns that share a word with it, best first.
  std::vector<Match> nearest(std::size_t limit) const;

  struct Neighbours {
    Match any;
    Match routine;
  };
  // The closest other patterns. It takes no search: only those in which its own terms first became routine or
  // last appeared are tried. A pattern of the family `own` is never the routine one.
  Neighbours neighbours(const Draft& draft, const Pattern* own) const;

 private:
  double cosine(std::span<const std::uint64_t> words) const;
  double squared_idf(std::uint64_t word) const;

  const Model& model_;
  std::vector<std::uint64_t> words_;
  std::vector<double> squares_;  // Of their weights.
  double squared_length_ = 0;
};

}  // namespace oddline
