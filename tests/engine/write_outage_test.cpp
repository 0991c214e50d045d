#include "daemon/engine/write_outage.h"

#include <future>

#include "tests/storage/store_fixture.h"

namespace oddline {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class WriteOutageTest : public StoreTest {
 protected:
  WriteOutageTest() { committer.observe(outage); }
  ~WriteOutageTest() override { committer.stop(); }

  // Returns once its first attempt is over. `stored` follows when one works.
  void submit(std::vector<RoutedEvent> events) {
    Changes changes("app");
    changes.events = std::move(events);
    committer.submit({.changes = std::move(changes),
                      .replies = {[this](bool) { attempted.set_value(); }},
                      .on_attempt = [this](bool durable) {
                        if (durable) stored.set_value();
                      }});
    attempted.get_future().wait();
  }

  std::promise<void> attempted;
  std::promise<void> stored;
  Committer committer{*store, limits, [] {}};
  StoredOutbox outbox{*store, committer};
  WriteOutage outage{
      folder.path() / "not-watching",
      {committer, outbox, [](const IncidentEvent&) { return std::vector<std::string>{"own"}; }, [] {}}};
};

TEST_F(WriteOutageTest, AlertsOfAFailedCommitAreSentFromMemoryAndStoredOnlyIfNobodyTookThem) {
  disk->full = true;
  submit({event_for("taken", {"pager"}), event_for("left", {"pager"})});
  const std::vector<QueuedAlert> own = outbox.read("own", 0, 10);
  ASSERT_EQ(own.size(), 1);
  EXPECT_THAT(own[0].incident.lead().title, HasSubstr("has stopped watching"));
  const std::vector<QueuedAlert> alerts = outbox.read("pager", 0, 10);
  ASSERT_EQ(alerts.size(), 2);
  EXPECT_EQ(alerts[0].incident.id, "taken");
  outbox.remove("pager", {alerts[0].sequence});

  // An attempt that began before the removal must not be the one that works.
  for (const auto failures = committer.status().failures; committer.status().failures == failures;)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  disk->full = false;
  stored.get_future().wait();
  EXPECT_THAT(queued("pager"), ElementsAre("left"));
  EXPECT_EQ(store->find_incident("taken")->incident.lead().text, "about taken");
}

}  // namespace
}  // namespace oddline
