// Keyed streams, such as those of Kubernetes workloads, come and go.

#include <fmt/core.h>

#include <set>

#include "tests/pipeline/harness.h"

namespace oddline {
namespace {

// The streams that are reported when two workloads stop writing, and the pods of `removed` are removed.
std::vector<std::string> silent_streams(const std::string& removed) {
  Harness h({.key = StreamKey::container});
  std::vector<Reader> pods;
  for (const std::string pod : {"web", "db"})
    pods.emplace_back(ReaderSettings{},
                      "/var/log/pods/shop_" + pod + "-0_" + std::string(32, 'a') + "/app/0.log");
  for (int second = 0; second < 4000; ++second) {
    h.now += 1s;
    for (Reader& pod : pods)
      pod.feed_message(format_time(h.now) + " " + h.routine_message(), h.now, h.pipeline->input(Role::live));
  }
  h.idle(5s);
  h.pipeline->depart(removed);
  h.idle(10min);
  h.restart();
  h.idle(10min);
  for (Reader& pod : pods)
    pod.feed_message(format_time(h.now) + " " + h.routine_message(), h.now, h.pipeline->input(Role::live));
  std::set<std::string> streams;
  for (const Incident& incident : h.incidents())
    streams.insert(incident.stream.substr(incident.stream.find('/') + 1));
  return {streams.begin(), streams.end()};
}

TEST(KeyedStreams, NoneIsAddedOnceTheyCannotFitTheirMemory) {
  constexpr std::size_t kLimit = 1 << 20;
  Harness h({.key = StreamKey::program});
  h.pipeline->limit_memory(kLimit);
  for (int key = 0; key < 400; ++key) {
    for (int record = 0; record < 20; ++record)
      h.raw(R"({"program": "p)" + std::to_string(key) + R"(", "msg": ")" + h.routine_message() + "\"}");
    h.pipeline->limit_memory(kLimit);
  }
  EXPECT_LT(h.pipeline->memory_bytes() - h.stream().status().memory_bytes, kLimit * 5 / 4);
  EXPECT_GT(h.stream().status().records, 0) << "the further keys' records are still watched";
}

TEST(KeyedStreams, AnEpisodesEndIsItsLastEventWhicheverStreamEndsIt) {
  const std::string failure = "FATAL cannot append to journal: no space left on device";
  for (const auto& order : {std::array{1, 2}, std::array{2, 1}}) {
    Harness h({.key = StreamKey::program});
    for (const std::string program : {"db", "api"}) h.log(fmt::format("web1 {}[7]: {}", program, failure));
    h.idle(1s);
    for (const int stream : order) h.pipeline->streams().at(stream)->add_mark({.texts = {failure}});
    const std::vector<IncidentEvent> events = h.pipeline->take_events();
    ASSERT_EQ(events.size(), 2);
    EXPECT_FALSE(events[0].incident.episode.resolved);
    EXPECT_TRUE(events[1].incident.episode.resolved);
  }
}

TEST(Departure, AWorkloadWhosePodsAreGoneIsNoSilence) {
  EXPECT_THAT(silent_streams("shop/web/app"), testing::ElementsAre("shop/db/app"));
  EXPECT_THAT(silent_streams(""), testing::IsEmpty());
}

}  // namespace
}  // namespace oddline
