#pragma once

#include <set>

#include "pipeline/terms/tokenizer.h"
#include "pipeline/watches/novelty/decision.h"

namespace oddline {

// Finds each record's pattern, or makes it, and raises the records that are unusual. It carries out what
// decide() says, and does not ask where the answer is plain: for a routine pattern, and for one whose
// incident is open.
class NoveltyWatch {
 public:
  explicit NoveltyWatch(Scene& scene) : scene_(scene) {}

  Pattern& observe(const Observation& seen) {
    Pattern* pattern = scene_.policy.settings.shortcuts ? scene_.model.shapes.find(seen.shape) : nullptr;
    if (pattern != nullptr && is_only_counted(seen.record, *pattern, true)) [[likely]]
      return *pattern;
    return attend(seen, pattern);
  }

  // True only if decide() would find nothing in the record. It is quick, and changes nothing.
  bool is_plainly_quiet(const Record& record, const ShapeKey& shape, Time now);

  // Tells the other streams of the components, ports and failures in the patterns that were loaded.
  void introduce();
  // Call it when the policy has changed.
  void apply_policy();
  // Call it when the marks have changed: the next record of each pattern that they may decide is judged
  // afresh.
  void ask_marks_again();

 private:
  static constexpr std::size_t kMostComponents = 256;

  void introduce(const PatternText& text);
  bool is_only_counted(const Record& record, const Pattern& pattern, bool is_cached) {
    return pattern.routine && pattern.text.tone == Tone::calm && !pattern.text.is_farewell &&
           pattern.answer == Answer::none &&
           (!asks_about_all_ || is_excused(record, pattern, Standing::routine, is_cached));
  }
  Pattern& attend(const Observation& seen, Pattern* cached);
  Pattern& learn(const Observation& seen);
  // How a record's pattern was found.
  enum class Found { by_shape, by_outline, by_draft };
  void judge_again(const Observation& seen, Pattern& pattern, Found found);
  bool is_excused(const Record& record, const Pattern& pattern, Standing standing, bool is_cached);
  bool is_routine_and_normal(const Record& record, const Pattern& pattern, Standing standing) const;
  std::uint64_t report(const Observation& seen, const Decision& decision);
  void follow(const Observation& seen, Pattern& pattern, const Occurrence& occurrence,
              std::optional<Assessment> assessment, Standing standing);
  void make_draft(const Record& record);

  Scene& scene_;
  Tokenizer tokenizer_;
  Draft draft_;
  std::vector<BareToken> outlined_;
  std::set<std::string> components_;  // Those that the other streams have been told of.
  std::uint64_t misses_ = 0;          // Of the shape cache.
  bool asks_about_all_ = false;       // A rule or a trained model may pick out any record.
};

}  // namespace oddline
