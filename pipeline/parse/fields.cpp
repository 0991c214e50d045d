#include "pipeline/parse/fields.h"

#include <simdjson.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <charconv>

#include "pipeline/parse/cursor.h"
#include "pipeline/parse/syslog.h"
#include "pipeline/text/byte_kernels.h"
#include "pipeline/text/cleaning.h"
#include "pipeline/text/hash.h"
#include "pipeline/text/lexicon.h"

namespace oddline {
namespace {

constexpr int kMaxDepth = 4;  // Deeper members are not scored.
constexpr std::size_t kLongestWord = 48;
constexpr std::size_t kLongestError = 1024;

enum class Meaning {
  none,
  message,
  error,
  time,
  level,
  priority,
  host,
  program,
  unit,
  container,
  code,
  ignored
};

Meaning meaning_of(std::string_view key) {
  using enum Meaning;
  static const auto meanings = [] {
    boost::unordered_flat_map<std::string_view, Meaning, TextHash> table;
    const auto add = [&](Meaning meaning, std::initializer_list<std::string_view> keys) {
      for (const std::string_view name : keys) table.emplace(name, meaning);
    };
    add(message,
        {"message", "msg", "log", "MESSAGE", "Message", "body", "short_message", "event", "@m", "@mt"});
    add(error, {"error", "err", "exception", "reason", "cause", "error.message", "err.message", "error.type",
                "err.type", "exception.message", "exception.type", "exc_info", "stack_trace", "@x"});
    add(time, {"time", "timestamp", "@timestamp", "ts", "t", "date", "asctime", "Timestamp", "@t",
               "__REALTIME_TIMESTAMP"});
    add(level,
        {"level", "lvl", "severity", "log.level", "levelname", "loglevel", "Level", "severity_text", "@l"});
    add(priority, {"PRIORITY"});
    add(host, {"host", "hostname", "host.name", "host.hostname", "_HOSTNAME"});
    add(program, {"program", "logger", "logger_name", "log.logger", "name", "service", "service.name", "app",
                  "appname", "SYSLOG_IDENTIFIER", "_COMM"});
    add(unit, {"unit", "_SYSTEMD_UNIT"});
    add(container, {"container", "container_name", "container.name", "CONTAINER_NAME", "k8s.container.name",
                    "kubernetes.container_name"});
    add(code, {"status", "code", "status_code", "statusCode", "http_status", "response_code", "errno",
               "exit_code", "exitCode", "signal"});
    add(ignored, {"caller", "stacktrace", "stack", "err.stack", "error.stack_trace", "exception.stacktrace",
                  "stream", "source_type", "file", "thread", "thread_name", "CODE_FILE", "CODE_FUNC"});
    return table;
  }();
  const auto found = meanings.find(key);
  if (found != meanings.end()) return found->second;
  if (key.starts_with('_')) return ignored;  // The journal's own bookkeeping.
  const std::size_t dot = key.rfind('.');
  return dot != std::string_view::npos && meaning_of(key.substr(dot + 1)) == code ? code : none;
}

std::optional<double> number_in(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// pino and bunyan count in tens; smaller numbers are syslog's.
Level level_numbered(double number) {
  if (number >= 0 && number < 8) return level_of_syslog_severity(static_cast<int>(number));
  if (number >= 50) return number >= 60 ? Level::fatal : Level::error;
  if (number >= 30) return number >= 40 ? Level::warning : Level::info;
  return Level::debug;
}

void append_word(std::string& fields, std::string_view key, std::string_view value) {
  const auto in_word = [](char c) { return c > ' ' ? !ascii::is_digit(c) : ascii::is_beyond(c); };
  if (value.empty() || value.size() > kLongestWord || !std::all_of(value.begin(), value.end(), in_word))
    return;
  fields.append(1, ' ').append(key).append(1, '=').append(value);
}

// Sorts the members of one line into the record.
class Collector {
 public:
  Collector(Record& record, TimestampParser& times, std::string& errors, std::string& fields)
      : record_(record), times_(times), errors_(errors), fields_(fields) {
    record_.message = {};
  }

  void text(std::string_view key, std::string_view value) {
    switch (const Meaning meaning = meaning_of(key)) {
      case Meaning::message:
        if (record_.message.empty()) {
          record_.message = value;
          return;
        }
        [[fallthrough]];
      case Meaning::error:
        if (value.empty()) return;
        errors_.append(1, ' ').append(key).append(": ").append(
            cut_text(ascii::before(value, '\n'), kLongestError));
        return;
      case Meaning::time:
        if (const auto stamp = times_.parse(value, record_.arrival)) return set_time(stamp->time);
        [[fallthrough]];
      case Meaning::level:
      case Meaning::priority:
      case Meaning::code:
        if (const auto parsed = number_in(value)) return number(key, *parsed);
        if (meaning == Meaning::level) record_.level = level_named(value);
        if (meaning == Meaning::code) append_word(fields_, key, value);
        return;
      case Meaning::host:
        return set_once(record_.host, value);
      case Meaning::program:
        // "name" is bunyan's logger, but elsewhere it is anything's name.
        if (key == "name" && (record_.time || record_.level != Level::unknown)) break;
        if (key == "SYSLOG_IDENTIFIER") record_.program = {};
        return set_once(record_.program, value);
      case Meaning::unit:
        return set_once(record_.unit, value);
      case Meaning::container:
        return set_once(record_.container, value);
      case Meaning::ignored:
        return;
      case Meaning::none:
        if (prose_.empty() && value.find(' ') != std::string_view::npos && is_prose_key(key)) prose_ = value;
    }
    append_word(fields_, key, value);
  }

  void number(std::string_view key, double value) {
    const Meaning meaning = meaning_of(key);
    if (meaning == Meaning::time) set_time(TimestampParser::from_epoch(value));
    if (meaning == Meaning::level || meaning == Meaning::priority) record_.level = level_numbered(value);
    if (meaning == Meaning::code && value >= 0 && value < 1000) {
      fields_.append(1, ' ')
          .append(key.substr(key.rfind('.') + 1))
          .append(1, '=')
          .append(std::to_string(static_cast<int>(value)));
    }
  }

  // With no message under a known key, the first member that reads like one stands in.
  void finish() { set_once(record_.message, prose_); }

 private:
  // A secret is recognised by its key, so its value must not become the message without it.
  static bool is_prose_key(std::string_view key) {
    for (const std::string_view part :
         {"agent", "pass", "Pass", "secret", "token", "auth", "Auth", "ookie", "key"}) {
      if (key.find(part) != std::string_view::npos) return false;
    }
    return true;
  }

  static void set_once(std::string_view& member, std::string_view value) {
    if (member.empty()) member = value;
  }

  void set_time(std::optional<Time> time) {
    if (!record_.time) record_.time = time;
  }

  Record& record_;
  TimestampParser& times_;
  std::string& errors_;
  std::string& fields_;
  std::string_view prose_;
};

// The journal writes a message that is not plain text as an array of bytes.
std::string bytes_of(simdjson::dom::array numbers) {
  std::string bytes;
  for (const simdjson::dom::element number : numbers) {
    if (std::uint64_t byte = 0; number.get(byte) == simdjson::SUCCESS) bytes += static_cast<char>(byte);
  }
  return bytes;
}

void collect(simdjson::dom::object object, std::string& path, int depth, Collector& collector) {
  using Type = simdjson::dom::element_type;
  const std::size_t prefix = path.size();
  for (const auto [name, value] : object) {
    path.resize(prefix);
    const std::string_view key =
        depth == 1 ? name : std::string_view(path.append(cut_text(name, kLongestWord)));
    if (value.is_string()) {
      collector.text(key, value.get_string().value_unsafe());
    } else if (value.is_number()) {
      collector.number(key, value.get_double().value_unsafe());
    } else if (value.is_bool()) {
      collector.text(key, value.get_bool().value_unsafe() ? "true" : "false");
    } else if (value.type() == Type::OBJECT && depth < kMaxDepth) {
      if (depth == 1) path.assign(cut_text(name, kLongestWord));
      collect(value.get_object().value_unsafe(), path.append(1, '.'), depth + 1, collector);
    }
  }
}

// Calls `visit` for each pair, and returns whether the line was nothing but two or more of them.
bool for_each_pair(std::string_view line, auto visit) {
  Cursor cursor(line);
  int pairs = 0;
  for (; !cursor.done(); cursor.skip_blanks(), ++pairs) {
    const std::string_view key = cursor.take_while(
        [](char c) { return ascii::is_alnum(c) || c == '_' || c == '.' || c == '-' || c == '@'; });
    if (key.empty() || !cursor.skip('=')) return false;
    visit(key, cursor.skip('"') ? cursor.take_quoted() : cursor.take_until(' '));
  }
  return pairs >= 2;
}

}  // namespace

void append_field(std::string& fields, std::string_view key, std::string_view value) {
  if (meaning_of(key) == Meaning::code && value.size() <= 3) {
    fields.append(1, ' ').append(key).append(1, '=').append(value);
  } else {
    append_word(fields, key, value);
  }
}

FieldParser::FieldParser() = default;
FieldParser::~FieldParser() = default;

bool FieldParser::parse_json(Record& record, TimestampParser& times, std::string& errors,
                             std::string& fields) {
  if (!json_) json_ = std::make_unique<simdjson::dom::parser>();
  simdjson::dom::object object;
  if (json_->parse(record.message.data(), record.message.size()).get(object) != simdjson::SUCCESS)
    return false;
  Collector collector(record, times, errors, fields);
  std::string path;
  collect(object, path, 1, collector);
  collector.finish();
  if (simdjson::dom::array bytes;
      record.message.empty() && object["MESSAGE"].get(bytes) == simdjson::SUCCESS) {
    std::string scratch;
    record.message = message_.assign(clean_text(bytes_of(bytes), scratch).text);
  } else if (kByteKernels.plain_prefix_length(record.message) < record.message.size()) {
    record.message = clean_text(record.message, message_).text;  // Escapes can hide colour codes.
  }
  return true;
}

bool FieldParser::parse_logfmt(Record& record, TimestampParser& times, std::string& errors,
                               std::string& fields) {
  const std::string_view line = record.message;
  bool has_known_key = false;
  const auto check = [&](std::string_view key, std::string_view) {
    has_known_key = has_known_key || meaning_of(key) == Meaning::message ||
                    meaning_of(key) == Meaning::level || meaning_of(key) == Meaning::time;
  };
  if (!for_each_pair(line, check) || !has_known_key) return false;
  Collector collector(record, times, errors, fields);
  for_each_pair(line, [&](std::string_view key, std::string_view value) { collector.text(key, value); });
  collector.finish();
  return true;
}

}  // namespace oddline
