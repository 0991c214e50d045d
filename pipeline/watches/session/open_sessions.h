#pragma once

#include <boost/intrusive/list.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <string>

#include "pipeline/state/change_log.h"
#include "pipeline/text/hash.h"
#include "pipeline/watches/session/flows.h"

namespace oddline {

struct SessionSort;

// The lines so far that share one id. Its texts are not redacted.
struct Session : boost::intrusive::list_base_hook<> {
  std::uint64_t key = 0;
  SessionSort* sort = nullptr;
  std::uint64_t sort_hash = 0;
  Tally tally;
  Time began;
  Time last_seen;                  // By the stream's clock.
  std::uint8_t rests = 0;          // How many of kRests it has been idle for.
  std::uint8_t learned_rests = 0;  // How many of those it was learned at, as a healthy one.
  std::uint8_t records = 0;
  std::uint8_t length = 0;
  std::array<std::uint8_t, 12> order{};  // Its first steps.
  std::uint8_t last_step = 0;
  bool is_whole = false;    // It began the way that sessions do, so its start was not missed.
  bool is_odd = false;      // It has been reported.
  bool is_counted = false;  // As one that has gone wrong.
  Saved saved;
  std::uint64_t line = 0;  // These are of its last record.
  std::string text;
  std::string id;

  // It is stored under its key, with its id redacted.
  void fields(auto& field) {
    field(1, sort_hash);
    field(2, tally);
    field(3, last_seen);
    field(4, rests);
    field(5, learned_rests);
    field(6, records);
    field(7, length);
    field(8, order);
    field(9, last_step);
    field(10, is_whole);
    field(11, is_counted);
    field(12, line);
    field(13, id);
    field(14, began);
  }
};

// The sessions of one stream, in order of idleness, and no more than a fixed number.
class OpenSessions {
 public:
  static constexpr std::size_t kMost = 20'000;
  std::uint64_t evicted = 0;

  Session* find(std::uint64_t key) {
    const auto found = by_key_.find(key);
    return found == by_key_.end() ? nullptr : found->second;
  }

  // When it is full, the one that has been idle for longest gives way, unless none has rested yet: then it
  // returns null, so that a stream with too many is watched by a sample.
  Session* open(std::uint64_t key) {
    for (std::size_t rests = idle_.size() - 1; rests > 0 && by_key_.size() >= kMost; --rests) {
      if (idle_.at(rests).empty()) continue;
      close(idle_.at(rests).front());
      ++evicted;
    }
    if (by_key_.size() >= kMost) return nullptr;
    if (spare_.empty()) spare_.push_back(pool_.emplace_back());
    Session& session = spare_.front();
    spare_.pop_front();
    session.key = key;
    session.tally = {};
    session.rests = session.length = session.records = session.learned_rests = 0;
    session.is_odd = session.is_counted = false;
    session.saved = {.changed = true};
    idle_.front().push_back(session);
    return by_key_[key] = &session;
  }

  // It has had a record.
  void wake(Session& session) { move(session, 0); }

  // Calls judge(session, rest) for each that has now been idle for kRests[rest], and closes it if that is
  // true.
  void rest_until(Time now, auto judge) {
    for (std::size_t rest = 0; rest < kRests.size(); ++rest) {
      for (List& list = idle_.at(rest); !list.empty() && now - list.front().last_seen >= kRests.at(rest);) {
        Session& session = list.front();
        judge(session, rest) || rest + 1 == kRests.size() ? close(session) : move(session, rest + 1);
      }
    }
  }

  // Opens a session that was stored. Those that have been idle for longest must come first.
  Session* reopen(std::uint64_t key, std::size_t rests) {
    Session* const session = open(key);
    if (session == nullptr) return nullptr;
    move(*session, rests);
    session->saved = {.stored = true};
    return session;
  }

  // Calls erase(key) for each stored session that has closed, and put(session) for each that has changed.
  // That returns whether it has stored it; if not, what was stored of it before is erased.
  void drain(auto erase, auto put) {
    for (const std::uint64_t key : std::exchange(closed_, {})) erase(key);
    // A session that changes goes to the end of its list.
    for (auto list = idle_.rbegin(); list != idle_.rend(); ++list) {
      for (auto session = list->rbegin(); session != list->rend() && session->saved.changed; ++session) {
        const bool is_stored = put(*session);
        if (session->saved.stored && !is_stored) erase(session->key);
        session->saved = {.stored = is_stored};
      }
    }
  }

  bool empty() const { return by_key_.empty(); }
  void clear() {
    for (const auto& [key, session] : by_key_) {
      if (session->saved.stored) closed_.push_back(key);
    }
    for (List& list : idle_) list.clear();
    spare_.clear();
    by_key_ = decltype(by_key_)();
    pool_ = decltype(pool_)();
  }

  std::size_t memory_bytes() const {
    constexpr std::size_t kTypicalTexts = 320;
    return pool_.size() * (sizeof(Session) + kTypicalTexts) + by_key_.bucket_count() * 17;
  }

 private:
  using List = boost::intrusive::list<Session, boost::intrusive::constant_time_size<false>>;

  void move(Session& session, std::size_t rests) {
    idle_.at(rests).splice(idle_.at(rests).end(), idle_.at(session.rests), List::s_iterator_to(session));
    session.rests = static_cast<std::uint8_t>(rests);
    session.saved.changed = true;
  }

  void close(Session& session) {
    if (session.saved.stored) closed_.push_back(session.key);
    by_key_.erase(session.key);
    spare_.splice(spare_.begin(), idle_.at(session.rests), List::s_iterator_to(session));
  }

  std::deque<Session> pool_;              // It outlives the lists.
  std::array<List, kRests.size()> idle_;  // By their rests.
  List spare_;
  std::vector<std::uint64_t> closed_;  // The keys of those that are still stored.
  boost::unordered_flat_map<std::uint64_t, Session*, AlreadyHashed> by_key_;
};

}  // namespace oddline
