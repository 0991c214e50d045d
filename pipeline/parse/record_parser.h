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

  enum class Views {
    of_text,    // They last as long as the record's text.
    of_parser,  // They last until the next call.
  };

  // Fills in a record whose message is still its whole text. A time that it already has is kept.
  Views parse(Record& record);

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
  Views views_ = Views::of_text;
  std::array<FieldParser, kMaxLayers> field_parsers_;
  std::string errors_;
  std::string fields_;
  std::string request_;
  std::string message_;
};

}  // namespace oddline
