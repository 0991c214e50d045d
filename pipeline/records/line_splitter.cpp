#include "pipeline/records/line_splitter.h"

#include <unicode/unistr.h>

#include <utility>

#include "pipeline/records/json_array.h"
#include "pipeline/text/ascii.h"
#include "pipeline/text/cleaning.h"

namespace oddline {

LineSplitter::LineSplitter(const ReaderSettings& settings) : limit_(settings.max_line_bytes) {
  if (!settings.encoding.empty()) use_encoding(settings.encoding);
}

void LineSplitter::restore(State state) {
  state_ = std::move(state);
  if (!state_.marked.empty()) use_encoding(state_.marked);
}

void LineSplitter::use_encoding(const std::string& name) {
  UErrorCode status = U_ZERO_ERROR;
  converter_.adoptInstead(ucnv_open(name.c_str(), &status));
  if (U_FAILURE(status)) throw std::invalid_argument(encoding_problem(name));
  switch (ucnv_getType(converter_.getAlias())) {
    case UCNV_UTF8:
      converter_.adoptInstead(nullptr);
      newline_ = "\n";
      return_ = "\r";
      return;
    case UCNV_UTF16:
      return use_encoding("UTF-16LE");
    case UCNV_UTF32:
      return use_encoding("UTF-32LE");
    default:
      newline_.resize(8);
      newline_.resize(ucnv_fromUChars(converter_.getAlias(), newline_.data(), 8, u"\n", 1, &status));
      return_.resize(8);
      return_.resize(ucnv_fromUChars(converter_.getAlias(), return_.data(), 8, u"\r", 1, &status));
  }
}

// Returns false while there are too few bytes to tell. The mark itself is removed with the first line's.
bool LineSplitter::read_byte_order_mark(std::string_view& input) {
  const std::string head = partial_ + std::string(input.substr(0, 2));
  if (head == "\xFF" || head == "\xFE") {
    partial_ = head;
    input = {};
    return false;
  }
  state_.started = true;
  // Junk may start like the mark. A newline in UTF-16 has a NUL beside it, and junk's must still end its
  // line.
  const bool is_narrow =
      input.find('\n') != std::string_view::npos && input.find('\0') == std::string_view::npos;
  if (!is_narrow && newline_.size() <= 2 && (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF"))) {
    state_.marked = head.front() == '\xFF' ? "UTF-16LE" : "UTF-16BE";
    use_encoding(state_.marked);
  }
  return true;
}

std::optional<Line> LineSplitter::next(std::string_view& input) {
  if (input.empty() || (!state_.started && !read_byte_order_mark(input))) return std::nullopt;
  if (const std::size_t end = is_between_lines() ? input.find('\n') : input.npos; end <= limit_) {
    const Line line{input.substr(0, end)};
    input.remove_prefix(end + 1);
    return line;
  }
  while (!input.empty()) {
    const Ending ending = collect_line(input);
    const bool ended = ending != Ending::none;
    if (ended) {
      state_.has_newline = state_.has_newline || ending == Ending::newline;
      const bool was_after_return = std::exchange(state_.after_return, ending == Ending::carriage_return);
      state_.returns += state_.after_return ? 1 : 0;
      if (was_after_return && ending == Ending::newline && partial_.empty() && !state_.discarding) {
        state_.returns -= std::min<std::uint64_t>(state_.returns, 1);
        continue;
      }
    }
    if (state_.discarding) {
      partial_.erase(0, partial_.size() - partial_.size() % newline_.size());
      state_.discarding = !ended;
    } else if (ended) {
      return take_partial();
    } else if (partial_.size() > limit_ && partial_.size() % newline_.size() == 0) {
      if (const std::optional<Line> elements = take_whole_elements()) return elements;
      if (!ends_with_nul()) {
        state_.discarding = true;
        return take_partial();
      }
      while (ends_with_nul()) partial_.resize(partial_.size() - newline_.size());
      const Line before_hole = take_partial();
      state_.resumes = true;
      return before_hole;
    }
  }
  return std::nullopt;
}

bool LineSplitter::ends_with_nul() const {
  return partial_.ends_with(std::string_view("\0\0\0\0", newline_.size()));
}

// Moves bytes to partial_, up to the end of a line or just past the limit. The NULs before a line are a hole
// in the file, as truncating it under its writer leaves, and do not count.
LineSplitter::Ending LineSplitter::collect_line(std::string_view& input) {
  const std::size_t unit = newline_.size();
  if (unit == 1) {
    if (partial_.empty()) input.remove_prefix(std::min(input.size(), input.find_first_not_of('\0')));
    const std::string_view window = input.substr(0, limit_ + 1 - std::min(limit_, partial_.size()));
    const std::string_view piece =
        ascii::before(state_.has_newline ? window : ascii::before(window, return_.front()), newline_.front());
    partial_ += piece;
    input.remove_prefix(std::min(window.size(), piece.size() + 1));
    if (piece.size() == window.size()) return Ending::none;
    return window[piece.size()] == newline_.front() ? Ending::newline : Ending::carriage_return;
  }
  while (!input.empty()) {
    const std::string_view piece = input.substr(0, unit - partial_.size() % unit);
    partial_ += piece;
    input.remove_prefix(piece.size());
    if (partial_.size() % unit != 0) break;
    if (partial_.size() == unit && ends_with_nul()) partial_.clear();
    const bool is_newline = partial_.ends_with(newline_);
    if (is_newline || (!state_.has_newline && partial_.ends_with(return_))) {
      partial_.resize(partial_.size() - unit);
      return is_newline ? Ending::newline : Ending::carriage_return;
    }
    if (partial_.size() > limit_) break;
  }
  return Ending::none;
}

// The limit is for one record, so a longer array of them is handed out in pieces.
std::optional<Line> LineSplitter::take_whole_elements() {
  if (!converter_.isNull()) return std::nullopt;
  std::string_view rest = partial_;
  if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
  if (take_json_element(rest).empty()) return std::nullopt;
  while (!take_json_element(rest).empty()) {
  }
  line_.assign(partial_, 0, partial_.size() - rest.size());
  partial_.erase(0, line_.size());
  return Line{.bytes = line_, .resumes = std::exchange(state_.resumes, true)};
}

std::optional<Line> LineSplitter::rest() {
  if (partial_.empty() || state_.discarding) return std::nullopt;
  return take_partial();
}

std::optional<Line> LineSplitter::cut() {
  std::string half_character = partial_.substr(partial_.size() - partial_.size() % newline_.size());
  partial_.resize(partial_.size() - half_character.size());
  std::optional<Line> line = rest();
  partial_ = std::move(half_character);
  if (line) line->truncated = state_.discarding = true;
  return line;
}

Line LineSplitter::take_partial() {
  line_.swap(partial_);
  partial_.clear();
  Line line = whole(line_);
  line.resumes = std::exchange(state_.resumes, false);
  if (state_.has_newline) line.miscounted = std::exchange(state_.returns, 0);
  return line;
}

Line LineSplitter::whole(std::string_view message) {
  Line line{.truncated = message.size() > limit_};
  if (converter_.isNull()) {
    line.bytes = cut_text(message, limit_);
    return line;
  }
  message = message.substr(0, limit_);
  UErrorCode status = U_ZERO_ERROR;
  const icu::UnicodeString text(message.data(), static_cast<int>(message.size()), converter_.getAlias(),
                                status);
  converted_.clear();
  line.bytes = text.toUTF8String(converted_);
  line.undecodable = !line.truncated && text.indexOf(u'\uFFFD') >= 0;
  return line;
}

}  // namespace oddline
