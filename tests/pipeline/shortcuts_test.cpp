// Each quick way of reading a line, held to the plain way. state_test.cpp does the same for the shape cache.

#include <fmt/format.h>
#include <hwy/targets.h>
#include <rapidcheck.h>
#include <re2/re2.h>

#include <boost/json.hpp>
#include <deque>
#include <map>
#include <set>

#include "pipeline/parse/continuation.h"
#include "pipeline/parse/timestamp.h"
#include "pipeline/terms/outlines.h"
#include "pipeline/terms/shape.h"
#include "pipeline/terms/variables.h"
#include "pipeline/text/cursor.h"
#include "pipeline/text/literal_set.h"
#include "pipeline/text/printable.h"
#include "pipeline/watches/rules.h"
#include "tests/pipeline/harness.h"

namespace oddline {
namespace {

using Pieces = std::vector<std::string>;

std::string any_text_of(const Pieces& pieces) {
  std::string text;
  for (const std::string& piece : *rc::gen::container<Pieces>(rc::gen::elementOf(pieces))) text += piece;
  return text;
}

const std::string& pick(std::mt19937& random, const Pieces& pieces) {
  return pieces[random() % pieces.size()];
}

// The definition, a byte at a time.
std::pair<std::string, std::vector<std::optional<int>>> plain_shape(const std::string& text) {
  std::string shape;
  std::vector<std::optional<int>> codes;
  for (auto at = text.begin(); at != text.end();) {
    const std::string run(at, std::max(std::find_if_not(at, text.end(), ascii::is_alnum), at + 1));
    const bool masked = run.size() >= kMaskBlock || std::any_of(run.begin(), run.end(), ascii::is_digit);
    const bool is_code = run.size() <= 5 && std::all_of(run.begin(), run.end(), ascii::is_digit);
    if (masked) codes.push_back(is_code ? std::optional(std::stoi(run)) : std::nullopt);
    shape += masked ? "0" : run;
    at += static_cast<std::ptrdiff_t>(run.size());
  }
  return {shape, codes};
}

TEST(Kernels, EveryInstructionSetAgreesWithThePlainDefinition) {
  const std::vector<std::string> pieces = {"a",
                                           "Z",
                                           "7",
                                           "502",
                                           " ",
                                           "-",
                                           "/",
                                           ":",
                                           "@",
                                           "[",
                                           "`",
                                           "{",
                                           "é",
                                           "\u00A0",
                                           "\u202F",
                                           "\t",
                                           "\n",
                                           std::string(1, '\0'),
                                           std::string(31, 'q'),
                                           std::string(63, 'x'),
                                           std::string(20, ' ')};
  const std::int64_t supported = hwy::SupportedTargets();
  for (std::int64_t left = supported; left != 0; left &= left - 1) {
    hwy::SetSupportedTargetsForTest(left);
    const ByteKernels kernels = choose_byte_kernels();
    EXPECT_TRUE(rc::check([&] {
      const std::string text = any_text_of(pieces);
      const std::vector<char> exact(text.begin(), text.end());  // A sanitizer sees any read past its end.
      const auto [expected, codes] = plain_shape(text);
      Shape shape;
      shape.assign({exact.data(), exact.size()}, kernels);
      RC_ASSERT(std::string(shape.text()) == expected);
      for (std::size_t i = 0; i < codes.size(); ++i)
        RC_ASSERT(shape.code(i).value_or(-1) == codes[i].value_or(-1));
      const auto special = std::find_if(
          text.begin(), text.end(), [](char c) { return c != '\t' && static_cast<signed char>(c) < ' '; });
      RC_ASSERT(kernels.plain_prefix_length({exact.data(), exact.size()}) ==
                static_cast<std::size_t>(special - text.begin()));
      const auto special_in_utf8 = std::ranges::find_if(text, [](char c) {
        return c == '\xC2' || c == '\xE2' || (c != '\t' && static_cast<unsigned char>(c) < ' ');
      });
      RC_ASSERT(kernels.plain_utf8_prefix_length({exact.data(), exact.size()}) ==
                static_cast<std::size_t>(special_in_utf8 - text.begin()));
      const ByteClasses classes = kernels.classify({exact.data(), exact.size()});
      for (std::size_t i = 0; i < kMaskBlock; ++i) {
        RC_ASSERT((classes.alnums >> i & 1U) == (i < text.size() && ascii::is_alnum(text[i])));
        RC_ASSERT((classes.capitals >> i & 1U) == (i < text.size() && ascii::is_upper(text[i])));
      }
      Shape labelled;
      const std::string with_label = fmt::format("{0} token1: x {0}", text);
      labelled.assign(with_label, kernels);
      RC_ASSERT(labelled.masked_labels() != 0U);
    })) << hwy::TargetName(left & -left);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Shortcuts, SixteenBytesAtOnceEndAWordWhereOneAtATimeDoes) {
  EXPECT_TRUE(rc::check([] {
    const std::string text =
        any_text_of({"a", "é", "hostname", std::string(15, 'x'), std::string(17, 'y'), ":", "["});
    const std::vector<char> exact(text.begin(), text.end());
    for (std::size_t start = 0; start < text.size(); ++start) {
      Cursor cursor({exact.data() + start, exact.size() - start});
      const std::string word(cursor.take_until_any<':', '['>());
      RC_ASSERT(word == text.substr(start, text.find_first_of(":[", start) - start));
      RC_ASSERT(cursor.rest().size() == text.size() - start - word.size());
    }
  }));
}

TEST(Shortcuts, ATimeIsReadAsIfNoneCameBeforeIt) {
  const Pieces minutes = {"2026-03-29 01:59:", "2026-03-29 03:00:", "2025-03-29T01:59:", "2026-02-30 01:59:",
                          "Mar 29 01:59:",     "Mar  4 01:59:",     "Sun Mar 29 01:59:", "E0329 01:59:",
                          "Feb 29 01:59:",     "20260329-1:59:",    "17747495",          "no time "};
  const Pieces endings = {"07",    "07.5",    "07,123456", "7:25", "07Z", "07 +0200",
                          "07 PM", "07 2024", "07 2025",   "61",   "x"};
  std::mt19937 random(1);
  TimestampParser used("Europe/Paris");
  int read = 0;
  for (int i = 0; i < 20'000; ++i) {
    const std::string minute = pick(random, minutes);
    for (int same_minute = 0; same_minute < 3; ++same_minute) {
      const std::string text = minute + pick(random, endings);
      const Time now = kStart + std::chrono::days(random() % 4 == 0 ? 40 : 0);
      const auto expected = TimestampParser("Europe/Paris").parse(text, now);
      const auto actual = used.parse(text, now);
      ASSERT_EQ(actual.has_value(), expected.has_value()) << text;
      if (!expected) continue;
      ++read;
      ASSERT_EQ(std::tie(actual->time, actual->length, actual->style),
                std::tie(expected->time, expected->length, expected->style))
          << text;
    }
  }
  EXPECT_GT(read, 20'000);
}

TEST(Shortcuts, ManyLinesAreCleanedAsEachIsAlone) {
  struct Texts final : RecordConsumer {
    void consume(const Record& record) override { all.emplace_back(record.text); }
    Pieces all;
  };
  EXPECT_TRUE(rc::check([] {
    Pieces pieces = {"\n1 ",   "\n2 ",   "\n", "\r\n",   "word", "запрос", "订单，",
                     "\u00A0", "\u202F", "—",  "\uFEFF", "#012", "\x1b[0m"};
    if (*rc::gen::arbitrary<bool>()) pieces.insert(pieces.end(), {"\xD0", "\xFF"});
    const std::string bytes = "0 é\n" + any_text_of(pieces);
    const auto read = [&](std::size_t piece) {
      Texts texts;
      Reader reader({}, "test");
      for (std::size_t at = 0; at < bytes.size(); at += piece)
        reader.feed(bytes.substr(at, piece), kStart, texts);
      reader.finish(kStart, texts);
      return std::pair(texts.all, reader.take_counts().undecodable);
    };
    RC_ASSERT(read(bytes.size()) == read(1));
  }));
}

TEST(Shortcuts, AStringIsEscapedAsBoostJsonDoesIt) {
  Pieces pieces = {"é", "\u00A0", "—", std::string(500, 'x')};
  for (int byte = 0; byte < 128; ++byte) pieces.emplace_back(1, static_cast<char>(byte));
  EXPECT_TRUE(rc::check([&] {
    const std::string text = any_text_of(pieces);
    std::string json;
    append_json_string(json, text);
    RC_ASSERT(json == boost::json::serialize(boost::json::value(text)));
  }));
}

TEST(Shortcuts, AMeasurementIsReadToTheLastBit) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20'000; ++i) {
    std::string text = std::to_string(random() >> random() % 64);
    if (i % 4 != 0) text.insert(random() % (text.size() + 1), ".");
    EXPECT_EQ(quantity_of({.text = text}).value().value, std::stod(text)) << text;
  }
}

TEST(Shortcuts, ALiteralIsFoundWhereverItStands) {
  const Pieces pieces = {"ab", "abc", "Abc", "cab@", "`", "went away", "WENT", "é", " ", "x"};
  EXPECT_TRUE(rc::check([&] {
    const auto lowered = [](std::string text) {
      std::ranges::transform(text, text.begin(), ascii::to_lower);
      return text;
    };
    const std::string text = any_text_of(pieces);
    const auto shortest = *rc::gen::inRange<std::size_t>(LiteralSet::kShortest, 30);
    Pieces literals = {std::string(shortest, 'x')};
    for (std::size_t at = 0; at + shortest <= text.size(); at += *rc::gen::inRange(1, 40))
      literals.push_back(lowered(text.substr(at, shortest + at % 3)));
    std::multiset<std::pair<std::size_t, int>> expected;
    for (int i = 0; i < std::ssize(literals); ++i) {
      for (std::size_t at = 0; (at = lowered(text).find(literals[i], at)) != text.npos; ++at)
        expected.emplace(at, i);
    }
    std::multiset<std::pair<std::size_t, int>> found;
    const std::vector<char> exact(text.begin(), text.end());
    LiteralSet(literals).search({exact.data(), exact.size()}, [&](std::size_t at, int literal) {
      found.emplace(at, literal);
      return false;
    });
    RC_ASSERT(found == expected);
  }));
}

TEST(Shortcuts, RulesAnswerAsEachWouldAlone) {
  const Pieces patterns = {"replica (stalled|went away)",
                           "(?i)disk full",
                           R"(\b5\d\d\b)",
                           "^GET /health",
                           "(?i)ошибка",
                           "kill.*pid",
                           "db1",
                           "away$",
                           "x?"};
  const Pieces pieces = {"replica ", "stalled", "went away", "DISK ",       "di\u017Fk ", "dis\u212A ",
                         "full",     "503",     " ",         "GET /health", "ОШИБКА",     "kill",
                         "pid",      "db1",     "db2",       "\n"};
  std::mt19937 random(1);
  int matches = 0;
  for (int round = 0; round < 100; ++round) {
    Pieces chosen(1 + random() % 4);
    for (std::string& pattern : chosen) pattern = pick(random, patterns);
    const std::deque<RE2> each(chosen.begin(), chosen.end());
    const Rules rules(chosen);
    for (int i = 0; i < 200; ++i) {
      std::string text;
      for (auto left = random() % 6; left > 0; --left) text += pick(random, pieces);
      const auto first =
          std::ranges::find_if(each, [&](const RE2& one) { return RE2::PartialMatch(text, one); });
      const std::string* match = rules.match(text);
      ASSERT_EQ(match != nullptr ? *match : "", first != each.end() ? first->pattern() : "") << text;
      matches += match != nullptr ? 1 : 0;
    }
  }
  EXPECT_GT(matches, 2000);
}

TEST(Shortcuts, AShapeThatFitsAnOutlineHasTheTokenizersTokens) {
  const Pieces fillers = {"alice",
                          "Bob",
                          "mary-ann",
                          "o'n",
                          "no",
                          "ERROR",
                          "error",
                          "Info",
                          "failed",
                          "disk-error-17",
                          "status",
                          "code",
                          "jan",
                          "ms",
                          "redacted",
                          "token",
                          "password",
                          "curl",
                          "level",
                          "x",
                          "7",
                          "0",
                          "503",
                          "ab",
                          "deadbeef",
                          "web1",
                          "/a/b",
                          "/a/b,c",
                          "//h",
                          "/",
                          "a/b",
                          "a.b",
                          "a.b.Thing",
                          "a@b.example",
                          "HTTP/1.1",
                          "GET",
                          "GET /a",
                          "responded",
                          "responded 503",
                          "http",
                          "fe80::ab",
                          "имя",
                          "/путь",
                          "qZxWkJvPqXzKwQjVxZpKqWz",
                          "/k/qZxWkJvPqXzKwQjVxZpKqWz-tail",
                          "at",
                          "-p"};
  const Pieces gaps = {" ",  " ",   " ",  " ",  "=",  ": ", ":  ", ":",  "'",
                       " '", "=\"", " [", "] ", ", ", ".",  "\t",  "\n", "\x1f"};
  const auto bare = [](const auto& tokens) {
    std::vector<std::tuple<Token::Kind, bool, std::uint64_t>> parts;
    parts.reserve(tokens.size());
    for (const BareToken& token : tokens) parts.emplace_back(token.kind, token.failure, token.hash);
    return parts;
  };
  std::mt19937 random(1);
  Tokenizer tokenizer;
  TokenizedRecord tokenized;
  std::vector<BareToken> filled;
  Shape shape;
  int fitted = 0;
  for (int round = 0; round < 5000; ++round) {
    Pieces parts(1 + random() % 11);
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = pick(random, i % 2 == 0 ? fillers : gaps);
    const Level level = round % 2 == 0 ? Level::unknown : Level::info;
    const std::string first = fmt::to_string(fmt::join(parts, ""));
    Outlines outlines;
    shape.assign(first);
    outlines.learn(0, shape, {.message = first, .level = level}, {});
    for (int i = 0; i < 60; ++i) {
      Pieces changed = parts;
      changed[random() % parts.size() / 2 * 2] = pick(random, fillers);
      const std::string message = fmt::to_string(fmt::join(changed, ""));
      shape.assign(message);
      if (!outlines.fill(0, shape, filled)) continue;
      ++fitted;
      tokenizer.tokenize({.message = message, .level = level}, tokenized);
      ASSERT_EQ(bare(filled), bare(tokenized.tokens)) << first << " and " << message;
    }
  }
  EXPECT_GT(fitted, 20'000);
}

TEST(Shortcuts, AMaskedLabelStillTellsASecretFromAWord) {
  const Pieces labels = {
      "token1: ", "user1: ", "tokens1: ", "db2password=", "db2username=", "mysql8 -p", "psql15 -p"};
  for (const std::string& first : labels) {
    for (const std::string& second : labels) {
      const auto patterns = [&](bool shortcuts) {
        Harness app({.shortcuts = shortcuts});
        for (int i = 0; i < 6; ++i) app.log("login " + (i < 3 ? first : second) + "ghost");
        std::map<std::string, std::uint64_t> counts;
        for (const PatternReport& each : app.stream().patterns({.limit = 10}))
          counts[each.pattern] = each.count;
        return counts;
      };
      EXPECT_EQ(patterns(true), patterns(false)) << first << second;
    }
  }
}

TEST(Shortcuts, ALineThatStandsAloneIsInNoTrace) {
  for (std::string line : {"\tat a.B.c(B.java:1)", "Caused by: java.io.IOException",
                           "java.io.IOException: full", "Traceback (most recent call last):",
                           "panic: nil map", "fatal error: out of memory", "goroutine 1 [running]:"}) {
    for (int first = 0; first < 256; ++first) {
      line.front() = static_cast<char>(first);
      if (!stands_alone(line)) continue;
      Trace trace = Trace::none;
      EXPECT_FALSE(continues("ERROR request failed", line, trace)) << line;
      EXPECT_EQ(trace_started_by(line), Trace::none) << line;
    }
  }
}

}  // namespace
}  // namespace oddline
