// Streams of Kubernetes workloads, which come and go.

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

TEST(Departure, AWorkloadWhosePodsAreGoneIsNoSilence) {
  EXPECT_THAT(silent_streams("shop/web/app"), testing::ElementsAre("shop/db/app"));
  EXPECT_THAT(silent_streams(""), testing::IsEmpty());
}

}  // namespace
}  // namespace oddline
