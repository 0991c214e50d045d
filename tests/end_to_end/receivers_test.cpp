// From a log line to what people see: the real Alertmanager, and mocks of Slack and PagerDuty.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/end_to_end/harness.h"
#include "tests/sinks/receiver.h"

namespace oddline {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class Receivers : public testing::Test {
 protected:
  Receivers() {
    daemon.start({kStopClock});
    daemon.feed(routine_lines(10) + "ERROR backup FAILED\n");
  }

  // Checks that each was paged once with a link that leads to the episode, and returns its id.
  std::string await_page() const {
    EXPECT_TRUE(eventually([&] {
      return !slack.requests().empty() && !pagerduty.requests().empty() && !notified.requests().empty();
    }));
    // Until the daemon has taken the answers, a stop would make it page again.
    EXPECT_TRUE(eventually([&] { return daemon.metric("oddline_sink_backlog") == 0; }));
    std::string id = text_at(daemon.get("/incidents"), "/incidents/0/id");
    const std::string link = fmt::format("http://127.0.0.1:{}/#/episodes/{}", daemon.http_port, id);
    EXPECT_THAT(text_at(slack.bodies().at(0), "/text"), HasSubstr("backup FAILED"));
    EXPECT_THAT(slack.requests()[0].body, HasSubstr('<' + link + '|'));
    EXPECT_EQ(text_at(pagerduty.bodies().at(0), "/links/0/href"), link);
    EXPECT_EQ(text_at(notified.bodies().at(0), "/alerts/0/generatorURL"), link);
    EXPECT_EQ(text_at(notified.bodies().at(0), "/groupLabels/episode"), id);
    return id;
  }

  void expect_pagers_to_resolve() const {
    ASSERT_TRUE(
        eventually([&] { return pagerduty.requests().size() == 2 && notified.requests().size() == 2; }));
    EXPECT_EQ(text_at(pagerduty.bodies()[1], "/event_action"), "resolve");
    EXPECT_EQ(text_at(pagerduty.bodies()[1], "/dedup_key"), text_at(pagerduty.bodies()[0], "/dedup_key"));
    EXPECT_EQ(text_at(notified.bodies()[1], "/status"), "resolved");
  }

  Receiver slack;
  Receiver pagerduty;
  Receiver notified;
  const TempFolder folder;
  const std::uint16_t port = free_port();
  const BackgroundProgram alertmanager{
      {test_tool("alertmanager/usr/bin/prometheus-alertmanager"),
       "--config.file=" + folder.write("config", fmt::format(R"(
route: {{receiver: hook, group_by: [episode], group_wait: 0s, group_interval: 1s}}
receivers: [{{name: hook, webhook_configs: [{{url: '{}'}}]}}])",
                                                             notified.url())),
       "--storage.path=" + folder / "data", "--cluster.listen-address=",
       fmt::format("--web.listen-address=127.0.0.1:{}", port), "--log.level=warn"}};
  Daemon daemon{fmt::format(R"(
sources: [{{type: tcp, listen: $TCP, stream: app}}]
streams: {{app: {{key: program, always: [FAILED]}}}}
sinks:
  - {{type: slack, url: '{}'}}
  - {{type: pagerduty, url: '{}', routing_key: 0123456789abcdef0123456789abcdef, match: {{severities: [warning, critical]}}}}
  - {{type: alertmanager, urls: 'http://127.0.0.1:{}', hold: 1s}}
)",
                            slack.url(), pagerduty.url(), port)};
};

TEST_F(Receivers, AMarkResolvesThePageEverywhere) {
  daemon.ask({"mark", await_page(), "normal"});
  expect_pagers_to_resolve();
  ASSERT_TRUE(eventually([&] { return slack.requests().size() == 2; }));
  EXPECT_THAT(text_at(slack.bodies()[1], "/text"), StartsWith("Dismissed: "));
}

TEST_F(Receivers, ThePageEndsAsItBeganUnderANewHostName) {
  const std::string id = await_page();
  daemon.stop();
  daemon.start({kStopClock, "ODDLINE_HOST_NAME=another-container"});
  daemon.ask({"mark", id, "normal"});
  expect_pagers_to_resolve();
  EXPECT_EQ(notified.bodies().at(1).at("alerts").as_array().size(), 1);
  EXPECT_TRUE(eventually([&] { return slack.requests().size() == 2; }));
}

TEST_F(Receivers, AMuteHoldsBackNoResolutionFromThoseWhoPage) {
  const std::string id = await_page();
  ASSERT_EQ(daemon.api("POST", "/mute", R"({"duration": "1h"})").status, 200);
  daemon.ask({"mark", id, "normal"});
  expect_pagers_to_resolve();
}

TEST_F(Receivers, AMuteOfTheFindingResolvesThePageEverywhereAndHoldsBackNoOther) {
  daemon.ask({"mute", "1h", "--incident", await_page()});
  expect_pagers_to_resolve();
  ASSERT_TRUE(eventually([&] { return slack.requests().size() == 2; }));
  EXPECT_THAT(text_at(slack.bodies()[1], "/text"), StartsWith("Dismissed: "));

  daemon.feed("ERROR backup FAILED\nPANIC journal is corrupted\n");
  ASSERT_TRUE(eventually([&] {
    return slack.requests().size() == 3 && pagerduty.requests().size() == 3 &&
           notified.requests().size() == 3;
  }));
  for (const std::string& headline :
       {text_at(slack.bodies()[2], "/text"), text_at(pagerduty.bodies()[2], "/payload/summary")})
    EXPECT_THAT(headline,
                testing::AllOf(HasSubstr("journal is corrupted"), testing::Not(HasSubstr("backup"))));
  EXPECT_NE(text_at(pagerduty.bodies()[2], "/dedup_key"), text_at(pagerduty.bodies()[0], "/dedup_key"));
  EXPECT_EQ(text_at(notified.bodies()[2], "/status"), "firing");
}

TEST_F(Receivers, TwoStreamsAreOnePageThatResolvesWithTheLastAnswer) {
  const std::string first = await_page();
  daemon.feed(R"({"level": "error", "service": "billing", "msg": "nightly export FAILED"})"
              "\n");
  ASSERT_TRUE(eventually([&] { return notified.bodies().back().at("alerts").as_array().size() == 2; }));
  const auto second = daemon.get("/incidents?stream=app/billing").at("incidents").at(0);
  EXPECT_EQ(text_at(second, "/episode"), first);

  daemon.ask({"mute", "1h", "--incident", text_at(second, "/id")});
  ASSERT_TRUE(eventually(
      [&] { return notified.requests().back().body.find(R"("status":"resolved")") != std::string::npos; }));
  EXPECT_EQ(text_at(notified.bodies().back(), "/status"), "firing");
  for (const auto& event : pagerduty.bodies()) EXPECT_EQ(text_at(event, "/event_action"), "trigger");

  daemon.ask({"mark", first, "normal"});
  ASSERT_TRUE(eventually([&] {
    return text_at(notified.bodies().back(), "/status") == "resolved" &&
           text_at(pagerduty.bodies().back(), "/event_action") == "resolve" &&
           text_at(slack.bodies().back(), "/text").starts_with("Dismissed: ");
  }));
  for (const auto& group : notified.bodies()) EXPECT_EQ(text_at(group, "/groupLabels/episode"), first);
  for (const auto& event : pagerduty.bodies())
    EXPECT_THAT(text_at(event, "/dedup_key"), testing::EndsWith(first));
  for (std::size_t i = 1; i + 1 < slack.bodies().size(); ++i)
    EXPECT_THAT(text_at(slack.bodies()[i], "/text"), StartsWith("Update: "));
}

TEST(Terminal, NoCommandPrintsLogTextThatItWouldObey) {
  Daemon daemon(
      "sources: [{type: tcp, listen: $TCP, stream: app}]\n"
      "streams: {app: {key: program, always: [FAILED]}}\nsinks: [{type: file, path: alerts.jsonl}]\n");
  daemon.start({kStopClock});
  const std::string line =
      R"({"msg": "a\u0007\u202e FAILED", "service": "w\u001bc\u0007\u202e", "host": "h\u0007"})";
  daemon.feed(line + "\n");
  const boost::json::value alert = daemon.await_alert("FAILED");
  const std::string stream = text_at(alert, "/stream");
  EXPECT_THAT(daemon.command({"terms", "--csv", "--stream", stream}).out, HasSubstr(R"(\u0007)"));
  for (const std::vector<std::string>& command :
       std::vector<std::vector<std::string>>{{"terms", "--csv", "--stream", stream},
                                             {"terms", "--stream", stream},
                                             {"patterns", "--stream", stream},
                                             {"status"},
                                             {"incidents"},
                                             {"incidents", text_at(alert, "/id")},
                                             {"similar", text_at(alert, "/id")},
                                             {"explain", line, "--stream", stream},
                                             {"mark", text_at(alert, "/id"), "normal"},
                                             {"mute", "1h", "--line", line, "--stream", stream},
                                             {"mark", "list"}}) {
    const Outcome outcome = daemon.command(command);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    for (const char* obeyed : {"\x1b", "\x07", "\u202e"})
      EXPECT_THAT(outcome.out + daemon.process().err(), testing::Not(HasSubstr(obeyed))) << command[0];
  }
}

}  // namespace
}  // namespace oddline
