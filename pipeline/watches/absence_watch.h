#pragma once

#include "pipeline/watches/senders.h"
#include "pipeline/watches/watch.h"

namespace oddline {

// Watches for too little: the rate and the gaps of each source and steady pattern, the rate of each peer, and
// the gaps of each sender.
class AbsenceWatch final : public Watch {
 public:
  using Watch::Watch;

  // Returns whether the record was one of several peers'.
  bool count_peer(Sighting& seen);
  // For each record of a heartbeat from its `next_trial` on.
  void follow_sender(Sighting& seen);
  // The record says that its program is stopping.
  void let_go(Sighting& seen);
  void close_step(const Step& step);
  Ruling rule_on(const Series& series) override;
  void word(const Series& series, Finding& finding) const override;
  void explain(Sighting& seen, std::vector<std::string>& sentences) const override;

  // The gaps of a source or a pattern have its own id, and its rate this one.
  static std::uint64_t rate_id(std::uint64_t of) {
    return hash_pair(of, static_cast<std::uint64_t>(Kind::drop));
  }

  Senders senders;

 private:
  Series* series_of(const Pattern& pattern, std::uint64_t id, Measure measure);
  Series* rate_of(const Series& source);
  void watch_pattern(Pattern& pattern, const Step& step);
  void put_on_probation(Series& series) const;
  bool is_reworded(const Series& series) const;
  bool is_replaced(const Series& series);
  bool is_no_sender(const Series& series) const;
  std::optional<bool> is_taken_over(const Series& peer) const;
  std::string_view explanation_of(const Series& series) const;
  Harm harm_of_silence(const Series& series) const;
  Harm harm_of_drop(const Series& series) const;

  std::uint64_t only_peer_ = 0;
  bool has_peers_ = false;
};

}  // namespace oddline
