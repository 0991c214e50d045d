#include "pipeline/parse/proxy_endings.h"

#include "pipeline/text/cursor.h"

namespace oddline {
namespace {

constexpr std::pair<std::string_view, std::string_view> kResponseFlags[] = {
    {"UH", "upstream unavailable: no healthy host"},
    {"UF", "upstream connection failed"},
    {"UO", "upstream overflow: circuit breaker open"},
    {"UT", "upstream request timed out"},
    {"UR", "upstream connection reset"},
    {"UC", "upstream connection lost"},
    {"URX", "upstream retries exhausted"},
    {"UPE", "invalid upstream response"},
    {"UMSDR", "upstream stream timed out"},
    {"NR", "no route configured"},
    {"NC", "upstream cluster not found"},
    {"NFCF", "filter configuration not found"},
    {"DF", "DNS resolution failed"},
    {"LH", "local health check failed"},
    {"LR", "connection reset by the proxy"},
    {"OM", "proxy overloaded"},
    {"DO", "dropped because the upstream is overloaded"},
    {"RLSE", "rate limit service failed"},
    {"FI", "aborted by fault injection"},
};

constexpr std::pair<char, std::string_view> kTerminations[] = {
    {'S', "connection failed: refused or reset by the server"},
    {'s', "connection failed: the server timed out"},
    {'R', "connection failed: the proxy's resources are exhausted"},
    {'I', "connection failed: internal error of the proxy"},
    {'D', "connection killed because the server is down"},
};

}  // namespace

void append_response_flags(std::string_view flags, std::string& words) {
  for (Cursor cursor(flags); !cursor.done(); cursor.skip(',')) {
    const std::string_view flag = cursor.take_until(',');
    for (const auto& [letters, meaning] : kResponseFlags) {
      if (flag == letters) words.append(words.empty() ? "" : ", ").append(meaning);
    }
  }
}

std::string_view failed_termination(std::string_view state) {
  const std::size_t letters = ascii::before(state, ' ').size();
  for (const auto& [letter, meaning] : kTerminations) {
    if (state.starts_with(letter) && (letters == 2 || letters == 4)) return meaning;
  }
  return {};
}

}  // namespace oddline
