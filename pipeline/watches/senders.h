#pragma once

#include <map>

#include "pipeline/series/baseline.h"
#include "pipeline/watches/scene.h"

namespace oddline {

// Tells apart the workers that write one heartbeat. Each part of a pattern's records that may name a sender
// (the host, a field, a word with a digit, but no measurement) is put on trial, and the one whose values keep
// the best time is chosen.
class Senders {
 public:
  struct Found {
    std::uint64_t id = 0;    // Zero unless the pattern's senders are known.
    bool is_wanted = false;  // More of the pattern's records are needed.
    Gaps gaps;               // What the trial saw of this sender.
  };
  Found identify(const Observation& seen, const Pattern& pattern);
  // Redacted: "web1 worker 3", for the record that was last identified.
  std::string name_of(const Record& record) const;
  bool is_following(const Pattern& pattern) const {
    return (!chosen_.empty() && chosen_.contains(pattern.key())) ||
           (!trials_.empty() && trials_.contains(pattern.key()));
  }

  // For stored state of an earlier format.
  void choose(std::uint64_t pattern, std::uint64_t place) {
    changes_.note_change(pattern, (chosen_[pattern] = {place}).saved);
  }
  void forget(const std::function<bool(std::uint64_t pattern)>& picks);
  void shrink() { trials_.clear(); }
  std::size_t memory_bytes() const;
  void save(StreamWriter& writer);
  void load(std::uint64_t pattern, std::string_view bytes);

 private:
  // A part of a record. The host alone is the place 0, and joins every other.
  struct Place {
    std::uint64_t id = 0;
    std::string_view label;
    std::string_view text;
    double number = 0;      // Set if a field has no text.
    std::string_view next;  // The word after it, which may be a unit.
  };
  struct Sender {
    Time last;
    Gaps gaps;
  };
  using Heard = boost::unordered_flat_map<std::uint64_t, Sender, AlreadyHashed>;
  struct Candidate {
    std::uint64_t place = 0;
    Heard senders;
    std::uint32_t beats_in_time = 0;
    std::uint32_t doubts = 0;

    void hear(std::uint64_t sender, Time now);
  };
  struct Trial {
    std::vector<Candidate> candidates;
    Time last;                // Of the pattern's latest record,
    std::uint64_t count = 0;  // and its count then.
  };
  struct Choice {
    std::uint64_t place = 0;
    Saved saved;
    Heard on_trial;

    void fields(auto& field) { field(1, place); }
  };

  void find_places(const Record& record);
  std::uint64_t sender_at(std::uint64_t place, const Record& record);
  bool hold_trial(const Observation& seen, const Pattern& pattern);
  // Ends its trial. The next is held when the pattern has come several times as often.
  void adjourn(std::uint64_t pattern);

  boost::unordered_flat_map<std::uint64_t, Trial, AlreadyHashed>
      trials_;  // These three are by the pattern's key.
  std::map<std::uint64_t, Choice> chosen_;
  boost::unordered_flat_map<std::uint64_t, std::uint64_t, AlreadyHashed> next_trials_;  // At that count.
  ChangeLog changes_;
  std::vector<Place> places_;
  Place place_;
};

}  // namespace oddline
