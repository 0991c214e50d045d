#include "pipeline/text/redaction.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <fstream>
#include <random>

#include "pipeline/records/description.h"
#include "pipeline/terms/log_terms.h"
#include "pipeline/terms/shape.h"
#include "pipeline/text/pattern_set.h"
#include "pipeline/text/printable.h"
#include "tests/paths.h"
#include "tests/pipeline/harness.h"
#include "tests/pipeline/redaction/examples.h"

namespace oddline {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

std::string redacted(std::string text) {
  redact(text);
  return text;
}

std::string as_json(std::string text) {
  boost::replace_all(text, "\\", "\\\\");
  boost::replace_all(text, "\"", "\\\"");
  return fmt::format(R"({{"log":"{}"}})", text);
}

bool is_right(const RedactionExample& example) {
  const std::string shown = redacted(example.line);
  if (example.secrets.empty()) return shown == example.line;
  return !example.leaks_into(shown) && std::ranges::all_of(example.kept, [&](const std::string& part) {
    return boost::contains(shown, part);
  });
}

void expect_the_manuals_error_rates(const std::string& table) {
  struct Tally {
    int all = 0;
    int wrong = 0;
  };
  Tally to_hide;
  Tally to_keep;
  for (const RedactionExample& example : redaction_examples(table)) {
    std::string shown = redacted(example.line);
    EXPECT_NE(is_right(example), example.is_known_error) << example.line << '\n' << shown;
    EXPECT_FALSE(redact(shown)) << example.line << '\n' << shown;
    Tally& side = example.secrets.empty() ? to_keep : to_hide;
    ++side.all;
    side.wrong += example.is_known_error ? 1 : 0;
  }
  std::ifstream file(ODDLINE_SOURCE_DIR "/docs/formats.md");
  const std::string manual(std::istreambuf_iterator<char>(file), {});
  for (const Tally& side : {to_hide, to_keep}) {
    const std::string figure = fmt::format("| {} of {} (", side.wrong, side.all);
    EXPECT_TRUE(boost::contains(manual, figure)) << "the manual should say " << figure;
  }
}

TEST(Redaction, SecretsGoAndTheRestStays) { expect_the_manuals_error_rates("examples.txt"); }

TEST(Redaction, LinesThatTheRulesWereNotTunedOnFareAsTheManualSays) {
  expect_the_manuals_error_rates("fresh_examples.txt");
}

TEST(Redaction, SecretsMakeNoTerms) {
  for (const RedactionExample& example : redaction_examples()) {
    if (example.is_known_error) continue;
    const std::string terms = fmt::to_string(fmt::join(log_terms(example.line), " "));
    EXPECT_FALSE(example.leaks_into(terms)) << example.line << '\n' << terms;
  }
}

TEST(Redaction, SecretsGoAtAnyDepthOfJson) {
  for (const RedactionExample& example : redaction_examples()) {
    std::string text = example.line;
    for (int depth = 1; depth <= 3 && !example.is_known_error; ++depth) {
      text = as_json(text);
      EXPECT_FALSE(example.leaks_into(redacted(text))) << text << '\n' << redacted(text);
    }
  }
}

// A record's title and fields are put together anew, without some of the text that gave a secret away.
TEST(Redaction, SecretsAreInNoPartOfARecord) {
  struct Describer : RecordConsumer {
    void consume(const Record& record) override { text += Description(record, record.level).text(); }
    std::string text;
  };
  for (const RedactionExample& example : redaction_examples()) {
    if (example.is_known_error || boost::contains(example.line, "\n")) continue;
    Describer describer;
    Reader reader({.timezone = "UTC"}, "test");
    const bool is_json = example.line.starts_with("{\"");
    reader.feed(
        (is_json ? R"({"level":"error",)" + example.line.substr(1) : "level=error " + example.line) + '\n',
        kStart, describer);
    reader.finish(kStart, describer);
    EXPECT_FALSE(example.leaks_into(describer.text)) << example.line << '\n' << describer.text;
  }
}

TEST(Redaction, WhatIsSaidOfASecretIsScored) {
  for (const std::string label : {"signature", "token", "credentials", "secret", "password"}) {
    EXPECT_THAT(log_terms("verify " + label + ": FAILED"), Contains(HasSubstr("failed")));
    EXPECT_THAT(log_terms("verify " + label + "=invalid"), Contains(HasSubstr("invalid")));
    EXPECT_THAT(log_terms("cannot read " + label + ": vault sealed"), Contains(HasSubstr("vault")));
  }
}

TEST(Redaction, MessagesOfOneShapeLoseTheSameWords) {
  const auto shape_of = [](std::string text) {
    redact_words(text);
    Shape shape;
    shape.assign(text);
    return std::string(shape.text());
  };
  for (const char* form : {"failed to get token: {} Unauthorized", "cannot load secret: {}: bad certificate",
                           "password {} refused", "pin={}", "token: /etc/{}/a", "card {} declined"}) {
    for (const char* run : {"x509", "hunter2", "12345678", "4111111111111111"})
      EXPECT_EQ(shape_of(fmt::format(fmt::runtime(form), run)),
                shape_of(fmt::format(fmt::runtime(form), "401")));
  }
}

// The stored keys hold the names of the streams.
void expect_stored_nowhere(const std::string& secret, Harness& app) {
  app.restart();
  for (const auto& [key, value] : app.state.entries)
    EXPECT_FALSE(boost::icontains(std::get<std::string>(key) + value, secret)) << printable(value);
}

TEST(Redaction, AKeyedStreamIsNotNamedAfterASecret) {
  for (const auto& [key, member] : {std::pair{StreamKey::program, "program"}, {StreamKey::host, "host"}}) {
    for (const std::string value :
         {"ghp_hunterhunterhunterhunter", "XQKZVWJpxqzkvRHTBGwjfhdm", "token=hunter"}) {
      Harness app({.key = key});
      app.raw(fmt::format(R"({{"level":"error","msg":"cannot start","{}":"{}"}})", member, value));
      app.idle(1min);
      ASSERT_EQ(app.incidents().size(), 1);
      EXPECT_THAT(app.incidents().front().stream, HasSubstr("_redacted_"));
      expect_stored_nowhere(value.substr(value.size() - 6), app);
    }
  }
}

TEST(Redaction, ACommandLineInHexadecimalGoes) {
  EXPECT_EQ(redacted("proctitle=6D7973716C002D7068756E746572"), "proctitle=[redacted]");
  EXPECT_EQ(redacted(R"(argc=4 a0="sh" a1="-c" a2=6D79202D7078 a3_len=9000 a3[0]=612062)"),
            R"(argc=4 a0="sh" a1="-c" a2=[redacted] a3_len=9000 a3[0]=[redacted])");
  EXPECT_EQ(redacted("auid=1000 msg='cwd=\"/\" cmd=6D79202D7078 res=success'"),
            "auid=1000 msg='cwd=\"/\" cmd=[redacted] res=success'");
  EXPECT_EQ(redacted("tty auid=1000 data=68756E7465720D"), "tty auid=1000 data=[redacted]");
  const std::string call = "arch=c000003e syscall=9 a0=7ffd12345678 a1=200000 auid=1000";
  EXPECT_EQ(redacted(call), call);
}

TEST(Redaction, CutDoesNotExposeHalfASecret) {
  EXPECT_THAT(excerpt("dial postgres://bob:hunterhunter@db", 28), Not(HasSubstr("hunter")));
}

TEST(Redaction, TheSearchForLiteralsPassesOverNoMatch) {
  const PatternSet& patterns = secret_patterns();
  const std::vector<RedactionExample> examples = redaction_examples();
  for (int rule = 0; rule < patterns.size(); ++rule) {
    const RE2& pattern = patterns[rule];
    int matches = 0;
    for (const RedactionExample& example : examples) {
      if (example.secrets.empty()) continue;
      const std::string& line = example.line;
      for (const std::string& text :
           {line, boost::to_upper_copy(line), line.substr(0, line.rfind(example.secrets.back()) + 1)}) {
        if (!RE2::PartialMatch(text, pattern)) continue;
        ++matches;
        EXPECT_THAT(patterns.candidates(text), Contains(rule)) << text;
      }
    }
    EXPECT_GT(matches, 0) << "add an example for " << pattern.pattern();
  }
}

TEST(Redaction, APatternWithoutALiteralIsRefused) {
  EXPECT_THROW(PatternSet(std::array{"token", R"(\d{16})"}), std::invalid_argument);
}

class RandomTokens : public testing::Test {
 protected:
  static constexpr int kTrials = 2000;
  const std::string hex = "0123456789abcdef";
  const std::string lower = "abcdefghijklmnopqrstuvwxyz";
  const std::string letters = lower + boost::to_upper_copy(lower);
  const std::string base62 = letters + "0123456789";

  std::string draw(const std::string& alphabet, std::size_t size) {
    std::string token(size, ' ');
    for (char& c : token) c = alphabet[random_() % alphabet.size()];
    return token;
  }

  // The share of tokens, each put in place of "{}", of which no twelve characters in a row are left.
  double hidden(const std::string& alphabet, std::size_t size,
                const std::string& line = "refused {} at once") {
    constexpr std::size_t kTelling = 12;
    int count = 0;
    for (int i = 0; i < kTrials; ++i) {
      const std::string token = draw(alphabet, size);
      const std::string shown = redacted(boost::replace_first_copy(line, "{}", token));
      bool leaks = false;
      for (std::size_t at = 0; at + kTelling <= size; ++at)
        leaks = leaks || shown.find(token.substr(at, kTelling)) != std::string::npos;
      count += leaks ? 0 : 1;
    }
    return static_cast<double>(count) / kTrials;
  }

 private:
  std::mt19937 random_{1};
};

TEST_F(RandomTokens, GeneratedSecretsAreHiddenWithoutALabel) {
  EXPECT_GT(hidden(base62, 20), 0.94);
  EXPECT_GT(hidden(base62, 32), 0.99);
  EXPECT_GT(hidden(base62 + "+/", 40), 0.99);
  EXPECT_GT(hidden(base62 + "-_", 43), 0.99);
  EXPECT_GT(hidden(letters, 32), 0.98);
  EXPECT_GT(hidden(lower + "0123456789", 32), 0.95);
  EXPECT_GT(hidden(base62, 32, "invalid {}"), 0.99);
  EXPECT_EQ(redacted("GET /api/invites/q7XfKz2LwB9mTc4RvJ8hNd3Y/accept"),
            "GET /api/invites/[redacted]/accept");
}

TEST_F(RandomTokens, ALineOfAKeyIsHiddenByItself) {
  for (const char* line : {"{}", "Mar  4 10:00:00 web1 app[7]: {}", "#012{}#012"}) {
    EXPECT_GT(hidden(base62 + "+/", 64, line), 0.998) << line;
    EXPECT_GT(hidden(base62 + "+/", 70, line), 0.998) << line;
  }
  EXPECT_EQ(redacted("x7KqZ2vB9w=="), kRedacted);
  EXPECT_EQ(redacted("x7KqZ2vB9wQj"), kRedacted);
}

TEST_F(RandomTokens, ATokenOfLettersAloneMakesNoTerm) {
  EXPECT_THAT(log_terms("refused XQKZVWJpxqzkvRHTBGwjfhdm now"), Not(Contains(HasSubstr("xqkz"))));
}

TEST_F(RandomTokens, OfHexadecimalWithoutALabelOnlyTheStartIsShown) {
  for (const std::size_t size : {32, 40, 64, 128}) {
    for (const char* line : {"refused {} at once", "key-{}", "0x{}", "GET /v1/{}/items", R"({"k":"{}"})"})
      EXPECT_EQ(hidden(hex, size, line), 1) << line;
    EXPECT_EQ(hidden("0123456789ABCDEF", size), 1);
  }
  const std::string key = draw(hex, 64);
  const std::string line = "refused " + key + " at once";
  EXPECT_EQ(redacted(line), "refused " + key.substr(0, 8) + "[redacted] at once");
  EXPECT_EQ(redacted(redacted(line)), redacted(line));
  EXPECT_EQ(log_terms(redacted(line)), log_terms(line));
  for (const char* label : {"containerd://", "/docker/containers/", "docker-", "image ", "@sha256:"})
    EXPECT_EQ(redacted(label + key), label + key);
}

TEST_F(RandomTokens, IdsAndHashesStayReadable) {
  for (int i = 0; i < kTrials; ++i) {
    const std::string line = fmt::format(
        R"(commit {} trace 00-{}-{}-01 job {}-{}-4{}-a{}-{} checksum {} order 01{} pod web-{}-{} request_id={} )"
        R"("traceId": "{}" X-Request-ID: {} SHA256:{} req_{})",
        draw(hex, 40), draw(hex, 32), draw(hex, 16), draw(hex, 8), draw(hex, 4), draw(hex, 3), draw(hex, 3),
        draw(hex, 12), draw("0123456789ABCDEF", 64), draw("0123456789ABCDEFGHJKMNPQRSTVWXYZ", 24),
        draw(hex, 9), draw("bcdfghjklmnpqrstvwxz2456789", 5), draw(base62, 24), draw(base62, 32),
        draw(base62, 21), draw(base62, 43), draw(base62, 24));
    ASSERT_EQ(redacted(line), line);
  }
}

TEST_F(RandomTokens, NamesAndPathsStayReadable) {
  for (const std::string name :
       {"AbstractAutowireCapableBeanFactory", "XMLHttpRequestEventTargetV2", "getEC2InstanceIdForS3Bucket",
        "SSLv3_TLSv1_2HandshakeFailed", "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384", "ERR_HTTP2_PROTOCOL_ERROR",
        "/usr/lib/x86_64-linux-gnu/libQt5XcbQpa", "/tmp/tmpxQz7Kw/tmpJv9Xq2/image", "Http11NioProtocol",
        "Proxy$$EnhancerBySpringCGLIB$$5f3a9c1e", "OutOfMemoryError",
        "XXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXX", "2026-03-04T10-00-00Z_PostgreSQL15"}) {
    EXPECT_EQ(redacted(name), name);
    EXPECT_EQ(redacted("in " + name + " now"), "in " + name + " now");
  }
}

TEST(Printable, TerminalOnlyDisplaysIt) {
  EXPECT_EQ(printable("a\x1b]0;x\x07\n\u009bé"), "a\\u001b]0;x\\u0007\\n\\u009bé");
  EXPECT_EQ(printable_lines("a\r\n\tb\u2028"), "a\\u000d\n\tb\\u2028");
}

}  // namespace
}  // namespace oddline
