#include "pipeline/text/redaction.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <random>

#include "pipeline/terms/log_terms.h"
#include "pipeline/text/pattern_set.h"
#include "pipeline/text/printable.h"

namespace oddline {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

// Each holds the secret "hunter", in some letter case, and then the word "next".
const std::vector<std::string> kLeaks{
    "password=hunter next",
    "DB_PASSWORD: hunter next",
    R"({"api_key":"hunter two","a":"next"})",
    R"({\"token\":\"hunter\"} next)",
    "postgres://bob:hunter@db/x next",
    "https://hunterhunterhunterhunter@errors.example/7 next",
    "Authorization: Basic hunter next",
    "sent Bearer hunterhunterhunter next",
    "run --password hunter next",
    "GET /a?sig=hunter&next",
    "MYSQL_PWD=hunter next",
    R"(password: ["hunter"] next)",
    "password=b'hunter' next",
    R"("token": {"value":"hunter"} next)",
    R"({"name": "DB_PASSWORD", "value": "hunter"} next)",
    "password=ab&hunter next",
    "token=hunter&next=1",
    "mysql://u:ab/hunter@h/db next",
    "u:hunter@tcp(db:1)/x next",
    "('password', 'hunter') next",
    "ALTER USER a PASSWORD 'hunter' next",
    "Cookie: a=hunter; b=hunter next",
    "key ghp_hunterhunterhunterhunter next",
    "jwt eyJhunterhunter.hunter.hunter next",
    "secret_key_base: hunter MASTER_KEY=hunter next",
    "[password] => hunter next",
    R"({"pwd":"hunter"} next)",
    "to=%2Fin%3Fpassword%3Dhunter%21hunter%26next",
    "%7B%22token%22%3A%22hunter%22%2Cnext",
    "&quot;password&quot;:&quot;hunter&amp;hunter&quot; next",
    "CREATE USER a IDENTIFIED WITH ed25519 BY 'hunter' next",
    R"(CREATE USER a IDENTIFIED BY "hunter" next)",
    "[0 127.0.0.1:5] \"AUTH\" \"ann\" \"hunter\"\nnext",
    R"({"msg":"a password\u003dhunter next"})",
    R"({"msg":"{\u0022token\u0022:\u0022hunter hunter\u0022} next"})",
    R"({"msg":"\u003cpassword\u003ehunter\u003c/password\u003e next"})",
    R"({"clientSecret":"hunter hunter","PASSWORD":"hunter hunter","a":"next"})",
    R"({"level":"error","apiKey":"hunter hunter","msg":"next"})",
    R"(level=error password="hunter hunter" msg=next)",
    // Keys
    "-----BEGIN RSA PRIVATE KEY-----\nhunter\n-----END RSA PRIVATE KEY----- next",
    "-----BEGIN PGP PRIVATE KEY BLOCK-----#012hunter#012-----END PGP PRIVATE KEY BLOCK----- next",
    "hunter\n-----END PRIVATE KEY----- next",
    // XML
    "<password>hunter</password> next",
    R"(<s:Password Type="http://example.org/a#Text">hunter</s:Password> next)",
    "<Token>\n  <secret encrypted='no'>\n hunter\n</secret> next",
    "<password><![CDATA[a<hunter]]></password> next",
    R"(<add key="SmtpPassword" value="hunter"/> next)",
    R"(<property name="db.password">hunter</property> next)",
    "<name>fs.secret</name> <value>hunter</value> next",
    // Commands
    R"(argc=4 a0="sshpass" a1="-p" a2="hunter" a3="next")",
    R"(argc=4 a0="curl" a1="-u" a2="ann:hunter" a3="next")",
    "proctitle=6D7973716C002D7068756E746572 token=hunter next",
    "7z a -phunter next",
    "zip -P hunter next",
    "snmpwalk -v2c -c hunter next",
    "openssl enc -k hunter next",
    "curl --oauth2-bearer hunter next",
    "mysqladmin -u root password hunter next",
    "htpasswd -bc users ann hunter next",
    "rabbitmqctl add_user ann hunter next",
    "sqlplus -S ann/hunter@next",
    "jdbc:oracle:thin:ann/hunter@next",
    "curl -sS -u ann:hunter next",
    "curl -su 'ann:one hunter' -U proxy:hunter next",
    "curl --user=ann:hunter next",
    R"(msg="curl -u \"ann:hunter\" next")",
    "Command '['curl', '-u', 'ann:one hunter', 'next']' returned 7",
    "/usr/bin/mysqldump -P 3306 -phunter next",
    "mariadb -p'one hunter' next",
    R"(["mysql","-uroot","-pone hunter","next"])",
    "sshpass -p hunter ssh next",
    "sshpass -p'one hunter' ssh next",
    "['sshpass', '-p', 'one hunter', 'next']",
    R"({"cmd":"[\"sshpass\",\"-p\",\"hunter\",\"next\"]"})",
    "['pg_tool', '--password', 'hunter', 'next']",
    "docker login -u ann -p hunter next",
    "redis-cli -h cache -a hunter next",
    "ldapsearch -x -w hunter next",
    "sqlcmd -U sa -P hunter next",
    "smbclient -U ann%hunter next",
    "lftp -u ann,hunter next",
    "keytool -storepass hunter next",
    "echo hunter | sudo -S next",
    R"(net use Z: \\files\share hunter /user:ann next)",
    R"(NET  USE \\files\share /USER:corp\ann "one hunter" next)",
    R"("C:\Windows\net.exe" use * "\\files\my share" /persistent:no hunter next)",
    "net user ann hunter /add next",
    "schtasks /create /ru ann /rp hunter next",
    R"(PsExec64.exe \\host -u ann -p hunter next)",
    "ConvertTo-SecureString -String 'one hunter' -AsPlainText next",
    // Queries and forms
    "GET /callback?code=4/hunter&next",
    R"(/callback?state=a\u0026code=hunter\u0026next)",
    "/callback?state=a&amp;code=hunter&amp;next",
    "to=%2Fcallback%3Fcode%3Dhunter%26next",
    "/verify?otp=hunter&next",
    R"({"code_verifier":"hunter","a":"next"})",
    "SAMLResponse=hunter&next=1",
    // Paths of URLs
    "https://hooks.slack.com/services/T1/B2/hunter next",
    R"(https:\/\/hooks.slack.com\/workflows\/T1\/hunter next)",
    "https://chat.example/hooks/hunterhunterhunterhunter: next",
    "https://discord.com/api/webhooks/123/hunter-hunterhunterhunterhunter_hunter next",
    "https://flows.example/webhook/hunter00-0000-4000-8000-00000000000a next",
    "https://api.telegram.org/bot42:hunter/next",
    "https://hc-ping.com/hunterhunterhunter/next",
    // Newlines as rsyslog and JSON write them
    "keys:#012AKIAHUNTERHUNTER0000 next",
    "got#012eyJhunterhunter.hunter.hunter next",
    R"(got\neyJhunterhunter.hunter.hunter next)",
    "Authorization: Basic hunter#015#012Cookie: a=hunter next",
    "token=hunter#012pass: hunter next",
    "sent#012Bearer hunterhunterhunter next",
    "ran:#012sshpass -p hunter next",
};

std::string redacted(std::string text) {
  redact(text);
  return text;
}

TEST(Redaction, SecretsGoAndTheRestStays) {
  for (const std::string& line : kLeaks) {
    std::string text = redacted(line);
    EXPECT_THAT(boost::to_lower_copy(text), testing::AllOf(Not(HasSubstr("hunter")), HasSubstr("next")));
    EXPECT_FALSE(redact(text)) << text;
    EXPECT_THAT(log_terms(line), Not(Contains(HasSubstr("hunter"))));
  }
}

TEST(Redaction, SecretsGoAtAnyDepthOfJson) {
  for (std::string text : kLeaks) {
    for (int depth = 1; depth <= 3; ++depth) {
      boost::replace_all(text, "\\", "\\\\");
      boost::replace_all(text, "\"", "\\\"");
      text = fmt::format(R"({{"log":"{}"}})", text);
      EXPECT_THAT(boost::to_lower_copy(redacted(text)), Not(HasSubstr("hunter")));
    }
  }
}

TEST(Redaction, TalkOfSecretsIsNotOne) {
  for (const std::string text : {"Failed password for root",
                                 "token refresh failed",
                                 "bypass=true",
                                 "PWD=/home/bob",
                                 "http://host:80/a@b",
                                 "mysql -u root -p shop",
                                 "mysqld --port=3306 --pid-file=a",
                                 "ssh -p 22 host",
                                 "curl -u ann https://a:81/",
                                 "POST /webhooks/payment_intent_succeeded",
                                 "<password required='yes'/> is missing",
                                 "<UsernameToken>\n<name>ann</name>",
                                 R"({"PWD":"/home/bob"})",
                                 R"(net use Z: \\files\share /delete)",
                                 R"(net use \\files\share * /user:ann)",
                                 "net user ann /domain",
                                 "the subnet user was removed",
                                 "exit code=3",
                                 "gzip -P a",
                                 "disk-usage-above-the-threshold"}) {
    EXPECT_EQ(redacted(text), text);
  }
  EXPECT_EQ(redacted("sshpass -p hunter ssh -p 2222 host"), "sshpass -p [redacted] ssh -p 2222 host");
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
  std::vector<int> matches(patterns.size());
  for (const std::string& leak : kLeaks) {
    for (const std::string& text :
         {leak, boost::to_upper_copy(leak), leak.substr(0, leak.rfind("hunter") + 1)}) {
      for (int rule = 0; rule < patterns.size(); ++rule) {
        if (!RE2::PartialMatch(text, patterns[rule])) continue;
        ++matches[rule];
        EXPECT_THAT(patterns.candidates(text), Contains(rule)) << text;
      }
    }
  }
  EXPECT_THAT(matches, testing::Each(testing::Gt(0))) << "add a leak for the rule that never matched";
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
