#include <gmock/gmock.h>

#include "pipeline/time.h"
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
    daemon.start();
    daemon.teach();
  }

  std::string raise(const std::string& line) {
    daemon.feed(line + "\n");
    return text_of(daemon.await_alert(line).at("id"));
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
  daemon.start();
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
  const auto before = daemon.ask({"explain", routine});
  ASSERT_FALSE(before.at("anomalous").as_bool());
  const std::string mark = text_of(daemon.ask({"mark", routine, "anomaly"}).at("mark").at("id"));
  EXPECT_TRUE(would_alert(routine));
  EXPECT_THAT(daemon.command({"mark", "list"}).out, HasSubstr(mark));

  EXPECT_EQ(daemon.command({"mark", "undo", mark}).status, 0);
  EXPECT_EQ(daemon.ask({"explain", routine}), before);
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
  daemon.start();
  daemon.feed(kFailure + "\n");
  ASSERT_TRUE(eventually([&] { return daemon.get("/incidents").at("stored") == 1; }));
  const auto muted = daemon.get("/incidents").at("incidents").at(0);
  EXPECT_TRUE(muted.at("muted").as_bool());
  EXPECT_THAT(daemon.alerts(), testing::IsEmpty());

  EXPECT_EQ(daemon.command({"mute", "off"}).status, 0);
  EXPECT_FALSE(daemon.get("/status").at("streams").at(0).as_object().contains("muted_until"));
  EXPECT_EQ(daemon.await_alert(kFailure).at("id"), muted.at("id"));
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
  EXPECT_THAT(explained.out, HasSubstr("checksum"));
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

TEST(RateFeedback, ConfirmingASurgeDoesNotMakeItsRoutineLineAlert) {
  Daemon daemon;
  daemon.start();
  std::string lines;
  const Time start = std::chrono::sys_days(std::chrono::days(20'000));
  for (int second = 0; second < 4 * 3600; second += 5) {
    const std::string time = format_time(start + std::chrono::seconds(second));
    lines += time + " INFO served request\n";
    const int retries = second > 4 * 3600 - 300 ? 40 : (second % 60 == 0 ? 1 : 0);
    for (int i = 0; i < retries; ++i) lines += time + " ERROR upstream timed out\n";
  }
  daemon.feed(lines);
  const auto surge = daemon.await_alert("upstream timed out");
  ASSERT_EQ(surge.at("kind"), "surge");

  EXPECT_THAT(daemon.command({"mark", text_of(surge.at("id")), "anomaly"}).out, HasSubstr("only records"));
  EXPECT_THAT(daemon.command({"mark", "list"}).out, HasSubstr(text_of(surge.at("id"))));
  EXPECT_FALSE(daemon.ask({"explain", text_of(surge.at("text"))}).at("anomalous").as_bool());
  EXPECT_THAT(daemon.command({"mark", text_of(surge.at("text")), "normal", "--dry-run"}).out,
              HasSubstr("Warning"));
}

TEST(Api, NamesWhatIsWrongWithARequest) {
  Daemon daemon;
  daemon.start();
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
  expect(daemon.api("POST", "/mute", R"({"duration": "soon"})"), 400, "a duration such as");
  expect(daemon.api("POST", "/restore"), 400, "no backup is waiting");
}

}  // namespace
}  // namespace oddline
