#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "pipeline/watches/watch.h"

namespace oddline {

// Counts each pattern among the stream's lines, and each class of failure among its lines or requests.
class SurgeWatch final : public Watch {
 public:
  using Watch::Watch;

  bool observe(const Observation& seen, const Pattern& pattern, std::span<const Variable> variables) override;
  void close_step(const Step& step) override;
  Ruling rule_on(Series& series) override;
  void word(Series& series, Finding& finding) override;
  void explain(const Pattern& pattern, std::span<const Variable>,
               std::vector<std::string>& sentences) const override;

  static std::uint64_t id_of(std::uint64_t pattern) {
    return hash_pair(pattern, static_cast<std::uint64_t>(Kind::surge));
  }

 private:
  Series* start_pattern(const Pattern& pattern, Time now);
  Series* start_unseen(std::uint64_t id, Measure measure, std::uint64_t pattern);
  bool has_few_values(const Label& label);
  Ruling rule_on_pattern(Series& series, const Pattern& pattern);
  Harm harm_of_outsiders(const Series& series) const;
  double share_of(const Series& series) const;

  LabelReader labels_;
  SampleWeights weights_;
  // The values that failed requests have had under each key, up to one more than a few.
  boost::unordered_flat_map<std::uint64_t, std::vector<std::uint64_t>, AlreadyHashed> values_;
};

}  // namespace oddline
