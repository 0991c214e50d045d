#include "pipeline/learning/data/text_file.h"

#include <algorithm>
#include <filesystem>

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include "pipeline/learning/files.h"
#include "pipeline/records/line_splitter.h"
#include "pipeline/text/ascii.h"
#include "pipeline/text/cleaning.h"
#include "pipeline/text/printable.h"
#include "pipeline/trained/failure.h"

namespace oddline::learning {
namespace {

using icu::UnicodeString;

std::string to_utf8(const UnicodeString& text) {
  std::string bytes;
  return text.toUTF8String(bytes);
}

// gzip, xz, zstd, bzip2, and zip, which is what a spreadsheet's own file is.
bool is_compressed(std::string_view start) {
  const auto marks = {"\x1f\x8b", "\3757zXZ", "\x28\xb5\x2f\xfd", "BZh91AY&SY", "PK\3\4"};
  return std::ranges::any_of(marks, [&](const char* mark) { return start.starts_with(mark); });
}

// A file's lines in UTF-8, cut and converted as those of a live source are.
class DecodedLines {
 public:
  // `is_repaired` says that bytes of the line were replaced by U+FFFD because they are not UTF-8.
  using Visitor = std::function<void(std::string_view line, bool is_repaired)>;

  explicit DecodedLines(const TextFile& file) : input_(file.path), more_(input_.read_more(bytes_)) {
    if (is_compressed(bytes_))
      fail("{} is compressed; unpack it, or pipe it in and name the file -", file.path);
    UErrorCode status = U_ZERO_ERROR;
    std::int32_t mark_length = 0;
    const char* marked = ucnv_detectUnicodeSignature(bytes_.data(), static_cast<std::int32_t>(bytes_.size()),
                                                     &mark_length, &status);
    bytes_.erase(0, static_cast<std::size_t>(mark_length));
    encoding_ = marked != nullptr ? marked : file.encoding;
    if (!encoding_.empty() && !encoding_problem(encoding_).empty())
      fail("unknown encoding {}; try latin-1, windows-1252 or utf-16", encoding_);
  }

  // A line that ends in CRLF may keep its CR.
  void read(std::size_t max_line_bytes, const Visitor& visit, const std::function<void()>& before_waiting) {
    LineSplitter splitter({.encoding = encoding_, .max_line_bytes = max_line_bytes});
    // In a file that has LF, a lone CR is part of its line, as when a progress bar was logged.
    splitter.restore({.has_newline = bytes_.find('\n') != std::string::npos});
    for (; more_; more_ = input_.read_more(bytes_)) {
      for (std::string_view rest = bytes_; !rest.empty();) {
        if (const std::string_view plain = splitter.next_plain(rest); !plain.empty()) {
          visit(plain, false);
        } else if (const auto line = splitter.next(rest)) {
          visit_repaired(*line, visit);
        }
      }
      bytes_.clear();
      if (before_waiting) before_waiting();
    }
    if (const auto line = splitter.rest()) visit_repaired(*line, visit);
  }

 private:
  static void visit_repaired(const Line& line, const Visitor& visit) {
    const std::string valid = to_utf8(UnicodeString::fromUTF8(line.bytes));
    visit(valid, line.undecodable || valid != line.bytes);
  }

  InputFile input_;
  std::string bytes_;
  bool more_;
  std::string encoding_;
};

std::string_view without_return(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

}  // namespace

void for_each_line(const TextFile& file, const std::function<void(std::string_view)>& visit,
                   const std::function<void()>& before_waiting) {
  DecodedLines(file).read(
      kMaxLineBytes, [&](std::string_view line, bool) { visit(without_return(line)); }, before_waiting);
}

void check_data_size(const TextFile& file, std::size_t bytes) {
  if (bytes == 0 && std::filesystem::is_regular_file(file.path))
    bytes = std::filesystem::file_size(file.path);
  if (bytes > kMaxDataBytes) fail("{} is over the limit of 1 GiB; use a sample of it", file.path);
}

std::string read_text(const TextFile& file) {
  check_data_size(file, 0);
  std::string text;
  std::error_code no_size;
  if (const std::uintmax_t size = std::filesystem::file_size(file.path, no_size); !no_size)
    text.reserve(size + 1);
  const auto append = [&](std::string_view line, bool is_repaired) {
    const std::size_t begin = text.size();
    text.append(without_return(line)).push_back('\n');
    for (std::size_t at = begin; (at = text.find('\r', at)) != std::string::npos;) text[at] = '\n';
    check_data_size(file, text.size());
    if (!is_repaired || !file.encoding.empty()) return;
    text.resize(std::min(text.size(), text.find("\uFFFD", begin)));
    fail("{}, line {}: this is not UTF-8; name the encoding, as in --encoding windows-1252", file.path,
         std::ranges::count(text, '\n') + 1);
  };
  DecodedLines(file).read(kMaxDataBytes, append, {});
  if (!text.empty()) text.pop_back();
  return text;
}

std::string trimmed(std::string_view text) {
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  if (text.empty() || (is_visible(text.front()) && is_visible(text.back()))) return std::string(text);
  const UnicodeString unicode = UnicodeString::fromUTF8(text);
  std::int32_t begin = 0;
  std::int32_t end = unicode.length();
  while (begin < end && u_isUWhiteSpace(unicode[begin])) ++begin;
  while (begin < end && u_isUWhiteSpace(unicode[end - 1])) --end;
  return to_utf8(unicode.tempSubStringBetween(begin, end));
}

std::string name_key(std::string_view name) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* folding = icu::Normalizer2::getNFKCCasefoldInstance(status);
  if (U_FAILURE(status)) fail("ICU failed: {}", u_errorName(status));
  std::string key = to_utf8(folding->normalize(UnicodeString::fromUTF8(name), status).trim());
  if (key.size() > 1 && key.ends_with('.')) key.pop_back();
  return key;
}

std::string shortened(std::string_view text, std::size_t bytes) {
  return printable(cut_text(text, bytes)) + (text.size() > bytes ? "\u2026" : "");
}

std::string quoted_excerpt(std::string_view text) { return fmt::format("\"{}\"", shortened(text, 60)); }

}  // namespace oddline::learning
