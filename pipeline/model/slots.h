#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <vector>

#include "pipeline/state/change_log.h"
#include "pipeline/terms/token.h"
#include "pipeline/text/hash.h"

namespace oddline {

// Learns which places hold a variable that looks like a word, such as a user name. A slot is a word's
// place between its two neighbours. Once enough different words have filled it in otherwise known
// records, it is open, and whatever stands there is masked.
class Slots {
 public:
  // Masks the words in open slots. `slots` gets each remaining token's slot, or zero if it cannot be masked.
  void mask(std::vector<Token>& tokens, std::vector<std::uint64_t>& slots) const;

  // How many different words have filled it.
  int fillers(std::uint64_t slot) const;
  // Returns true if this one opened it.
  bool add_filler(std::uint64_t slot);

  // Forgets the slots that are furthest from opening, if there are more than `limit`.
  void trim(std::size_t limit);

  void save(StreamWriter& writer);
  void load(std::uint64_t slot, std::string_view bytes);

 private:
  struct Slot {
    std::uint8_t fillers = 0;
    Saved saved;

    void fields(auto& field) { field(1, fillers); }
  };

  boost::unordered_flat_map<std::uint64_t, Slot, AlreadyHashed> slots_;
  ChangeLog changes_;
};

}  // namespace oddline
