#include <fmt/core.h>
#include <rapidcheck.h>

#include <sstream>

#include "pipeline/records/container_path.h"
#include "tests/pipeline/harness.h"

namespace oddline {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using namespace std::string_literals;

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    const char low = static_cast<char>(unit & 0xFF);
    const char high = static_cast<char>(unit >> 8);
    bytes += big_endian ? std::string{high, low} : std::string{low, high};
  }
  return bytes;
}

TEST(Lines, SavedFormsGiveTheCleanFilesRecords) {
  const Records clean = read_all("one é\nĊਊ two\n");
  ASSERT_THAT(clean.texts(), ElementsAre("one é", "Ċਊ two"));
  for (const std::string& saved :
       {"one é\r\nĊਊ two\r\n"s, "\xEF\xBB\xBFone é\nĊਊ two"s, "\x1b[1;31mone\x1b[0m é\n\x1b[2KĊਊ two\n"s,
        utf16(u"\uFEFFone é\r\nĊਊ two\r\n", false), utf16(u"\uFEFFone é\nĊਊ two", true)}) {
    EXPECT_EQ(read_all(saved).all, clean.all) << saved;
  }
}

TEST(Lines, ByteOrderMarkDoesNotHideJson) {
  EXPECT_EQ(read_all("\xEF\xBB\xBF{\"msg\":\"a\"}\n").all.at(0).message, "a");
}

TEST(Lines, JunkThatStartsLikeAByteOrderMarkCostsNoNeighbour) {
  EXPECT_THAT(read_all("\xFF\xFEjunk\none\ntwo\n").texts(), ElementsAre(HasSubstr("junk"), "one", "two"));
}

TEST(Lines, BlankLinesKeepTheirNumbers) { EXPECT_EQ(read_all("a\n\n  \nb\n").all.at(1).line, 4); }

TEST(Lines, CarriageReturnsInTheFirstLineShiftNoNumber) {
  for (const std::string first : {"a\rb\rc\n", "a\rb\r\n", "a\r\n", "a\r\r\n"}) {
    EXPECT_EQ(read_all(first + "two\nthree\n").all.back().line, 3) << first;
  }
  EXPECT_EQ(read_all("one\rtwo\rthree\r").all.back().line, 3);
}

TEST(Lines, AHoleOfNulsCostsNoLine) {
  for (const std::size_t size : {8, 90, 100, 101, 4096}) {
    const std::string hole(size, '\0');
    const Records records =
        read_all(fmt::format("{0}one\nha{0}two\n{0}three\n", hole), {.max_line_bytes = 100});
    ASSERT_THAT(records.texts(), ElementsAre("one", "ha", "two", "three")) << size;
    EXPECT_EQ(records.all.back().line, 3);
  }
}

TEST(Lines, AReplayedFilesBannerHasItsFirstTime) {
  const auto first_time = [](const std::string& bytes) {
    Records records;
    Reader reader({.timezone = "UTC"}, "test");
    reader.look_ahead(bytes, kStart);
    reader.feed(bytes, kStart, records);
    return records.all.at(0).time;
  };
  EXPECT_EQ(first_time("banner\n2026-03-01T00:00:00Z ready\n"), kStart - 24h);
  EXPECT_EQ(first_time("banner\nready\n"), std::nullopt);
}

TEST(Lines, DeclaredEncodingIsDecoded) {
  EXPECT_THAT(read_all("caf\xE9\n", {.encoding = "latin1"}).texts(), ElementsAre("café"));
  EXPECT_THAT(read_all("\x93\xFA\x96\x7B\n", {.encoding = "shift_jis"}).texts(), ElementsAre("日本"));
}

TEST(Lines, UndeclaredEncodingIsCountedAndKept) {
  Records records;
  Reader reader({}, "test");
  reader.feed("caf\xE9 au lait\nfine\n", kStart, records);
  reader.finish(kStart, records);
  EXPECT_THAT(records.texts(), ElementsAre("caf\uFFFD au lait", "fine"));
  EXPECT_EQ(reader.take_counts().undecodable, 1);
}

TEST(Lines, OversizeLineIsCutOnceAndCostsNoNeighbour) {
  Records records;
  Reader reader({.max_line_bytes = 101}, "test");
  reader.feed("before\n", kStart, records);
  for (int i = 0; i < 1000; ++i) reader.feed("éééé", kStart, records);
  EXPECT_EQ(reader.unterminated_bytes(), 0);
  reader.feed("\nafter\n", kStart, records);
  reader.finish(kStart, records);
  ASSERT_THAT(records.texts(), ElementsAre("before", testing::SizeIs(100), "after"));
  const ReaderCounts counts = reader.take_counts();
  EXPECT_EQ(std::tie(counts.lines, counts.truncated, counts.undecodable), std::tuple(3, 1, 0));
}

TEST(Containers, DockerFragmentsAreJoined) {
  const Records records = read_all(R"({"log":"ab","stream":"stdout","time":"2026-03-02T00:00:01.5Z"}
{"log":"cd\n","stream":"stdout","time":"2026-03-02T00:00:01.5Z"}
)");
  ASSERT_THAT(records.texts(), ElementsAre("abcd"));
  EXPECT_EQ(records.all[0].time, kStart + 1500ms);
}

TEST(Containers, CriStreamsDoNotMix) {
  EXPECT_THAT(read_all("2026-03-02T00:00:00Z stdout P ab\n2026-03-02T00:00:00Z stderr F "
                       "oops\n2026-03-02T00:00:00Z stdout F cd\n")
                  .texts(),
              ElementsAre("oops", "abcd"));
}

TEST(Containers, CharacterSplitAcrossFragmentsSurvives) {
  EXPECT_THAT(
      read_all("2026-03-02T00:00:00Z stdout P \xE2\n2026-03-02T00:00:00Z stdout F \x82\xAC\n").texts(),
      ElementsAre("€"));
}

TEST(Containers, FragmentWithNoEndIsReleased) {
  EXPECT_THAT(read_all("2026-03-02T00:00:00Z stdout P half\n").texts(), ElementsAre("half"));
}

const std::string kJava = R"(2026-03-02 10:00:00 ERROR request failed
java.lang.IllegalStateException: pool closed
	at com.shop.Pool.take(Pool.java:12)
Caused by: java.io.IOException: broken pipe
	... 9 more)";
const std::string kPython = R"(2026-03-02 10:00:00 ERROR job failed
Traceback (most recent call last):
  File "job.py", line 3, in run
    load()
KeyError: 'id'
During handling of the above exception, another exception occurred:
Traceback (most recent call last):
  File "job.py", line 5, in run
RuntimeError: no id)";
const std::string kGo = R"(panic: runtime error: index out of range [5] with length 3
goroutine 1 [running]:
main.(*Shop).sell(0xc000010000, 0x5)
	/src/main.go:8 +0x1d
created by main.main in goroutine 1
	/src/main.go:20 +0x2f
exit status 2)";

TEST(Continuations, StackTracesAreOneRecord) {
  for (const std::string& trace : {kJava, kPython, kGo}) {
    EXPECT_THAT(read_all("all is well\n" + trace + "\nand again\n").texts(),
                ElementsAre("all is well", trace, "and again"));
  }
}

TEST(Continuations, UncaughtExceptionDoesNotJoinARoutineLine) {
  EXPECT_EQ(read_all("INFO started\nTraceback (most recent call last):\n  File \"a.py\"\nOSError: gone\n")
                .all.size(),
            2);
}

TEST(Continuations, PaddedHeadersStartRecords) {
  EXPECT_EQ(read_all("ERROR one\n INFO two\n 9:05:01 three\n").all.size(), 3);
}

TEST(Continuations, TimerReleasesTheLastRecord) {
  Records records;
  Reader reader({}, "test");
  reader.feed(kJava + '\n', kStart, records);
  reader.release_if_idle(kStart + 100ms, records);
  EXPECT_TRUE(records.all.empty());
  reader.release_if_idle(kStart + 1s, records);
  EXPECT_THAT(records.texts(), ElementsAre(kJava));
}

std::vector<std::string> texts_of_entries(const std::string& lines, const std::string& header = "") {
  Records records;
  Reader reader({}, "test");
  std::istringstream input(lines);
  for (std::string line; std::getline(input, line);) reader.feed_entry(header + line, kStart, records);
  reader.release_if_idle(kStart + 1s, records);
  return records.texts();
}

const std::string kPem =
    "-----BEGIN PRIVATE KEY-----\nMIIBVQIBADANBgkq\n9hkiG9w0+/==\n-----END PRIVATE KEY-----";

TEST(Continuations, LinesThatComeOneByOneAreJoined) {
  for (const std::string& block : {kJava, kPython, kGo, kPem}) {
    for (const std::string header : {"", "<14>Mar  2 10:00:00 web1 shop[7]: "}) {
      EXPECT_THAT(texts_of_entries("all is well\n" + block + "\nand again", header),
                  ElementsAre(header + "all is well", header + block, header + "and again"));
    }
  }
}

TEST(Continuations, EntriesWithoutAHeaderJoinTheOneThatHasIt) {
  const std::string header = "Mar  2 10:00:00 web1 shop[7]: ";
  const std::string later = '\n' + header + "and again\nall is well";
  for (const std::string& block : {kJava, kPython, kGo}) {
    EXPECT_THAT(texts_of_entries((header + block).append(later)),
                ElementsAre(header + block, header + "and again", "all is well"));
  }
}

TEST(Continuations, ARoutineEntryIsNotHeld) {
  Records records;
  Reader reader({}, "test");
  reader.feed_entry("all is well", kStart, records);
  EXPECT_EQ(records.all.size(), 1);
}

TEST(Continuations, AQuietWriterDoesNotHoldUpABusyOne) {
  Records records;
  Reader reader({}, "test");
  reader.feed("2026-03-02T00:00:00Z stderr F alone\n", kStart, records);
  for (int i = 0; i < 100; ++i) reader.feed("2026-03-02T00:00:00Z stdout F busy\n", kStart, records);
  ASSERT_EQ(records.all.size(), 100);
  EXPECT_EQ(records.all[0].text, "alone");
}

TEST(Continuations, APemBlockIsOneRecord) {
  const std::string block = "2026-03-02 10:00:00 bad key " + kPem;
  EXPECT_THAT(read_all(block + "\nnext\n").texts(), ElementsAre(block, "next"));
}

TEST(Lines, AJsonArrayMayBeLongerThanARecord) {
  std::string array;
  for (int i = 0; i < 100; ++i)
    array += (i == 0 ? "[" : ", ") + R"({"msg":"a \" } )"s + std::to_string(i) + "\"}";
  const Records records = read_all(array + "]\nafter\n", {.max_line_bytes = 100});
  ASSERT_EQ(records.all.size(), 101);
  EXPECT_EQ(records.all[99].message, "a \" } 99");
  EXPECT_EQ(records.all[100].line, 2);
}

TEST(Containers, ReplicasShareANameWhereverKubernetesCutsTheirs) {
  const std::string longest = "payments-reconciliation-and-settlements-forallregionsandallcurrencies";
  for (std::size_t length = 42; length <= 63; ++length) {
    const std::string workload = longest.substr(0, length - 1) + 'e';
    for (const std::string generated : {"-7d9f8b6c54-", "-5c6b9d4f7-", "-29123456-", "-"}) {
      const std::string pod = (workload + generated).substr(0, 58) + "x2kqz";
      EXPECT_EQ(container_of_path("/var/log/pods/prod_" + pod + "_" + std::string(32, 'a') + "/web/0.log"),
                "prod/" + workload.substr(0, 58) + "/web");
    }
  }
}

TEST(Containers, ReplicasAndRolloutsShareAName) {
  const std::string id(64, 'a');
  for (const std::string pod : {"till-api-7d9f8b6c54-x2kqz", "till-api-5c6b9d4f7-bn8wm", "till-api-0",
                                "till-api-q7zvp", "till-api-29123456-q7zvp", "till-api"}) {
    EXPECT_EQ(container_of_path(fmt::format("/var/log/containers/{}_prod_web-main-{}.log", pod, id)),
              "prod/till-api/web-main");
    EXPECT_EQ(
        container_of_path("/var/log/pods/prod_" + pod + "_" + id.substr(32) + "/web/3.log.20260301-080000"),
        "prod/till-api/web");
  }
  EXPECT_EQ(container_of_path("/var/log/my_own_app-1.log"), "");
  Records records;
  Reader({}, id + '/' + id + "-json.log").feed_message("up", kStart, records);
  EXPECT_EQ(records.all.at(0).container, id.substr(0, 12));
}

TEST(Resuming, HeldSecretsAreNotStored) {
  Records records;
  Reader reader({}, "test");
  reader.feed("login password=hunter\n", kStart, records);
  EXPECT_THAT(reader.save(), Not(HasSubstr("hunter")));
}

TEST(Resuming, AnyCutsAndRestartsGiveTheSameRecords) {
  const std::string text =
      "first\r\n" + kJava + "\n2026-03-02T00:00:00Z stdout P é\n2026-03-02T00:00:00Z stderr F b\n" +
      "2026-03-02T00:00:00Z stdout F c\n" + std::string(900, 'x') + "\n\n" + kPython + '\n' + kGo + "\nlast";
  const std::string wide = utf16(u"\uFEFFone\r\n two Ċ\r\n" + std::u16string(700, u'ਊ') + u"\nthree", false);
  EXPECT_TRUE(rc::check([&](bool use_wide) {
    const std::string& bytes = use_wide ? wide : text;
    const ReaderSettings settings{.timezone = "UTC", .max_line_bytes = 500};
    Records records;
    Reader reader(settings, "test");
    for (std::size_t offset = 0; offset < bytes.size();) {
      const std::string piece = bytes.substr(offset, *rc::gen::resize(100, rc::gen::inRange(1, 200)));
      reader.feed(piece, kStart, records);
      offset += piece.size();
      if (*rc::gen::resize(100, rc::gen::inRange(0, 6)) != 0) continue;
      offset -= reader.unterminated_bytes();
      const std::string saved = reader.save();
      reader = Reader(settings, "test");
      reader.restore(saved);
    }
    reader.finish(kStart, records);
    RC_ASSERT(records.texts() == read_all(bytes, settings).texts());
    RC_ASSERT(records.all.back().line == read_all(bytes, settings).all.back().line);
  }));
}

}  // namespace
}  // namespace oddline
