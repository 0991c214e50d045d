#pragma once

#include "pipeline/watches/senders.h"
#include "pipeline/watches/watch.h"

namespace oddline {

// Watches for too little: the rate and the gaps of the stream, of each steady pattern, and of each peer or
// sender.
class AbsenceWatch final : public Watch {
 public:
  using Watch::Watch;

  bool observe(const Observation& seen, const Pattern& pattern, std::span<const Variable> variables) override;
  bool wants_all_of(const Pattern& pattern) override { return senders.is_following(pattern); }
  void close_step(const Step& step) override;
  void pass_time(const Gap& gap);
  Ruling rule_on(Series& series) override;
  void word(Series& series, Finding& finding) override;
  void explain(const Pattern& pattern, std::span<const Variable>,
               std::vector<std::string>& sentences) const override;

  // Those of the stream have the pattern zero.
  static std::uint64_t rate_id(std::uint64_t pattern) {
    return hash_pair(pattern, static_cast<std::uint64_t>(Kind::drop));
  }
  static std::uint64_t gap_id(std::uint64_t pattern) { return pattern; }

  Senders senders;

 private:
  Series* find_or_start(std::uint64_t id, Measure measure, const Pattern* pattern);
  bool count_peer(const Observation& seen, const Pattern& pattern, const Label& peer);
  void watch_pattern(const Pattern& pattern, const Step& step);
  bool says_farewell(const Pattern& pattern) const;
  void let_go();
  bool is_replaced(const Series& series);
  std::string_view explanation_of(const Series& series) const;
  Harm harm_of(const Series& series) const;

  SampleWeights weights_;
  std::uint64_t only_peer_ = 0;
  bool has_peers_ = false;
};

}  // namespace oddline
