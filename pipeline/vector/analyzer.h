#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace oddline {

enum class Analyzer {
  log,      // A live stream's terms: header parsed, variable parts masked.
  meaning,  // The same words, as they carry over between programs: see meaning_terms().
  words,    // Prose: words, symbols and the shape of numbers.
  sklearn,  // The tokens of scikit-learn's TfidfVectorizer.
};

constexpr bool reads_logs(Analyzer analyzer) {
  return analyzer == Analyzer::log || analyzer == Analyzer::meaning;
}

inline constexpr std::size_t kLongestNgram = 5;

struct AnalyzerOptions {
  Analyzer kind = Analyzer::log;
  std::size_t shortest_ngram = 1;
  std::size_t longest_ngram = 2;
  bool lowercase = true;  // This and strip_accents do not apply to `log` and `meaning`.
  bool strip_accents = false;
  std::set<std::string> stop_words;  // Spelt as normalise_text() leaves them. Removed before n-grams form.

  bool operator==(const AnalyzerOptions&) const = default;
};

// A document's terms in order, repeats included. Only an n-gram holds a space.
using Terms = std::vector<std::string>;

// Thread-safe. `text` is UTF-8.
Terms analyze(std::string_view text, const AnalyzerOptions& options);

// What the options make of a record's log_terms().
Terms apply_log_options(Terms terms, const AnalyzerOptions& options);

// The text after the options' case and accent rules.
std::string normalise_text(std::string_view text, const AnalyzerOptions& options);

// The terms as a person would read them: the single words, or the n-grams if there is nothing else.
std::string readable_pattern(const Terms& terms);

}  // namespace oddline
