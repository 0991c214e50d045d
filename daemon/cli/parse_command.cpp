#include "daemon/cli/parse_command.h"

#include <fmt/core.h>

#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <cstdio>

#include "daemon/sources/past/log_bytes.h"
#include "pipeline/records/description.h"
#include "pipeline/records/reader.h"
#include "pipeline/terms/tokenizer.h"
#include "pipeline/text/printable.h"

namespace oddline {
namespace {

std::string json_line(const Description& description, std::string_view origin) {
  boost::json::object out{{"origin", origin}, {"line", description.line}, {"format", description.format}};
  for (const auto& [name, value] : description.parts) out[name] = value;
  // An array, since keys may repeat.
  boost::json::array& fields = out["fields"].emplace_array();
  for (const auto& [key, value] : description.fields)
    fields.push_back(boost::json::object{{"key", key}, {"value", value}});
  return printable(boost::json::serialize(out)) + '\n';
}

class Printer : public RecordConsumer {
 public:
  explicit Printer(bool json) : json_(json) {}

  void consume(const Record& record) override {
    tokenizer_.tokenize(record, tokenized_);
    const Description description(record, tokenized_.level);
    fmt::print("{}", json_ ? json_line(description, record.origin) : description.text());
  }

 private:
  bool json_;
  Tokenizer tokenizer_;
  TokenizedRecord tokenized_;
};

void flush_output() {
  if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write the result");
}

void parse_file(const std::string& path, const ReaderSettings& settings, Printer& printer) {
  const std::string name = path == "-" ? "stdin" : path;
  const Time now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  Reader reader(settings, name);
  LogBytes input(path, [&] {
    reader.release_if_idle(Time::max(), printer);
    flush_output();
  });
  for (std::string_view bytes; !(bytes = input.read()).empty();) reader.feed(bytes, now, printer);
  reader.finish(now, printer);
  flush_output();
  const ReaderCounts counts = reader.take_counts();
  const auto warn = [&](std::string_view problem) {
    fmt::print(stderr, "oddline: {}: {}\n", printable(name), problem);
  };
  if (!counts.time_problem.empty()) warn(counts.time_problem);
  if (counts.undecodable > 0)
    warn(fmt::format("{} of its lines do not decode; name its encoding with --encoding", counts.undecodable));
  if (counts.truncated > 0)
    warn(fmt::format("{} of its lines were too long, and were cut", counts.truncated));
}

}  // namespace

int parse_files(const ParseOptions& options) {
  Printer printer(options.json);
  for (const std::string& path : options.files) parse_file(path, options.reader, printer);
  if (options.files.empty()) parse_file("-", options.reader, printer);
  return 0;
}

}  // namespace oddline
