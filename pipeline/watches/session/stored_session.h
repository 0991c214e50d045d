#pragma once

#include "pipeline/watches/session/open_sessions.h"

namespace oddline {

// An open session, under its key. It shares a table with SessionSort, whose members have lower numbers.
struct StoredSession {
  std::uint64_t sort = 0;  // Zero if the entry is a sort.
  Session session;         // Its id is redacted, and it has no text.

  void fields(auto& field) {
    field(16, sort);
    field(17, session.tally);
    field(18, session.last_seen);
    field(19, session.rests);
    field(20, session.learned_rests);
    field(21, session.records);
    field(22, session.length);
    field(23, session.order);
    field(24, session.last_step);
    field(25, session.is_whole);
    field(26, session.is_counted);
    field(27, session.line);
    field(28, session.id);
  }
};

}  // namespace oddline
