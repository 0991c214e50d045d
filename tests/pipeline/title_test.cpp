#include "pipeline/incidents/title.h"

#include "pipeline/incidents/blame.h"
#include "tests/pipeline/harness.h"

namespace oddline {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::string title_in(const std::string& text) {
  const OwnedRecord read = read_all(text + '\n').all.at(0);
  return title_for({.text = read.text, .message = read.message});
}

TEST(Title, HasNoTimeLevelProcessIdOrUuid) {
  EXPECT_EQ(title_in("ERROR 2026-03-02 10:00:01,250 till.http 4711 Checkout failed"), "Checkout failed");
  EXPECT_EQ(title_in("2026/03/02 10:00:01 [error] 812#812: *77 upstream timed out"), "upstream timed out");
  EXPECT_EQ(title_in("2026-03-02 10:00:01.250 UTC [812] till@shop FATAL:  too many clients"),
            "too many clients");
  EXPECT_EQ(title_in("E0302 10:00:01.250000   48113 till.go:88] lease lost"), "lease lost");
  EXPECT_EQ(title_in("ERROR Task pack[0c1f6a52-7d1e-4c58-9a0b-3f2e1d4c5b6a] gave up"), "Task pack gave up");
  EXPECT_EQ(title_in("[0c1f6a52-7d1e-4c58-9a0b-3f2e1d4c5b6a] KeyError (no isbn)"), "KeyError (no isbn)");
}

TEST(Title, KeepsWordsAndNumbersThatSaySomething) {
  EXPECT_EQ(title_in("WARN 12 of 40 replicas are behind"), "12 of 40 replicas are behind");
  EXPECT_EQ(title_in("Fatal error in module tax"), "Fatal error in module tax");
}

TEST(Title, OfATraceLeadsWithItsLastException) {
  EXPECT_EQ(title_in("2026-03-02 10:00:01 ERROR Checkout failed\nTraceback (most recent call last):\n"
                     "  File \"till.py\", line 4, in pay\n    total(cart)\nKeyError: 'currency'"),
            "KeyError: 'currency' (Checkout failed)");
  EXPECT_EQ(title_in("2026-03-02 10:00:01 ERROR Checkout failed\ncom.till.PayException: no\n\tat "
                     "com.till.A.b(A.java:3)\n"
                     "Caused by: java.net.ConnectException: Connection refused\n\tat com.till.C.d(C.java:9)"),
            "ConnectException: Connection refused (Checkout failed)");
}

TEST(Blame, FindsThePeerThatALineNames) {
  EXPECT_THAT(blamed_in("dial tcp 10.0.0.5:5432: connection refused"), ElementsAre("10.0.0.5:5432"));
  EXPECT_THAT(blamed_in("server at '10.0.0.5', port 5432 failed"), ElementsAre("10.0.0.5:5432"));
  EXPECT_THAT(blamed_in("read tcp 10.0.0.2:51000->10.0.0.5:2380: timeout"), ElementsAre("10.0.0.5:2380"));
  EXPECT_THAT(blamed_in("lookup ledger.shop.svc: no such host"), ElementsAre("ledger.shop.svc"));
  EXPECT_THAT(blamed_in("Connect call failed ('10.0.0.5', 4222)"), ElementsAre("10.0.0.5:4222"));
  EXPECT_THAT(blamed_in("giving up: ledger is unreachable"), ElementsAre("ledger"));
  EXPECT_THAT(blamed_in("panic at till.go:412 at 10:00:01"), IsEmpty());
}

}  // namespace
}  // namespace oddline
