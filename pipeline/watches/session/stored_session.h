#pragma once

#include "pipeline/watches/session/open_sessions.h"

namespace oddline {

// An open session, under its key.
struct StoredSession {
  std::uint64_t sort = 0;
  Session session;  // Its id is redacted, and it has no text.

  void fields(auto& field) {
    field(1, sort);
    field(2, session.tally);
    field(3, session.last_seen);
    field(4, session.rests);
    field(5, session.learned_rests);
    field(6, session.records);
    field(7, session.length);
    field(8, session.order);
    field(9, session.last_step);
    field(10, session.is_whole);
    field(11, session.is_counted);
    field(12, session.line);
    field(13, session.id);
  }
};

}  // namespace oddline
