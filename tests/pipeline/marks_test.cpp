#include "pipeline/model/marks.h"

#include <fmt/core.h>

#include <array>
#include <random>
#include <ranges>

#include "tests/pipeline/harness.h"

namespace oddline {
namespace {

// Of so few words that many lines resemble each other.
std::string random_line(std::mt19937& random) {
  const std::array levels{"", "INFO ", "WARN ", "ERROR "};
  const std::array words{"disk", "queue", "failed", "ready", "shard", "lease", "copy", "drain", "17"};
  std::string line = levels.at(random() % levels.size());
  for (auto left = 1 + random() % 7; left > 0; --left) line.append(words.at(random() % words.size())) += ' ';
  return line;
}

const MarkRule* newest_that_covers(const std::vector<MarkRule>& rules, const Draft& draft, bool variants) {
  for (const bool loosely : {false, variants}) {
    for (const MarkRule& rule : rules | std::views::reverse) {
      if (rule.covers(draft, loosely)) return &rule;
    }
  }
  return nullptr;
}

TEST(Marks, TheIndexFindsTheRuleThatAskingEachWould) {
  std::mt19937 random(1);
  const Model model;
  Marks marks;
  std::vector<std::string> ids;
  int variants_found = 0;
  for (int round = 0; round < 120; ++round) {
    const Verdict verdict = random() % 2 == 0 ? Verdict::normal : Verdict::anomaly;
    ids.push_back(marks.add({.verdict = verdict, .texts = {random_line(random), random_line(random)}}).id);
    if (random() % 3 == 0) marks.remove(ids.at(random() % ids.size()));
    ASSERT_EQ(marks.rules(model).size(), 2 * marks.list().size());
    for (int i = 0; i < 20; ++i) {
      const std::string line = random_line(random);
      const Draft draft = model.draft_of(line);
      for (const bool variants : {false, true}) {
        ASSERT_EQ(marks.match(model, draft, variants),
                  newest_that_covers(marks.rules(model), draft, variants))
            << line;
      }
      variants_found += marks.match(model, draft, true) != marks.match(model, draft, false) ? 1 : 0;
    }
  }
  EXPECT_GT(variants_found, 500);
}

class MarkedProxy : public testing::Test, protected Harness {
 protected:
  MarkedProxy() { serve(1800); }

  void request(int status, std::string_view route = "/cart", int ms = 20) {
    log(fmt::format("level=info msg=served method=GET path={} status={} duration_ms={}", route, status,
                    ms + random() % 5),
        200ms);
  }
  // Five requests a second, of which `failing` get a 502.
  void serve(int seconds, int failing = 0, int ms = 20) {
    const std::array routes{"/cart", "/search", "/orders"};
    for (int i = 0; i < 5 * seconds; ++i) request(i % 5 < failing ? 502 : 200, routes.at(i % 3), ms);
  }
  // The harmful findings that the traffic brings, with calm after it.
  std::vector<Finding> trouble_of(const std::function<void()>& traffic) {
    const std::size_t before = incidents().size();
    traffic();
    serve(900);
    std::vector<Finding> found;
    const std::vector<Incident> all = incidents();
    for (const Incident& incident : all | std::views::drop(before))
      std::ranges::copy_if(incident.findings, std::back_inserter(found),
                           [](const Finding& finding) { return finding.severity != Severity::info; });
    return found;
  }
  Mark call_normal(const std::vector<Finding>& findings) {
    Mark mark{.incident = "1", .made = now};
    for (const Finding& finding : findings) stream().add_to(mark, finding);
    return stream().add_mark(mark);
  }
};

TEST_F(MarkedProxy, ADismissedEventDoesNotComeBackThroughItsMirror) {
  for (const auto& [failing, ms] : {std::pair{4, 20}, std::pair{0, 3000}}) {
    const auto event = [this, failing = failing, ms = ms] { serve(60, failing, ms); };
    const std::vector<Finding> found = trouble_of(event);
    ASSERT_THAT(found, testing::Not(testing::IsEmpty()));
    call_normal(found);
    EXPECT_THAT(trouble_of(event), testing::IsEmpty());
  }
  EXPECT_THAT(trouble_of([&] { serve(400, 4); }),
              testing::Contains(testing::Field(&Finding::severity, Severity::critical)));
}

TEST_F(MarkedProxy, NormalOnOneFailedRequestCoversNoGoodOneAndNoSurge) {
  const Mark mark = call_normal(trouble_of([&] { request(502); }));
  EXPECT_EQ(stream().traffic_of(mark).records, 1);
  EXPECT_THAT(trouble_of([&] { request(502); }), testing::IsEmpty());
  EXPECT_THAT(trouble_of([&] { serve(20, 2); }),
              testing::Contains(testing::Field(&Finding::kind, Kind::surge)));
}

TEST_F(MarkedProxy, AnOutbreakThatIsMarkedWhileItGoesOnIsCoveredToItsEnd) {
  const auto fail = [&](int seconds) {
    for (int i = 0; i < seconds; ++i) {
      serve(1);
      log("ERROR upload of the nightly report failed: connection timed out", 0s);
    }
  };
  fail(60);
  call_normal(incidents().back().findings);
  EXPECT_THAT(trouble_of([&] { fail(600); }), testing::IsEmpty());
  EXPECT_THAT(trouble_of([&] { fail(120); }), testing::IsEmpty());
  EXPECT_THAT(trouble_of([&] { fail(600); }), testing::Not(testing::IsEmpty()));
}

}  // namespace
}  // namespace oddline
