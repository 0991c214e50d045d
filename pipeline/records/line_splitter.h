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
  bool truncated = false;
  bool undecodable = false;
  bool resumes = false;  // It is a further piece of the last line, which is a long JSON array or has a hole.
  // So many earlier lines, which carriage returns had ended, have proved to be part of the first.
  std::uint64_t miscounted = 0;
};

// Cuts a byte stream into lines, then converts each to UTF-8. Converting whole lines means that reading
// can resume at any line with no decoder state.
class LineSplitter {
 public:
  explicit LineSplitter(const ReaderSettings& settings);

  // Takes the next line off `input`, or keeps all of `input` if none ends in it. The line is a view of
  // `input` or is valid until the next call.
  std::optional<Line> next(std::string_view& input);

  // The shortcut for the usual line: whole in `input`, printable ASCII and not empty. Otherwise it takes
  // nothing and returns an empty view. If the input's whole lines are known to be UTF-8, most other text will
  // do.
  std::string_view next_plain(std::string_view& input, bool is_utf8 = false) const {
    if (!is_between_lines() || (is_utf8 && input.starts_with("\xEF\xBB\xBF"))) return {};
    const std::size_t size =
        (is_utf8 ? kByteKernels.plain_utf8_prefix_length : kByteKernels.plain_prefix_length)(input);
    const std::size_t end = size < input.size() && input[size] == '\r' ? size + 1 : size;
    if (size == 0 || end >= input.size() || input[end] != '\n' || end > limit_) return {};
    const char* const begin = input.data();
    input.remove_prefix(end + 1);
    return {begin, size};
  }

  // The unterminated last line, if there is one.
  std::optional<Line> rest();

  // Converts and limits a message that was framed elsewhere.
  Line whole(std::string_view message);

  // The same as a truncated line, whose further bytes will be discarded.
  std::optional<Line> cut();

  std::size_t unterminated_bytes() const { return partial_.size(); }
  void take_unterminated_from(const LineSplitter& other) { partial_ = other.partial_; }

  struct State {
    bool started = false;       // Past the place for a byte order mark.
    std::string marked;         // The encoding that such a mark named.
    bool discarding = false;    // In the rest of a line that was too long.
    bool has_newline = false;   // Until one is seen, a carriage return ends a line too.
    bool after_return = false;  // One has just done so.
    bool resumes = false;       // In the rest of a line of which a piece was handed out.
    std::uint64_t returns = 0;  // The lines that they have ended, until Line::miscounted has told of them.

    void fields(auto& field) {
      field(1, started);
      field(2, marked);
      field(3, discarding);
      field(4, has_newline);
      field(5, after_return);
      field(6, resumes);
      field(7, returns);
    }
  };
  const State& state() const { return state_; }
  void restore(State state);

 private:
  // Whether the next line can be a view of the input.
  bool is_between_lines() const {
    return state_.has_newline && !state_.discarding && !state_.resumes && state_.returns == 0 &&
           partial_.empty() && converter_.isNull();
  }
  void use_encoding(const std::string& name);
  bool read_byte_order_mark(std::string_view& input);
  enum class Ending { none, newline, carriage_return };
  Ending collect_line(std::string_view& input);
  std::optional<Line> take_whole_elements();
  bool ends_with_nul() const;
  Line take_partial();

  std::size_t limit_;
  State state_;
  icu::LocalUConverterPointer converter_;  // Null for UTF-8.
  std::string newline_ = "\n";             // One code unit of the encoding.
  std::string return_ = "\r";
  std::string partial_;
  std::string line_;
  std::string converted_;
};

}  // namespace oddline
