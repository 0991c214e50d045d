#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/parse/continuation.h"
#include "pipeline/settings.h"

namespace oddline {

// Joins the lines of several writers that share one origin: stdout and stderr, the services of Docker
// Compose, the programs in a syslog or a journal. Records leave in the order of their first lines.
class InterleavedRecords {
 public:
  explicit InterleavedRecords(const ReaderSettings& settings)
      : max_bytes_(settings.max_line_bytes), timeout_(settings.multiline_timeout) {}

  // Where and when a line was read.
  struct Place {
    std::uint64_t line = 0;
    Time logged;  // Zero if the line has no time.
    Time arrival;
  };

  struct Waiting {
    std::string envelope;  // The first line as it came, unless that is just how `lines` starts.
    std::string lines;     // What its writer printed.
    std::uint64_t writer = 0;
    std::uint64_t first_line = 0;
    Time wrapper_time;  // Zero unless a container runtime gave one.
    Trace trace = Trace::none;
    bool is_open = false;  // More lines may join it.
    Place last;

    void fields(auto& field) {
      field(1, envelope);
      field(2, lines);
      field(3, writer);
      field(4, first_line);
      field(5, wrapper_time);
      field(6, trace);
      field(7, is_open);
      field(8, last.line);
      field(9, last.logged);
    }
  };

  enum class Joined { no, yes, too_long };

  // Adds the line to its writer's open record, or else closes that record.
  Joined join(std::uint64_t writer, std::string_view line, const Place& place);
  void push(Waiting record);

  // Closes the records that have been overtaken for so long that their writers must have finished.
  void close_stale(const Place& now);
  void close_all();

  // Calls emit(text, first line, wrapper time) for each record that waits for nothing any more.
  void take_closed(auto emit) {
    std::size_t taken = 0;
    for (; taken < waiting_.size() && !waiting_[taken].is_open; ++taken) {
      Waiting& record = waiting_[taken];
      bytes_ -= record.envelope.size() + record.lines.size();
      emit(whole_text(record), record.first_line, record.wrapper_time);
    }
    waiting_.erase(waiting_.begin(), waiting_.begin() + static_cast<std::ptrdiff_t>(taken));
  }

  std::size_t bytes() const { return bytes_; }
  bool empty() const { return waiting_.empty(); }
  const std::vector<Waiting>& waiting() const { return waiting_; }

 private:
  static std::string_view whole_text(Waiting& record);

  std::size_t max_bytes_;
  Duration timeout_;
  std::vector<Waiting> waiting_;
  std::size_t bytes_ = 0;
};

}  // namespace oddline
