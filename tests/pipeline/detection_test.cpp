#include <fmt/core.h>

#include "pipeline/incidents/incident_json.h"
#include "tests/pipeline/harness.h"

namespace oddline {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;
using Type = IncidentEvent::Type;

const std::string kDeadlock = "ERROR deadlock detected while updating stock";
const std::string kNoSpace = "ERROR cannot append to journal: no space left on device";

struct Detection : testing::Test, Harness {
  Detection() { routine(1000); }

  // Routine traffic, thinly spread.
  void pass(Duration span) { routine(300, span / 300); }
  std::string unlike_any_other(std::string line) {
    for (int i = 0; i < 5; ++i) line += ' ' + random_word(random);
    return line;
  }
  std::vector<Incident> unusual() {
    std::vector<Incident> found = incidents();
    std::erase_if(found, [](const Incident& incident) { return incident.lead().kind != Kind::unusual; });
    return found;
  }
};

TEST(Learning, EndsByEvidenceAndReportsOnlyPlainFailuresUntilThen) {
  Harness app;
  app.routine(50, 1min);
  app.log("WARN option relay_mode is deprecated");
  EXPECT_THAT(app.incidents(), IsEmpty());
  app.log(kDeadlock);
  EXPECT_TRUE(app.stream().status().learning);
  EXPECT_THAT(app.incidents(), SizeIs(1));
  app.routine(400, 5s);
  EXPECT_FALSE(app.stream().status().learning);
  app.log("WARN certificate chain is about to lapse");
  EXPECT_THAT(app.incidents(), SizeIs(2));
}

TEST(Learning, FailureInTheVeryFirstLineAlerts) {
  Harness app;
  app.log("FATAL cannot open the database");
  EXPECT_THAT(app.incidents(), SizeIs(1));
}

TEST(Learning, EverydayErrorsOfANewStreamPageNobodyAndTheirTicketsEnd) {
  Harness app;
  const std::array errors = {"ERROR could not fetch the avatar: timed out", "ERROR duplicate key in signups",
                             "ERROR card was declined"};
  for (int minute = 0; minute < 40; ++minute) {
    app.routine(60);
    for (int i = 0; i <= std::min(2, minute / 3); ++i) app.log(errors.at(i), 0s);
  }
  ASSERT_THAT(app.incidents(), Not(IsEmpty()));
  for (const Incident& incident : app.incidents()) {
    EXPECT_LE(incident.severity, Severity::warning);
    EXPECT_TRUE(incident.resolved || incident.severity == Severity::info) << testing::PrintToString(incident);
  }
}

TEST(Learning, ShortBaselineIsEnough) {
  Harness app;
  app.role = Role::baseline;
  app.routine(40);
  app.role = Role::live;
  app.log(kNoSpace);
  EXPECT_THAT(app.incidents(), SizeIs(1));
}

TEST_F(Detection, NewNamesPathsAndIdsAreQuiet) {
  routine(3000);
  log("INFO session opened for user Mary Ann Smith from 10.0.0.1");
  EXPECT_THAT(incidents(), IsEmpty());
}

TEST_F(Detection, FreeTextIsLearnedAsAVariableAndDeafensNothing) {
  const auto search = [&](const std::string& query) {
    log("INFO search for " + query + " returned 3 results");
  };
  role = Role::history;
  for (int i = 0; i < 3000; ++i) {
    search(random_word(random) + ' ' + random_word(random));
    routine(1);
  }
  role = Role::live;
  search("blue linen umbrella");
  EXPECT_THAT(incidents(), IsEmpty());
  search("lost blue linen umbrella");
  for (const Incident& incident : incidents()) EXPECT_EQ(incident.severity, Severity::info);
  log("WARN connection pool exhausted");
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_EQ(incidents()[0].severity, Severity::critical);
}

TEST_F(Detection, NewFailureIsExplainedExactly) {
  log("INFO connection 1 closing because: client request");
  log(kDeadlock);
  routine(5);
  ASSERT_THAT(incidents(), SizeIs(1));
  const Incident incident = incidents()[0];
  const Finding& finding = incident.lead();
  double sum = finding.bias + finding.rest;
  for (const TermContribution& term : finding.terms) sum += term.contribution;
  EXPECT_NEAR(sum, finding.score, 1e-9);
  EXPECT_GE(finding.score, finding.threshold);
  const TermContribution& phrase = finding.terms.at(0);
  EXPECT_EQ(phrase.term, "deadlock detected while updating stock");
  EXPECT_EQ(finding.text.substr(phrase.begin, phrase.end - phrase.begin), phrase.term);
  EXPECT_THAT(finding.before.back(), HasSubstr("connection 1 closing"));
  EXPECT_THAT(finding.after, SizeIs(3));
  EXPECT_EQ(finding.line, 1002);
  Incident told = incident;  // Without what only the decision reads.
  told.findings[0].sign = {};
  told.episode.cause_rank = 0;
  EXPECT_EQ(incident_from_json(to_json(incident)), told);
}

TEST_F(Detection, FirstServerErrorAlertsAndShowsTheRoutineLine) {
  log("INFO request /api/a finished with status=404");
  EXPECT_THAT(incidents(), IsEmpty());
  log("INFO request /api/a finished with status=502");
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_EQ(incidents()[0].lead().terms[0].term, "status=502");
  EXPECT_THAT(incidents()[0].lead().nearest_routine, HasSubstr("finished with status="));
}

TEST_F(Detection, NewWordsInASettledPlaceAlert) {
  log("INFO connection 7 closing because: pool drained");
  EXPECT_THAT(incidents(), SizeIs(1));
}

TEST_F(Detection, NewDebugLinesAreQuiet) {
  log("DEBUG probing mirror failed, trying another one");
  EXPECT_THAT(incidents(), IsEmpty());
}

TEST_F(Detection, HistoryPagesNobody) {
  role = Role::history;
  log(kDeadlock);
  EXPECT_THAT(incidents(), IsEmpty());
}

TEST_F(Detection, OurOwnAlertsAreNotNews) {
  raw("<11>Mar  2 00:20:00 host oddline[1]: " + kDeadlock);
  EXPECT_THAT(incidents(), IsEmpty());
}

TEST_F(Detection, AnomaliesCloseInTimeAreOneIncidentThatResolves) {
  log("WARN replica lagging far behind primary");
  routine(20);
  for (int i = 0; i < 5; ++i) log(kNoSpace);
  routine(700);
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_EQ(incidents()[0].count, 6);
  EXPECT_THAT(incidents()[0].findings, SizeIs(2));
  EXPECT_EQ(sent()[0].incident.severity, Severity::warning);
  EXPECT_EQ(sent()[1].incident.severity, Severity::critical);
  EXPECT_THAT(sent(), testing::ElementsAre(testing::Field(&IncidentEvent::type, Type::opened),
                                           testing::Field(&IncidentEvent::type, Type::joined),
                                           testing::Field(&IncidentEvent::type, Type::resolved)));
}

TEST_F(Detection, UpdatesAreRateLimitedButNotLost) {
  for (int i = 0; i < 9; ++i) log(unlike_any_other("ERROR"), 1ms);
  EXPECT_LT(sent().size(), 6);
  routine(60);
  EXPECT_THAT(sent().back().incident.findings, SizeIs(9));
}

TEST_F(Detection, ChronicFailureDoesNotHideTheNextOne) {
  for (int minute = 0; minute < 60; ++minute) {
    log(kDeadlock);
    routine(59);
  }
  log(kNoSpace);
  ASSERT_THAT(incidents(), SizeIs(2));
  EXPECT_FALSE(incidents()[0].resolved);
}

TEST_F(Detection, RepeatsDoNotMakeAnOpenFailureNormal) {
  const std::string line = format_time(now) + ' ' + kDeadlock;
  for (int i = 0; i < 100'000; ++i) raw(line);
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_EQ(incidents()[0].count, 100'000);
  EXPECT_TRUE(stream().explain(kDeadlock).anomalous);
  pass(30h);
  log(kDeadlock);
  EXPECT_THAT(unusual(), SizeIs(2));
}

TEST_F(Detection, FailureThatReturnsIsANewOutageEachTime) {
  for (const Duration away : {3h, 48h, 25h, 25h, 400h, 450h}) {
    log(kNoSpace);
    pass(away);
  }
  ASSERT_THAT(unusual(), SizeIs(6));
  EXPECT_EQ(unusual()[4].lead().reason, "back after 25 h, the 5th time this week");
}

TEST_F(Detection, FailureThatRepeatsEveryFewMinutesPagesOnceUntilItGrows) {
  const auto pages = [&] {
    return std::ranges::count_if(sent(), [](const IncidentEvent& event) {
      return event.type != IncidentEvent::Type::resolved && event.incident.severity == Severity::critical;
    });
  };
  for (int i = 0; i < 3; ++i) {
    log(kNoSpace);
    routine(13 * 60);
  }
  EXPECT_THAT(incidents(), SizeIs(3));
  EXPECT_EQ(pages(), 1);
  for (int i = 0; i < 6; ++i) {
    log(kNoSpace);
    routine(5);
  }
  EXPECT_EQ(pages(), 2);
  EXPECT_EQ(incidents().back().lead().severity, Severity::critical);
}

TEST_F(Detection, OutageThatRepeatsPagesAgainIfItIsElsewhere) {
  for (const char* line : {"ERROR mirror lost its disk sda1", "ERROR mirror lost its disk sdb1",
                           "FATAL controller c1 went offline", "FATAL controller c2 went offline"}) {
    log(line);
    EXPECT_EQ(incidents().back().severity, Severity::critical) << line;
    routine(13 * 60);
  }
  EXPECT_THAT(incidents(), SizeIs(4));
}

TEST_F(Detection, RuleIsHeardAmongTheRepeatsOfAFailure) {
  settings.always = {"shard 100001"};
  pipeline->reconfigure(settings);
  log("ERROR replication stopped on shard 100007");
  routine(13 * 60);
  log("ERROR replication stopped on shard 100008");
  EXPECT_EQ(incidents().back().severity, Severity::info);
  log("ERROR replication stopped on shard 100001");
  EXPECT_EQ(incidents().back().severity, Severity::critical);
}

TEST_F(Detection, EverydayFailureIsRoutineUntilItHasLongBeenAway) {
  for (int i = 0; i < 40; ++i) {
    log(kDeadlock);
    pass(30min);
  }
  const std::size_t until_routine = unusual().size();
  EXPECT_LE(until_routine, 6);
  EXPECT_THAT(stream().explain(kDeadlock).reason, HasSubstr("routine"));
  for (int day = 0; day < 10; ++day) pass(24h);
  log(kDeadlock);
  EXPECT_THAT(unusual(), SizeIs(until_routine + 1));
}

TEST_F(Detection, FailureSeenOnlyInHistoryOrDuringAMuteAlertsWhenItReturns) {
  role = Role::history;
  log(kDeadlock);
  role = Role::live;
  stream().mute_until(now + 20min);
  log(kNoSpace);
  routine(3600);
  EXPECT_THAT(sent(), IsEmpty());
  log(kDeadlock);
  log(kNoSpace);
  EXPECT_THAT(sent().back().incident.findings, SizeIs(2));
}

TEST_F(Detection, NoFloodOfUniqueLinesHidesAFailure) {
  for (const char* level : {"INFO", "WARN", "ERROR"}) {
    for (int i = 0; i < 3000; ++i) log(unlike_any_other(level), 10s);
  }
  for (const char* line :
       {"FATAL could not write: no space left", "ERROR replica diverged", "Out of memory: killed process 7"})
    EXPECT_TRUE(stream().explain(line).anomalous) << line;
}

TEST_F(Detection, ShortFailureMadeOfKnownWordsAlerts) {
  role = Role::baseline;
  for (const char* line :
       {"reply: 230 Login successful", "audit: permission granted", "audit: denied entries purged"})
    log(line);
  role = Role::live;
  EXPECT_TRUE(stream().explain("reply: 550 Permission denied").anomalous);
}

TEST_F(Detection, FailureBeyondTheWordsThatAreKeptAlerts) {
  std::string line = "INFO batch";
  for (int i = 0; i < 200; ++i) line += ' ' + random_word(random);
  role = Role::baseline;
  log(line + " done");
  role = Role::live;
  EXPECT_TRUE(stream().explain(line + " but the archive is corrupted").anomalous);
}

TEST_F(Detection, FailureToldInHarmlessWordsIsToldByItsMeaning) {
  for (const char* line : {"sorry, too many clients", "mail queue is full"})
    EXPECT_EQ(stream().explain(line).severity, "critical") << line;
  EXPECT_EQ(stream().explain("could not read the manifest").severity, "warning");
  EXPECT_EQ(stream().explain("schema is current, no migrations to apply").severity, "info");
}

TEST_F(Detection, CountOfNoFailuresIsNone) {
  role = Role::baseline;
  log("INFO sweep done: 40 copied, 0 failed");
  role = Role::live;
  log("INFO sweep done: 41 copied, 0 failed");
  EXPECT_THAT(incidents(), IsEmpty());
  log("INFO sweep done: 38 copied, 3 failed");
  EXPECT_THAT(incidents(), SizeIs(1));
}

TEST_F(Detection, FailureDisplacesLesserFindingsAndTheRestAreCounted) {
  for (int i = 0; i < 14; ++i) log(unlike_any_other("INFO"));
  EXPECT_EQ(incidents().at(0).severity, Severity::info);
  log(kNoSpace);
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_THAT(incidents()[0].lead().text, HasSubstr("no space"));
  EXPECT_EQ(incidents()[0].omitted, 5);
}

TEST_F(Detection, NewHarmlessLineUpdatesNoPage) {
  log(kNoSpace);
  const std::size_t pages = sent().size();
  routine(60);
  log("INFO shipping label printed by depot robot");
  EXPECT_THAT(incidents().at(0).findings, SizeIs(2));
  EXPECT_THAT(sent(), SizeIs(pages));
}

TEST_F(Detection, DifferentFailureAfterALullIsANewIncident) {
  log(kDeadlock);
  routine(180);
  log(kNoSpace);
  ASSERT_THAT(incidents(), SizeIs(2));
  EXPECT_FALSE(incidents()[0].resolved);
  EXPECT_NE(incidents()[0].episode.id, incidents()[1].episode.id);
}

TEST_F(Detection, OutageResolvesSoonAfterItStops) {
  for (int i = 0; i < 20; ++i) {
    log(kNoSpace);
    routine(1);
  }
  routine(100);
  EXPECT_TRUE(incidents().at(0).resolved);
}

TEST_F(Detection, MarkWithAnEndIsAMuteOfOneLine) {
  stream().add_mark({.texts = {kDeadlock}, .made = now, .until = now + 5min});
  log(kDeadlock);
  log(kNoSpace);
  EXPECT_THAT(incidents().at(0).findings, SizeIs(1));
  routine(400);
  idle(1s);
  EXPECT_THAT(stream().marks(), IsEmpty());
  EXPECT_TRUE(stream().explain(kDeadlock).anomalous);
}

TEST_F(Detection, ChangedApplicationSettlesByItself) {
  for (int i = 0; i < 2500; ++i) {
    log("INFO shipping label printed by depot robot", 0s);
    routine(1);
  }
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_TRUE(incidents()[0].resolved);
}

TEST_F(Detection, OldStatisticsFade) {
  role = Role::history;
  log("INFO legacy importer woke up");
  for (int week = 0; week < 17; ++week) routine(1100, 10min);
  EXPECT_THAT(stream().terms(1000), Not(Contains(testing::Field(&TermReport::term, "importer"))));
  EXPECT_THAT(stream().terms(1000), Contains(testing::Field(&TermReport::term, "cache")));
}

TEST_F(Detection, RulesOverrideTheModel) {
  pipeline->reconfigure({.ignore = {"deadlock", "cache"}, .always = {"took 777 ms"}});
  log(kDeadlock);
  EXPECT_THAT(incidents(), IsEmpty());
  EXPECT_THAT(stream().explain(kDeadlock).reason, HasSubstr("ignore rule"));
  log("INFO cache lookup for key 1f took 777 ms");
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_EQ(incidents()[0].lead().terms[0].term, "always=took 777 ms");
}

TEST_F(Detection, SensitivityMovesTheThreshold) {
  const auto alerts_at = [&](Sensitivity sensitivity, const std::string& line) {
    pipeline->reconfigure({.sensitivity = sensitivity});
    return stream().explain(line).anomalous;
  };
  const std::string mild = "INFO cache lookup for key 1 took ages";
  EXPECT_TRUE(alerts_at(Sensitivity::high, mild));
  EXPECT_FALSE(alerts_at(Sensitivity::low, mild));
  EXPECT_TRUE(alerts_at(Sensitivity::low, kNoSpace));
}

TEST(Keys, EachValueHasItsOwnModelUpToTheLimit) {
  Harness app({.key = StreamKey::program, .max_streams = 2});
  for (const char* program : {"web", "db/main", "web", "third"})
    app.raw(fmt::format("Mar  2 00:00:00 h {}[1]: hello", program));
  app.restart();
  EXPECT_EQ(app.pipeline->find("app/web")->status().records, 2);
  EXPECT_EQ(app.pipeline->find("app/db_main")->status().records, 1);
  EXPECT_EQ(app.stream().status().records, 1);
}

TEST(Keys, IdleOneGivesItsPlaceToANewOneAndLeavesNoState) {
  Harness app({.key = StreamKey::program, .max_streams = 1});
  app.log("h1 old[1]: hello");
  app.restart();
  app.idle(2h);
  app.log("h1 new[1]: hello");
  app.restart();
  EXPECT_EQ(app.pipeline->find("app/old"), nullptr);
  EXPECT_NE(app.pipeline->find("app/new"), nullptr);
}

TEST_F(Detection, NormalMarkQuietsVariantsOnlyAndUndoesExactly) {
  const std::string warmup = "ERROR cache warmup skipped for region north";
  log(warmup);
  routine(120);
  const double before = stream().explain(warmup).score;
  const Mark answer = mark(Verdict::normal, warmup);
  EXPECT_TRUE(incidents()[0].resolved);
  EXPECT_FALSE(stream().explain("ERROR cache warmup skipped for region south").anomalous);
  EXPECT_TRUE(stream().explain("ERROR cache warmup crashed for region north").anomalous);
  EXPECT_TRUE(stream().explain(kNoSpace).anomalous);
  ASSERT_TRUE(stream().remove_mark(answer.id));
  EXPECT_DOUBLE_EQ(stream().explain(warmup).score, before);

  const Mark again = mark(Verdict::normal, warmup);
  restart();
  log(warmup);
  EXPECT_THAT(incidents(), SizeIs(1));
  stream().remove_mark(again.id);
  log(warmup);
  EXPECT_THAT(incidents(), SizeIs(2));
}

TEST_F(Detection, AnomalyMarkAlertsHoweverCommonTheLineIs) {
  const Mark answer = mark(Verdict::anomaly, "INFO connection 1 closing because: client request");
  routine(100);
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_THAT(incidents()[0].findings, SizeIs(1));
  EXPECT_EQ(incidents()[0].lead().reason, "marked as an anomaly");
  stream().remove_mark(answer.id);
  routine(100);
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_TRUE(incidents()[0].resolved);
}

TEST_F(Detection, MarkNeedsNoHeader) {
  mark(Verdict::anomaly, "connection 1 closing because: client request");
  routine(100);
  EXPECT_THAT(incidents(), SizeIs(1));
}

TEST(Keys, QuietStreamReportsTroubleOnceAnotherHasSettled) {
  Harness app({.key = StreamKey::program});
  for (int i = 0; i < 300; ++i) app.log("h1 web[1]: page served");
  app.log("h1 backup[1]: snapshot started");
  app.restart();
  app.log("h1 kernel: Out of memory: Killed process 1");
  ASSERT_THAT(app.incidents(), SizeIs(1));
  EXPECT_EQ(app.incidents()[0].stream, "app/kernel");
}

TEST_F(Detection, MuteHoldsAlertsUntilItEnds) {
  stream().mute_until(now + 1min);
  log(kDeadlock);
  EXPECT_THAT(incidents(), SizeIs(1));
  EXPECT_THAT(sent(), IsEmpty());
  routine(90);
  EXPECT_THAT(sent(), testing::ElementsAre(testing::Field(&IncidentEvent::type, Type::opened)));
}

TEST_F(Detection, SecretsReachNeitherAlertsNorState) {
  log("INFO request /api/a finished with status=200 token=hunter");
  log("ERROR cannot dial postgres://bob:hunter@db as password=hunter");
  log(R"({"msg":"retry","password":"hunter two"})");
  mark(Verdict::anomaly, "secret=hunter leaked");
  restart();
  ASSERT_THAT(incidents(), SizeIs(1));
  for (const auto& [key, value] : state.entries) EXPECT_THAT(value, Not(HasSubstr("hunter")));
}

TEST_F(Detection, SimilarFindsTheNearestPattern) {
  const std::vector<PatternReport> similar = stream().similar_patterns("cache lookup failed", 1);
  ASSERT_THAT(similar, SizeIs(1));
  EXPECT_EQ(similar[0].pattern, "level=info cache lookup for key * took *");
}

TEST_F(Detection, FloodDisplacesItselfUnderAMemoryLimit) {
  constexpr std::size_t kLimit = 4 << 20;
  pipeline->limit_memory(kLimit);
  for (int i = 0; i < 20'000; ++i) log(unlike_any_other("INFO"));
  EXPECT_LT(pipeline->memory_bytes(), kLimit * 5 / 4);
  EXPECT_GT(stream().status().evicted, 0);
  EXPECT_THAT(stream().explain(routine_message()).reason, HasSubstr("routine"));
  EXPECT_TRUE(stream().explain(kNoSpace).anomalous);
}

TEST(Bounds, FloodOfNewWordsStaysSmallAndPagesNobody) {
  Harness app({.max_terms = 2000, .max_patterns = 300});
  app.routine(1000);
  for (int i = 0; i < 8000; ++i) {
    app.log(
        fmt::format("{} {} {}", random_word(app.random), random_word(app.random), random_word(app.random)));
  }
  app.restart();
  EXPECT_LT(app.stream().status().terms, 2010);
  EXPECT_LT(app.state.entries.size(), 3000);
  for (const Incident& incident : app.incidents()) {
    for (const Finding& finding : incident.findings)
      EXPECT_TRUE(finding.kind != Kind::unusual || finding.severity == Severity::info);
  }
  EXPECT_THAT(app.stream().explain(app.routine_message()).reason, HasSubstr("routine"));
}

}  // namespace
}  // namespace oddline
