// A line that follows a plan must be read exactly as the plain path reads it.

#include <fmt/format.h>

#include "pipeline/parse/record_parser.h"
#include "tests/pipeline/harness.h"

namespace oddline {
namespace {

using Pieces = std::vector<std::string>;

std::string everything_in(const Record& record) {
  std::string text = fmt::format("{}|{}|{}|{}|{}|{}|{}|{}|{}", record.line, record.format, record.message,
                                 record.host, record.program, record.unit, record.container,
                                 name_of(record.level), record.time ? format_time(*record.time) : "");
  for (const Field& field : record.fields) {
    text += fmt::format("|{}={},{},{},{}", field.key, field.text, field.number + 0.0,
                        static_cast<int>(field.role), static_cast<int>(field.unit));
  }
  return text;
}

struct Readings final : RecordConsumer {
  void consume(const Record& record) override {
    all.push_back(everything_in(record));
    planned += !record.fields.empty() && record.fields.front().key_hash != 0 ? 1 : 0;
  }
  void consume_all(std::span<const Record> records) override {
    ++batches;
    RecordConsumer::consume_all(records);
  }

  Pieces all;
  std::size_t planned = 0;
  std::size_t batches = 0;
};

Readings read(const std::string& bytes, bool shortcuts) {
  Readings readings;
  Reader reader({.timezone = "UTC", .shortcuts = shortcuts}, "test");
  reader.feed(bytes, kStart, readings);
  reader.finish(kStart, readings);
  return readings;
}

// Each is a line in pieces. Those at odd places are its values.
const std::vector<Pieces> kLines = {
    {R"({"time":")", "2026-03-01T08:00:01.100Z", R"(","level":")", "info", R"(","msg":")", "lent 7 books",
     R"(","id":")", "7f3a", R"(","n":)", "12", R"(,"shelf":{"tags":[")", "a1", R"(",)", "0.5", R"(],"s":")",
     "x1", R"("},"caller":")", "a.go:1", R"("})"},
    {R"({"level":)", "30", R"(,"time":)", "1772352001000", R"(,"method":")", "GET", R"(","url":")",
     "/books/7", R"(","status":)", "200", R"(,"user":")", "ann", R"(","request_time":")", "0.004",
     R"(","response_flags":")", "-", R"("})"},
    {R"({"ts":")", "2026-03-01 08:00:01", R"(","timestamp":)", "1772352001.5", R"(,"s":")", "x1",
     R"(","name":")", "b2", R"(","fields":{"message":")", "lent", R"("},"err":")", "7", R"("})"},
    {R"({"created_at":")", "soon", R"(","note":")", "shelf 7 is full", R"(","request":"GET )", "/a",
     R"( HTTP/1.1","code":)", "7", "}"},
    {"2026-03-01T08:00:00.000000001Z stdout F {\"msg\":\"", "lent", R"(","time":")", "2026-03-01T08:00:01Z",
     R"(","k":")", "b7", R"("})"},
    {"ts=", "2026-03-01T08:00:01Z", " level=", "warn", " msg=\"", "shelf is full", "\" took=", "12ms",
     " path=", "/a/1", " user=", "u7"},
    {"",
     "192.0.2.4",
     " - - [",
     "01/Mar/2026:08:00:01 +0000",
     "] \"",
     "GET",
     " ",
     "/books/7",
     " HTTP/1.1\" ",
     "200",
     " ",
     "26",
     " \"",
     "-",
     "\" \"",
     "Reader/2 (desk)",
     "\" rt=",
     "0.004",
     " rid=",
     "7f3a"},
    {"", "192.0.2.4", " - - [", "01/Mar/2026:08:00:01 +0000", "] \"GET ", "/", "\" 200 ", "26", " \"", "-",
     "\" \"-\" ", "17", " \"", "http://10.0.0.2:80", "\" ", "12ms", " ", "7f3a"},
};

const Pieces kValues = {"",
                        "0",
                        "7",
                        "007",
                        "-3",
                        "-0",
                        "1.5",
                        "1.",
                        "1e5",
                        "200",
                        "503",
                        "1234567890123456789",
                        "99999999999999999999",
                        "0.12345678901234567891",
                        "1772352001",
                        "1772352001999",
                        "12ms",
                        "12kb",
                        "ms",
                        "-",
                        "true",
                        "null",
                        "ann",
                        "b7",
                        "GET",
                        "E",
                        "D2",
                        "error",
                        "disk failed",
                        "disk 7 failed",
                        "a b",
                        "a=b",
                        "a,b",
                        "a|b",
                        "a]b",
                        "[",
                        "\"",
                        "\\\"",
                        "\\n",
                        "\\u0041",
                        "\t",
                        "#012",
                        "a#011b",
                        "é7",
                        "\u00A0",
                        "订单订单订单订单订单订单订单订单订单7",
                        "/a?b=c",
                        "GET /a HTTP/1.1",
                        "10.0.0.9",
                        "1700000000.1.1.1",
                        "10.0.0.9:80",
                        "::1",
                        "UF",
                        "{}",
                        "2026-03-01T08:00:02.200Z",
                        "2026-13-01T08:00:02.200Z",
                        "2026-03-01T08:00:02Z",
                        "2026-03-01 08:00:09",
                        "08:00:01.1234567890123456",
                        "01/Mar/2026:08:00:59 +0100",
                        "1/Mar/2026:008:00:59 +0100",
                        "2026-03-01T08:00:01.1+0000",
                        "2026-03-01T08:00:02Z ERROR in 3",
                        "level=error a=1",
                        "Traceback (most recent call last):"};

TEST(LinePlans, ChangeNoRecord) {
  std::mt19937 random(1);
  for (const Pieces& line : kLines) {
    std::string bytes;
    Pieces usual = line;
    for (int i = 0; i < 4000; ++i) {
      if (i % 100 == 0) usual = line;
      const std::size_t place = random() % (line.size() / 2) * 2 + 1;
      const std::string before = std::exchange(usual[place], kValues[random() % kValues.size()]);
      // Now and then a line comes often enough to get a plan of its own.
      const bool stays = random() % 40 == 0;
      for (int copies = stays || i == 0 ? 10 : 1; copies > 0; --copies)
        bytes += fmt::format("{}\n", fmt::join(usual, ""));
      if (!stays) usual[place] = before;
    }
    const Readings plain = read(bytes, false);
    const Readings planned = read(bytes, true);
    EXPECT_EQ(plain.planned, 0);
    EXPECT_GT(planned.planned, 300) << line[0];
    ASSERT_EQ(planned.all.size(), plain.all.size());
    for (std::size_t i = 0; i < plain.all.size(); ++i) ASSERT_EQ(planned.all[i], plain.all[i]);
  }
}

TEST(LinePlans, CoverNewNamesAndPathsAndGoInBatches) {
  std::mt19937 random(1);
  std::string bytes;
  for (int i = 0; i < 1000; ++i) {
    bytes += fmt::format(R"({{"time":"2026-03-01T08:00:01Z","msg":"lent to {}","took":{}}})"
                         "\n",
                         random_word(random), i);
    bytes += fmt::format(R"(192.0.2.{} - - [01/Mar/2026:08:00:01 +0000] "GET /{} HTTP/1.1" 200 {} "-" "{}")"
                         "\n",
                         i % 256, random_word(random), i, random_word(random));
  }
  const Readings readings = read(bytes, true);
  EXPECT_GT(readings.planned, 1950);
  EXPECT_LT(readings.batches, 200);
}

TEST(LinePlans, StayWithinTheirBound) {
  std::mt19937 random(1);
  RecordParser parser;
  for (int i = 0; i < 20'000; ++i) {
    const std::string line =
        fmt::format(R"({{"msg":"lent","{}":"{}"}})", random_word(random), random_word(random, 40));
    Record record{.text = line, .message = line};
    parser.parse(record);
    ASSERT_LT(parser.plan_bytes(), 600 << 10);
  }
  EXPECT_GT(parser.plan_bytes(), 256 << 10);
}

}  // namespace
}  // namespace oddline
