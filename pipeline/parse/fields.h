#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "pipeline/parse/timestamp.h"
#include "pipeline/records/record.h"

namespace simdjson::dom {
class parser;
}

namespace oddline {

// In a message, what follows this byte are minor fields, as " key=value".
inline constexpr char kFieldsMark = '\x1f';

// Appends " key=value" if the value could be one of a fixed few: a single word, or a status code.
void append_field(std::string& fields, std::string_view key, std::string_view value);

// Reads JSON objects and logfmt lines. Well-known keys fill the record's time, level, host, program,
// unit, container and message. Error texts are appended to `errors` and the other members to `fields`.
// Each returns false, changing nothing, for other text. The record's views last until the next call.
class FieldParser {
 public:
  FieldParser();
  ~FieldParser();

  bool parse_json(Record& record, TimestampParser& times, std::string& errors, std::string& fields);
  static bool parse_logfmt(Record& record, TimestampParser& times, std::string& errors, std::string& fields);

 private:
  std::unique_ptr<simdjson::dom::parser> json_;
  std::string message_;
};

}  // namespace oddline
