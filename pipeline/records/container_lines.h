#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "pipeline/text/cursor.h"

namespace simdjson::dom {
class parser;
}

namespace oddline {

// Takes off the wrappers of Docker's json-file driver and of CRI runtimes, and joins the lines that they
// split.
class ContainerLines {
 public:
  explicit ContainerLines(std::size_t max_line_bytes);
  ~ContainerLines();

  struct Unwrapped {
    bool complete = false;  // Otherwise it was a fragment, which is now held.
    std::string_view bytes;
    std::string_view time;  // RFC 3339.
    bool truncated = false;
    bool is_stderr = false;
  };

  // A test cheap enough for every line.
  static bool may_be_wrapped(std::string_view line) {
    if (line.size() <= 28 || (line[0] != '{' && line[10] != 'T')) return false;
    if (line[0] == '{') return line.starts_with(R"({"log":")");
    Cursor cursor(line.substr(11));
    cursor.take_until_any<' '>();
    return cursor.rest().starts_with(" std");
  }

  // Nothing if the line has no wrapper. The views are valid until the next call.
  std::optional<Unwrapped> unwrap(std::string_view line);

  // A line whose end never came; call until there is none.
  std::optional<Unwrapped> take_unfinished();

  // Fragments of stdout and of stderr interleave, so each has its own.
  std::array<std::string, 2> fragments;

 private:
  std::optional<Unwrapped> unwrap_docker(std::string_view line);
  std::optional<Unwrapped> unwrap_cri(std::string_view line);
  Unwrapped join(bool is_stderr, Unwrapped piece);

  std::size_t limit_;
  std::unique_ptr<simdjson::dom::parser> json_;
  std::string joined_;
};

}  // namespace oddline
