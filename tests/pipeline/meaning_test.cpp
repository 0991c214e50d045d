#include "pipeline/meaning/meaning.h"

#include "pipeline/terms/meaning_terms.h"
#include "pipeline/terms/text_tokenizer.h"
#include "tests/pipeline/harness.h"

namespace oddline {
namespace {

using testing::Contains;
using testing::Not;

Sense sense_of(const std::string& line) { return meaning_of(TextTokenizer().tokenize(line)).sense; }
std::vector<std::string> terms_of(const std::string& line) {
  return meaning_terms(TextTokenizer().tokenize(line));
}

void expect_all(Sense sense, std::initializer_list<const char*> lines) {
  for (const char* line : lines) EXPECT_EQ(sense_of(line), sense) << line;
}

TEST(Meaning, LostFunctionOrDataIsAnOutage) {
  expect_all(Sense::outage, {"ERROR could not extend ledger segment 7: No space left on device",
                             "Out of memory: Killed process 4410 (ledgerd)",
                             "FATAL index page 88 is corrupted, refusing to start",
                             "ERROR lost quorum, the ledger accepts no more writes"});
}

TEST(Meaning, OneOperationOfOursIsAFailure) {
  expect_all(Sense::failure, {"ERROR call to the tax service timed out after 3000 ms",
                              "WARN could not reach 10.2.0.9:6379: connection refused, retrying",
                              "ERROR TLS handshake with rates.example failed: certificate has expired",
                              "INFO recap for web4: ok=12 changed=3 failed=1",
                              "INFO query for shop.example A answered SERVFAIL in 2 ms"});
}

TEST(Meaning, ProbesAndTheWordsThatStrangersChoseAreAnOutsiders) {
  expect_all(Sense::outsider, {"Invalid user panic from 203.0.113.4 port 50211",
                               "Failed password for invalid user crash from 203.0.113.4 port 50212 ssh2",
                               "ERROR client 203.0.113.9 sent an invalid request line",
                               "WARN login failed for ada: wrong password"});
}

TEST(Meaning, AlarmingWordsAloneAreHarmless) {
  expect_all(Sense::harmless,
             {"INFO nightly import done. Rows: 5120, Errors: 0", "INFO schema migrated without errors",
              "Snapshot writer terminated with success", "INFO recap for web4: ok=12 changed=3 failed=0",
              "INFO customer 88 searched for \"fatal error disk corrupted\"",
              "INFO loaded setting on_error_retry=true", "Received SIGTERM, shutting down gracefully",
              "Reached target System Reboot."});
}

TEST(Meaning, StateThatTurnsRedIsTroubleAndOneThatTurnsGreenIsNot) {
  EXPECT_GE(sense_of("INFO search cluster status changed from GREEN to RED"), Sense::failure);
  EXPECT_EQ(sense_of("INFO search cluster status changed from RED to GREEN"), Sense::harmless);
}

TEST(Meaning, TermsSplitNamesAndHideWhatARoutineLineQuotes) {
  EXPECT_THAT(terms_of("ERROR java.lang.OutOfMemoryError"),
              testing::IsSupersetOf({"memory", "of memor", "level=error"}));
  EXPECT_THAT(terms_of("INFO found \"corrupted\""), Not(Contains("corrupted")));
  EXPECT_THAT(terms_of("INFO sync ended error=\"corrupted\""), Contains("corrupted"));
  EXPECT_THAT(terms_of("INFO done errors=0"), Not(Contains("errors")));
  EXPECT_THAT(terms_of("INFO done errors=31"), Contains("errors"));
}

TEST(Meaning, FindingShowsTheTermsThatMadeItGraveAndTheyAddUp) {
  Harness app;
  app.routine(600);
  app.log("ERROR could not extend ledger segment 7: No space left on device");
  const MeaningEvidence meaning = app.incidents().at(0).lead().meaning.value_or(MeaningEvidence());
  EXPECT_EQ(meaning.sense, "outage");
  EXPECT_THAT(meaning.terms, Contains(testing::Field(&TermContribution::term, testing::HasSubstr("space"))));
  double sum = meaning.bias + meaning.rest;
  for (const TermContribution& term : meaning.terms) sum += term.contribution;
  EXPECT_NEAR(sum, meaning.score, 1e-9);
}

}  // namespace
}  // namespace oddline
