#pragma once

#include <boost/intrusive/list.hpp>
#include <boost/unordered/unordered_map.hpp>
#include <string>

#include "pipeline/state/change_log.h"
#include "pipeline/text/hash.h"
#include "pipeline/watches/session/flows.h"

namespace oddline {

// The lines so far that share one id. Its texts are not redacted. It leaves its list when it is destroyed.
struct Session
    : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
  std::uint64_t key = 0;
  std::uint64_t sort = 0;  // The hash of its id's name.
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
    number_in_order(field, sort, tally, last_seen, rests, learned_rests, records, length, order, last_step,
                    is_whole, is_counted, line, id, began);
  }
};

// The sessions of one stream, in order of idleness, and no more than a fixed number.
class OpenSessions {
 public:
  static constexpr std::size_t kMost = 20'000;

  Session* find(std::uint64_t key) {
    const auto found = by_key_.find(key);
    return found == by_key_.end() ? nullptr : &found->second;
  }

  // When it is full, the one that has been idle for longest gives way, unless none has rested yet: then it
  // returns null, so that a stream with too many is watched by a sample. Call line_up() with the result.
  Session* open(std::uint64_t key, std::uint64_t& evicted) {
    for (std::size_t rests = idle_.size() - 1; rests > 0 && by_key_.size() >= kMost; --rests) {
      if (idle_.at(rests).empty()) continue;
      close(idle_.at(rests).front());
      ++evicted;
    }
    if (by_key_.size() >= kMost) return nullptr;
    Session& session = by_key_[key];
    session.key = key;
    return &session;
  }

  // Puts it last among those that have had so many rests.
  void line_up(Session& session, std::size_t rests) {
    session.unlink();
    idle_.at(rests).push_back(session);
    session.rests = static_cast<std::uint8_t>(rests);
    session.saved.changed = true;
  }

  // Calls judge(session, rest) for each that has now been idle for kRests[rest], and closes it if that is
  // true.
  void rest_until(Time now, auto judge) {
    for (std::size_t rest = 0; rest < kRests.size() && !by_key_.empty(); ++rest) {
      for (List& list = idle_.at(rest); !list.empty() && now - list.front().last_seen >= kRests.at(rest);) {
        Session& session = list.front();
        judge(session, rest) || rest + 1 == kRests.size() ? close(session) : line_up(session, rest + 1);
      }
    }
  }

  // Calls put(session) for each that has changed. That returns whether it has stored it; if not, what was
  // stored of it before is erased, as are those that have closed.
  void save(StreamWriter& writer, auto put) {
    for (const std::uint64_t key : std::exchange(closed_, {})) writer.erase(Table::open_session, key);
    for (auto list = idle_.rbegin(); list != idle_.rend(); ++list) {
      for (auto session = list->rbegin(); session != list->rend() && session->saved.changed; ++session) {
        const bool is_stored = put(*session);
        if (session->saved.stored && !is_stored) writer.erase(Table::open_session, session->key);
        session->saved = {.stored = is_stored};
      }
    }
  }

  void clear() {
    while (!by_key_.empty()) close(by_key_.begin()->second);
    by_key_.rehash(0);
  }
  // With typical texts.
  std::size_t memory_bytes() const { return by_key_.size() * (sizeof(Session) + 336); }

 private:
  using List = boost::intrusive::list<Session, boost::intrusive::constant_time_size<false>>;

  void close(const Session& session) {
    if (session.saved.stored) closed_.push_back(session.key);
    by_key_.erase(std::uint64_t{session.key});
  }

  std::array<List, kRests.size()> idle_;  // By their rests.
  std::vector<std::uint64_t> closed_;     // The keys of those that are still stored.
  boost::unordered_map<std::uint64_t, Session, AlreadyHashed> by_key_;
};

}  // namespace oddline
