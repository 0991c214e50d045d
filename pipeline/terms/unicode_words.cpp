#include "pipeline/terms/unicode_words.h"

#include <unicode/brkiter.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/utext.h>

#include <memory>
#include <stdexcept>

namespace oddline {
namespace {

void check(UErrorCode status) {
  if (U_FAILURE(status)) throw std::runtime_error(std::string("ICU failed: ") + u_errorName(status));
}

std::string fold(std::string_view spelling) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* composer = icu::Normalizer2::getNFKCInstance(status);
  check(status);
  const icu::UnicodeString word =
      composer->normalize(icu::UnicodeString::fromUTF8(spelling), status).foldCase();
  std::string folded;
  for (int i = 0; i < word.length(); i = word.moveIndex32(i, 1)) {
    if (u_isdigit(word.char32At(i)) != 0) return folded;
  }
  return word.toUTF8String(folded);
}

}  // namespace

std::vector<UnicodeWord> unicode_words(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  thread_local const std::unique_ptr<icu::BreakIterator> breaks(
      icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
  const icu::LocalUTextPointer utf8(
      utext_openUTF8(nullptr, text.data(), static_cast<std::int64_t>(text.size()), &status));
  check(status);
  breaks->setText(utf8.getAlias(), status);
  std::vector<UnicodeWord> words;
  for (int begin = breaks->first(), end = breaks->next(); end != icu::BreakIterator::DONE;
       begin = end, end = breaks->next()) {
    if (breaks->getRuleStatus() < UBRK_WORD_NONE_LIMIT) continue;
    const std::string_view spelling = text.substr(begin, end - begin);
    words.push_back({spelling, fold(spelling)});
  }
  return words;
}

}  // namespace oddline
