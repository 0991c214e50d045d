#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "pipeline/parse/fields.h"
#include "pipeline/parse/timestamp.h"
#include "pipeline/records/record.h"

namespace oddline {

// Recognises each record's format by itself, so one source may mix them. Formats nest: JSON inside
// syslog, an access line inside a shipper's JSON. Text in no known format is all message.
class RecordParser {
 public:
  explicit RecordParser(const std::string& timezone = {}) : times_(timezone) {}

  // Fills in a record whose message is still its whole text. A time that it already has is kept.
  // The views are valid until the next call.
  void parse(Record& record);

  std::optional<Time> parse_time(std::string_view text, Time now);

 private:
  static constexpr std::size_t kMaxLayers = 3;

  // Each takes one header off record.message, and says whether another format may be inside.
  bool parse_layer(Record& record, std::size_t layer);
  std::optional<bool> parse_leading_time(Record& record);
  bool parse_compose_prefix(Record& record);
  void find_inner_time(Record& record);
  void add_members(Record& record);

  TimestampParser times_;
  std::array<FieldParser, kMaxLayers> field_parsers_;
  std::string errors_;
  std::string fields_;
  std::string request_;
  std::string message_;
};

}  // namespace oddline
