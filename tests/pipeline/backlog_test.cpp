#include <set>

#include "pipeline/incidents/episodes.h"
#include "tests/pipeline/harness.h"

// Streams that read the same hour of the past, one after the other.
namespace oddline {
namespace {

using testing::Each;
using testing::SizeIs;

struct Backlog : testing::TestWithParam<Duration> {
  // The parameter is how far the database's times are off.
  Backlog() {
    const auto episodes = std::make_shared<Episodes>();
    db.pipeline = std::make_unique<Pipeline>("db", db.settings, UntimedRecords::arrival, episodes);
    app.pipeline = std::make_unique<Pipeline>("app", app.settings, UntimedRecords::arrival, episodes);
    db.now += GetParam();
    for (int second = 0; second < 1200; ++second) {
      db.arrival = app.now + 1s;
      db.routine(1);
      app.routine(1);
    }
    db.arrival = app.arrival = app.now + 1h;
  }

  static void read_hour(Harness& stream, const std::string& failure) {
    stream.pipeline->interrupt();
    for (int second = 0; second < 3600; ++second) {
      stream.routine(1);
      if (second % 1800 >= 300 && second % 1800 < 360) stream.log(failure, 0s);
    }
  }

  std::vector<Incident> failures() {
    std::vector<Incident> all = db.incidents();
    std::ranges::copy(app.incidents(), std::back_inserter(all));
    std::erase_if(all, [](const Incident& incident) { return incident.severity == Severity::info; });
    return all;
  }

  Harness db;
  Harness app;
};

TEST_P(Backlog, EachOutageIsOneEpisodeAndEndsOnceAllHaveCaughtUp) {
  read_hour(app, "ERROR cannot connect to db:5432: connection refused");
  read_hour(db, "FATAL could not write to file: no space left on device");
  std::map<std::string, std::set<std::string>> streams_by_episode;
  for (const Incident& incident : failures())
    streams_by_episode[incident.episode_id()].insert(incident.stream);
  EXPECT_THAT(streams_by_episode, SizeIs(2));
  EXPECT_THAT(streams_by_episode, Each(testing::Pair(testing::_, SizeIs(2))));

  for (Harness* stream : {&db, &app}) stream->pipeline->tick(app.now + 5s);
  EXPECT_THAT(failures(), Each(testing::Field(&Incident::resolved, true)));
  EXPECT_EQ(std::ranges::count_if(failures(), [](const Incident& one) { return one.episode.resolved; }), 2);
}

INSTANTIATE_TEST_SUITE_P(Zones, Backlog, testing::Values(Duration(), Duration(-2h), Duration(330min)));

}  // namespace
}  // namespace oddline
