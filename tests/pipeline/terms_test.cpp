#include "pipeline/terms/log_terms.h"
#include "pipeline/text/printable.h"
#include "pipeline/text/redaction.h"
#include "tests/pipeline/harness.h"

namespace oddline {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

std::vector<std::string> words(const std::string& line) {
  std::vector<std::string> terms = log_terms(line);
  std::erase_if(terms, [](const std::string& term) { return term.find(' ') != std::string::npos; });
  return terms;
}

TEST(Terms, AreWordsAndPairs) {
  EXPECT_THAT(log_terms("Disk 3 is Full"), ElementsAre("disk", "is", "full", "disk *", "* is", "is full"));
}

TEST(Terms, VariablePartsAreMasked) {
  for (const char* part :
       {"42", "0x7ffd", "10.0.0.1:80", "fe80::1ff:fe23", "aa:bb:0c:dd:ee:ff", "/var/log/app.log",
        "https://shop.example/a?b=c", "db.example.org", "bob@example.org",
        "550e8400-abcd-41d4-a716-446655440000", "4.5 MB", "Tue Feb 3", "C:\\Users\\bob", "ffffffff"}) {
    EXPECT_THAT(words(std::string("got ") + part + " here"), ElementsAre("got", "here")) << part;
  }
}

TEST(Terms, CodesAndLevelsAreFieldValues) {
  EXPECT_THAT(words("[error] exit status 137"), ElementsAre("level=error", "exit", "status", "status=137"));
  EXPECT_THAT(words(R"("GET /a HTTP/1.1" 503 12)"), Contains("status=503"));
  EXPECT_THAT(words("an error in prose"), Not(Contains("level=error")));
}

TEST(Terms, FramesOfATraceAreLeftOut) {
  EXPECT_THAT(words("ERROR oops\njava.io.IOException: gone\n\tat com.shop.Pool.takeOne(Pool.java:1)"),
              ElementsAre("level=error", "oops", "ioexception", "gone"));
}

TEST(Terms, AnyLanguageIsSegmentedAndFolded) {
  EXPECT_THAT(words("数据同步失败"), IsSupersetOf({"同步", "失败"}));
  EXPECT_THAT(words("ذخیره‌سازی ۱۲۳ فایل"), ElementsAre("ذخیره‌سازی", "فایل"));
  EXPECT_EQ(words("ÉCHEC Straße"), words("échec STRASSE"));
}

TEST(Redaction, SecretsGoAndTheRestStays) {
  for (const char* line : {"password=hunter next",
                           "DB_PASSWORD: hunter next",
                           R"({"api_key":"hunter two","a":"next"})",
                           R"({\"token\":\"hunter\"} next)",
                           "postgres://bob:hunter@db/x next",
                           "Authorization: Basic hunter next",
                           "sent Bearer hunterhunterhunter next",
                           "run --password hunter next",
                           "GET /a?sig=hunter&next",
                           R"(password: ["hunter"] next)",
                           "password=b'hunter' next",
                           R"("token": {"value":"hunter"} next)",
                           "password=ab&hunter next",
                           "token=hunter&next=1",
                           "mysql://u:ab/hunter@h/db next",
                           "u:hunter@tcp(db:1)/x next",
                           "<password>hunter</password> next",
                           "('password', 'hunter') next",
                           "ALTER USER a PASSWORD 'hunter' next",
                           "Cookie: a=hunter; b=hunter next",
                           "key ghp_hunterhunterhunterhunter next",
                           "jwt eyJhunterhunter.hunter.hunter next",
                           "-----BEGIN RSA PRIVATE KEY-----\nhunter\n-----END RSA PRIVATE KEY----- next"}) {
    std::string text = line;
    EXPECT_TRUE(redact(text)) << line;
    EXPECT_THAT(text, testing::AllOf(Not(HasSubstr("hunter")), HasSubstr("next")));
    EXPECT_FALSE(redact(text)) << text;
    EXPECT_THAT(log_terms(line), Not(Contains(HasSubstr("hunter"))));
  }
}

TEST(Redaction, TalkOfSecretsIsNotOne) {
  for (std::string text : {"Failed password for root", "token refresh failed", "bypass=true", "PWD=/home/bob",
                           "http://host:80/a@b"}) {
    EXPECT_FALSE(redact(text)) << text;
  }
}

TEST(Redaction, CutDoesNotExposeHalfASecret) {
  EXPECT_THAT(excerpt("dial postgres://bob:hunterhunter@db", 28), Not(HasSubstr("hunter")));
}

TEST(Printable, TerminalOnlyDisplaysIt) {
  EXPECT_EQ(printable("a\x1b]0;x\x07\n\u009bé"), "a\\u001b]0;x\\u0007\\n\\u009bé");
}

}  // namespace
}  // namespace oddline
