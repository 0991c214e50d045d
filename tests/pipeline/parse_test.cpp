#include <fmt/format.h>

#include <cmath>

#include "pipeline/parse/keys.h"
#include "pipeline/parse/request.h"
#include "pipeline/records/summary_line.h"
#include "tests/pipeline/harness.h"

namespace oddline {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

std::string time_of(const std::string& line, Time now = kStart) {
  const OwnedRecord record = parse_message(line, now);
  return record.time ? format_time(*record.time) : "none";
}

TEST(Times, UsualSpellingsAreRead) {
  for (const char* line : {"2026-02-03T14:05:06Z x",
                           "2026-02-03T15:05:06+01:00 x",
                           "2026-02-03 14:05:06,000 x",
                           "2026/02/03 14:05:06 x",
                           "2026-02-03 09:05:06 -0500 x",
                           "[2026-02-03 14:05:06] x",
                           "20260203-14:5:6:0|x",
                           "Feb  3 14:05:06 h p: x",
                           "FEB 03 14:05:06 h p: x",
                           "[Tue Feb 03 14:05:06.000000 2026] x",
                           "03-Feb-2026 14:05:06.000 x",
                           "Tue, 03 Feb 2026 14:05:06 GMT x",
                           "Feb 03, 2026 2:05:06 PM x",
                           "1770127506 x",
                           "Tue  3 Feb 15:05:06 CET 2026 x",
                           "####<Feb 3, 2026 2:05:06 PM GMT> x",
                           R"({"created_at":"2026-02-03T14:05:06Z"})",
                           R"({"created_at":"2020-01-01T00:00:00Z","time":"2026-02-03T14:05:06Z"})",
                           "260203 140506 x",
                           "20260203T140506Z x",
                           "2026-02-03 15:05:06 CET x",
                           "2026-02-03 06:05:06 PST x",
                           "Tue Feb  3 23:05:06 JST 2026 x",
                           "2026-02-03 16:05:06 GMT+2 x",
                           "03.02.2026 14.05.06 x",
                           "February 3, 2026 14:05:06 x",
                           "3 février 2026 14:05:06 x",
                           "фев 03 14:05:06 h p: x",
                           "2026年2月3日 14:05:06 x",
                           "7,web,2026-02-03 14:05:06,x",
                           "2026-02-03 14:05:06 UTC-4410 x",
                           "1770127506000 x",
                           "1770127506000999 x",
                           "1770127506000999999 x",
                           "E0203 14:05:06.000000 1 a.cc:1] x",
                           "[02.03 14:05:06] x",
                           "INFO 2026-02-03 14:05:06 x",
                           "1:M 03 Feb 2026 14:05:06.000 * x",
                           R"({"ts":1770127506.0,"msg":"x"})",
                           "time=2026-02-03T14:05:06Z msg=x",
                           R"(::1 - - [03/Feb/2026:14:05:06 +0000] "GET / HTTP/1.1" 200 1)"}) {
    EXPECT_EQ(time_of(line), "2026-02-03T14:05:06.000Z") << line;
  }
}

TEST(Times, NumbersThatAreNoTimeAreLeftAlone) {
  for (const char* line :
       {"2026-13-45 10:00:00 x", "12345 x", "10.0.0.1 x", "99:99:99 x", "5551234567 called", "10:30 x",
        "17701275060009 x", "order 1770127506000999 paid", "2026-02-03 14:056 x"}) {
    EXPECT_EQ(time_of(line), "none") << line;
  }
}

TEST(Times, SecondsMayBeLeftOutAfterAWholeDate) {
  for (const char* line : {"2026-02-13 14:05 x", "[2026-02-13T15:05+01:00] x", "2026-02-13T14:05Z x",
                           "13/02/2026 14:05: x", "Feb 13, 2026 2:05 PM x"}) {
    EXPECT_EQ(time_of(line), "2026-02-13T14:05:00.000Z") << line;
    EXPECT_EQ(parse_message(line).message, "x") << line;
  }
  const Records records = read_all("2026-02-13T14:05 a\n2026-02-13T14:05:07.5 b\n2026-02-13T14:05,250,c\n");
  EXPECT_EQ(records.all.at(1).time.value() - records.all[0].time.value(), 7500ms);
  EXPECT_EQ(records.all.at(2).message, ",250,c");
}

TEST(Times, MissingYearIsRightAroundNewYear) {
  const Time midnight = std::chrono::sys_days(std::chrono::year(2027) / 1 / 1);
  EXPECT_THAT(time_of("Dec 31 23:59:59 h p: x", midnight + 1s), StartsWith("2026-12-31"));
  EXPECT_THAT(time_of("Jan  1 00:00:00 h p: x", midnight - 1s), StartsWith("2027-01-01"));
  EXPECT_THAT(time_of("Feb 29 00:00:00 h p: x", midnight), StartsWith("2024-02-29"));
}

std::vector<std::string> times_in(const std::string& log,
                                  const ReaderSettings& settings = {.timezone = "UTC"}) {
  std::vector<std::string> times;
  const Records records = read_all(log, settings);
  times.reserve(records.all.size());
  for (const OwnedRecord& record : records.all)
    times.push_back(format_time(record.time.value()).substr(0, 16));
  return times;
}

std::string_view time_problem_of(const std::string& log,
                                 const ReaderSettings& settings = {.timezone = "UTC"}) {
  Records records;
  Reader reader(settings, "test");
  reader.feed(log, kStart, records);
  reader.finish(kStart, records);
  const std::string_view problem = reader.take_counts().time_problem;
  reader.feed(log, kStart, records);
  EXPECT_EQ(reader.take_counts().time_problem, "");
  return problem;
}

TEST(Times, TheOrderOfADatesNumbersIsWorkedOut) {
  EXPECT_THAT(times_in("25/12/2024 10:00:00 a\n02/01/2025 10:00:00 b\n"),
              ElementsAre("2024-12-25T10:00", "2025-01-02T10:00"));
  EXPECT_THAT(times_in("12/25/2024 10:00:00 a\n02/01/2025 10:00:00 b\n"),
              ElementsAre("2024-12-25T10:00", "2025-02-01T10:00"));
  EXPECT_THAT(times_in("03/01/2026 10:00:00 written yesterday\n"), ElementsAre("2026-03-01T10:00"));
  EXPECT_THAT(times_in("25/06/09 10:00:00 a\n"), ElementsAre("2025-06-09T10:00"));
  EXPECT_THAT(times_in("04/05/2024 23:59:00 a\n04/06/2024 00:01:00 b\n"),
              ElementsAre(testing::_, "2024-04-06T00:01"));
  EXPECT_THAT(times_in("04/05/2024 10:00:00 a\n", {.timezone = "UTC", .date_order = DateOrder::month_first}),
              ElementsAre("2024-04-05T10:00"));
}

TEST(Times, AmbiguousDatesKeepTheirPace) {
  const Records records = read_all("01/02/2026 23:59:59 a\n02/02/2026 00:00:01 b\n");
  EXPECT_EQ(*records.all[1].time - *records.all[0].time, 2s);
}

TEST(Times, AGuessIsReportedOnceWithItsCause) {
  EXPECT_THAT(time_problem_of("04/05/2024 10:00:00 a\n"), HasSubstr("day or the month"));
  EXPECT_THAT(time_problem_of("10:00:00 a\n"), HasSubstr("no date"));
  EXPECT_THAT(time_problem_of("2024-04-05 10:00:00 CST a\n"), HasSubstr("several countries"));
  std::string unknown;
  for (int i = 0; i < 30; ++i) unknown += "day 96 of 2024, at 10:00 a\n";
  EXPECT_THAT(time_problem_of(unknown), HasSubstr("no spelling"));
  EXPECT_EQ(time_problem_of("25/05/2024 10:00:00 a\nno time\nMar  1 08:00:01 h p: 00:00:07 elapsed\n"), "");
  EXPECT_EQ(time_problem_of("2024-04-05 10:00:00 CST a\n", {.timezone = "Asia/Shanghai"}), "");
}

TEST(Times, TheRepeatedHourOfAutumnGoesForward) {
  EXPECT_THAT(
      times_in("2025-10-26 01:50:00 a\n2025-10-26 02:20:00 b\n2025-10-26 02:59:59 c\n2025-10-26 02:00:00 d\n"
               "2025-10-26 02:59:59 late\n2025-10-26 02:40:00 e\n2025-10-26 03:00:00 f\n",
               {.timezone = "Europe/Paris"}),
      ElementsAre("2025-10-25T23:50", "2025-10-26T00:20", "2025-10-26T00:59", "2025-10-26T01:00",
                  "2025-10-26T00:59", "2025-10-26T01:40", "2025-10-26T02:00"));
}

TEST(Times, ZoneComesFromTheSettings) {
  const Records records =
      read_all("2026-01-10 12:00:00 a\n2026-07-10 12:00:00 b\n", {.timezone = "Europe/Paris"});
  EXPECT_THAT(format_time(*records.all[0].time), HasSubstr("T11:00"));
  EXPECT_THAT(format_time(*records.all[1].time), HasSubstr("T10:00"));
}

struct Expected {
  std::string line, host, program, message;
  Level level = Level::unknown;
};

void expect_parses(const std::vector<Expected>& cases) {
  for (const Expected& expected : cases) {
    const OwnedRecord record = parse_message(expected.line);
    EXPECT_EQ(std::tie(record.host, record.program, record.message, record.level),
              std::tie(expected.host, expected.program, expected.message, expected.level))
        << expected.line;
  }
}

TEST(Syslog, HeadersOfRealSendersAreRead) {
  expect_parses({
      {"Mar 4 09:00:01 web1 cron[7]: job done", "web1", "cron", "job done"},
      {"<11>Mar  4 09:00:01 web1 app: no", "web1", "app", "no", Level::error},
      {"<12>Mar  4 09:00:01 app[3]: no host", "", "app", "no host", Level::warning},
      {"<12>Mar  4 09:00:01 python3: no pid", "", "python3", "no pid", Level::warning},
      {"<14> Mar 4 2026 09:00:01: fw tag: year", "fw", "tag", "year", Level::info},
      {"<14>2026-03-04T09:00:01Z esx hostd: iso", "esx", "hostd", "iso", Level::info},
      {"2026-03-04T09:00:01.1+00:00 web1 kernel: file", "web1", "kernel", "file"},
      {std::string("<11>only text\0", 14), "", "", "only text", Level::error},
      {"<10>1 2026-03-04T09:00:01Z h a 1 ID - \xEF\xBB\xBFmarked", "h", "a", "marked", Level::fatal},
      {"<14>1 - h a - - no dash", "h", "a", "no dash", Level::info},
      {"<14>1 - h a - - [not data] hi", "h", "a", "[not data] hi", Level::info},
      {"<999>not syslog", "", "", "<999>not syslog"},
  });
}

TEST(Syslog, StructuredDataIsUnescapedAndEndsWhereItShould) {
  EXPECT_EQ(parse_message(R"(<14>1 - h a - - [x@1 u="dom\\bob"][y@1 n="a\]b"] hi)").message,
            "hi\x1f u=dom\\bob n=a]b");
  EXPECT_EQ(parse_message(R"(<14>1 - h a - - [x@1 p="" q="yes"] hi)").message, "hi\x1f q=yes");
}

TEST(Syslog, TextLayoutsAreNotMistakenForIt) {
  expect_parses({{"2026-03-04T09:00:01Z ERROR db: down", "", "", "ERROR db: down"},
                 {"2026-03-04T09:00:01Z\tERROR\tdb\tgave up", "", "", "ERROR\tdb\tgave up"},
                 {"2026-03-04T09:00:01Z connection lost: retrying", "", "", "connection lost: retrying"}});
}

TEST(Fields, JsonDialectsAreRead) {
  expect_parses({
      {R"({"level":50,"time":1770127506000,"pid":1,"hostname":"h","msg":"pino"})", "h", "", "pino",
       Level::error},
      {R"({"name":"shop","hostname":"h","level":40,"msg":"bunyan","v":0})", "h", "shop", "bunyan",
       Level::warning},
      {R"({"level":"dpanic","logger":"db","caller":"a.go:1","msg":"zap","error":"eof"})", "", "db",
       "zap error: eof\x1f", Level::fatal},
      {R"({"log":{"level":"WARN"},"message":"ecs","host":{"name":"h"},"http":{"response":{"status_code":502}}})",
       "h", "", "ecs\x1f status_code=502", Level::warning},
      {R"({"PRIORITY":"3","_PID":"1","_HOSTNAME":"h","SYSLOG_IDENTIFIER":"sshd","MESSAGE":[104,105]})", "h",
       "sshd", "hi", Level::error},
      {R"(web-1  | {"level":"info","msg":"compose"})", "", "", "compose", Level::info},
      {R"(<14>Mar  4 09:00:01 h app: {"level":"error","msg":"nested"})", "h", "app", "nested", Level::error},
      {R"({"msg":"cut off)", "", "", R"({"msg":"cut off)"},
  });
}

TEST(Fields, LogfmtIsRead) {
  expect_parses({{R"(level=warn msg="slow query" took=12ms table=orders)", "", "",
                  "slow query\x1f table=orders", Level::warning},
                 {"level=warn port=22", "", "", "", Level::warning},
                 {"retries=3 and more prose", "", "", "retries=3 and more prose"}});
}

TEST(Fields, DeepJsonIsStillARecord) {
  std::string deep;
  for (int i = 0; i < 5000; ++i) deep += R"({"a":)";
  EXPECT_THAT(parse_message(deep + "1" + std::string(5000, '}')).text, EndsWith("}}"));
}

TEST(AccessLogs, OnlyMethodAndStatusAreScored) {
  const std::string client = "10.0.0.1 - bob [03/Feb/2026:14:05:06 +0000] ";
  expect_parses(
      {{client + R"("POST /a?q=\"x\" HTTP/1.1" 502 3 "-" "curl")", "", "", "method=POST status=502"},
       {client + R"("\x16\x03junk" 400 0)", "", "", "method=- status=400"}});
}

TEST(AccessLogs, AnAbsoluteUrlHasAPath) {
  EXPECT_EQ(path_of("https://lib.example:443/books/7?page=2"), "/books/7?page=2");
  EXPECT_EQ(path_of("http://lib.example?next=/a"), "/");
  EXPECT_EQ(path_of("/go?to=http://lib.example/a"), "/go?to=http://lib.example/a");
}

TEST(AccessLogs, ColumnsWithoutTheirHeaderAreStillInUtc) {
  const std::string line = "2026-03-01 00:00:00 10.0.0.2 GET /books - 443 - 192.0.2.4 Reader/2 - 200 0 0 9\n";
  EXPECT_EQ(read_all(line, {.timezone = "Asia/Tokyo"}).all.at(0).time, kStart - 24h);
}

TEST(AccessLogs, ProcessIdIsNoStatus) {
  const std::string line = R"(511 DEBUG api.requests Starting request: 192.0.2.4 "GET /shelf")";
  EXPECT_EQ(parse_message(line).message, line);
}

struct Taken : RecordConsumer {
  explicit Taken(std::string_view line) { Reader({}, "test").feed_message(line, kStart, *this); }

  void consume(const Record& record) override {
    title = title_of(record);
    for (const Field& field : record.fields) {
      fields +=
          fmt::format("{}={} ", field.key,
                      std::isnan(field.number) ? std::string(field.text) : fmt::to_string(field.number));
    }
  }

  std::string title;
  std::string fields;
};

const std::string kRequest =
    R"(::1 - - [03/Feb/2026:14:05:06 +0000] "GET /pay?card=1 HTTP/1.1" 502 7 "-" "a b")";

TEST(Fields, AreKeptInOrderUnderTheLogsOwnKeys) {
  EXPECT_EQ(Taken(R"({"level":"info","id":"a1","msg":"x","db":{"took":1.5},"n":[1,2]})").fields,
            "id=a1 db.took=1.5 n=1 n=2 ");
  EXPECT_EQ(Taken("level=info msg=x depth=7").fields, "depth=7 ");
  EXPECT_EQ(Taken(kRequest + " 0.250 rid=f3").fields,
            "client=::1 method=GET path=/pay?card=1 status=502 bytes=7 duration_s=0.250 rid=f3 ");
}

TEST(Fields, RolesComeFromTheUsualNamesInAnySpelling) {
  using enum Field::Role;
  for (const auto& [key, role] : {std::pair("StatusCode", status),
                                  {"http.response.status_code", status},
                                  {"REQUEST_METHOD", method},
                                  {"req.url", path},
                                  {"rt", duration},
                                  {"queueWaitMs", duration},
                                  {"body_bytes_sent", size},
                                  {"upstream_addr", upstream},
                                  {"items", other},
                                  {"", other}}) {
    EXPECT_EQ(role_of(key), role) << key;
  }
}

TEST(CustomFormat, GroupsMeanWhatKeysDo) {
  const std::string format = R"(~(?P<level>\w)~(?P<program>\w+)~(?P<time>\d+)~)";
  const Records records = read_all("~E~till~1770127506~drawer stuck\nanother line\n", {.format = format});
  const OwnedRecord& record = records.all.at(0);
  EXPECT_EQ(std::tie(record.level, record.program, record.message),
            std::tuple(Level::error, "till", "drawer stuck"));
  EXPECT_EQ(format_time(record.time.value()), "2026-02-03T14:05:06.000Z");
  EXPECT_EQ(records.all.at(1).message, "another line");
  EXPECT_EQ(format_problem(format), "");
  EXPECT_THAT(format_problem("(.*)"), HasSubstr("no named group"));
}

TEST(Titles, AreTheMessageWithItsError) {
  EXPECT_EQ(Taken(R"({"_PID":"1","MESSAGE":"sync failed\n at x","error":"eof","pool":"main"})").title,
            "sync failed error: eof");
  EXPECT_EQ(Taken(kRequest).title, "GET /pay 502");
  EXPECT_EQ(Taken("msg=served method=PUT path=/a status=500").title, "PUT /a 500 served");
}

}  // namespace
}  // namespace oddline
