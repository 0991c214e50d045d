#pragma once

#include <deque>

#include "pipeline/watches/session/open_sessions.h"
#include "pipeline/watches/session/session_sort.h"
#include "pipeline/watches/value_watch.h"

namespace oddline {

// Follows the lines that share an id. It counts the sessions that lack a step among those that had the step
// before, and measures the time between two steps.
class SessionWatch final : public Watch {
 public:
  SessionWatch(const Bench& bench, ValueWatch& values) : Watch(bench), values_(values) {}

  // Returns whether such records are worth following.
  bool observe(Sighting& seen);
  void close_step(const Step& step);
  void pass_time(const Gap& gap);
  Ruling rule_on(const Series& series) override;
  void word(const Series& series, Finding& finding) const override;
  void explain(Sighting& seen, std::vector<std::string>& sentences) const override;
  WatchStatus status() const;

  std::uint64_t evicted() const { return evicted_ + sessions_.evicted; }
  std::size_t memory_bytes() const;
  void shrink() { sessions_.clear(); }

  void save(StreamWriter& writer);
  bool load(Table stored, std::uint64_t id, std::string_view bytes);
  void link_loaded();
  void clear();

 private:
  SessionSort& sort_of(const Variable& variable, Time now);
  std::size_t step_of(SessionSort& sort, const Pattern& pattern, Time now);
  bool follow(std::uint64_t key, const Variable& variable, Sighting& seen);
  bool follows_on(const Gap& gap) const;
  bool can_be_judged(const Session& session) const;
  void rest_until(Moment now);
  bool judge(Session& session, std::size_t rest, Moment now);
  // These two return false if the session is to be learned as a healthy one.
  bool report_odd_step(Session& session, const Pattern& pattern, Moment now);
  bool report_lack(Session& session, const Lack& lack, std::size_t rest, Moment now);

  std::string name_of_step(const SessionSort& sort, std::size_t step) const;
  Finding finding_of(const Session& session, SessionEvidence evidence) const;
  std::pair<const SessionSort*, const SessionSort::Rule*> rule_of(const Series& series) const;

  ValueWatch& values_;
  // A sort that is evicted gives its place to the new one, so a session's pointer stays valid.
  std::deque<SessionSort> sorts_;
  std::vector<std::uint64_t> erased_sorts_;
  OpenSessions sessions_;
  std::vector<Session> loaded_;
  bool is_resuming_ = false;  // Sessions have been loaded, and no record has come since.
  Time listening_since_;
  std::uint64_t evicted_ = 0;
};

}  // namespace oddline
