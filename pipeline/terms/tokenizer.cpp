#include "pipeline/terms/tokenizer.h"

#include "pipeline/parse/continuation.h"
#include "pipeline/parse/request.h"
#include "pipeline/terms/unicode_words.h"
#include "pipeline/text/ascii.h"
#include "pipeline/text/chunks.h"
#include "pipeline/text/cleaning.h"
#include "pipeline/text/hash.h"
#include "pipeline/text/lexicon.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

using Kind = Token::Kind;

constexpr std::size_t kLevelWithinTokens = 10;
constexpr int kWordsAfterFailure = 6;
constexpr std::size_t kLongestProgram = 64;
constexpr std::size_t kLongestUnicodeWord = 120;

std::string lowered(std::string_view word) {
  std::string folded(word);
  for (char& c : folded) c = ascii::to_lower(c);
  return folded;
}

bool is_foreign(unsigned holds) { return (holds & (kBeyondAscii | kLocationMark)) == kBeyondAscii; }

// Of an id such as "disk-error-17", the failure is worth keeping.
std::string_view failure_in_variable(std::string_view chunk, unsigned holds) {
  return (holds & (kLocationMark | kDot)) != 0 ? "" : failure_part(chunk);
}

bool tells_of_failure(std::string_view word, unsigned holds) {
  return (holds & kNoSmallLetter) == 0 ? is_failure_word(word) : !failure_part(word).empty();
}

bool names_a_failure(std::string_view chunk) { return !failure_part(chunk).empty(); }

// One pass over one record's shape.
class TokenWriter {
 public:
  TokenWriter(const Shape& shape, TokenizedRecord& out, std::vector<Blank>* blanks)
      : shape_(shape), out_(out), tokens_(out.tokens), blanks_(blanks) {}

  void add_header(Kind kind, std::string_view name, std::string_view value, std::string_view spelling) {
    add(kind, std::string(name) + '=' + lowered(value), spelling, false);
  }

  void add_lines() {
    std::string_view rest = shape_.text();
    for (bool first = true; !rest.empty(); first = false) {
      const std::string_view line = ascii::before(rest, '\n');
      rest.remove_prefix(std::min(rest.size(), line.size() + 1));
      if (first ? ascii::is_blank(line.empty() ? 'x' : line[0]) && is_stack_frame(line)
                : !says_something(line))
        continue;
      add_line(line);
    }
  }

 private:
  // Frames and indented details vary without end, so a later line counts only if it stands at the margin,
  // as an exception's message does, or speaks of failure.
  static bool says_something(std::string_view line) {
    if (line.empty() || is_stack_frame(line)) return false;
    return !ascii::is_blank(line.front()) || !failure_part(line).empty();
  }

  void add_line(std::string_view line) {
    in_fields_ = false;
    open_quote_ = 0;
    for (std::size_t at = 0; at < line.size() && tokens_.size() < 2 * kMaxTokens;) {
      if (line[at] == '[' && line.substr(at).starts_with(kRedacted)) {
        add_variable();
        at += kRedacted.size();
      } else if (starts_chunk(line[at])) {
        const std::string_view chunk = take_chunk(line.substr(at));
        add_chunk(chunk, line.substr(0, at), line.substr(at + chunk.size()));
        if (blanks_ != nullptr) note_blank(chunk, line.substr(0, at), line.substr(at + chunk.size()));
        previous_chunk_ = chunk;
        at += chunk.size();
      } else {
        in_fields_ = in_fields_ || line[at] == kFieldsMark;
        if (line[at] == '"' || line[at] == '\'') note_quote(line[at], line.substr(0, at));
        ++at;
      }
    }
  }

  // What follows a key that names a failure, as in error="...", is the program's own diagnosis.
  void note_quote(char mark, std::string_view before) {
    if (open_quote_ == mark) {
      open_quote_ = 0;
    } else if (open_quote_ == 0 && !(before.ends_with('=') && names_a_failure(previous_chunk_))) {
      open_quote_ = mark;
    }
  }

  // A key decides its value's term, and the chunk before a colon or an apostrophe may reach over it.
  void note_blank(std::string_view chunk, std::string_view before, std::string_view after) {
    const bool may_join = before.size() > 1 && (before.back() == ':' || before.back() == '\'') &&
                          !ascii::has_any<' ', '=', '(', '['>(before.substr(before.size() - 2, 1));
    const Filling filling = filling_of(chunk);
    if (filling == Filling::fixed || may_join || after.starts_with('=') || after.starts_with(":  ")) return;
    blanks_->push_back({filling, place_of(chunk.begin()), chunk.size(), tokens_.size() - 1});
  }

  std::size_t place_of(const char* byte) const { return byte - shape_.text().data(); }

  // filling_of() must call fixed whatever is treated specially here.
  void add_chunk(std::string_view chunk, std::string_view before, std::string_view after) {
    // PostgreSQL puts two spaces after a level, in any language.
    if (after.starts_with(":  ") && add_level(chunk, before, after)) return;
    const unsigned holds = contents_of(chunk);
    if (is_foreign(holds)) return add_unicode(chunk);
    if (chunk == "0") return is_failure_count(before) ? add_failure_count(chunk) : add_number(chunk, after);
    const std::string_view word = word_of_chunk(chunk, holds);
    if (word.empty()) {
      const std::string_view failure = failure_in_variable(chunk, holds);
      if (!failure.empty()) add_word(lowered(failure), failure, true);
      return add_variable();
    }
    if (add_level(word, before, after)) return;
    std::string folded = lowered(word);
    if (is_calendar_word(folded) || (follows_variable() && is_unit_word(folded))) return add_variable();
    // "errors=0", "no errors" and "0 failed" report none.
    bool failure = !after.starts_with('=') && previous_chunk_ != "no" && tells_of_failure(word, holds);
    if (failure && counts_none(before)) {
      failure = false;
      folded += kNone;
    }
    failure = failure ||
              (!tokens_.empty() && before.ends_with(' ') && is_failure_phrase(tokens_.back().term, folded));
    if (is_value(before)) folded = tokens_.back().term + '=' + folded;
    add_word(std::move(folded), word, failure);
  }

  void add_unicode(std::string_view chunk) {
    for (UnicodeWord& word : unicode_words(chunk)) {
      if (tokens_.size() >= 2 * kMaxTokens) return;
      if (word.folded.empty() || word.folded.size() > kLongestUnicodeWord) {
        add_variable();
      } else {
        const bool failure = is_failure_word(word.folded);
        add_word(std::move(word.folded), word.spelling, failure);
      }
    }
  }

  // The value of the number at this place in the shape, which the tokens then depend on.
  std::optional<int> code_at(const char* place) {
    if (out_.code_ordinals.size() == kMaxCodes) return std::nullopt;
    const auto ordinal = static_cast<std::uint16_t>(std::count(shape_.text().begin(), place, '0'));
    if (blanks_ != nullptr && (out_.code_ordinals.empty() || out_.code_ordinals.back() != ordinal))
      blanks_->push_back({Filling::code, place_of(place), 1});
    out_.code_ordinals.push_back(ordinal);
    return shape_.code(ordinal);
  }

  bool counts_none(std::string_view before) {
    return previous_chunk_ == "0" && (before == "0 " || before.ends_with(" 0 ")) &&
           code_at(previous_chunk_.begin()) == 0;
  }

  // Whether a number here is the value of a key such as "failed=" or "Errors: ".
  bool is_failure_count(std::string_view before) const {
    if (before.ends_with(' ')) before.remove_suffix(1);
    if (!before.ends_with('=') && !before.ends_with(':')) return false;
    before.remove_suffix(before.size() > 1 && before[before.size() - 2] == '"' ? 2 : 1);
    return !tokens_.empty() && !follows_variable() && before.ends_with(tokens_.back().spelling) &&
           !names_a_code(tokens_.back().term) && names_a_failure(tokens_.back().spelling);
  }

  // Only whether it is zero matters, so "failed=1" and "failed=7" are one pattern and "failed=0" another.
  void add_failure_count(std::string_view chunk) {
    if (out_.code_ordinals.size() == kMaxCodes) return add_variable();
    const bool is_zero = code_at(chunk.begin()) == 0;
    Token& key = tokens_.back();
    key.failure = key.failure && !is_zero;
    add(is_zero ? Kind::minor : Kind::word, key.term + std::string(is_zero ? kNone : kSome), key.spelling,
        !is_zero);
  }

  // Whether a number here is a request's status: "GET /a 502", "GET /a responded 502" or "502 GET /a".
  bool is_beside_request(std::string_view after) const {
    const std::string_view next = ascii::before(ascii::trim_front(after), ' ');
    if (is_http_method(next)) return true;
    const std::size_t path = tokens_.size() - (previous_chunk_ == "responded" ? 2 : 1);
    return path >= 1 && path < tokens_.size() && tokens_[path].is_variable() && previous_chunk_ != "0" &&
           is_http_method(tokens_[path - 1].spelling) && !is_unit_word(lowered(next));
  }

  void add_number(std::string_view chunk, std::string_view after) {
    const bool after_request = previous_chunk_.starts_with("HTTP/") || is_beside_request(after);
    const std::string_view word = tokens_.empty() ? "" : std::string_view(tokens_.back().term);
    const bool after_name = names_a_code(word) || word == kWindowsEvent;
    const std::optional<int> code = after_request || after_name ? code_at(chunk.begin()) : std::nullopt;
    if (!code || (*code >= 1000 && word != kWindowsEvent) || (after_request && (*code < 100 || *code >= 600)))
      return add_variable();
    const std::string name = after_request ? "status" : tokens_.back().term;
    const bool is_http =
        *code >= 100 && *code < 600 && (name.find("status") != std::string::npos || name == "response_code");
    const bool server_error = is_http && *code >= 500;
    if (is_http) out_.status = std::max(out_.status, static_cast<std::uint16_t>(*code));
    const std::string digits = std::to_string(*code);
    add((is_http && !server_error) || *code == 0 ? Kind::minor : Kind::word, name + '=' + digits, digits,
        server_error);
  }

  // A level in prose stands out by capitals, brackets or a colon. A field's "info" yields to it, because
  // that is what journals and syslog say of everything that a program prints.
  bool add_level(std::string_view word, std::string_view before, std::string_view after) {
    if (found_level_ || in_fields_ || tokens_.size() > kLevelWithinTokens) return false;
    const bool stands_out =
        std::all_of(word.begin(), word.end(), ascii::is_upper) || after.starts_with(']') ||
        after.starts_with('>') ||
        (before.ends_with('[') && after.starts_with(' ') && ascii::trim_front(after).starts_with(']')) ||
        before.ends_with("level=") || after.starts_with('\t') || after.starts_with(":  ") ||
        (after.starts_with(':') && before.find_first_not_of(" 0[]") == std::string_view::npos);
    const Level level = stands_out ? level_named(word) : Level::unknown;
    if (level == Level::unknown) return false;
    found_level_ = true;
    if (out_.level != Level::unknown && out_.level != Level::info) return out_.level == level;
    const auto erased = std::erase_if(tokens_, [](const Token& token) { return token.kind == Kind::level; });
    for (std::size_t i = 0; blanks_ != nullptr && i < blanks_->size(); ++i) (*blanks_)[i].token -= erased;
    out_.level = level;
    add_header(Kind::level, "level", name_of(level), word);
    return true;
  }

  bool follows_variable() const { return !tokens_.empty() && tokens_.back().is_variable(); }

  bool is_value(std::string_view before) const {
    if (before.ends_with('"') || before.ends_with('\'')) before.remove_suffix(1);
    if (!before.ends_with('=') || tokens_.empty() || follows_variable()) return false;
    return before.substr(0, before.size() - 1).ends_with(tokens_.back().spelling) &&
           tokens_.back().term.find('=') == std::string::npos;
  }

  void add_word(std::string term, std::string_view spelling, bool failure) {
    add(in_fields_ && !failure ? Kind::minor : Kind::word, std::move(term), spelling, failure);
  }

  void add(Kind kind, std::string term, std::string_view spelling, bool failure) {
    words_to_keep_ = failure ? kWordsAfterFailure : words_to_keep_ - 1;
    if (tokens_.size() >= kMaxTokens && words_to_keep_ < 0) return;
    const std::uint64_t hash = hash_text(term);
    tokens_.push_back({{kind, failure, hash}, std::move(term), std::string(spelling), open_quote_ != 0});
  }

  void add_variable() {
    if (!follows_variable()) tokens_.emplace_back();
  }

  const Shape& shape_;
  TokenizedRecord& out_;
  std::vector<Token>& tokens_;
  std::vector<Blank>* blanks_;
  std::string_view previous_chunk_;
  int words_to_keep_ = 0;
  char open_quote_ = 0;
  bool in_fields_ = false;
  bool found_level_ = false;
};

}  // namespace

Filling filling_of(std::string_view chunk) {
  const unsigned holds = contents_of(chunk);
  if (chunk == "0" || chunk.starts_with("HTTP/") || is_foreign(holds)) return Filling::fixed;
  const std::string_view word = word_of_chunk(chunk, holds);
  if (word.empty()) return failure_in_variable(chunk, holds).empty() ? Filling::variable : Filling::fixed;
  if (word.size() != chunk.size() || level_named(word) != Level::unknown || tells_of_failure(word, holds))
    return Filling::fixed;
  const std::string lower = (holds & kCapital) != 0 ? lowered(word) : std::string();
  const std::string_view folded = lower.empty() ? word : lower;
  const bool is_special = is_calendar_word(folded) || is_unit_word(folded) || names_a_code(folded) ||
                          folded == kWindowsEvent || is_in_failure_phrase(folded) || word == "no" ||
                          word == "responded" || is_http_method(word) ||
                          word == kRedacted.substr(1, kRedacted.size() - 2);
  return is_special ? Filling::fixed : Filling::word;
}

void Tokenizer::tokenize(const Record& record, TokenizedRecord& out, std::vector<Blank>* blanks) {
  out.tokens.clear();
  out.code_ordinals.clear();
  out.level = record.level;
  out.status = 0;
  TokenWriter writer(shape_, out, blanks);
  if (!record.program.empty()) {
    redact_words(redacted_.assign(record.program));
    shape_.assign(cut_text(redacted_, kLongestProgram));
    std::string name(shape_.text());
    std::replace(name.begin(), name.end(), ' ', '_');
    std::replace(name.begin(), name.end(), '0', '*');
    writer.add_header(Kind::program, "program", name, cut_text(record.program, kLongestProgram));
  }
  if (record.level != Level::unknown) writer.add_header(Kind::level, "level", name_of(record.level), "");
  out.redacted = redact_words(redacted_.assign(cut_text(record.message, Shape::kMaxMessageBytes)));
  shape_.assign(redacted_);
  writer.add_lines();
}

}  // namespace oddline
