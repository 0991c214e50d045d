#pragma once

#include <cstdint>
#include <string_view>

namespace oddline {

// A stream's state is a set of entries, each under a table and a 64-bit key. The numbers are part of
// the stored format.
enum class Table : std::uint8_t {
  summary = 1,
  term = 2,
  pattern = 3,
  slot = 4,
  mark = 5,
  open_incident = 6,
  pattern_counts = 7,
  activity = 8,
  rates = 9,  // This and the next three are of state format 2, and only converted.
  silence = 10,
  peers = 11,
  gauge = 12,
  session_sort = 13,
  open_session = 14,
  senders = 15,  // Of state format 2.
  series = 16,
  near_miss = 19,
  classifier = 20,
};

struct StateKey {
  std::string_view stream;
  Table table = Table::summary;
  std::uint64_t id = 0;
};

// Receives what has changed since the last save. Views live only for the call.
class StateWriter {
 public:
  virtual ~StateWriter() = default;
  virtual void put(const StateKey& key, std::string_view value) = 0;
  virtual void erase(const StateKey& key) = 0;
};

}  // namespace oddline
