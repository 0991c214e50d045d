#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "pipeline/parse/formats/formats.h"
#include "pipeline/parse/line_plans.h"
#include "pipeline/record.h"
#include "pipeline/settings.h"

namespace oddline {

// Recognises each record's format by itself, so one source may mix them. Formats nest: JSON inside
// syslog, an access line inside a shipper's JSON. Text in no known format is all message.
class RecordParser {
 public:
  explicit RecordParser(const ReaderSettings& settings = {})
      : context_(settings), uses_plans_(settings.shortcuts && settings.format.empty()) {}

  enum class Views {
    of_text,     // They last as long as the record's text.
    of_members,  // Likewise, after keep_views().
    of_parser,   // They last until the next call.
  };

  // Fills in a record whose message is still its whole text. A time or container that it already has is kept.
  Views parse(Record& record);

  // Moves what the last record has views of to `storage`, and takes what was there for its own use.
  void keep_views(Members::Storage& storage) { context_.members.exchange(storage); }

  std::size_t plan_bytes() const { return plans_.memory_bytes(); }

  // The line that the last record carried inside syslog's, a shipper's or Docker Compose's envelope.
  // Its data() is null if there was no envelope.
  std::string_view enclosed_line() const { return enclosed_line_; }

  // Returns true if the line is no record, but says how to read those that follow.
  bool take_directive(std::string_view line) {
    return line.starts_with('#') && formats::w3c_directive(line, context_);
  }
  // What the directives have said, to be saved and restored.
  std::string& columns() { return context_.columns; }
  const std::string& columns() const { return context_.columns; }

  TimestampParser& times() { return context_.times; }

 private:
  formats::Read parse_layer(Record& record, formats::Read outer);

  formats::Context context_;
  LinePlans plans_;
  bool uses_plans_;
  std::string_view enclosed_line_;
};

}  // namespace oddline
