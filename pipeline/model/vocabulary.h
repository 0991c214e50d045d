#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <string>

#include "pipeline/state/change_log.h"
#include "pipeline/text/hash.h"
#include "pipeline/time.h"

namespace oddline {

struct Term {
  double frequency = 0;          // Records that held it, faded with age.
  std::uint64_t routine_in = 0;  // The first routine pattern that held it, or zero.
  float new_followers = 0;       // How often the next word was one never seen before.

  std::uint8_t episodes = 0;       // The most separate outbreaks of any pattern with it.
  bool precedes_variable = false;  // A slot after it has opened, so its followers are no longer counted.
  Saved saved;
  Time first_seen;  // By the log's time.
  Time last_seen;   // By the stream's clock.
  std::string text;

  void fields(auto& field) {
    field(1, frequency);
    field(2, new_followers);
    field(3, routine_in);
    field(4, episodes);
    field(5, first_seen);
    field(6, last_seen);
    field(7, text);
    field(8, precedes_variable);
  }
};

// One stream's terms by hash. Pointers last until the next add(), evict() or fade().
class Vocabulary {
 public:
  using Terms = boost::unordered_flat_map<std::uint64_t, Term, AlreadyHashed>;

  const Term* find(std::uint64_t hash) const {
    const auto found = terms_.find(hash);
    return found == terms_.end() ? nullptr : &found->second;
  }

  // Like find(), and the term will be saved.
  Term* change(std::uint64_t hash);
  void add(std::uint64_t hash, std::string text, Time first_seen);

  // Returns how many terms it dropped to get well below `limit`.
  std::size_t evict(std::size_t limit);
  void fade(double factor, double forget_below);

  const Terms& terms() const { return terms_; }
  std::size_t memory_bytes() const;

  void save(StreamWriter& writer);
  void load(std::uint64_t hash, std::string_view bytes);

 private:
  Terms terms_;
  ChangeLog changes_;
};

}  // namespace oddline
