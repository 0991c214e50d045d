#pragma once

#include "pipeline/watches/slices.h"

namespace oddline {

// Tells apart the workers that write one heartbeat. Each place in a pattern's records that may name a sender
// (the host or file, a field, a word with a digit) is put on trial by following one of its values. It is
// chosen if that value comes round in equal times, with equally many other records between.
class Senders {
 public:
  // Returns the place, if this record ends a trial by choosing one. Pattern::Handles says when it is due.
  std::optional<std::uint64_t> hold_trial(const Sighting& seen);
  // Zero if the record has no such place.
  std::uint64_t sender_at(std::uint64_t place, const Sighting& seen);
  // Redacted: "web1 worker 3", for the sender that was last found.
  std::string name_of(const Sighting& seen) const;

  void shrink() { trials_ = decltype(trials_)(); }
  std::size_t memory_bytes() const { return trials_.size() * 512; }

 private:
  // The host and the file are the place 0, and join every other.
  struct Place {
    std::uint64_t id = 0;
    std::string_view label;
    std::string_view text;
    double number = 0;  // Set if a field has no text.
  };
  struct Candidate {
    std::uint64_t place = 0;
    std::uint64_t sender = 0;
    Time last;
    std::uint64_t count = 0;  // The pattern's, then.
    double period = 0;        // These two are of its latest round.
    double records = 0;
    std::uint32_t rounds = 0;
  };

  void find_places(const Sighting& seen);
  std::uint64_t find_sender(std::uint64_t place, const Sighting& seen);

  boost::unordered_flat_map<std::uint64_t, std::vector<Candidate>, AlreadyHashed> trials_;  // By pattern.
  std::vector<Place> places_;
  Place place_;
};

}  // namespace oddline
