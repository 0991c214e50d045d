#pragma once

#include <boost/container/flat_map.hpp>

#include "pipeline/watches/session/open_sessions.h"
#include "pipeline/watches/value_watch.h"

namespace oddline {

// All that is stored about the sessions of one sort of id, under the hash of its name.
struct SessionSort : Flows {
  // That sessions which have had one step also have another. It is kept once one has not, and has a series.
  struct Rule {
    std::uint64_t series = 0;
    Lack lack;              // The latest.
    SessionEvidence first;  // To break it in this excursion, with the ids of the next few.
    Duration lag{};         // The rest after which that was judged.

    void fields(auto& field) { number_in_order(field, series, lack, first, lag); }
  };

  std::string name;
  std::uint32_t sessions = 0;
  std::vector<Rule> rules;
  Time last_seen;
  Saved saved;

  void fields(auto& field) {
    number_in_order(field, name, sessions, steps, static_cast<Flows&>(*this));
    field(7, last_seen);
    field(8, rules);
  }
};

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

  std::uint64_t evicted() const { return evicted_; }
  std::size_t memory_bytes() const;
  void shrink() { sessions_.clear(); }

  void save(StreamWriter& writer);
  bool load(Table stored, std::uint64_t id, std::string_view bytes);
  void link_loaded();
  void clear();

 private:
  SessionSort& sort_of(const Variable& variable, Time now);
  bool follow(std::uint64_t key, const Variable& variable, Sighting& seen);
  SessionSort* sort_to_judge(const Session& session);
  void rest_until(Moment now);
  bool judge(Session& session, std::size_t rest, Moment now);
  // These two return false if the session is to be learned as a healthy one.
  bool report_odd_step(Session& session, SessionSort& sort, const Pattern& pattern, Moment now);
  bool report_lack(Session& session, SessionSort& sort, const Lack& lack, std::size_t rest, Moment now);
  Finding finding_of(const Session& session, const SessionSort& sort, SessionEvidence evidence) const;
  const SessionSort::Rule* rule_of(const Series& series) const;

  ValueWatch& values_;
  boost::container::flat_map<std::uint64_t, SessionSort> sorts_;
  std::vector<std::uint64_t> erased_sorts_;
  OpenSessions sessions_;
  std::vector<Session*> loaded_;
  bool is_resuming_ = false;  // Sessions have been loaded, and no record has come since.
  Time listening_since_;
  std::uint64_t evicted_ = 0;
};

}  // namespace oddline
