#include "pipeline/terms/meaning_terms.h"

#include <algorithm>

#include "pipeline/text/ascii.h"
#include "pipeline/text/chunks.h"

namespace oddline {
namespace {

constexpr std::size_t kStemLetters = 5;
constexpr std::string_view kVariable = "*";

bool is_number(std::string_view text) { return !text.empty() && std::ranges::all_of(text, ascii::is_digit); }

// The first few characters, in UTF-8.
std::string_view stem_of(std::string_view word) {
  std::size_t end = 0;
  for (std::size_t letters = 0; end < word.size(); ++end) {
    const bool starts_letter = (static_cast<std::uint8_t>(word[end]) & 0xc0U) != 0x80U;
    if (starts_letter && letters++ == kStemLetters) break;
  }
  return word.substr(0, end);
}

class TermWriter {
 public:
  void add(const Token& token) {
    const std::string_view term = token.term;
    const std::size_t equals = std::min(term.find('='), term.size());
    const std::string_view value = term.substr(equals);
    if (token.is_variable()) {
      words_.emplace_back(kVariable);
    } else if (value == kSome) {
      // A timeout's value is a setting, and no count.
      if (term.find("timeout") == std::string_view::npos) whole_.emplace_back("<count>");
      words_.emplace_back(kSome);
    } else if (value == kNone) {
      // "errors=0" says the opposite of "errors".
      if (previous_ != nullptr && previous_->term == term.substr(0, equals)) words_.resize(previous_begin_);
      whole_.emplace_back(term);
      words_.emplace_back(kNone);
    } else if (!value.empty() && is_number(value.substr(1))) {
      whole_.emplace_back(term);
      words_.push_back(
          value.size() == 4 && term.find("status") < equals ? std::string{'=', value[1], 'x', 'x'} : "=n");
    } else {
      add_word(token);
    }
    previous_ = &token;
  }

  std::vector<std::string> finish(Level level) && {
    std::vector<std::string> terms = std::move(whole_);
    terms.push_back("level=" + std::string(level == Level::unknown ? "none" : name_of(level)));
    terms.emplace_back(has_failure_ ? "<failure>" : "<calm>");
    for (const std::string& word : words_) {
      if (word != kVariable) terms.push_back(word);
      if (word.size() >= kStemLetters) terms.push_back(std::string(stem_of(word)) + "…");
    }
    for (std::size_t i = 1; i < words_.size(); ++i)
      terms.push_back(std::string(stem_of(words_[i - 1])).append(1, ' ').append(stem_of(words_[i])));
    return terms;
  }

 private:
  void add_word(const Token& token) {
    previous_begin_ = words_.size();
    const bool is_denied = !words_.empty() && (words_.back() == "no" || words_.back() == "without");
    if (is_denied && !failure_part(token.spelling).empty()) return void(words_.emplace_back(kNone));
    has_failure_ = has_failure_ || token.failure;
    if (std::ranges::none_of(token.spelling, ascii::is_beyond))
      for_each_part(token.spelling, [&](const std::string& folded) {
        words_.push_back(folded);
        return false;
      });
    if (words_.size() == previous_begin_) words_.push_back(token.term);
    if (words_.back() != token.term) whole_.push_back(token.term);
  }

  std::vector<std::string> words_;  // In order.
  std::vector<std::string> whole_;  // Compound names and values, which are also in `words_` by their parts.
  const Token* previous_ = nullptr;
  std::size_t previous_begin_ = 0;
  bool has_failure_ = false;
};

}  // namespace

std::vector<std::string> meaning_terms(const TokenizedRecord& record) {
  TermWriter writer;
  for (const Token& token : record.tokens) {
    if (!token.is_header() && !is_chosen_by_a_user(token, record.level)) writer.add(token);
  }
  return std::move(writer).finish(record.level);
}

}  // namespace oddline
