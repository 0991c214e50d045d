#include "pipeline/incidents/title.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "pipeline/records/summary_line.h"
#include "pipeline/text/cleaning.h"
#include "pipeline/text/cursor.h"
#include "pipeline/text/lexicon.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

constexpr std::size_t kExceptionBytes = 200;
constexpr std::size_t kHeaderWords = 6;

// "KeyError: 'size'" of the last line that is one, as in "Caused by: java.io.IOException: …". That is the
// root cause in Java's traces, and what the program saw in Python's.
std::string last_exception_of(std::string_view message) {
  static const RE2 exception(
      R"(^\s*(?:Caused by:\s*|--->\s*)?(?:[\w$]+[.:\\]+)*((?:[A-Z][\w$]*)?(?:Error|Exception)(?::.*)?)$)"
      R"(|^(?:\w+\.)+([A-Z]\w*: .*)$)");
  for (std::size_t end = message.rfind('\n'); end != std::string_view::npos; end = message.rfind('\n')) {
    const std::string_view line = ascii::before(message.substr(end + 1), kFieldsMark);
    std::string named;
    std::string qualified;
    if (line.find_first_of("E:") != std::string_view::npos &&
        RE2::FullMatch(cut_text(line, 4 * kTitleBytes), exception, &named, &qualified))
      return named + qualified;
    message = message.substr(0, end);
  }
  return "";
}

// Drops the first few words up to the last that is a level, a time or a process id.
std::string_view without_header(std::string_view title) {
  static const RE2 stamp(R"(\[?(?:\d+(?:[-:/#.,T]\d+){2,}Z?|\d+#\d+)\]?:?|\[\d+\]:?|\*\d+|[-|:])");
  static const RE2 thread_and_place(R"(\d+ [\w.-]+:\d+\] )");
  if (re2::StringPiece said(title); RE2::Consume(&said, thread_and_place))
    return title.substr(title.size() - said.size());
  Cursor cursor(title);
  std::string_view rest = title;
  for (std::size_t words = 0, others = 0; words < kHeaderWords && others <= 1 && !cursor.done(); ++words) {
    const std::string_view word = cursor.take_until_any<' '>();
    cursor.take_while(ascii::is_blank);
    const std::size_t begin = std::min(word.find_first_not_of("[<"), word.size());
    const std::string_view bare = word.substr(begin, word.find_last_not_of("]>:") + 1 - begin);
    const bool stands_out = begin != 0 || std::ranges::none_of(bare, ascii::is_lower);
    // A number after a header is a process id.
    const bool is_id = rest != title && word.size() > 3 && std::ranges::all_of(word, ascii::is_digit);
    const bool is_header = (stands_out && level_named(bare) != Level::unknown) || is_id ||
                           (others == 0 && RE2::FullMatch(word, stamp));
    others = is_header ? 0 : others + 1;
    if (is_header && !cursor.done()) rest = cursor.rest();
  }
  return rest;
}

// Without ids, and with quotes as a person would write them.
std::string tidied(std::string text) {
  // An id goes with its key, or with the brackets that it opens, as a request's context does.
  static const std::string uuid = R"([0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\b)";
  static const RE2 id(R"(\s?(?:\[(?:\w+[ -])*)" + uuid + R"((?:[^\[\]]|\[\w+\])*\]|\(?(?:[\w.-]+[=-])?\b)" +
                      uuid + R"(\)?|(?:[\w.]+: )?Traceback \(most recent call last\):?))");
  static const RE2 escaped_quote(R"(\\(["']))");
  // The members of a structured error, whose stack only repeats them: "err.type: X err.message: y err.stack:
  // X: y".
  static const RE2 error_members(R"(\S+\.type: (\S+) \S+\.message: (.*?)(?: \S+\.stack\w*: .*)?$)");
  RE2::Replace(&text, error_members, "\\1: \\2");
  RE2::GlobalReplace(&text, id, "");
  RE2::GlobalReplace(&text, escaped_quote, "\\1");
  return std::string(ascii::trim(text));
}

}  // namespace

std::string title_for(const Record& record) {
  // Secrets are known by what stands before them, so they go before anything else is cut.
  const std::string whole = excerpt(title_of(record), 2 * kTitleBytes);
  const std::string said = tidied(std::string(is_title_of_request(whole) ? whole : without_header(whole)));
  const std::string exception = tidied(excerpt(last_exception_of(record.message), kExceptionBytes));
  const bool adds_something =
      !exception.empty() && said.find(ascii::before(exception, ':')) == std::string::npos;
  if (!adds_something) return excerpt(said.empty() ? whole : said, kTitleBytes);
  return excerpt(said.empty() ? exception : fmt::format("{} ({})", exception, said), kTitleBytes);
}

bool names_an_exception(std::string_view title) {
  static const RE2 exception(R"([a-z](?:Error|Exception)\b|^[A-Z][a-z]+[A-Z]\w+: )");
  return RE2::PartialMatch(title, exception);
}

bool is_title_of_request(std::string_view title) {
  static const RE2 request(R"(^(?:[A-Z]{3,7} )?(?:\S*/\S* )?[1-5]\d\d(?: |$))");
  return RE2::PartialMatch(title, request);
}

}  // namespace oddline
