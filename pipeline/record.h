#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "pipeline/time.h"

namespace oddline {

enum class Level : std::uint8_t { unknown, debug, info, warning, error, fatal };

constexpr std::string_view name_of(Level level) {
  constexpr std::array<std::string_view, 6> kNames = {"", "debug", "info", "warning", "error", "fatal"};
  return kNames.at(static_cast<std::size_t>(level));
}

// In a message, what follows this byte on its line are minor fields, as " key=value".
inline constexpr char kFieldsMark = '\x1f';
// In a message, the number after this word and an equals sign is part of what it says, however long.
inline constexpr std::string_view kWindowsEvent = "windows_event";

enum class TimeUnit : std::uint8_t { unknown, seconds, milliseconds, microseconds, nanoseconds };

// One scalar member of a structured record, or one column of an access log.
struct Field {
  enum class Role : std::uint8_t { other, method, path, status, duration, size, upstream };

  std::string_view key;  // The log's own. Nested keys are joined by dots; an array's elements share its key.
  std::string_view text;
  double number = std::numeric_limits<double>::quiet_NaN();  // Set for a JSON number, whose text is empty.
  Role role = Role::other;
  TimeUnit unit = TimeUnit::unknown;  // Of a duration that is a bare number.
  std::int16_t remainder = 0;         // What `number` is off by, for an integer that a double cannot hold.
  std::uint64_t key_hash = 0;         // Its key's hash_text(), or zero if that has not been worked out.
};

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
  // In line order, without the members that gave the time, the level and the message.
  std::span<const Field> fields;
  std::string_view format;  // The name of the format that it was read as. It is a literal, so it lasts.
};

// In a row. A log with more has only the odd dated line.
inline constexpr std::uint32_t kMostUndatedRecords = 100;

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
