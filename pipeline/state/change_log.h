#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "pipeline/state/state_entry.h"

namespace oddline {

// A StateWriter for one stream.
class StreamWriter {
 public:
  StreamWriter(StateWriter& writer, std::string_view stream) : writer_(writer), stream_(stream) {}

  void put(Table table, std::uint64_t id, std::string_view value) {
    writer_.put({stream_, table, id}, value);
  }
  void erase(Table table, std::uint64_t id) { writer_.erase({stream_, table, id}); }

 private:
  StateWriter& writer_;
  std::string_view stream_;
};

// Kept in each entry of a table that has a ChangeLog.
struct Saved {
  bool stored = false;
  bool changed = false;
};

// Which entries of a table to write at the next save, so that a save costs what changed. It stays within
// the table's size even if nobody ever saves.
class ChangeLog {
 public:
  void note_change(std::uint64_t id, Saved& saved) {
    if (saved.changed) return;
    saved.changed = true;
    changed_.push_back(id);
  }

  // Erases the entries that `unwanted(id, entry)` picks. Entries have a member `saved`.
  void erase_where(auto& table, auto unwanted) {
    erase_if(table, [&](auto& item) {
      if (!unwanted(item.first, item.second)) return false;
      if (item.second.saved.stored) erased_.push_back(item.first);
      return true;
    });
    std::erase_if(changed_, [&](std::uint64_t id) { return !table.contains(id); });
  }

  // Calls erase(id), then put(id, entry), for what has changed.
  void drain(auto& table, auto erase, auto put) {
    for (const std::uint64_t id : erased_) erase(id);
    // A store inserts keys much faster in order.
    std::sort(changed_.begin(), changed_.end());
    for (const std::uint64_t id : changed_) {
      auto& entry = table.at(id);
      put(id, entry);
      entry.saved = {.stored = true};
    }
    erased_.clear();
    changed_.clear();
  }

 private:
  std::vector<std::uint64_t> changed_;
  std::vector<std::uint64_t> erased_;
};

}  // namespace oddline
