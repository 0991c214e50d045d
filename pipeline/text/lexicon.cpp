#include "pipeline/text/lexicon.h"

#include <fmt/core.h>

#include <bitset>
#include <boost/unordered/unordered_flat_set.hpp>

#include "pipeline/text/ascii.h"
#include "pipeline/text/hash.h"

namespace oddline {
namespace {

constexpr std::size_t kGlances = 4096;

// A hash that costs next to nothing and ignores letter case. It rules out most words.
constexpr std::size_t glance_at(std::string_view word) {
  if (word.empty()) return 0;
  const auto byte = [&](std::size_t at) { return static_cast<std::uint8_t>(word[at]) | 0x20U; };
  const auto size = static_cast<std::uint32_t>(word.size());
  return (size << 24U | byte(0) << 16U | byte(size / 2) << 8U | byte(size - 1)) * 0x9e3779b1U >> 20U;
}

class WordSet {
 public:
  explicit WordSet(std::string_view spaced) {
    while (!spaced.empty()) {
      const std::string_view word = ascii::before(spaced, ' ');
      words_.insert(word);
      glances_.set(glance_at(word));
      spaced.remove_prefix(std::min(spaced.size(), word.size() + 1));
    }
  }
  bool contains(std::string_view word) const { return glances_[glance_at(word)] && words_.contains(word); }

 private:
  boost::unordered_flat_set<std::string_view, TextHash> words_;
  std::bitset<kGlances> glances_;
};

constexpr std::string_view kFailurePhrases =
    ", could not , can not , not found , not permitted , not allowed , not responding , not available "
    ", not reachable , not enough , not supported , no such , no space , no route , no memory , no buffer "
    ", no response , too many , too large , too long , too slow , is full , is down , is locked , of memory "
    ", link down , connection reset , giving up , gave up , core dumped ,";

constexpr std::pair<std::string_view, Level> kLevels[] = {
    {"info", Level::info},
    {"debug", Level::debug},
    {"error", Level::error},
    {"warn", Level::warning},
    {"warning", Level::warning},
    {"notice", Level::info},
    {"log", Level::info},
    {"note", Level::info},
    {"inf", Level::info},
    {"information", Level::info},
    {"informational", Level::info},
    {"trace", Level::debug},
    {"dbg", Level::debug},
    {"fine", Level::debug},
    {"finer", Level::debug},
    {"finest", Level::debug},
    {"verbose", Level::debug},
    {"wrn", Level::warning},
    {"err", Level::error},
    {"severe", Level::error},
    {"fatal", Level::fatal},
    {"ftl", Level::fatal},
    {"crit", Level::fatal},
    {"critical", Level::fatal},
    {"alert", Level::fatal},
    {"emerg", Level::fatal},
    {"emergency", Level::fatal},
    {"panic", Level::fatal},
    {"dpanic", Level::fatal},
    {"vrb", Level::debug},
    // As PostgreSQL and Windows translate them. Only ASCII letters are matched in either case.
    {"fehler", Level::error},
    {"warnung", Level::warning},
    {"hinweis", Level::info},
    {"informationen", Level::info},
    {"panik", Level::fatal},
    {"kritisch", Level::fatal},
    {"erreur", Level::error},
    {"avertissement", Level::warning},
    {"critique", Level::fatal},
    {"errore", Level::error},
    {"attenzione", Level::warning},
    {"fatale", Level::fatal},
    {"panico", Level::fatal},
    {"erro", Level::error},
    {"aviso", Level::warning},
    {"advertencia", Level::warning},
    {"fatalt", Level::fatal},
    {"varning", Level::warning},
    {"hata", Level::error},
    {"bŁĄd", Level::error},
    {"ОШИБКА", Level::error},
    {"Ошибка", Level::error},
    {"ВАЖНО", Level::fatal},
    {"ПАНИКА", Level::fatal},
    {"ПРЕДУПРЕЖДЕНИЕ", Level::warning},
    {"СООБЩЕНИЕ", Level::info},
    {"ЗАМЕЧАНИЕ", Level::info},
    {"ПОМИЛКА", Level::error},
    {"错误", Level::error},
    {"致命错误", Level::fatal},
    {"警告", Level::warning},
    {"日志", Level::info},
    {"エラー", Level::error},
    {"오류", Level::error},
    {"치명적오류", Level::fatal},
    {"경고", Level::warning},
};

}  // namespace

Level level_named(std::string_view word) {
  static constexpr auto kMayBeLevel = [] {
    std::array<bool, kGlances> glances{};
    for (const auto& [name, level] : kLevels) glances[glance_at(name)] = true;
    return glances;
  }();
  if (!kMayBeLevel[glance_at(word)]) return Level::unknown;
  for (const auto& [name, level] : kLevels) {
    if (ascii::equals_lower(word, name)) return level;
  }
  return Level::unknown;
}

bool is_failure_word(std::string_view word) {
  static const WordSet words(
      "abort aborted aborting assertion bad blocked broken bug can't cannot corrupt corrupted corruption "
      "couldn't crash crashed crashing critical dead deadlock degraded denied died dropping err error "
      "errors exceeded exception exhausted expired fail failed failing fails failure failures fatal fault "
      "forbidden hang hung illegal incorrect insufficient invalid kill killed killing leak lockup lost "
      "malformed mismatch missing oom overflow overloaded panic panicked prematurely refused rejected "
      "segfault sigabrt sigbus sigkill sigsegv stalled stuck terminated throttled throttling timed timeout "
      "traceback unable unauthorized unavailable uncaught uncorrectable unexpected unexpectedly unhandled "
      "unhealthy unreachable unrecoverable unresponsive violation "
      "fehler fehlgeschlagen erreur échec échoué fallo falló erro falha errore ошибка сбой "
      "错误 失败 异常 超时 崩溃 錯誤 失敗 異常 エラー 오류 실패 خطا خطأ فشل ناموفق");
  return words.contains(word);
}

bool is_in_failure_phrase(std::string_view word) {
  static const WordSet words(kFailurePhrases);
  return words.contains(word);
}

bool is_failure_phrase(std::string_view first, std::string_view second) {
  return is_in_failure_phrase(first) && is_in_failure_phrase(second) &&
         kFailurePhrases.find(fmt::format(", {} {} ,", first, second)) != std::string_view::npos;
}

bool tells_of_stopping(std::string_view word) {
  static const WordSet words("exiting shutdown shutting sigint sigterm stopping terminating");
  return words.contains(word);
}

bool is_negation(std::string_view word) {
  return word == "no" || word == "not" || word == "never" || word == "too" || word.ends_with("n't");
}

bool is_calendar_word(std::string_view word) {
  static const WordSet words(
      "jan feb mar apr may jun jul aug sep sept oct nov dec january february march april june july august "
      "september october november december mon tue wed thu fri sat sun monday tuesday wednesday thursday "
      "friday saturday sunday am pm utc gmt bst cet cest eet eest wet est edt cst cdt mst mdt pst pdt "
      "aest aedt nzst nzdt");
  return words.contains(word);
}

bool is_unit_word(std::string_view word) {
  static const WordSet words(
      "kb mb gb tb kib mib gib tib byte bytes ns us µs ms msec sec secs second seconds milliseconds min mins "
      "minute minutes hour hours day days");
  return words.contains(word);
}

bool names_a_code(std::string_view word) {
  return word.ends_with("status") || word.ends_with("status_code") || word.ends_with("statuscode") ||
         word == "code" || word == "errno" || word == "signal" || word == "exit_code" || word == "exitcode" ||
         word == "response_code";
}

}  // namespace oddline
