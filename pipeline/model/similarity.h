#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "pipeline/model/model.h"

namespace oddline {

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
  // The closest of the routine patterns in which its own terms first appeared. That takes no search.
  Match nearest_routine(const Draft& draft) const;

 private:
  double cosine(std::span<const std::uint64_t> words) const;
  double squared_idf(std::uint64_t word) const;

  const Model& model_;

  std::vector<std::uint64_t> words_;

  double squared_length_ = 0;
};

}  // namespace oddline
