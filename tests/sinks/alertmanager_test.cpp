#include <fmt/core.h>

#include "tests/sinks/helpers.h"
#include "tests/support/programs.h"
#include "tests/support/temp_folder.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class AlertmanagerRequests : public testing::Test {
 protected:
  std::string last(const std::string& pointer) const {
    return text_at(receiver.bodies().back(), "/0" + pointer);
  }
  bool firing() const { return last("/endsAt") > format_time(rig.wall()); }

  Receiver receiver;
  SenderRig rig{fmt::format("{{type: alertmanager, urls: '{}', labels: {{team: db}}}}", receiver.url("/"))};
};

TEST_F(AlertmanagerRequests, AnOpenIncidentIsRepeatedUnderTheSameLabelsAndStart) {
  const std::string started = format_time(rig.wall());
  rig.queue(opened("a"));
  rig.run(10min);
  EXPECT_EQ(receiver.requests().size(), 21);
  EXPECT_EQ(receiver.requests()[0].path, "/api/v2/alerts");
  for (int i = 0; i < 5; ++i) rig.queue(joined(opened("a")));
  rig.run();
  EXPECT_EQ(rig.queued(), 2);
  EXPECT_EQ(rig.status().held, 2);

  rig.restart();
  rig.run(1h);
  EXPECT_TRUE(firing());
  EXPECT_EQ(last("/startsAt"), started);
  EXPECT_EQ(last("/annotations/count"), "2");
  EXPECT_EQ(last("/labels/team"), "db");
  EXPECT_EQ(receiver.bodies().back().at(0).at("labels"), receiver.bodies().front().at(0).at("labels"));
}

TEST_F(AlertmanagerRequests, AnIncidentThatEndedDuringAnOutageStillFiresForTheHoldTime) {
  receiver.answer({.status = 400});
  rig.queue(opened("a"));
  rig.queue(resolved(opened("a")));
  rig.run(20min);
  receiver.answer({});
  rig.run(6min);
  EXPECT_TRUE(firing());
  rig.run(31s);
  EXPECT_FALSE(firing());
  EXPECT_EQ(rig.queued(), 0);

  const std::size_t requests = receiver.requests().size();
  rig.run(1h);
  EXPECT_EQ(receiver.requests().size(), requests + 3) << "the resolution is repeated, then forgotten";
  EXPECT_LT(last("/startsAt"), last("/endsAt"));
}

TEST_F(AlertmanagerRequests, APartitionsIncidentNamesNoMachineAndIsLeftToItsNextOwner) {
  rig.queue(opened("a", "app@3/web"));
  rig.run();
  EXPECT_FALSE(receiver.bodies().back().at(0).at("labels").as_object().contains("instance"));
  rig.withdraw_all();
  rig.run(1h);
  EXPECT_EQ(receiver.requests().size(), 1) << "neither repeated nor resolved";
}

TEST_F(AlertmanagerRequests, TheEndOfAnIncidentThatWasNeverSentIsNotSent) {
  rig.queue(resolved(opened("a")));
  rig.run(1h);
  EXPECT_EQ(receiver.requests().size(), 0);
  EXPECT_EQ(rig.queued(), 0);
}

TEST_F(AlertmanagerRequests, ARiseInSeverityEndsTheWarningAndFiresACriticalAlert) {
  rig.queue(opened("a"));
  rig.run(10min);
  rig.queue(critical(joined(opened("a"))));
  rig.run();
  const auto both = receiver.bodies().back();
  EXPECT_EQ(text_at(both, "/1/labels/severity"), "warning");
  EXPECT_LT(text_at(both, "/1/endsAt"), format_time(rig.wall()));

  rig.restart();
  rig.run(1h);
  EXPECT_EQ(receiver.bodies().back().as_array().size(), 1);
  EXPECT_EQ(last("/labels/severity"), "critical");
  EXPECT_TRUE(firing());
}

TEST_F(AlertmanagerRequests, AWarningEndsEvenIfItsRiseWentUnheard) {
  rig.queue(opened("a"));
  rig.queue(critical(resolved(opened("a"))));
  rig.run();
  rig.restart();
  rig.run(7min);
  EXPECT_EQ(last("/labels/severity"), "warning");
  EXPECT_FALSE(firing());
  EXPECT_EQ(rig.queued(), 0);
}

TEST_F(AlertmanagerRequests, ABetterCauseReplacesTheLabelOnlyBeforeAGroupIsSent) {
  const auto blaming = [](const std::string& cause) {
    IncidentEvent event = Outage().no_news;
    event.incident.episode.cause = cause;
    return event;
  };
  rig.queue(blaming("db"));
  rig.run(5s);
  rig.queue(blaming("disk"));
  rig.run();
  const auto both = receiver.bodies().back();
  EXPECT_EQ(text_at(both, "/0/labels/cause"), "disk");
  EXPECT_EQ(text_at(both, "/1/labels/cause"), "db");
  EXPECT_LT(text_at(both, "/1/endsAt"), format_time(rig.wall()));

  rig.run(5min);
  rig.queue(blaming("controller"));
  rig.run();
  rig.restart();
  rig.run(5min);
  EXPECT_EQ(receiver.bodies().back().as_array().size(), 1);
  EXPECT_EQ(last("/labels/cause"), "disk");
  EXPECT_EQ(last("/annotations/verdict"), "Why a ticket: it has lasted");
  EXPECT_TRUE(firing());
}

TEST_F(AlertmanagerRequests, AnEndThatIsNoRecoverySaysSo) {
  Outage outage;
  outage.cause_ends.incident.episode.ending = Ending::no_longer_watched;
  rig.queue(outage.cause);
  rig.queue(outage.cause_ends);
  rig.run(1h);
  EXPECT_FALSE(firing());
  EXPECT_THAT(last("/annotations/summary"), testing::StartsWith("No longer watched: "));
  EXPECT_EQ(rig.notes(), 1) << "only its health is left";
}

// These look at what the real Alertmanager tells its own receiver, since it also answers 200 to alerts that
// notify nobody.
class RealAlertmanager : public testing::Test {
 protected:
  void start_alertmanager(const std::string& group_by = "incident", const std::string& inhibit_rules = "") {
    const std::string config = fmt::format(R"(
route: {{receiver: hook, group_by: [{}], group_wait: 1s, group_interval: 1s}}
receivers: [{{name: hook, webhook_configs: [{{url: '{}'}}]}}]
{})",
                                           group_by, receiver.url(), inhibit_rules);
    alertmanager.reset();
    alertmanager.emplace(std::vector<std::string>{
        test_tool("alertmanager/usr/bin/prometheus-alertmanager"),
        "--config.file=" + folder.write("config", config),
        "--storage.path=" + folder / fmt::format("data{}", ++starts), "--cluster.listen-address=",
        fmt::format("--web.listen-address=127.0.0.1:{}", port), "--log.level=warn"});
  }

  // Tries until Alertmanager is up. An alert's hold lasts until the test moves the clock past it.
  void deliver(std::initializer_list<IncidentEvent> events = {}) {
    for (const IncidentEvent& event : events) rig.route(event);
    ASSERT_TRUE(eventually([&] {
      rig.run(30s);
      return rig.status().problem.empty();
    }));
  }

  bool notified(std::size_t count) const {
    return eventually([&] { return receiver.requests().size() >= count; });
  }
  std::string notification(std::size_t index, const std::string& pointer) const {
    return text_at(receiver.bodies().at(index), "/alerts/0" + pointer);
  }

  TempFolder folder;
  Receiver receiver;
  std::uint16_t port = free_port();
  int starts = 0;
  std::optional<BackgroundProgram> alertmanager;
  SenderRig rig{fmt::format("{{type: alertmanager, urls: 'http://127.0.0.1:{}'}}", port), true};
};

TEST_F(RealAlertmanager, NotifiesOfAnIncidentThatEndsAtOnceAndThenOfItsEnd) {
  start_alertmanager();
  deliver({opened("a", "caf\u00e9"), resolved(opened("a", "caf\u00e9"))});
  ASSERT_TRUE(notified(1));
  rig.run(7min);
  ASSERT_TRUE(notified(2));
  EXPECT_EQ(notification(0, "/status"), "firing");
  EXPECT_EQ(notification(0, "/labels/stream"), "caf\u00e9");
  EXPECT_EQ(notification(0, "/annotations/terms"), "read-only +2.3, disk +1.8");
  EXPECT_THAT(notification(0, "/annotations/summary"), HasSubstr("disk is read-only"));
  EXPECT_EQ(notification(0, "/generatorURL"), kPage + "/#/incidents/a");
  EXPECT_EQ(notification(1, "/status"), "resolved");
  EXPECT_EQ(rig.queued(), 0);
}

TEST_F(RealAlertmanager, TheStockInhibitRulesHideAnOutagesOwnWarningsAndNoOther) {
  // Debian's, kube-prometheus's, and that of Alertmanager's own sample.
  start_alertmanager("incident", R"(inhibit_rules:
  - {source_match: {severity: critical}, target_match: {severity: warning}, equal: [alertname, cluster, service]}
  - {source_matchers: ['severity = critical'], target_matchers: ['severity =~ warning|info'], equal: [namespace, alertname]}
  - {source_match: {severity: critical}, target_match: {severity: warning}, equal: [alertname, dev, instance]})");
  const Outage outage;
  deliver({critical(outage.cause)});
  ASSERT_TRUE(notified(1));
  deliver({outage.effect, opened("b", "shop"), opened("c", "db")});
  ASSERT_TRUE(notified(3));
  EXPECT_THAT((std::array{notification(1, "/labels/incident"), notification(2, "/labels/incident")}),
              testing::UnorderedElementsAre("b", "c"));
  EXPECT_EQ(notification(1, "/labels/alertname"), "LogAnomaly");
  EXPECT_EQ(notification(1, "/labels/severity"), "warning");
}

TEST_F(RealAlertmanager, GroupsAnEpisodeUnderItsHeadlineAndResolvesItDuringAMute) {
  start_alertmanager("episode");
  Outage outage;
  deliver({outage.cause, outage.effect});
  const auto last = [&] { return receiver.bodies().back(); };
  ASSERT_TRUE(
      eventually([&] { return !receiver.requests().empty() && last().at("alerts").as_array().size() == 2; }));
  EXPECT_EQ(text_at(last(), "/commonAnnotations/headline"), "db: shutting down. Then app failed to connect");

  outage.cause_ends.muted = outage.effect_ends.muted = true;
  deliver({outage.cause_ends, outage.effect_ends});
  rig.run(7min);
  ASSERT_TRUE(eventually([&] { return text_at(last(), "/status") == "resolved"; }));
  for (const auto& body : receiver.bodies()) {
    EXPECT_EQ(text_at(body, "/groupLabels/episode"), "e1");
    for (const auto& alert : body.at("alerts").as_array())
      EXPECT_EQ(text_at(alert, "/generatorURL"), kPage + "/#/episodes/e1");
  }
}

TEST_F(RealAlertmanager, AnAlertSurvivesItsRestartAndOurs) {
  start_alertmanager();
  deliver({opened("a")});
  ASSERT_TRUE(notified(1));

  start_alertmanager();
  deliver();
  ASSERT_TRUE(notified(2));
  start_alertmanager();
  rig.restart();
  deliver();
  ASSERT_TRUE(notified(3));
  deliver({resolved(opened("a"))});
  rig.run(7min);
  ASSERT_TRUE(notified(4));

  for (const std::size_t index : {1, 2, 3}) {
    EXPECT_EQ(notification(index, "/status"), index < 3 ? "firing" : "resolved");
    EXPECT_EQ(notification(index, "/fingerprint"), notification(0, "/fingerprint"));
    EXPECT_EQ(notification(index, "/startsAt"), notification(0, "/startsAt"));
  }
}

}  // namespace
}  // namespace oddline
