#pragma once

#include "pipeline/watches/watch.h"

namespace oddline {

// Counts each pattern among its source's lines, and each class of failure among its lines or requests.
class SurgeWatch final : public Watch {
 public:
  using Watch::Watch;

  void observe(Sighting& seen) {
    const PatternText& text = seen.pattern.text;
    if (text.status >= 400 || text.tone >= Tone::failure) count_failure(seen);
    Series* const lines =
        seen.pattern.handles.lines != nullptr ? seen.pattern.handles.lines : start_pattern(seen);
    if (lines == nullptr) return;
    table.count(*lines, 1);
    slices.blame(*lines, seen);
  }
  Ruling rule_on(const Series& series) override;
  void word(const Series& series, Finding& finding) const override;
  void explain(Sighting& seen, std::vector<std::string>& sentences) const override;

  static std::uint64_t id_of(std::uint64_t pattern) {
    return hash_pair(pattern, static_cast<std::uint64_t>(Kind::surge));
  }

 private:
  Series* start_pattern(const Sighting& seen);
  void count_failure(Sighting& seen);
  void start_unseen(Series& series) const;
  Ruling rule_on_pattern(const Series& series, const Pattern& pattern) const;
  Harm harm_of_outsiders(const Series& series) const;
  double share_of(const Series& series) const;
  const Pace& pace_of(const Series& series) const { return *table.source(series.source).pace; }
};

}  // namespace oddline
