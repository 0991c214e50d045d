#include "pipeline/vector/analyzer.h"

#include <algorithm>
#include <memory>
#include <span>
#include <stdexcept>

#include <fmt/format.h>
#include <unicode/brkiter.h>
#include <unicode/locid.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include "pipeline/terms/log_terms.h"
#include "pipeline/terms/meaning_terms.h"
#include "pipeline/terms/text_tokenizer.h"
#include "pipeline/text/cleaning.h"

namespace oddline {
namespace {

using icu::UnicodeString;

void require_success(UErrorCode status) {
  if (U_FAILURE(status)) throw std::runtime_error(fmt::format("ICU failed: {}", u_errorName(status)));
}

std::string to_utf8(const UnicodeString& text) {
  std::string bytes;
  return text.toUTF8String(bytes);
}

template <typename Visit>
void for_each_character(const UnicodeString& text, Visit visit) {
  for (std::int32_t at = 0; at < text.length(); at = text.moveIndex32(at, 1)) visit(text.char32At(at));
}

UnicodeString decomposed_without_accents(const UnicodeString& text) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* nfkd = icu::Normalizer2::getNFKDInstance(status);
  require_success(status);
  UnicodeString plain;
  for_each_character(nfkd->normalize(text, status), [&](UChar32 c) {
    if (u_getCombiningClass(c) == 0) plain.append(c);
  });
  return plain;
}

UnicodeString composed(const UnicodeString& text) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* nfkc = icu::Normalizer2::getNFKCInstance(status);
  require_success(status);
  return nfkc->normalize(text, status);
}

UnicodeString normalised(std::string_view bytes, const AnalyzerOptions& options) {
  std::string scratch;
  if (options.kind == Analyzer::words) bytes = clean_text(bytes, scratch).text;
  UnicodeString text = UnicodeString::fromUTF8(bytes);
  if (options.kind == Analyzer::words) text = composed(text).findAndReplace(u'\u2019', u'\'');
  if (options.lowercase) text.toLower(icu::Locale::getRoot());
  return options.strip_accents ? decomposed_without_accents(text) : text;
}

// Python's \w, which unlike ICU's leaves out combining marks and takes in every numeric character.
bool is_python_word_character(UChar32 c) {
  return c == '_' || u_isalpha(c) || u_getIntPropertyValue(c, UCHAR_NUMERIC_TYPE) != U_NT_NONE;
}

// The matches of (?u)\b\w\w+\b.
Terms sklearn_tokens(const UnicodeString& text) {
  Terms tokens;
  UnicodeString run;
  const auto end_run = [&] {
    if (run.countChar32() >= 2) tokens.push_back(to_utf8(run));
    run.remove();
  };
  for_each_character(text, [&](UChar32 c) {
    if (is_python_word_character(c)) {
      run.append(c);
    } else {
      end_run();
    }
  });
  end_run();
  return tokens;
}

std::unique_ptr<icu::BreakIterator> make_word_breaker() {
  UErrorCode status = U_ZERO_ERROR;
  std::unique_ptr<icu::BreakIterator> breaker(
      icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
  require_success(status);
  return breaker;
}

// Unicode's word boundaries, with each digit turned into 0. Punctuation and symbols are terms too.
Terms prose_tokens(const UnicodeString& text) {
  thread_local const std::unique_ptr<icu::BreakIterator> breaker = make_word_breaker();
  breaker->setText(text);
  Terms tokens;
  for (std::int32_t begin = 0, end = 0; (end = breaker->next()) != icu::BreakIterator::DONE; begin = end) {
    UnicodeString token;
    for_each_character(text.tempSubStringBetween(begin, end), [&](UChar32 c) {
      if (u_isgraph(c)) token.append(u_isdigit(c) ? UChar32{'0'} : c);
    });
    if (!token.isEmpty()) tokens.push_back(to_utf8(token));
  }
  return tokens;
}

bool is_ngram(const std::string& term) { return term.find(' ') != std::string::npos; }

Terms ngrams_of(Terms tokens, const AnalyzerOptions& options) {
  std::erase_if(tokens, [&](const std::string& token) { return options.stop_words.contains(token); });
  Terms terms;
  for (std::size_t n = options.shortest_ngram; n <= options.longest_ngram; ++n) {
    for (std::size_t first = 0; first + n <= tokens.size(); ++first) {
      std::string& term = terms.emplace_back(tokens[first]);
      for (const std::string& next : std::span(tokens).subspan(first + 1, n - 1))
        term.append(" ").append(next);
    }
  }
  return terms;
}

}  // namespace

Terms apply_log_options(Terms terms, const AnalyzerOptions& options) {
  if (options == AnalyzerOptions{.kind = options.kind}) return terms;
  std::erase_if(terms, is_ngram);
  return ngrams_of(std::move(terms), options);
}

Terms analyze(std::string_view text, const AnalyzerOptions& options) {
  if (options.kind == Analyzer::log) return apply_log_options(log_terms(text), options);
  if (options.kind == Analyzer::meaning) {
    thread_local TextTokenizer tokenizer;
    return apply_log_options(meaning_terms(tokenizer.tokenize(text)), options);
  }
  const UnicodeString unicode = normalised(text, options);
  return ngrams_of(options.kind == Analyzer::words ? prose_tokens(unicode) : sklearn_tokens(unicode),
                   options);
}

std::string normalise_text(std::string_view text, const AnalyzerOptions& options) {
  return to_utf8(normalised(text, options));
}

std::string readable_pattern(const Terms& terms) {
  const auto singles_end = std::ranges::find_if(terms, is_ngram);
  if (singles_end == terms.begin()) return fmt::to_string(fmt::join(terms, ", "));
  return fmt::to_string(fmt::join(terms.begin(), singles_end, " "));
}

}  // namespace oddline
