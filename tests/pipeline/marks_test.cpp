#include "pipeline/model/marks.h"

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <ranges>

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

}  // namespace
}  // namespace oddline
