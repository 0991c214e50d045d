#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "pipeline/time.h"

namespace oddline {

enum class Level : std::uint8_t { unknown, debug, info, warning, error, fatal };

std::string_view name_of(Level level);

// One log event: a line, or a line with its continuations. Its views are valid UTF-8 and live only for
// the call that it is passed to. Reader reuses them, so a new member must be reset in its emit().
struct Record {
  std::string_view text;     // As a person would read it: without a container wrapper or colour codes.
  std::string_view message;  // What is scored: the text after its header, or its flattened fields.
  std::string_view host;
  std::string_view program;
  std::string_view unit;
  std::string_view container;
  Level level = Level::unknown;  // From a field or a syslog priority. A level in prose is found later.
  std::optional<Time> time;      // The log's own.
  Time arrival;
  std::string_view origin;  // The file or peer that it came from.
  std::uint64_t line = 0;   // 1-based number of its first line there.
};

class RecordConsumer {
 public:
  static constexpr std::size_t kMostAtOnce = 16;

  virtual ~RecordConsumer() = default;
  virtual void consume(const Record& record) = 0;

  // Up to kMostAtOnce records in a row. Taking each step for all of them lets their waits for memory overlap.
  virtual void consume_all(std::span<const Record> records) {
    for (const Record& record : records) consume(record);
  }
};

}  // namespace oddline
