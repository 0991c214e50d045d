#pragma once

#include <unicode/ucnv.h>

#include <optional>
#include <string>
#include <string_view>

#include "pipeline/settings.h"
#include "pipeline/text/byte_kernels.h"

namespace oddline {

struct Line {
  std::string_view bytes;  // Without the newline. UTF-8, but not yet checked.
  bool plain = false;      // Known to be printable ASCII.
  bool truncated = false;
  bool undecodable = false;
};

// Cuts a byte stream into lines, then converts each to UTF-8. Converting whole lines means that reading
// can resume at any line with no decoder state.
class LineSplitter {
 public:
  explicit LineSplitter(const ReaderSettings& settings);

  // Takes the next line off `input`, or keeps all of `input` if none ends in it. The line is a view of
  // `input` or is valid until the next call.
  std::optional<Line> next(std::string_view& input) {
    if (at_plain_start_) {
      const std::size_t end = plain_prefix_length(input);
      if (end < input.size() && input[end] == '\n' && end <= limit_) {
        const char* const begin = input.data();
        input.remove_prefix(end + 1);
        return Line{{begin, end}, true};
      }
    }
    std::optional<Line> line = next_of_any_kind(input);
    at_plain_start_ = state_.started && partial_.empty() && !state_.discarding && converter_.isNull();
    return line;
  }

  // The unterminated last line, if there is one.
  std::optional<Line> rest();

  // Converts and limits a message that was framed elsewhere.
  Line whole(std::string_view message);

  std::size_t unterminated_bytes() const { return partial_.size(); }

  struct State {
    bool started = false;     // Past the place for a byte order mark.
    std::string marked;       // The encoding that such a mark named.
    bool discarding = false;  // In the rest of a line that was too long.

    void fields(auto& field) {
      field(1, started);
      field(2, marked);
      field(3, discarding);
    }
  };
  const State& state() const { return state_; }
  void restore(State state);

 private:
  std::optional<Line> next_of_any_kind(std::string_view& input);
  void use_encoding(const std::string& name);
  bool read_byte_order_mark(std::string_view& input);
  bool collect_line(std::string_view& input);
  Line take_partial();

  std::size_t limit_;
  State state_;
  bool at_plain_start_ = false;            // Of a line of UTF-8.
  icu::LocalUConverterPointer converter_;  // Null for UTF-8.
  std::string newline_ = "\n";             // One code unit of the encoding.
  std::string partial_;
  std::string line_;
  std::string converted_;
};

}  // namespace oddline
