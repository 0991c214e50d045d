#pragma once

#include <set>

#include "daemon/kafka/changelog/format.h"

namespace oddline::kafka {

// Rebuilds the state from a changelog partition, which may be compacted while it is read. It may start at any
// offset: what precedes the first base is passed over.
class Replay {
 public:
  // The newest checkpoint that counts.
  struct Head {
    std::int64_t offset = kNoOffset;
    std::uint64_t writer = 0;
    std::string subject;
  };

  // In order of offset. Throws if the message is of a later format.
  void take(std::int64_t offset, std::string_view key, std::optional<std::string_view> value);

  const Head& head() const { return head_; }
  // Whether the head builds on something that is missing. Then the entries mean nothing.
  bool is_broken() const { return broken_; }

  Entries entries;
  std::set<std::string> keys;  // Of oddline's messages, void ones too, that have no tombstone yet.

 private:
  void finish(const Part& last);

  Head head_;
  bool broken_ = false;
  std::optional<Part> last_;  // Of the checkpoint being gathered. Its views are dead.
  std::string gathered_;
};

}  // namespace oddline::kafka
