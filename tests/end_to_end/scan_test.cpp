#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <cstdlib>

#include "tests/end_to_end/harness.h"

namespace oddline {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string kFullDisk = "ERROR cannot append to journal: no space left on device\n";

struct Scan : testing::Test {
  Scan() { folder.write("app.log", routine_lines(600) + kFullDisk + routine_lines(10)); }

  static boost::json::object only_alert(const Outcome& outcome) {
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return boost::json::parse(outcome.out).as_object();
  }

  TempFolder folder;
  const std::string log = folder / "app.log";
};

TEST_F(Scan, PrintsEachIncidentOnceWithItsLine) {
  const boost::json::object alert = only_alert(run_oddline({"scan", "--json", log}));
  EXPECT_EQ(alert.at("line"), 601);
  EXPECT_EQ(alert.at("kind"), "unusual");
  EXPECT_THAT(run_oddline({"scan", log}).out, HasSubstr("app.log:601: first time seen"));
}

TEST_F(Scan, PrintsPagesBeforeTicketsAndEndsWithTheirCount) {
  std::string text;
  for (int minute = 0; minute < 20 * 60; ++minute) {
    const std::string stamp = fmt::format("2026-03-04T{:02}:{:02}:00Z ", minute / 60, minute % 60);
    text += stamp + "INFO request served\n";
    if (minute == 8 * 60) text += stamp + "WARN request to billing failed: timeout\n";
    if (minute == 16 * 60) text += stamp + "FATAL out of memory: killed process 915\n";
  }
  const std::string out = run_oddline({"scan", folder.write("shop.log", text)}).out;
  EXPECT_THAT(out, testing::ContainsRegex("^PAGE  shop[^\n]*out of memory.*\nTICKET  shop[^\n]*billing"));
  EXPECT_THAT(out, testing::EndsWith("\n1 page and 1 ticket in 20 hours\n"));
  EXPECT_THAT(run_oddline({"scan", "--since", "2026-03-04T12:00:00Z", folder / "shop.log"}).out,
              testing::EndsWith("\n1 page and 0 tickets in 8 hours\n"));
}

TEST_F(Scan, PipesAndCompressedFilesGiveTheSameIncident) {
  const boost::json::value id = only_alert(run_oddline({"scan", "--json", log})).at("id");
  EXPECT_EQ(only_alert(run_oddline({"scan", "--json"}, folder.read("app.log"))).at("id"), id);
  for (const std::string packer : {"gzip", "zstd -q", "xz", "bzip2"}) {
    ASSERT_EQ(std::system((packer + " -c <" + log + " >" + log + ".packed").c_str()), 0);
    EXPECT_EQ(only_alert(run_oddline({"scan", "--json", log + ".packed"})).at("id"), id);
    folder.write("short", folder.read("app.log.packed").substr(0, 200));
    EXPECT_EQ(run_oddline({"scan", folder / "short"}).status, 2) << packer;
  }
}

// Each file is many blocks long, so most of it is parsed on the second thread.
TEST_F(Scan, DatedFilesAreMergedByTime) {
  constexpr int kFiles = 3;
  constexpr int kLines = 30'000;
  std::array<std::string, kFiles> texts;
  for (int i = 0; i < kLines; ++i) {
    texts.at(i % kFiles) += fmt::format("2026-03-04T{:02}:{:02}:{:02}Z ", i / 3600, i / 60 % 60, i % 60) +
                            (i == kLines - 2 ? kFullDisk : fmt::format("INFO request {} served\n", i));
  }
  for (int i = 0; i < kFiles; ++i) folder.write(fmt::format("{}.log", i), texts.at(i));
  const Outcome outcome =
      run_oddline({"scan", "--json", folder / "2.log", folder / "0.log", folder / "1.log"});
  const boost::json::object alert = only_alert(outcome);
  EXPECT_EQ(alert.at("line"), kLines / kFiles);
  EXPECT_THAT(serialize(alert.at("before")),
              testing::ContainsRegex("29995 served.*29996 served.*29997 served"));
  EXPECT_THAT(serialize(alert.at("after")), HasSubstr("29999 served"));
}

TEST_F(Scan, BaselineSaysWhatIsNormal) {
  folder.write("healthy.log", routine_lines(50));
  EXPECT_EQ(
      only_alert(run_oddline({"scan", "--json", "--baseline", folder / "healthy.log"}, kFullDisk)).at("line"),
      1);
  EXPECT_EQ(run_oddline({"scan", "--json", "--baseline", log, "-"}, kFullDisk).out, "");
}

TEST_F(Scan, ExitStatusTellsErrorsFromAnomalies) {
  EXPECT_EQ(run_oddline({"scan", "--fail-on-anomaly", log}).status, 1);
  EXPECT_EQ(run_oddline({"scan", "--fail-on-anomaly", "--ignore", "journal", log}).status, 0);
  EXPECT_EQ(run_oddline({"scan"}, "").status, 0);
  const Outcome missing = run_oddline({"scan", folder / "missing.log"});
  EXPECT_EQ(missing.status, 2);
  EXPECT_THAT(missing.err, HasSubstr("missing.log: No such file"));
}

TEST_F(Scan, SaysWhenItCouldNotJudgeOrDecode) {
  const Outcome outcome = run_oddline({"scan"}, "caf\xE9 ouvert\n");
  EXPECT_THAT(outcome.err, HasSubstr("--baseline"));
  EXPECT_THAT(outcome.err, HasSubstr("--encoding"));
}

TEST_F(Scan, LogTextCannotSteerTheTerminal) {
  const Outcome outcome =
      run_oddline({"scan", "--baseline", log}, "FATAL title \x1b]0;x\x07 hijacked\r everything\n");
  EXPECT_THAT(outcome.out, HasSubstr("hijacked"));
  EXPECT_THAT(outcome.out, Not(testing::ContainsRegex("[\x1b\x07\r]")));
}

}  // namespace
}  // namespace oddline
