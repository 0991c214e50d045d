#include <gmock/gmock.h>

#include "tests/end_to_end/harness.h"

// Looking at what the daemon has learned, and answering it.
namespace oddline {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string kFailure = "ERROR replica 12 refused the snapshot because its checksum differs";
const std::string kVariant = "ERROR replica 977 refused the snapshot because its checksum differs";
const std::string kUnrelated = "FATAL filesystem remounted read-only after journal abort";

std::string text_of(const boost::json::value& value) { return std::string(value.as_string()); }

class Feedback : public testing::Test {
 protected:
  Feedback() {
    daemon.start({kStopClock});
    daemon.teach();
  }

  std::string raise(const std::string& line) {
    daemon.feed(line + "\n");
    return text_of(daemon.await_alert(line).at("id"));
  }

  std::string subject_of(const std::string& id, const std::string& line) const {
    const auto incident = daemon.get("/incidents/" + id);
    for (const auto& other : incident.at("others").as_array()) {
      if (text_of(other.at("text")) == line) return text_of(other.at("subject"));
    }
    EXPECT_EQ(text_of(incident.at("text")), line);
    return text_of(incident.at("subject"));
  }

  bool would_alert(const std::string& line) {
    return daemon.ask({"explain", line}).at("anomalous").as_bool();
  }

  Daemon daemon;
};

TEST_F(Feedback, NormalQuietsThatKindDurablyAndNoOther) {
  const std::string id = raise(kFailure);
  const auto preview = daemon.ask({"mark", id, "normal", "--dry-run"});
  EXPECT_EQ(preview.at("covered").at(0).at("id"), id.c_str());
  EXPECT_THAT(daemon.command({"mark", "list"}).out, HasSubstr("no marks"));

  EXPECT_THAT(daemon.command({"mark", id.substr(0, 6), "normal"}).out, HasSubstr("oddline mark undo"));
  daemon.stop(SIGKILL);
  daemon.start({kStopClock});
  const auto incident = daemon.ask({"incidents", id});
  EXPECT_EQ(incident.at("verdict"), "normal");
  EXPECT_EQ(incident.at("state"), "resolved");

  daemon.feed(kVariant + "\n");
  const std::string unrelated = raise(kUnrelated);
  EXPECT_EQ(daemon.ask({"incidents", unrelated}).at("count"), 1);
  EXPECT_EQ(daemon.ask({"incidents"}).at("stored"), 2);
}

TEST_F(Feedback, AnomalyAlertsOnARoutineLineUntilItIsUndone) {
  const std::string routine = "INFO cache refreshed with 5 entries in 9 ms";
  const auto verdict = [&] {
    auto said = daemon.ask({"explain", routine});
    said.as_object().erase("watched");  // It changes as time passes.
    return said;
  };
  const auto before = verdict();
  ASSERT_FALSE(before.at("anomalous").as_bool());
  const std::string mark = text_of(daemon.ask({"mark", routine, "anomaly"}).at("mark").at("id"));
  EXPECT_TRUE(would_alert(routine));
  EXPECT_THAT(daemon.command({"mark", "list"}).out, HasSubstr(mark));

  EXPECT_EQ(daemon.command({"mark", "undo", mark}).status, 0);
  EXPECT_EQ(verdict(), before);
  EXPECT_THAT(daemon.command({"mark", "undo", mark}).err, HasSubstr("there is no mark"));

  daemon.ask({"mark", routine, "anomaly"});
  raise(routine);
}

TEST_F(Feedback, ThePreviewWarnsBeforeHidingAConfirmedIncident) {
  const std::string id = raise(kFailure);
  daemon.ask({"mark", id, "anomaly"});
  EXPECT_THAT(daemon.command({"mark", kVariant, "normal", "--dry-run"}).out,
              testing::AllOf(HasSubstr("Warning: This would hide 1"), HasSubstr(id)));
  EXPECT_FALSE(daemon.ask({"mark", kUnrelated, "normal", "--dry-run"}).as_object().contains("warning"));
  EXPECT_TRUE(would_alert(kVariant));

  const auto nearest = daemon.ask({"similar", kVariant}).at("incidents").at(0);
  EXPECT_EQ(nearest.at("id"), id.c_str());
  EXPECT_EQ(nearest.at("verdict"), "anomaly");
  EXPECT_TRUE(daemon.ask({"similar", id}).at("incidents").as_array().empty());
}

TEST_F(Feedback, AMutedIncidentIsStoredButSentOnlyIfItOutlastsTheMute) {
  EXPECT_THAT(daemon.command({"mute", "1h"}).out, HasSubstr("muted until"));
  daemon.stop(SIGKILL);
  daemon.start({kStopClock});
  daemon.feed(kFailure + "\n");
  ASSERT_TRUE(eventually([&] { return daemon.get("/incidents").at("stored") == 1; }));
  const auto muted = daemon.get("/incidents").at("incidents").at(0);
  EXPECT_TRUE(muted.at("muted").as_bool());
  EXPECT_THAT(daemon.alerts(), testing::IsEmpty());

  EXPECT_EQ(daemon.command({"mute", "off"}).status, 0);
  EXPECT_FALSE(daemon.get("/status").at("streams").at(0).as_object().contains("muted_until"));
  EXPECT_EQ(daemon.await_alert(kFailure).at("id"), muted.at("id"));
}

TEST_F(Feedback, AMarkOnOneFindingLeavesTheOthersAlerting) {
  const std::string harmless = "WARN thumbnail cache is rebuilt lazily";
  // It comes first, since a harmless line that joins later is stored but sends no update.
  daemon.feed(harmless + "\n" + kFailure + "\n" + kUnrelated + "\n");
  const std::string id = text_of(daemon.await_alert(kUnrelated).at("id"));
  const std::string finding = subject_of(id, harmless);
  EXPECT_THAT(daemon.command({"incidents", id}).out, HasSubstr(finding));

  const auto answer = daemon.ask({"mark", id, "normal", "--finding", finding.substr(0, 6)});
  EXPECT_EQ(answer.at("mark").at("texts"), boost::json::array{harmless});
  EXPECT_FALSE(would_alert(harmless));
  EXPECT_TRUE(would_alert(kFailure) && would_alert(kUnrelated));
  const auto incident = daemon.ask({"incidents", id});
  EXPECT_EQ(incident.at("state"), "open");
  EXPECT_FALSE(incident.as_object().contains("verdict") || incident.as_object().contains("in_force"));
  EXPECT_EQ(incident.at("others").at(1).at("in_force").at("id"), answer.at("mark").at("id"));

  daemon.ask(
      {"mark", id, "normal", "--finding", subject_of(id, kFailure) + "," + subject_of(id, kUnrelated)});
  EXPECT_EQ(daemon.ask({"incidents", id}).at("state"), "resolved");
  EXPECT_EQ(daemon.ask({"incidents", id}).at("verdict"), "normal");
}

TEST_F(Feedback, AMarkOnAWholeIncidentLeavesOutWhatHasOnlyJustJoined) {
  const std::string later = "ERROR upload of the nightly report failed: connection timed out";
  daemon.feed("2026-03-04T09:00:00Z " + kFailure + "\n2026-03-04T09:00:20Z " + later + "\n");
  const std::string id = text_of(daemon.await_alert(later).at("id"));
  EXPECT_THAT(daemon.command({"mark", id, "normal", "--incident"}).out,
              testing::ContainsRegex("Left out.*nightly"));
  EXPECT_FALSE(would_alert(kFailure));
  EXPECT_TRUE(would_alert(later));
  EXPECT_EQ(daemon.ask({"incidents", id}).at("state"), "open");

  daemon.feed("2026-03-04T09:01:00Z INFO served request 1 in 2 ms\n");
  EXPECT_THAT(daemon.ask({"mark", id, "normal", "--incident"}).at("left_out").as_array(), testing::IsEmpty());
  EXPECT_FALSE(would_alert(later));
}

TEST_F(Feedback, AMuteOfOnePatternHoldsBackNothingElseAndEndsByItself) {
  const std::string id = raise(kFailure);
  const std::string pattern = text_of(daemon.get("/patterns?q=checksum").at("patterns").at(0).at("id"));
  EXPECT_THAT(daemon.command({"patterns"}).out, HasSubstr(pattern));
  EXPECT_THAT(daemon.command({"mute", "1h", "--pattern", pattern}).out, HasSubstr("The mute ends at"));
  daemon.stop(SIGKILL);
  daemon.start();
  EXPECT_EQ(daemon.ask({"incidents", id}).at("state"), "resolved");
  EXPECT_THAT(daemon.command({"explain", kVariant}).out, HasSubstr("not anomalous: muted until"));
  EXPECT_THAT(daemon.command({"mark", "list"}).out, HasSubstr("muted until"));
  daemon.feed(kVariant + "\n");
  EXPECT_EQ(daemon.ask({"incidents", raise(kUnrelated)}).at("count"), 1);

  EXPECT_EQ(daemon.ask({"mute", "1s", "--line", kVariant}).at("ended").as_array().size(), 1);
  ASSERT_TRUE(eventually([&] { return daemon.get("/marks").at("marks").as_array().empty(); }));
  EXPECT_TRUE(would_alert(kVariant));
}

TEST_F(Feedback, ThePreviewSaysHowMuchTrafficAMarkMatches) {
  const std::string routine = "INFO cache refreshed with 5 entries in 9 ms";
  const auto preview = daemon.ask({"mark", routine, "anomaly", "--dry-run"});
  EXPECT_EQ(preview.at("traffic").at("records"), daemon.records() / 4);
  EXPECT_EQ(preview.at("traffic").at("share"), 0.25);
  EXPECT_THAT(daemon.command({"mark", routine, "anomaly", "--dry-run"}).out,
              HasSubstr("Warning: This would alert on routine lines that are 25% of the stream."));
  EXPECT_EQ(daemon.ask({"mark", kFailure, "normal", "--dry-run"}).at("traffic").at("records"), 0);
}

TEST_F(Feedback, UndoResolvesWhatOnlyTheMarkRaised) {
  for (const auto& [line, state] :
       {std::pair<std::string, const char*>{"INFO cache refreshed with 5 entries in 9 ms", "resolved"},
        {kFailure, "open"}}) {
    const std::string mark = text_of(daemon.ask({"mark", line, "anomaly"}).at("mark").at("id"));
    const std::string id = raise(line);
    ASSERT_EQ(daemon.ask({"incidents", id}).at("reason"), "marked as an anomaly");
    daemon.ask({"mark", "undo", mark});
    EXPECT_EQ(daemon.ask({"incidents", id}).at("state"), state) << line;
  }
}

TEST_F(Feedback, ALineThatWasOnlyNotedPagesOnceItIsMarkedAsAnAnomaly) {
  const std::string line = "INFO depot robot printed shipping labels backwards";
  const std::string id = raise(line);
  ASSERT_EQ(daemon.ask({"incidents", id}).at("severity"), "info");
  daemon.ask({"mark", id, "anomaly"});
  daemon.feed(line + "\n");
  EXPECT_TRUE(eventually([&] { return daemon.alerts().back().at("severity") == "critical"; }));
}

TEST_F(Feedback, AConflictQuotesTheLineThatIsContradicted) {
  daemon.feed(kUnrelated + "\n");
  daemon.ask({"mark", raise(kFailure), "anomaly"});
  for (const std::string& line : {kFailure, kUnrelated}) {
    const auto preview = daemon.ask({"mark", line, "normal", "--dry-run"});
    EXPECT_EQ(preview.at("conflicts").at(0).at("text"), line.c_str());
    EXPECT_EQ(preview.at("in_force").at(0).at("verdict"), "anomaly");
  }
}

TEST(AlwaysRule, OverrulesAMarkAndSaysSoButYieldsToAMute) {
  Daemon daemon(std::string(Daemon::kUsualSetup) + "streams: {app: {always: [checksum]}}\n");
  daemon.start({kStopClock});
  EXPECT_THAT(daemon.command({"mark", kFailure, "normal"}).out, HasSubstr("the always rule checksum still"));
  EXPECT_EQ(daemon.ask({"explain", kFailure}).at("anomalous"), true);
  daemon.ask({"mute", "1h", "--line", kFailure});
  EXPECT_EQ(daemon.ask({"explain", kFailure}).at("anomalous"), false);
  EXPECT_THAT(daemon.command({"mute", "off", "--line", kFailure}).out, HasSubstr("have ended"));
  EXPECT_EQ(daemon.ask({"explain", kFailure}).at("anomalous"), true);
}

TEST_F(Feedback, IncidentsAreFilteredPagedAndSafeToPrint) {
  const std::string first = raise(kFailure);
  daemon.ask({"mark", first, "normal"});
  daemon.feed(kUnrelated + " \a\xe2\x80\xae\u009b31m\n");
  const std::string second = text_of(daemon.await_alert(kUnrelated).at("id"));

  const auto only = [&](const std::string& query) {
    const auto incidents = daemon.get("/incidents?" + query).at("incidents").as_array();
    return incidents.size() == 1 ? text_of(incidents[0].at("id")) : "not one";
  };
  EXPECT_EQ(only("state=resolved"), first);
  EXPECT_EQ(only("q=REMOUNTED&stream=app&kind=unusual&since=1h"), second);
  EXPECT_EQ(only("limit=1&before=" + std::to_string(daemon.get("/incidents?limit=1").at("next").as_int64())),
            first);
  EXPECT_THAT(daemon.command({"incidents", "--until", "2001-01-01"}).out, HasSubstr("No incident matches"));

  for (const Outcome& shown : {daemon.command({"incidents"}), daemon.command({"incidents", second})}) {
    EXPECT_THAT(shown.out, HasSubstr("remounted"));
    for (const char* control : {"\a", "\xe2\x80\xae", "\u009b"})
      EXPECT_THAT(shown.out, Not(HasSubstr(control)));
  }
}

TEST_F(Feedback, ShowsWhatItHasLearned) {
  const std::uint64_t records = daemon.records();
  const Outcome explained = daemon.command({"explain", "-"}, kFailure + "\r\n");
  EXPECT_THAT(explained.out, testing::AllOf(HasSubstr("checksum"), HasSubstr("stream: app"),
                                            HasSubstr("severity: warning"), HasSubstr("meaning: ")));
  const auto explanation = daemon.ask({"explain", kFailure});
  auto sum = explanation.at("bias").to_number<double>();
  for (const auto& term : explanation.at("terms").as_array())
    sum += term.at("contribution").to_number<double>();
  EXPECT_NEAR(sum, explanation.at("score").to_number<double>(), 1e-4);
  EXPECT_EQ(daemon.records(), records);

  EXPECT_EQ(daemon.ask({"patterns"}).at("patterns").as_array().size(), 4);
  EXPECT_THAT(daemon.command({"patterns", "--new-since", "2999-01-01"}).out, HasSubstr("No pattern"));
  EXPECT_THAT(daemon.command({"similar", "INFO cache refreshed slowly"}).out,
              HasSubstr("cache refreshed with"));
  EXPECT_THAT(daemon.command({"terms", "--csv"}).out,
              testing::AllOf(testing::StartsWith("term,frequency,"), HasSubstr("\n\"served\",")));
  const auto activity = daemon.get("/activity").at("streams").at(0);
  std::uint64_t counted = 0;
  for (const auto& count : activity.at("counts").as_array()) counted += count.as_int64();
  EXPECT_EQ(counted, records);
}

TEST(Api, NamesWhatIsWrongWithARequest) {
  Daemon daemon;
  daemon.start({kStopClock});
  const auto expect = [](const http::Response& response, int status, const std::string& message) {
    EXPECT_EQ(response.status, status);
    EXPECT_THAT(response.body, HasSubstr(message));
  };
  expect(daemon.api("GET", "/nothing"), 404, "no such path");
  expect(daemon.api("GET", "/reload"), 405, "does not take");
  expect(daemon.api("GET", "/incidents/0123"), 404, "no incident");
  expect(daemon.api("GET", "/incidents?limit=1001"), 400, "from 1 to 1000");
  expect(daemon.api("GET", "/incidents?since=yesterday"), 400, "an age such as");
  expect(daemon.api("GET", "/incidents?knid=surge"), 400, "unknown parameter");
  expect(daemon.api("GET", "/terms?stream=%FF"), 404, "the streams are app");
  expect(daemon.api("POST", "/explain", "not json"), 400, "JSON object");
  expect(daemon.api("POST", "/explain", R"({"text": " "})"), 400, "not blank");
  expect(daemon.api("POST", "/marks", R"({"text": "a b", "verdict": "fine"})"), 400, "normal or anomaly");
  expect(daemon.api("POST", "/marks", R"({"verdict": "normal"})"), 400, "either an incident or a text");
  expect(daemon.api("POST", "/marks", R"({"pattern": "0123", "verdict": "normal"})"), 404, "no pattern");
  expect(daemon.api("POST", "/marks", R"({"pattern": "0", "verdict": "normal"})"), 400,
         "four or more digits");
  expect(daemon.api("POST", "/mute", R"({"duration": "1h", "findings": "0123"})"), 400, "their incident");
  expect(daemon.api("POST", "/mute", R"({"duration": "1h", "dry_run": true})"), 400, "no preview");
  expect(daemon.api("POST", "/mute", R"({"duration": "soon"})"), 400, "a duration such as");
  expect(daemon.api("POST", "/restore"), 400, "no backup is waiting");
}

}  // namespace
}  // namespace oddline
