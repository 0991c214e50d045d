#pragma once

#include <string>
#include <string_view>

#include "pipeline/parse/record_parser.h"
#include "pipeline/records/interleaved_records.h"
#include "pipeline/records/reader.h"
#include "pipeline/records/record_outlet.h"

namespace oddline {

// The second half of a Reader: parses clean text into records, and joins the lines that came in envelopes.
class RecordMaker {
 public:
  RecordMaker(const ReaderSettings& settings, std::string_view origin, ReaderCounts& counts);

  struct Text {
    std::string_view text;
    std::uint64_t line = 0;
    Time wrapper_time;   // Zero unless a container runtime gave one.
    bool lasts = false;  // The view is valid for as long as the outlet is.
  };

  // A record of a byte stream, with the unwrapped lines that continue it. `next` is the line after it, if
  // any.
  void take_record(const Text& record, std::string_view next, Outlet& outlet);
  // A line that was framed by itself.
  void take_entry(const Text& entry, Outlet& outlet);
  // A line that a container runtime had wrapped.
  void take_printed(const Text& line, bool is_stderr, Outlet& outlet);
  // A record that nothing continues.
  void emit(const Text& record, Outlet& outlet);

  bool holds_records() const { return !interleaved_.empty(); }
  void release(Outlet& outlet);

  const std::string& origin() const { return origin_; }
  RecordParser& parser() { return parser_; }
  const RecordParser& parser() const { return parser_; }
  InterleavedRecords& interleaved() { return interleaved_; }
  const InterleavedRecords& interleaved() const { return interleaved_; }

  Time now;                              // When the input at hand arrived.
  std::optional<Time> time_of_preamble;  // For records that have none, until one has.

 private:
  // Fills in the outlet's next record, and returns how long its views last.
  RecordParser::Views parse(const Text& text, Outlet& outlet);
  void send(RecordParser::Views views, Outlet& outlet);
  void interleave(const Text& text, std::string_view printed, bool may_open, Outlet& outlet);
  bool joins(std::uint64_t writer, std::string_view line, const InterleavedRecords::Place& place);
  void emit_closed(Outlet& outlet);
  void check_time(const Record& record);

  RecordParser parser_;
  std::vector<Members::Storage> storages_;  // For the records that wait in the outlet.
  InterleavedRecords interleaved_;
  ReaderCounts& counts_;
  std::string origin_;
  std::string container_;
  int unread_times_ = 0;  // Records in a row that show a clock but gave no time.
  bool has_reported_times_ = false;
};

}  // namespace oddline
