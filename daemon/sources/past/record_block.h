#pragma once

#include <memory_resource>
#include <optional>
#include <vector>

#include "pipeline/record.h"

namespace oddline {

// Keeps copies of the records that it is given, with all that their views show.
class RecordBlock : public RecordConsumer {
 public:
  RecordBlock() { copies_.emplace(); }

  void consume(const Record& record) override;
  // With `room`, that many bytes are kept for the next copies, as fresh memory costs more than copying does.
  void clear(std::size_t room = 0);

  std::span<const Record> records() const { return records_; }

 private:
  std::vector<char> room_;
  std::optional<std::pmr::monotonic_buffer_resource> copies_;
  std::vector<Record> records_;
};

}  // namespace oddline
