// Marks and mutes on the findings that routine lines show: rates, silences, values and sessions.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>
#include <set>

#include "pipeline/time.h"
#include "tests/end_to_end/harness.h"
#include "tests/sinks/receiver.h"

namespace oddline {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

// How a small service behaves. Rates are per second.
struct Conditions {
  int requests = 6;
  int slowness = 1;
  int timeouts = 0;  // Beyond the one that each minute has.
  bool beats = true;
  bool ships = true;
};

class QuietFeedback : public testing::Test {
 protected:
  QuietFeedback() {
    daemon.start({kStopClock});
    run(2400);
    news("unusual");  // The first timeout is one.
  }

  void run(int seconds, const Conditions& conditions = {}) {
    std::string lines;
    for (int i = 0; i < seconds; ++i, ++second_) {
      const auto log = [&](const std::string& message) { lines += stamped(message) + '\n'; };
      for (int n = 0; n < conditions.requests; ++n) log(request(conditions.slowness * (20 + random_() % 20)));
      for (int n = second_ % 60 == 0 ? -1 : 0; n < conditions.timeouts; ++n)
        log("INFO method=GET path=/api/stock status=504");
      if (conditions.beats && second_ % 5 == 0) log("INFO scheduler is alive");
      const std::string parcel = fmt::format("parcel_id={:08x}{:08x}", random_(), random_());
      log("INFO packed " + parcel);
      if (conditions.ships || second_ % 2 == 0) log("INFO shipped " + parcel);
    }
    daemon.feed(lines);
  }

  std::string stamped(const std::string& message) const {
    return format_time(std::chrono::sys_days(std::chrono::days(20'000)) + std::chrono::seconds(second_)) +
           ' ' + message;
  }

  static std::string request(std::size_t milliseconds) {
    return fmt::format("INFO method=GET path=/api/items status=200 duration_ms={}", milliseconds);
  }

  // The paging findings of that kind that have come since the last call, each with its incident's `id`.
  std::vector<boost::json::value> news(const std::string& kind) {
    EXPECT_EQ(daemon.api("POST", "/mute", R"({"duration": "0s"})").status,
              200);  // It stores what is pending.
    std::vector<boost::json::value> found;
    const auto answer = daemon.get("/incidents");
    for (const auto& incident : answer.at("incidents").as_array()) {
      boost::json::array findings = incident.at("others").as_array();
      findings.insert(findings.begin(), incident);
      for (auto& finding : findings) {
        finding.as_object()["id"] = incident.at("id");
        const bool is_news = finding.at("pattern_severity") != "info" &&
                             known_.insert(text_at(finding, "/id") + text_at(finding, "/subject")).second;
        if (is_news && text_at(finding, "/pattern_kind") == kind) found.push_back(finding);
      }
    }
    return found;
  }

  // The ids of findings as --finding takes them.
  static std::string subjects_of(const std::vector<boost::json::value>& findings) {
    std::string list;
    for (const auto& finding : findings) list += (list.empty() ? "" : ",") + text_at(finding, "/subject");
    return list;
  }

  std::vector<boost::json::value> outage(const std::string& kind, const Conditions& conditions) {
    run(240, conditions);
    run(1500);
    return news(kind);
  }

  Daemon daemon;

 private:
  int second_ = 0;
  std::mt19937 random_{3};
  std::set<std::string> known_;
};

struct Fault {
  std::string kind;
  Conditions conditions;
};

void PrintTo(const Fault& fault, std::ostream* out) { *out << fault.kind; }

class EveryKind : public QuietFeedback, public testing::WithParamInterface<Fault> {
 protected:
  std::vector<boost::json::value> outage() {
    return QuietFeedback::outage(GetParam().kind, GetParam().conditions);
  }
};

TEST_P(EveryKind, NormalQuietsItUntilItIsUndone) {
  const auto found = outage();
  ASSERT_FALSE(found.empty());
  const auto answer =
      daemon.ask({"mark", text_at(found[0], "/id"), "normal", "--finding", subjects_of(found)});
  EXPECT_THAT(answer.at("mark").at("texts").as_array(), IsEmpty());
  EXPECT_EQ(answer.at("covered").at(0).at("id"), found[0].at("id"));
  daemon.stop(SIGKILL);
  daemon.start({kStopClock});
  run(600);
  EXPECT_THAT(outage(), IsEmpty());
  daemon.ask({"mark", "undo", text_at(answer, "/mark/id")});
  EXPECT_FALSE(outage().empty());
}

TEST_P(EveryKind, AnomalyMakesItCriticalAndNoRoutineLineAlert) {
  const auto found = outage();
  ASSERT_FALSE(found.empty());
  daemon.ask({"mark", text_at(found[0], "/id"), "anomaly", "--finding", subjects_of(found)});
  run(60);
  EXPECT_THAT(news("unusual"), IsEmpty());
  const auto again = outage();
  ASSERT_FALSE(again.empty());
  EXPECT_EQ(again[0].at("pattern_severity"), "critical");
  EXPECT_THAT(daemon.command({"mark", text_at(again[0], "/id"), "normal", "--dry-run"}).out,
              HasSubstr("Warning: This would hide 1"));
}

TEST_P(EveryKind, AMuteResolvesItAndItPagesAgainIfItOutlastsThat) {
  run(240, GetParam().conditions);
  const auto found = news(GetParam().kind);
  ASSERT_FALSE(found.empty());
  const std::string id = text_at(found[0], "/id");
  run(40, GetParam().conditions);
  daemon.ask({"mute", "1h", "--incident", id});
  EXPECT_EQ(daemon.ask({"incidents", id}).at("state"), "resolved");
  run(60, GetParam().conditions);
  EXPECT_THAT(news(GetParam().kind), IsEmpty());
  daemon.ask({"mute", "off", "--incident", id});
  run(240, GetParam().conditions);
  EXPECT_FALSE(news(GetParam().kind).empty());
}

INSTANTIATE_TEST_SUITE_P(Faults, EveryKind,
                         testing::Values(Fault{"surge", {.timeouts = 3}}, Fault{"drop", {.requests = 1}},
                                         Fault{"silence", {.beats = false}}, Fault{"value", {.slowness = 10}},
                                         Fault{"session", {.ships = false}}),
                         testing::PrintToStringParamName());

TEST_F(QuietFeedback, NormalOnAValueOrARateDoesNotCoverAFarWorseOne) {
  for (const auto& [kind, mild, grave] :
       {std::tuple{"value", Conditions{.slowness = 6}, Conditions{.slowness = 100}},
        std::tuple{"surge", Conditions{.timeouts = 2}, Conditions{.timeouts = 30}}}) {
    const auto found = outage(kind, mild);
    ASSERT_FALSE(found.empty()) << kind;
    EXPECT_THAT(daemon.command({"mark", text_at(found[0], "/id"), "normal"}).out,
                testing::ContainsRegex(" or less.|much more of the same"));
    EXPECT_FALSE(outage(kind, grave).empty()) << kind;
  }
}

TEST_F(QuietFeedback, AMarkOnASlowRequestIsAboutItsValue) {
  const std::string slow = stamped(request(900));
  EXPECT_THAT(daemon.command({"explain", slow}).out,
              testing::ContainsRegex(
                  "watched: duration_ms of GET /api/items, usually 2[0-9.]+ to 3[0-9.]+ ms; here 900"));
  const auto mark = daemon.ask({"mark", slow, "anomaly"}).at("mark");
  EXPECT_THAT(mark.at("texts").as_array(), IsEmpty());
  EXPECT_EQ(daemon.ask({"explain", stamped(request(30))}).at("anomalous"), false);
  EXPECT_EQ(daemon.ask({"explain", stamped(request(850))}).at("anomalous"), true);
  run(60);
  daemon.feed(stamped(request(200)) + '\n');
  run(60);
  EXPECT_THAT(news("value"), IsEmpty());

  daemon.feed(stamped(request(850)) + '\n');
  const auto found = news("value");
  ASSERT_THAT(found, SizeIs(1));
  EXPECT_EQ(found[0].at("pattern_severity"), "critical");
  daemon.ask({"mark", "undo", text_at(mark, "/id")});
  EXPECT_EQ(daemon.ask({"incidents", text_at(found[0], "/id")}).at("state"), "resolved");
}

TEST_F(QuietFeedback, NormalOnALineInAnIncidentStillLetsItsSilenceAlert) {
  const auto beat = daemon.ask({"mark", stamped("INFO scheduler is alive"), "anomaly"}).at("mark");
  run(5);
  const auto found = news("unusual");
  ASSERT_THAT(found, SizeIs(1));
  daemon.ask({"mark", "undo", text_at(beat, "/id")});
  daemon.ask({"mark", text_at(found[0], "/id"), "normal"});
  EXPECT_THAT(outage("silence", {.beats = false}), SizeIs(1));
}

}  // namespace
}  // namespace oddline
