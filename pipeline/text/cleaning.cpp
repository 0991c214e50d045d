#include "pipeline/text/cleaning.h"

#include <simdjson.h>
#include <unicode/unistr.h>

#include <ranges>

#include "pipeline/text/byte_kernels.h"
#include "pipeline/text/cursor.h"

namespace oddline {
namespace {

constexpr char kEscape = '\x1b';

std::string_view trim_edges(std::string_view text) {
  while (!text.empty() && text.front() == '\0') text.remove_prefix(1);
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  while (!text.empty() && (text.back() == '\r' || text.back() == '\n' || text.back() == '\0')) {
    text.remove_suffix(1);
  }
  return text;
}

// After an escape: a control sequence, or the choice of a character set.
void skip_terminal_sequence(Cursor& cursor) {
  if (cursor.skip("(B") || !cursor.skip('[')) return;
  cursor.take_while([](char c) { return c >= '0' && c <= '?'; });
  if (cursor.peek() >= '@' && cursor.peek() <= '~') cursor.advance(1);
}

// The control character that rsyslog wrote as "#012" or the like at the cursor, or NUL if it is no such
// thing: "order #012, " and "order#0123" are numbers.
char escaped_control(Cursor cursor, bool starts_word) {
  char control = '\0';
  for (const auto& [code, character] :
       {std::pair("#012", '\n'), {"#011", '\t'}, {"#015", '\r'}, {"#033", kEscape}}) {
    if (control == '\0' && cursor.skip(code)) control = character;
  }
  const bool has_more_digits = !cursor.take_while(ascii::is_digit).empty();
  const char next = cursor.peek();
  const bool ends_word = cursor.done() || next == '.' || next == ',' || next == ')' || next == ':' ||
                         (next == ' ' && cursor.peek(1) != ' ');
  return ends_word && (starts_word || has_more_digits) ? '\0' : control;
}

bool have_same_letters(std::string_view one, std::string_view other) {
  const auto letters = std::views::filter([](char c) { return ascii::is_letter(c) || ascii::is_beyond(c); });
  return std::ranges::equal(one | letters, other | letters);
}

// What a carriage return would overwrite becomes a line of its own, unless it is a step of a progress bar.
[[gnu::noinline]] void unfold_returns(std::string& text) {
  std::string unfolded;
  bool is_in_bar = false;
  Cursor cursor(text);
  std::string_view piece = cursor.take_until_any<'\r', '\n'>();
  while (!cursor.done()) {
    cursor.take_while([](char c) { return c == '\r'; });
    const bool is_overwritten = !cursor.skip('\n');
    const std::string_view next = cursor.take_until_any<'\r', '\n'>();
    const bool is_repeated = is_overwritten && have_same_letters(piece, next);
    if (!is_overwritten || !(is_repeated || is_in_bar || piece.empty()))
      unfolded.append(piece).append(1, '\n');
    is_in_bar = is_repeated;
    piece = next;
  }
  text = std::move(unfolded.append(piece));
}

// Stops at each byte that may have to go or change.
std::string_view take_ordinary(Cursor& cursor) {
  return cursor.take_until_any<kEscape, '\0', '\r', '#', '\xC2', '\xE2'>();
}

[[gnu::flatten]] CleanText without_controls(std::string_view text, std::string& scratch) {
  const bool is_json = text.starts_with('{');  // A newline in one of its strings would break it.
  CleanText clean{text};
  const char* copied_to = text.data();
  bool has_returns = false;
  Cursor cursor(text);
  for (take_ordinary(cursor); !cursor.done(); take_ordinary(cursor)) {
    const char* const at = cursor.rest().data();
    char control = *at;
    if (control == '#') {
      control = is_json ? '\0' : escaped_control(cursor, at == text.data() || at[-1] == ' ' || at[-1] == '(');
      cursor.advance(control == '\0' ? 1 : 4);
      if (control == '\0') continue;
    } else if (cursor.skip("\u00A0") || cursor.skip("\u202F")) {
      control = ' ';
    } else if (cursor.advance(1); ascii::is_beyond(control)) {
      continue;
    }
    if (copied_to == text.data()) scratch.clear();
    scratch.append(copied_to, at - copied_to);
    if (control == kEscape) skip_terminal_sequence(cursor);
    if (control != kEscape && control != '\0') scratch += control;
    clean.repaired |= control == '\0';
    has_returns |= control == '\r';
    copied_to = cursor.rest().data();
  }
  if (copied_to == text.data()) return clean;
  scratch.append(copied_to, text.data() + text.size() - copied_to);
  if (has_returns) unfold_returns(scratch);
  clean.text = trim_edges(scratch);
  return clean;
}

}  // namespace

// On one short line, a look for plain ASCII is much quicker than the validator.
bool is_valid_utf8(std::string_view bytes) {
  bytes.remove_prefix(kByteKernels.plain_prefix_length(bytes));
  return bytes.empty() || simdjson::validate_utf8(bytes);
}

CleanText clean_text(std::string_view bytes, std::string& scratch) {
  if (kByteKernels.plain_prefix_length(bytes) == bytes.size() && bytes.find('#') == std::string_view::npos)
    return {bytes};
  CleanText clean = without_controls(trim_edges(bytes), scratch);
  if (!is_valid_utf8(clean.text)) {
    const icu::UnicodeString decoded = icu::UnicodeString::fromUTF8(clean.text);
    scratch.clear();
    clean = {decoded.toUTF8String(scratch), true};
  }
  return clean;
}

std::string_view cut_text(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return text;
  for (int back = 0; back < 3 && limit > 0 && U8_IS_TRAIL(text[limit]); ++back) --limit;
  return text.substr(0, limit);
}

}  // namespace oddline
