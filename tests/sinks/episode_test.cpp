// What people hear of an episode, and of lines that are only new.

#include <fmt/core.h>

#include "tests/sinks/helpers.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

class EpisodeDelivery : public testing::Test {
 protected:
  SenderRig slack(const std::string& keys = "") const {
    return SenderRig(fmt::format("{{type: slack, url: '{}', {}}}", receiver.url(), keys));
  }
  SenderRig pagerduty(const std::string& keys = "match: {severities: [warning, critical]}") const {
    return SenderRig(fmt::format("{{type: pagerduty, url: '{}', routing_key: {}, {}}}", receiver.url(),
                                 kRoutingKey, keys));
  }

  static void play(SenderRig& rig, const std::vector<IncidentEvent>& events, Duration pause = 2min) {
    for (const IncidentEvent& event : events) {
      rig.route(event);
      rig.run(pause);
    }
  }

  std::vector<std::string> heard(const std::string& pointer = "/text") const {
    std::vector<std::string> texts;
    for (const auto& body : receiver.bodies()) texts.push_back(text_at(body, pointer));
    return texts;
  }

  Receiver receiver;
  Outage outage;
  const std::vector<IncidentEvent> whole{outage.cause, outage.effect, outage.no_news, outage.cause_ends,
                                         outage.effect_ends};
  const std::string resolution = "Resolved: db: shutting down. Then app failed to connect";
};

TEST_F(EpisodeDelivery, SlackHearsTheHeadlineThenWhatIsNewThenTheEnd) {
  SenderRig rig = slack();
  play(rig, whole);
  EXPECT_THAT(heard(), ElementsAre("db: shutting down", "Update: app failed to connect", resolution));
  EXPECT_EQ(rig.queued(), 0);

  const auto page = receiver.bodies()[0];
  EXPECT_EQ(text_at(page, "/blocks/0/text/text"), "db: shutting down");
  EXPECT_EQ(text_at(page, "/blocks/1/text/text"),
            "Why a ticket: it has lasted\nWhy this cause: it came first\nStreams: db");
  EXPECT_THAT(text_at(page, "/blocks/3/text/text"), EndsWith("(score 4.1, threshold 2.0)"));
  EXPECT_THAT(text_at(receiver.bodies()[1], "/blocks/1/text/text"),
              HasSubstr("\nEpisode: db: shutting down. Then"));
  for (const auto& request : receiver.requests())
    EXPECT_THAT(request.body, HasSubstr(kPage + "/#/episodes/e1|"));
}

TEST_F(EpisodeDelivery, UpdatesWithinAMinuteBecomeOneUnlessTheSeverityRises) {
  SenderRig rig = slack();
  IncidentEvent more = outage.effect;
  more.incident.episode.news = "84% of requests got 500";
  play(rig, {outage.cause, outage.effect, more}, 10s);
  EXPECT_EQ(heard().size(), 1);
  EXPECT_EQ(rig.queued(), 2) << "they stay durable while they wait";
  rig.run(30s);
  more.incident.episode.news = "app crashed";
  play(rig, {critical(more)}, 0s);
  EXPECT_THAT(heard(),
              ElementsAre("db: shutting down", "Update: app failed to connect. 84% of requests got 500",
                          "Update: app crashed"));
  EXPECT_EQ(rig.queued(), 0);
}

TEST_F(EpisodeDelivery, AShortOutageIsOnePageAndItsEnd) {
  SenderRig rig = slack();
  play(rig, whole, 5s);
  rig.run(1h);
  EXPECT_THAT(heard(), ElementsAre("db: shutting down", resolution));
  EXPECT_THAT(receiver.requests()[1].body, HasSubstr("Latest: app failed to connect"));
  EXPECT_EQ(rig.queued(), 0);
}

TEST_F(EpisodeDelivery, PagerDutyHasOneKeyAndResolvesWithTheLastIncident) {
  SenderRig rig = pagerduty("budget: {alerts: 1}, match: {severities: warning}");
  play(rig, {outage.cause, outage.effect, outage.no_news, outage.cause_ends}, 1min);
  EXPECT_THAT(heard("/payload/summary"), ElementsAre("db: shutting down", "Update: app failed to connect"));
  EXPECT_THAT(heard("/links/0/href"), testing::Each(kPage + "/#/episodes/e1"));
  rig.restart();
  play(rig, {outage.effect_ends});
  EXPECT_THAT(heard("/event_action"), ElementsAre("trigger", "trigger", "resolve"));
  EXPECT_THAT(heard("/dedup_key"), testing::Each("oddline/" + host_name() + "/e1"));
}

TEST_F(EpisodeDelivery, AnAlertQueuedBehindItsEpisodesEndDoesNotLeaveItOpen) {
  SenderRig told = pagerduty();
  play(told, {outage.cause, outage.effect_ends, outage.effect});
  EXPECT_THAT(heard("/event_action"), ElementsAre("trigger", "resolve"));

  SenderRig untold = pagerduty();
  play(untold, {outage.effect_ends, outage.cause, outage.effect});
  EXPECT_THAT(heard("/event_action"), ElementsAre("trigger", "resolve", "trigger", "resolve"));
  EXPECT_EQ(told.queued() + untold.queued(), 0);
}

TEST_F(EpisodeDelivery, AnEpisodeOfAPartitionAndALocalStreamPagesOnceAndResolves) {
  SenderRig rig = pagerduty();
  outage.cause.incident.stream = outage.effect_ends.incident.episode.streams[0] = "db@3";
  play(rig, {outage.cause, outage.effect, outage.effect_ends});
  EXPECT_THAT(heard("/event_action"), ElementsAre("trigger", "trigger", "resolve"));
  EXPECT_THAT(heard("/dedup_key"), testing::Each("oddline/kafka/e1"));
}

TEST_F(EpisodeDelivery, TheEndArrivesThoughItsLastIncidentIsMutedOrOutsideTheMatch) {
  outage.effect_ends.muted = true;
  const std::vector<IncidentEvent> events{outage.cause, outage.effect, outage.cause_ends, outage.effect_ends};
  SenderRig chat = slack("match: {streams: db}");
  play(chat, events);
  EXPECT_THAT(heard(), ElementsAre("db: shutting down", resolution));
  SenderRig pager = pagerduty("match: {streams: db, severities: warning}");
  play(pager, events);
  ASSERT_EQ(receiver.requests().size(), 4);
  EXPECT_EQ(text_at(receiver.bodies().back(), "/event_action"), "resolve");
}

TEST_F(EpisodeDelivery, AChatsFirstMessageIsTheHeadlineWhicheverIncidentBringsIt) {
  SenderRig rig = slack("match: {streams: app}");
  play(rig, whole);
  EXPECT_THAT(heard(), ElementsAre("db: shutting down. Then app failed to connect", resolution));
}

TEST_F(EpisodeDelivery, AChatHearsNoEndOfWhatItWasNeverTold) {
  SenderRig rig = slack();
  outage.cause.muted = outage.effect_ends.muted = true;
  play(rig, {outage.cause, outage.effect_ends});
  EXPECT_THAT(heard(), IsEmpty());
  EXPECT_EQ(rig.queued(), 0);
}

TEST_F(EpisodeDelivery, AChatHearsTheEndAfterARestart) {
  SenderRig rig = slack("match: {streams: db}");
  play(rig, {outage.cause});
  rig.restart();
  play(rig, {outage.cause_ends, outage.effect_ends});
  EXPECT_THAT(heard(), ElementsAre("db: shutting down", resolution));
}

TEST_F(EpisodeDelivery, PagerDutyHearsNothingOfATicket) {
  SenderRig rig = pagerduty("");
  play(rig, whole);
  EXPECT_THAT(receiver.requests(), IsEmpty());
  EXPECT_EQ(rig.queued(), 0);
}

TEST_F(EpisodeDelivery, PagerDutyIsTriggeredWhenATicketTurnsIntoAPage) {
  SenderRig rig = pagerduty("");
  outage.no_news.incident.episode.severity = Severity::critical;
  play(rig, {outage.cause, outage.effect, outage.no_news}, 0s);
  EXPECT_THAT(heard("/payload/summary"), ElementsAre("db: shutting down. Then app failed to connect"));
  EXPECT_THAT(heard("/payload/severity"), ElementsAre("critical"));
  EXPECT_THAT(heard("/payload/custom_details/episode"), ElementsAre(StartsWith("Why a page: it has lasted")));
  play(rig, {outage.effect_ends});
  EXPECT_THAT(heard("/event_action"), ElementsAre("trigger", "resolve"));
}

TEST_F(EpisodeDelivery, FiveHundredStreamsAreOneUpdateToAPager) {
  SenderRig rig = pagerduty();
  rig.route(outage.cause);
  for (int stream = 0; stream < 500; ++stream) {
    outage.effect.incident.stream = fmt::format("app/{}", stream);
    rig.route(outage.effect);
  }
  rig.run(1h);
  EXPECT_EQ(receiver.requests().size(), 2);
  EXPECT_EQ(rig.queued(), 0);
}

TEST_F(EpisodeDelivery, ABetterCauseIsToldAtOnceAndAnEarlierOneNeverAgain) {
  SenderRig rig = slack();
  IncidentEvent better = outage.no_news;
  better.incident.episode.headline = "disk: is full. Then db shut down";
  better.incident.episode.cause = "disk-full";
  play(rig, {outage.cause, outage.effect}, 2s);
  play(rig, {better}, 0s);
  EXPECT_THAT(heard(), ElementsAre("db: shutting down", "Update: disk: is full. Then db shut down"));
  EXPECT_THAT(receiver.requests().back().body, HasSubstr("Latest: app failed to connect"));
  play(rig, {outage.no_news, better});
  EXPECT_EQ(heard().size(), 2);
}

TEST_F(EpisodeDelivery, WhoeverGotThePageGetsTheEndWhateverThatNames) {
  outage.effect_ends.incident.episode.streams = {"app"};
  outage.effect_ends.incident.episode.began += 24h;
  SenderRig chat = slack("match: {streams: db}");
  SenderRig pager = pagerduty("match: {streams: db, severities: warning}");
  for (SenderRig* rig : {&chat, &pager}) {
    play(*rig, {outage.cause});
    rig->restart();
    play(*rig, {outage.effect_ends});
    EXPECT_EQ(rig->notes(), 1) << "only its health is left";
  }
  ASSERT_EQ(receiver.requests().size(), 4);
  EXPECT_EQ(text_at(receiver.bodies()[1], "/text"), resolution);
  EXPECT_EQ(text_at(receiver.bodies()[3], "/event_action"), "resolve");
}

TEST_F(EpisodeDelivery, ARestartRepeatsNoPage) {
  SenderRig rig = slack();
  play(rig, {outage.cause});
  rig.restart();
  play(rig, {outage.no_news, outage.effect});
  EXPECT_THAT(heard(), ElementsAre("db: shutting down", "Update: app failed to connect"));
}

TEST_F(EpisodeDelivery, APartitionsNextOwnerSendsTheEnd) {
  SenderRig rig = pagerduty();
  outage.effect_ends.incident.stream = "app@3";
  play(rig, {outage.effect_ends});
  EXPECT_THAT(heard("/dedup_key"), ElementsAre("oddline/kafka/e1"));
}

TEST_F(EpisodeDelivery, OnlyARecoveryIsCalledResolved) {
  for (const auto& [ending, words] : {std::pair{Ending::no_longer_watched, "No longer watched: db"},
                                      {Ending::dismissed, "Dismissed: db"}}) {
    SenderRig rig = slack();
    outage.effect_ends.incident.episode.ending = ending;
    play(rig, {outage.cause, outage.effect_ends});
    EXPECT_THAT(heard().back(), StartsWith(words));
    EXPECT_THAT(receiver.requests().back().body,
                AllOf(HasSubstr("may still go on"), Not(HasSubstr("Resolved"))));
  }
}

TEST_F(EpisodeDelivery, AProgramStillGetsEveryEvent) {
  SenderRig rig(fmt::format("{{type: webhook, url: '{}'}}", receiver.url()));
  play(rig, whole);
  play(rig, {info(opened("i"))});
  EXPECT_THAT(heard("/id"), ElementsAre("e1", "e2", "e1", "e1", "e2", "i"));
}

TEST_F(EpisodeDelivery, NewLinesGoIntoOneDigestThatARestartDoesNotPutOff) {
  SenderRig rig = slack();
  const std::string since = format_time(rig.wall());
  IncidentEvent grown = info(joined(opened("a", "app", "cache warmed")));
  grown.incident.findings.push_back(info(opened("a", "app", "flag enabled")).incident.lead());
  play(rig,
       {info(opened("a", "app", "cache warmed")), grown, info(resolved(grown)),
        info(opened("b", "db", "vacuum done"))},
       10min);
  EXPECT_EQ(rig.status().held, 3) << "they are no backlog";
  rig.restart();
  rig.run(19min);
  EXPECT_THAT(heard(), IsEmpty());
  rig.run(1min);
  EXPECT_THAT(heard(), ElementsAre("New since " + since + ": 3 lines (2 in app, 1 in db)"));
  EXPECT_THAT(heard("/blocks/1/text/text")[0],
              EndsWith("[app] cache warmed\n[app] flag enabled\n[db] vacuum done"));
  EXPECT_EQ(rig.queued(), 0);
}

}  // namespace
}  // namespace oddline
