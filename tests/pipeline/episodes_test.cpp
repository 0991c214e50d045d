#include "pipeline/incidents/episodes.h"

#include <set>

#include "tests/pipeline/harness.h"

namespace oddline {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;
using testing::StartsWith;

// A database and an application, whose incidents form episodes together.
struct TwoStreams : testing::Test {
  TwoStreams() {
    const auto episodes = std::make_shared<Episodes>();
    db.pipeline = std::make_unique<Pipeline>("db", db.settings, UntimedRecords::arrival, episodes);
    app.pipeline = std::make_unique<Pipeline>("app", app.settings, UntimedRecords::arrival, episodes);
    db.log("INFO listening on 10.0.0.5:5432", 0s);
    pass(20min);
  }

  // The application logs `failure`, if there is one, each second.
  void pass(Duration span, const std::string& failure = "") {
    for (const Time end = app.now + span; app.now < end;) {
      db.routine(1);
      app.routine(1);
      if (!failure.empty()) app.log(failure, 0s);
    }
  }

  std::set<std::string> episode_ids() {
    std::set<std::string> ids;
    for (Harness* each : {&db, &app}) {
      for (const Incident& incident : each->incidents()) {
        if (incident.severity != Severity::info) ids.insert(incident.episode_id());
      }
    }
    return ids;
  }

  Harness db;
  Harness app;
};

const std::string kCorrupt = "FATAL write-ahead log is corrupted, cannot continue";
const std::string kTimedOut = "ERROR call to the tax service timed out after 3000 ms";
const std::string kRefused = "ERROR cannot connect to 10.0.0.5:5432: connection refused";

TEST_F(TwoStreams, OneOutageIsOneEpisodeWithItsCauseFirstAndEndsOnRecovery) {
  app.log(kRefused, 0s);
  db.log(kCorrupt, 0s);
  pass(41s, kRefused);
  EXPECT_THAT(episode_ids(), SizeIs(1));
  const Episode episode = db.incidents().at(0).episode;
  EXPECT_THAT(episode.headline, StartsWith("db: "));
  EXPECT_THAT(episode.headline, testing::ContainsRegex("cannot continue. Then app: .*connection refused"));
  EXPECT_THAT(episode.why, HasSubstr("outage"));
  EXPECT_THAT(episode.streams, ElementsAre("db", "app"));
  pass(2min);
  ASSERT_TRUE(db.incidents().at(0).resolved && app.incidents().at(0).resolved);
  EXPECT_NE(db.incidents()[0].episode.resolved, app.incidents()[0].episode.resolved);
}

TEST_F(TwoStreams, AnotherFailureAfterALullIsAnotherEpisodeWhileTheFirstGoesOn) {
  pass(4min, kTimedOut);
  db.log("ERROR deadlock detected", 0s);
  EXPECT_THAT(episode_ids(), SizeIs(2));
  EXPECT_THAT(db.incidents().at(0).episode.headline, HasSubstr("deadlock"));
}

TEST_F(TwoStreams, LateFailureThatNamesTheSameAddressJoins) {
  pass(4min, kRefused);
  db.log("ERROR could not bind 10.0.0.5:5432", 0s);
  EXPECT_THAT(episode_ids(), SizeIs(1));
  EXPECT_THAT(db.sent().at(0).incident.episode.news, HasSubstr("could not bind"));
}

TEST_F(TwoStreams, AnEarlierTicketDoesNotTakeAPartOfAnOutageForASecondPage) {
  app.log(kRefused, 0s);
  pass(75s);
  for (int second = 0; second < 60; ++second) {
    db.log("ERROR could not extend the table's file: write failed", 0s);
    pass(1s, kRefused);
  }
  std::set<std::string> pages;
  for (Harness* each : {&db, &app}) {
    for (const IncidentEvent& event : each->sent()) {
      if (event.incident.episode.severity == Severity::critical) pages.insert(event.incident.episode.id);
    }
  }
  EXPECT_THAT(pages, SizeIs(1));
}

TEST_F(TwoStreams, ARareLineThatComesWithAnOutageIsPartOfItWhateverItsWords) {
  const std::string odd = "WARN invalid token from client, request rejected";
  for (int second = 0; second < 20; ++second) {
    db.log(odd, 0s);
    pass(1s, kTimedOut);
  }
  EXPECT_THAT(app.incidents().at(0).episode.streams, ElementsAre("app", "db"));
  EXPECT_THAT(episode_ids(), SizeIs(1));
}

TEST_F(TwoStreams, TheEverydayRecordsOfALineDoNotKeepItsPageOpen) {
  const auto everyday = [&](int times) {
    for (int time = 0; time < times; ++time) {
      pass(100s);
      app.log(kTimedOut, 0s);
    }
  };
  everyday(60);
  pass(3min, kTimedOut);
  ASSERT_EQ(app.incidents().back().severity, Severity::critical);
  const std::string page = app.incidents().back().id;
  everyday(6);
  for (const Incident& incident : app.incidents()) EXPECT_TRUE(incident.id != page || incident.resolved);
}

TEST_F(TwoStreams, AStragglerDoesNotTieTheNextOutageToTheLast) {
  pass(1min, kTimedOut);
  pass(50s);
  app.log(kTimedOut, 0s);
  pass(70s);
  EXPECT_TRUE(app.incidents().at(0).resolved);
}

TEST_F(TwoStreams, AFloodThatPausesIsOneEpisode) {
  for (int round = 0; round < 3; ++round) {
    pass(1min, kTimedOut);
    pass(70s);
  }
  EXPECT_THAT(episode_ids(), SizeIs(1));
}

TEST_F(TwoStreams, ALongOutageMayHaveALongerLull) {
  pass(15min, kTimedOut);
  pass(150s);
  pass(2min, kTimedOut);
  EXPECT_THAT(episode_ids(), SizeIs(1));
  pass(11min);
  EXPECT_TRUE(app.incidents().at(0).episode.resolved);
}

TEST_F(TwoStreams, EarlierWarningIsNotTakenForTheCause) {
  app.log("WARN could not refresh the exchange rates: request timed out", 0s);
  pass(20s);
  db.log(kCorrupt, 0s);
  EXPECT_THAT(db.incidents().at(0).episode.headline, testing::ContainsRegex("^db: .*corrupted.* app: "));
}

TEST_F(TwoStreams, StreamThatTheFailuresNameIsTheCulpritThoughItWroteNothing) {
  pass(30s, kRefused);
  const Episode episode = app.incidents().at(0).episode;
  EXPECT_THAT(episode.headline, StartsWith("db fails app: cannot connect to 10.0.0.5:5432"));
  EXPECT_THAT(episode.streams, ElementsAre("db", "app"));
  EXPECT_EQ(episode.cause, "10.0.0.5:5432");
}

TEST_F(TwoStreams, CulpritsLastWordsAreShown) {
  db.log("INFO received shutdown request", 0s);
  for (int i = 0; i < 12; ++i) app.log(kRefused);
  EXPECT_THAT(app.incidents().at(0).episode.headline,
              StartsWith("db said \"received shutdown request\", and fails app: "));
}

TEST_F(TwoStreams, TwoSignsThatAgreePageSoonerThanOne) {
  pass(8s, kTimedOut);
  ASSERT_EQ(app.incidents().at(0).episode.severity, Severity::warning);
  for (int i = 0; i < 7; ++i) db.log("ERROR could not send data to the standby: connection reset");
  EXPECT_EQ(db.incidents().at(0).severity, Severity::critical);
  EXPECT_THAT(db.incidents().at(0).episode.verdict, HasSubstr("agree"));
}

TEST_F(TwoStreams, ReplicaKnowsWhatIsEverydayInAnother) {
  db.log(kTimedOut, 0s);
  pass(20min);
  app.log(kTimedOut, 0s);
  EXPECT_EQ(db.incidents().at(0).severity, Severity::warning);
  EXPECT_EQ(app.incidents().at(0).severity, Severity::info);
}

TEST_F(TwoStreams, LateErrorBeatsManyEarlierWarnings) {
  for (const char* what : {"exchange rates", "avatar cache", "search index", "geo table", "feature flags",
                           "tax table", "price list", "mail templates", "holiday list"})
    app.log(std::string("WARN could not refresh the ") + what + ": request timed out, retrying");
  app.log("ERROR java.lang.IllegalStateException: the ledger is closed");
  EXPECT_THAT(app.incidents().at(0).episode.headline, HasSubstr("IllegalStateException"));
}

TEST_F(TwoStreams, FailureThatBeganDuringAMuteIsNewsWhenThatEnds) {
  app.log(kTimedOut, 0s);
  app.stream().mute_until(app.now + 10s);
  pass(15s, kCorrupt);
  const Episode episode = app.sent().back().incident.episode;
  EXPECT_EQ(episode.severity, Severity::critical);
  EXPECT_THAT(episode.headline, HasSubstr("corrupted"));
}

TEST_F(TwoStreams, HarmlessNewLineIsPartOfNoEpisode) {
  pass(20s, kRefused);
  db.log("INFO vacuum removed dead tuples from table orders", 0s);
  ASSERT_THAT(db.incidents(), SizeIs(1));
  EXPECT_EQ(db.incidents()[0].severity, Severity::info);
  EXPECT_EQ(db.incidents()[0].episode.id, "");
}

}  // namespace
}  // namespace oddline
