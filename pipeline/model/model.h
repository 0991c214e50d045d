#pragma once

#include <boost/unordered/unordered_map.hpp>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "pipeline/model/churn.h"
#include "pipeline/model/fillers.h"
#include "pipeline/model/pattern.h"
#include "pipeline/model/shape_cache.h"
#include "pipeline/model/slots.h"
#include "pipeline/model/vocabulary.h"
#include "pipeline/terms/token.h"

namespace oddline {

// A tokenized record with its learned variables masked too.
struct Draft : TokenizedRecord {
  std::vector<std::uint64_t> slots;  // One for each token.
  std::uint64_t pattern_id = 0;
  std::uint64_t message_id = 0;  // The same without its level and program.
  LineMeaning meaning;

  Tone tone() const;
  bool is_farewell() const;
  std::string masked_text() const;
};

// What one stream has seen: its patterns, their terms' document frequencies, and its variable slots.
//
// A record only bumps its pattern's counter. The counters are folded into the frequencies when somebody
// needs those, so call fold() before reading vocabulary(). Patterns stay where they are until one of
// the functions that forget is called.
class Model {
 public:
  using Patterns = boost::unordered_map<std::uint64_t, Pattern, AlreadyHashed>;

  struct Totals {
    std::uint64_t records = 0;
    double documents = 0;             // Folded records, faded with age.
    std::uint64_t last_new_word = 0;  // The count of records then.
    std::array<Churn, 3> churn;       // By tone, of the lines that are not stated errors.
    std::vector<Alarms> alarms;
    std::uint32_t tokenizer_version = 1;
    std::size_t terms = 0;  // When last saved, so that loading can make room at once.

    void fields(auto& field) {
      field(1, records);
      field(2, documents);
      field(4, terms);
      field(5, churn);
      field(6, tokenizer_version);
      field(7, last_new_word);
      field(9, alarms);
    }
  };

  // Completes a draft whose tokens are set. Only a new pattern costs a look at its meaning.
  void mask(Draft& draft) const;
  // The id of the pattern that these tokens have. It masks them, and `slots` is only room to work in.
  std::uint64_t pattern_id_of(std::vector<BareToken>& tokens, std::vector<std::uint64_t>& slots) const;
  // The draft of one record that was typed or stored.
  Draft draft_of(std::string_view text) const;

  Pattern* find(std::uint64_t id);
  // By Pattern::key().
  const Pattern* find_by_key(std::uint64_t key);
  // Whether its records have another pattern now, because one of its words has turned out to be a variable.
  bool is_superseded(const Pattern& pattern) const;
  // The first pattern of its family, which may be itself.
  const Pattern& head_of(const Pattern& pattern) const {
    const auto found = pattern.family == 0 ? patterns_.end() : patterns_.find(pattern.family);
    return found == patterns_.end() ? pattern : found->second;
  }
  Pattern& head_of(Pattern& pattern) { return const_cast<Pattern&>(std::as_const(*this).head_of(pattern)); }
  // Learns the terms of a draft that has no pattern yet, and notes the words that may be variables.
  Pattern& add_pattern(const Draft& draft, std::string_view example, Time log_time);

  void count(Pattern& pattern, Time now) {
    if (pattern.unfolded++ == 0) unfolded_.push_back(&pattern);
    ++pattern.count;
    pattern.last_seen = now;
    pattern.last_record = ++totals.records;
    note_change(pattern);
  }

  void note_change(Pattern& pattern) { changes_.note_change(pattern.id, pattern.saved); }
  void make_routine(Pattern& pattern);
  void fold();

  bool is_over(std::size_t max_terms, std::size_t max_patterns) const {
    return vocabulary_.terms().size() > max_terms || patterns_.size() > max_patterns;
  }
  // Returns how many terms and patterns it forgot.
  std::size_t make_room(std::size_t max_terms, std::size_t max_patterns);
  // Halves every count.
  void fade();
  // Forgets everything.
  void clear();
  // Makes the patterns anew from their examples, because another tokenizer made them.
  void retokenize();

  const Vocabulary& vocabulary() const { return vocabulary_; }
  const Slots& slots() const { return slots_; }
  Patterns& patterns() { return patterns_; }
  const Patterns& patterns() const { return patterns_; }
  // Goes up whenever a slot opens, which changes the pattern of some texts.
  std::uint64_t masking_version() const { return masking_version_; }
  std::size_t memory_bytes() const;

  void save(StreamWriter& writer);
  void reserve_terms(std::size_t count) { vocabulary_.reserve(count); }
  // Terms come before the patterns that hold them. Throws if one is missing.
  void load(Table table, std::uint64_t id, std::string_view bytes);

  std::string format;  // The stream's, by which text that is typed or stored is read.
  Totals totals;
  ShapeCache shapes;

 private:
  void forget(const std::function<bool(const Pattern&)>& picks);
  void note_new_words(const Draft& draft, Time log_time);
  void add_terms(const Draft& draft, Time log_time);
  void learn_variable(const Draft& draft, Filler filler, Time log_time);

  Vocabulary vocabulary_;
  Slots slots_;
  Patterns patterns_;
  boost::unordered_flat_map<std::uint64_t, std::uint64_t, AlreadyHashed> successors_;  // By former id.
  ChangeLog changes_;
  std::vector<Pattern*> unfolded_;
  std::uint64_t masking_version_ = 0;
  std::size_t pattern_bytes_ = 0;
};

}  // namespace oddline
