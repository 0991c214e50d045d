#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "pipeline/model/model.h"
#include "pipeline/reports.h"

namespace oddline {

inline constexpr std::string_view kMarkedAsAnomaly = "marked as an anomaly";

// Makes the mark, whose verdict and end are set, about a finding: the line of an unusual one, and otherwise
// the rate, value or step, never the routine line that shows it. `normal` holds up to a few times the
// finding's size; for a bare line or pattern, that of its largest outbreak in the model.
void add_finding(Mark& mark, const Finding& finding, const Model& model, Time now);

// A marked record, as others are compared with it.
class MarkRule {
 public:
  // `mark` must outlive it.
  MarkRule(const Mark& mark, const Draft& draft, MarkedSize size);

  // The same message, which may be typed without its header, or with `variants` one that shares two thirds of
  // its words. "Normal" never reaches a record that is worse than the marked one, by its level, its meaning
  // or a failure word, nor one with another status, or in which another thing has failed.
  bool covers(const Draft& draft, bool variants) const;
  // Whether that is more of its lines than was called normal.
  bool is_outgrown_by(const Outbreak& outbreak) const;
  bool is_outgrown_by(const Finding& finding) const;

  const Mark& mark() const { return *mark_; }
  Verdict verdict() const { return mark_->verdict; }
  double weight() const;  // Of each of its words.
  std::uint64_t pattern_id() const { return pattern_id_; }
  std::uint64_t message_id() const { return message_id_; }
  const std::map<std::uint64_t, std::string>& words() const { return words_; }

 private:
  const Mark* mark_;
  std::uint64_t pattern_id_;
  std::uint64_t message_id_;
  Level level_;
  Sense sense_;
  std::uint16_t status_;
  MarkedSize size_;
  std::map<std::uint64_t, std::string> words_;
};

// A stream's marks. Only their texts are stored and the weights follow from those, so undoing one is exact.
class Marks {
 public:
  static constexpr std::size_t kMostMarks = 10'000;

  // As Stream::add_mark() says. It redacts its texts. Throws std::length_error past the limit.
  const Mark& add(Mark mark);
  bool remove(std::string_view id);
  std::vector<Mark> list() const;

  // Oldest first. Valid until the marks change or a slot opens.
  const std::vector<MarkRule>& rules(const Model& model);
  // Whether one of the rules() last given is for this very message.
  bool names(std::uint64_t message_id) const { return by_message_.contains(message_id); }
  // The newest rule for this very pattern, or else with `variants` the newest that covers it, or null.
  const MarkRule* match(const Model& model, const Draft& draft, bool variants);

  // The newest mark that covers this size of a rate or value, or null. A value is in seconds or bytes.
  const Mark* on_subject(std::uint64_t subject, double size);
  // The mark that decides such a finding, or null. A `normal` one on a line also covers that line's rates,
  // but not the numbers and ids in it.
  const Mark* deciding(const Model& model, const Finding& finding);

  bool empty() const { return marks_.empty(); }
  std::uint64_t revision() const { return revision_; }  // It changes with the marks.
  // The ids of the marks whose time is up.
  std::vector<std::string> ended(Time wall) const;

  void save(StreamWriter& writer);
  void load(std::uint64_t number, std::string_view bytes);

 private:
  // Leads from an id or a word to places in `rules_`, oldest first.
  using RuleIndex = boost::unordered_flat_map<std::uint64_t, std::vector<std::uint32_t>, AlreadyHashed>;

  void add_rule(MarkRule rule);
  void forget_derived();

  std::map<std::uint64_t, Mark> marks_;  // By the order in which they were made.
  std::vector<std::uint64_t> changed_;
  std::uint64_t revision_ = 0;
  std::vector<MarkRule> rules_;
  RuleIndex by_pattern_;
  RuleIndex by_message_;
  RuleIndex by_word_;
  std::optional<std::uint64_t> rules_version_;
  std::uint64_t last_ruled_ = 0;  // The number of the newest mark that has its rules.
  // Oldest first for each subject. Made when it is first needed.
  std::optional<std::unordered_map<std::uint64_t, std::vector<std::pair<const Mark*, const MarkedSubject*>>>>
      by_subject_;
};

}  // namespace oddline
