#include "pipeline/text/printable.h"

#include <fmt/core.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "pipeline/text/ascii.h"
#include "pipeline/text/byte_kernels.h"
#include "pipeline/text/cursor.h"

namespace oddline {
namespace {

constexpr std::size_t kLongestRun = 512;

std::string escape(std::string_view text, bool keep_layout) {
  std::string shown;
  shown.reserve(text.size() + 1);  // Most callers add a newline.
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  for (std::size_t at = 0; at < text.size();) {
    // The kernel lets tabs and DEL pass. A bounded run keeps the work linear however many there are.
    std::string_view run = text.substr(at, kLongestRun);
    run = ascii::before(ascii::before(run.substr(0, kByteKernels.plain_prefix_length(run)), '\t'), '\x7f');
    shown += run;
    at += run.size();
    if (at == text.size()) break;
    const std::size_t begin = at;
    UChar32 character = 0;
    // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro.
    U8_NEXT(bytes, at, text.size(), character);
    if (character < 0) {
      shown += "\uFFFD";
    } else if (character == '\n' || character == '\t') {
      shown += keep_layout ? text.substr(begin, 1) : character == '\n' ? "\\n" : "\\t";
    } else if (u_charType(character) == U_CONTROL_CHAR || character == 0x2028 || character == 0x2029 ||
               u_hasBinaryProperty(character, UCHAR_BIDI_CONTROL) != 0) {
      shown += fmt::format("\\u{:04x}", character);
    } else {
      shown += text.substr(begin, at - begin);
    }
  }
  return shown;
}

}  // namespace

// Boost.JSON takes longer to write a string than simdjson does to parse the record that holds it.
void append_json_string(std::string& json, std::string_view text) {
  json += '"';
  while (!text.empty()) {
    std::string_view run = Cursor(text.substr(0, kLongestRun)).take_until_any<'"', '\\', '\t', '\n'>();
    run = run.substr(0, kByteKernels.plain_utf8_prefix_length(run));
    json += run;
    text.remove_prefix(run.size());
    if (text.empty()) break;
    const auto byte = static_cast<unsigned char>(text.front());
    if (const std::size_t known = std::string_view("\"\\\n\t\r\b\f").find(text.front()); known != text.npos) {
      json.append(1, '\\').append(1, "\"\\ntrbf"[known]);
    } else if (byte < ' ') {
      json += fmt::format("\\u{:04x}", byte);
    } else {
      json += text.front();
    }
    text.remove_prefix(1);
  }
  json += '"';
}

std::string printable(std::string_view text) { return escape(text, /*keep_layout=*/false); }
std::string printable_lines(std::string_view text) { return escape(text, /*keep_layout=*/true); }

}  // namespace oddline
