#include <fmt/core.h>

#include "pipeline/incidents/incident_json.h"
#include "tests/pipeline/harness.h"

namespace oddline {
namespace {

using testing::Contains;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;
using Type = IncidentEvent::Type;

const std::string kDeadlock = "ERROR deadlock detected while updating stock";
const std::string kDiskFull = "ERROR cannot append to journal: no space left on device";

struct Detection : testing::Test, Harness {
  Detection() { routine(1000); }

  // Routine traffic, thinly spread.
  void pass(Duration span) { routine(300, span / 300); }
  std::vector<Incident> unusual() {
    std::vector<Incident> found = incidents();
    std::erase_if(found, [](const Incident& incident) { return incident.kind != Kind::unusual; });
    return found;
  }
};

TEST(Learning, EndsByEvidenceAndIsQuietUntilThen) {
  Harness app;
  app.routine(50, 1h);
  app.log(kDeadlock);
  EXPECT_TRUE(app.stream().status().learning);
  EXPECT_THAT(app.incidents(), IsEmpty());
  app.routine(400, 1ms);
  EXPECT_FALSE(app.stream().status().learning);
  app.log(kDiskFull);
  EXPECT_THAT(app.incidents(), SizeIs(1));
}

TEST(Learning, ShortBaselineIsEnough) {
  Harness app;
  app.role = Role::baseline;
  app.routine(40);
  app.role = Role::live;
  app.log(kDiskFull);
  EXPECT_THAT(app.incidents(), SizeIs(1));
}

TEST_F(Detection, NewNamesPathsAndIdsAreQuiet) {
  routine(3000);
  log("INFO session opened for user Mary Ann Smith from 10.0.0.1");
  log("INFO session opened for user panic from 10.0.0.1");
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
  search("lost blue linen umbrella");
  EXPECT_THAT(incidents(), IsEmpty());
  log("WARN connection pool exhausted");
  EXPECT_THAT(incidents(), SizeIs(1));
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
  const auto term = std::find_if(finding.terms.begin(), finding.terms.end(),
                                 [](const auto& each) { return each.term == "deadlock"; });
  ASSERT_NE(term, finding.terms.end());
  EXPECT_EQ(finding.text.substr(term->begin, term->end - term->begin), "deadlock");
  EXPECT_THAT(finding.before.back(), HasSubstr("connection 1 closing"));
  EXPECT_THAT(finding.after, SizeIs(3));
  EXPECT_EQ(finding.line, 1002);
  EXPECT_EQ(incident_from_json(to_json(incident)), incident);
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
  routine(60);
  for (int i = 0; i < 5; ++i) log(kDiskFull);
  routine(700);
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_EQ(incidents()[0].count, 6);
  EXPECT_THAT(incidents()[0].findings, SizeIs(2));
  EXPECT_EQ(sent()[0].incident.severity, Severity::warning);
  EXPECT_EQ(sent()[1].incident.severity, Severity::critical);
  EXPECT_THAT(sent(), testing::ElementsAre(Field(&IncidentEvent::type, Type::opened),
                                           Field(&IncidentEvent::type, Type::joined),
                                           Field(&IncidentEvent::type, Type::resolved)));
}

TEST_F(Detection, UpdatesAreRateLimitedButNotLost) {
  for (int i = 0; i < 9; ++i)
    log(fmt::format("ERROR {} {} {} failed", random_word(random), random_word(random), random_word(random)),
        1ms);
  EXPECT_LT(sent().size(), 6);
  idle(1min);
  EXPECT_THAT(sent().back().incident.findings, SizeIs(9));
}

TEST_F(Detection, ChronicFailureDoesNotHideTheNextOne) {
  for (int minute = 0; minute < 60; ++minute) {
    log(kDeadlock);
    routine(59);
  }
  log(kDiskFull);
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

TEST_F(Detection, RareFailureAlertsAgainAfterAQuietSpell) {
  log(kDeadlock);
  pass(3h);
  log(kDiskFull);
  pass(2h);
  log(kDiskFull);
  EXPECT_THAT(unusual(), SizeIs(2));
  pass(48h);
  log(kDeadlock);
  ASSERT_THAT(unusual(), SizeIs(3));
  EXPECT_THAT(unusual()[2].lead().reason, HasSubstr("back after 2 d"));
}

TEST_F(Detection, FailureThatKeepsReturningEndsUpRoutine) {
  for (int day = 0; day < 10; ++day) {
    log(kDeadlock);
    pass(25h);
  }
  EXPECT_THAT(unusual(), SizeIs(2));
  EXPECT_THAT(stream().explain(kDeadlock).reason, HasSubstr("routine"));
}

TEST_F(Detection, ChangedApplicationSettlesByItself) {
  for (int i = 0; i < 2500; ++i) {
    log("INFO shipping label printed by depot robot");
    routine(1);
  }
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_TRUE(incidents()[0].resolved);
}

TEST_F(Detection, OldStatisticsFade) {
  role = Role::history;
  log("INFO legacy importer woke up");
  for (int week = 0; week < 17; ++week) routine(1100, 10min);
  EXPECT_THAT(stream().terms(1000), Not(Contains(Field(&TermReport::term, "importer"))));
  EXPECT_THAT(stream().terms(1000), Contains(Field(&TermReport::term, "cache")));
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
  EXPECT_TRUE(alerts_at(Sensitivity::low, kDiskFull));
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

TEST_F(Detection, NormalMarkQuietsVariantsOnlyAndUndoesExactly) {
  const std::string warmup = "ERROR cache warmup skipped for region north";
  log(warmup);
  const double before = stream().explain(warmup).score;
  const Mark answer = mark(Verdict::normal, warmup);
  EXPECT_TRUE(incidents()[0].resolved);
  EXPECT_FALSE(stream().explain("ERROR cache warmup skipped for region south").anomalous);
  EXPECT_TRUE(stream().explain("ERROR cache warmup crashed for region north").anomalous);
  EXPECT_TRUE(stream().explain(kDiskFull).anomalous);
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
  routine(700);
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
  EXPECT_THAT(sent(), testing::ElementsAre(Field(&IncidentEvent::type, Type::opened)));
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

TEST(Bounds, FloodOfNewWordsStaysSmallAndQuiet) {
  Harness app({.max_terms = 2000, .max_patterns = 300});
  app.routine(1000);
  for (int i = 0; i < 8000; ++i) {
    app.log(
        fmt::format("{} {} {}", random_word(app.random), random_word(app.random), random_word(app.random)));
  }
  app.restart();
  EXPECT_LT(app.stream().status().terms, 2010);
  EXPECT_LT(app.state.entries.size(), 3000);
  const std::size_t during = app.incidents().size();
  EXPECT_LE(during, 2);
  EXPECT_THAT(app.stream().explain(app.routine_message()).reason, HasSubstr("routine"));
}

}  // namespace
}  // namespace oddline
