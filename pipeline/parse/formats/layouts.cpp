#include <bit>
#include <utility>

#include "pipeline/parse/formats/layout.h"
#include "pipeline/parse/proxy_endings.h"

namespace oddline::formats {
namespace {

// A TCP connection has no request or status, so how it ended is all that there is to score.
void word_tcp_ending(Record& record, Context&) {
  constexpr std::pair<char, std::string_view> kEndings[] = {
      {'C', "connection closed by the client"},
      {'c', "connection closed because the client was idle"},
      {'P', "connection denied by the proxy"}};
  const std::string_view state = std::exchange(record.message, "connection closed");
  for (const auto& [letter, words] : kEndings) {
    if (state.starts_with(letter)) record.message = words;
  }
  if (const std::string_view failure = failed_termination(state); !failure.empty()) record.message = failure;
}

// Envoy logs a TCP connection as a request with no method and no status.
void name_tcp_connection(Record& record, Context&) {
  if (record.message == "method=- status=000") record.message = "connection";
}

void take_time_as_utc(Record& record, Context& context) {
  if (record.time) record.time = context.times.as_utc(*record.time);
}

struct Row {
  std::string_view format;
  // What such a line may start with, and what may follow its first word. They spare most lines any attempt.
  // "0" stands for any digit, "a" for any small letter, and "A" for any capital or letter beyond ASCII.
  std::string_view firsts;
  std::string_view marks;
  std::string_view layout;
  void (*finish)(Record&, Context&) = nullptr;  // Leaves the record final.
};

// Formats that are a fixed run of columns; layout.h has the notation. A leading time, or a syslog header, has
// been taken off before a row is tried.
constexpr Row kRows[] = {
    {"HAProxy", "0:f", ".:",
     R"(<client> [<time>] <frontend> <upstream> <#>/<#>/<#>/<#>/<#duration_ms> <status> <#bytes> <> <> )"
     R"(<termination_state> <*>"<request>)"},
    {"HAProxy", "0:f", ".:",
     R"(<client> [<time>] <frontend> <upstream> <#>/<#>/<#>/<#>/<#duration_ms> <status> <#bytes> <*>"<request>)"},
    {"HAProxy", "0:f", ".:", "<client> [<time>] <frontend> <upstream> <#>/<#>/<#duration_ms> <#bytes> ",
     word_tcp_ending},
    {"AWS load balancer", "hwg", "0",
     R"(<> <time> <> <client> <upstream> <#> <#duration_s> <#> <status> <> <#received_bytes> <#bytes> "<request>)"},
    {"AWS load balancer", "aA", "0-",
     R"(<> <#client>:<#> <upstream> <#> <#duration_s> <#> <status> <> <#received_bytes> <#bytes> "<request>)"},
    {"Envoy", "\"", "\"",
     R"("<request> <status> <response_flags> <#received_bytes> <#bytes> <#duration_ms> <#> "<*>" "<*>" "<*request_id>" )"
     R"("<*>" "<*upstream>")",
     name_tcp_connection},
    {"Envoy", "\"", "\"",
     R"("<request> <status> <response_flags> <> <> "<*>" <#received_bytes> <#bytes> <#duration_ms> <#> "<*>" "<*>" )"
     R"("<*request_id>" "<*>" "<*upstream>")",
     name_tcp_connection},
    // The usual columns of IIS and CloudFront, for lines that come without their header.
    {"W3C", "0", ".", "<#> <method> <path> <> <#> <> <client> <> <> <status> <#> <#> <#duration_ms>",
     take_time_as_utc},
    {"W3C", "A", "\t-", "<> <#bytes> <client> <method> <> <path> <status> ", take_time_as_utc},
    {"Squid", "0", "0", "<#duration_ms> <client> <result>/<status> <#bytes> <method> <path> "},
    {"Gin", "[", "[", R"([GIN] <time> | <status> |~<duration> |~<client> | <method> "<*path>")"},
    {"morgan", "GPHDO", "/", "<method> <path> <status> <#duration_ms> ms - <#bytes>"},
    {"morgan", "GPHDO", "/", "<method> <path> <status> <#bytes> - <#duration_ms> ms"},
    {"uWSGI", "[", "[",
     "[pid: <#pid>|<*>] <client> (<*>) {<*>} [<time>] <method> <path> => generated <#bytes> bytes in "
     "<#duration_ms> msecs <*>(<> <status>)"},

    {".NET console", "tdiwfc", ":", "<levl>: <program>[<#event_id>] "},
    {"Monolog", "a", ".", "<>.<LEVEL>: "},
    {"logrus", "TDIWEFP", "[", "<LEVL>[<time>] "},
    {"logrus", "TDIWEFP", "[", "<LEVL>[<#>] "},
    {"Celery", ":", ":", ": <LEVEL>/<process>] "},
    {"Telegraf", "DIWE", "!", "<L>! "},
    {"Tornado", "[", "[", "[<L> <time> <>] "},
    {"Heroku", "h", "[", "heroku[<dyno>]: "},
    {"Heroku", "a", "[", "app[<dyno>]: "},
    {"logcat", "0", "0", "<#pid> <#tid> <L> <*program>: "},
    {"logcat", "VDIWEF", "/", "<L>/<*program>(~<#pid>): "},
    {"dmesg", "a", ":", "<>~:<level>~: [~<#>] "},
    {"dmesg", "a", ":", "<>~:<level>~: [<time>] "},
    {"Redis", "0", ":", "<#pid>:<role> <time> <sign> "},
    {"etcd", "CEWNIDT", "|", "<L> | "},
    {"etcd", "r", "/", "raft<time> "},
    {"auditd", "tn", "=", "type=<program> msg=audit(<time>:<#serial>): "},
    {"auditd", "tn", "=", "node=<host> type=<program> msg=audit(<time>:<#serial>): "},
    {"Cisco", "0", ":", "<#>: <host>: <time>: "},
    {"Cisco", "0", ":", "<#>: <time>: "},
    {"Cisco", "%", "%", "%<program>-<severity>-"},
    {"Windows events", "A", ",;\t", "<level>,<time>,<*program>,<#event_id>,<*>,"},
    // Ruby's own logger. Rails tags a line with its request, and puts an exception after an empty message.
    {"Ruby", "DIWEF", ",", "<L>, [<time> #<#pid>] <LEVEL> -- : [<request_id>] "},
    {"Ruby", "DIWEF", ",", "<L>, [<time> #<#pid>] <LEVEL> -- : "},
    {"Ruby", "DIWEF", ",", "<L>, [<time> #<#pid>] <LEVEL> -- <program>: "},
};

bool is_among(char c, std::string_view set) {
  const auto has = [&](char member) { return set.find(member) != std::string_view::npos; };
  return has(c) || (ascii::is_digit(c) && has('0')) || (ascii::is_lower(c) && has('a')) ||
         ((ascii::is_upper(c) || ascii::is_beyond(c)) && has('A'));
}

// Which rows are worth trying on a line, one bit for each.
struct Index {
  Index() {
    for (const Row& row : kRows) {
      const std::uint64_t bit = std::uint64_t{1} << layouts.size();
      const Layout& layout = layouts.emplace_back(row.layout);
      if (layout.second_word() != '\0') need_second_word |= bit;
      if (row.layout.find("<request>") == std::string_view::npos) unquoted |= bit;
      for (std::size_t byte = 0; byte < by_first.size(); ++byte) {
        const char c = static_cast<char>(byte);
        if (is_among(c, row.firsts)) by_first[byte] |= bit;
        if (is_among(c, row.marks)) by_mark[byte] |= bit;
        if (layout.second_byte() == '\0' || layout.second_byte() == c) by_second[byte] |= bit;
        if (layout.second_word() == '\0' || layout.second_word() == c) by_second_word[byte] |= bit;
      }
    }
  }

  std::vector<Layout> layouts;
  std::array<std::uint64_t, 256> by_first{};
  std::array<std::uint64_t, 256> by_mark{};
  std::array<std::uint64_t, 256> by_second{};
  std::array<std::uint64_t, 256> by_second_word{};
  std::uint64_t need_second_word = 0;
  std::uint64_t unquoted = 0;
};
static_assert(std::size(kRows) <= 64);

}  // namespace

Read fixed_layout(Record& record, Context& context, char mark, bool has_quote) {
  static const Index index;
  std::uint64_t rows = index.by_mark[static_cast<std::uint8_t>(mark)] &
                       index.by_first[static_cast<std::uint8_t>(record.message.front())];
  if (!has_quote) rows &= index.unquoted;
  Cursor cursor(record.message);
  rows &= index.by_second[static_cast<std::uint8_t>(cursor.peek(1))];
  if ((rows & index.need_second_word) != 0) {
    cursor.take_until_any<' ', '\t', '\n'>();
    cursor.take_while([](char c) { return ascii::is_blank(c) || c == '\n'; });
    rows &= index.by_second_word[static_cast<std::uint8_t>(cursor.peek())];
  }
  for (; rows != 0; rows &= rows - 1) {
    const auto row = static_cast<std::size_t>(std::countr_zero(rows));
    const Read read = index.layouts[row].read(record, context);
    if (read == Read::no) continue;
    record.format = kRows[row].format;
    if (kRows[row].finish == nullptr) return read;
    kRows[row].finish(record, context);
    return Read::all;
  }
  return Read::no;
}

}  // namespace oddline::formats
