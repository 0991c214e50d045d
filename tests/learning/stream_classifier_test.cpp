#include "pipeline/learning/stream_classifier.h"

#include <fmt/core.h>

#include <array>
#include <map>
#include <random>

#include "pipeline/learning/model_file.h"
#include "pipeline/pipeline.h"
#include "pipeline/records/reader.h"
#include "tests/learning/samples.h"
#include "tests/support/temp_folder.h"

namespace oddline::learning {
namespace {

TEST(StreamClassifier, IsPositiveForAnomaliesAndKeepsCounting) {
  const TempFolder folder;
  save_model(train_on(three_classes()).model, folder / "model");
  const auto classifier = load_classifier(folder / "model");
  const auto lead = [&](const char* text) {
    const Classification found = classifier->classify(text);
    return total_of(found.bias, found.contributions);
  };
  EXPECT_EQ(classifier->classify("network link down").label, "network");
  EXPECT_GT(lead("network link down"), 0);
  EXPECT_LT(lead("request served"), 0);

  const double before = lead("disk request");
  for (int i = 0; i < 20; ++i) classifier->count("request served");
  EXPECT_GT(lead("disk request"), before);
}

// A pipeline with a trained model, on a store that outlives it.
class Restarted : public testing::Test, public StateWriter {
 protected:
  Restarted() {
    save_model(train_on(three_classes(), {}).model, folder / "model");
    restart();
  }

  void put(const StateKey& key, std::string_view value) override {
    stored[{key.table, key.id}] = value;
    writes += key.table == Table::classifier ? 1 : 0;
  }
  void erase(const StateKey& key) override { stored.erase({key.table, key.id}); }

  void restart() {
    if (pipeline) pipeline->save(*this);
    pipeline.emplace("app", StreamSettings{});
    for (const auto& [key, value] : stored) pipeline->load({"app", key.first, key.second}, value);
    attach();
  }

  void attach() {
    auto loaded = load_classifier(folder / "model");
    classifier = loaded.get();
    pipeline->set_classifier(std::move(loaded));
  }

  // Over a hundred patterns, each with the word "request".
  void feed() {
    Reader reader({}, "test");
    for (int i = 0; i < 130; ++i) {
      reader.feed_message(fmt::format("request zo{:c}{:c}ne", 'g' + i / 13, 'g' + i % 13), Time{},
                          pipeline->input(Role::history));
    }
  }

  double lead() const {
    const Classification found = classifier->classify("disk request");
    return total_of(found.bias, found.contributions);
  }

  TempFolder folder;
  std::map<std::pair<Table, std::uint64_t>, std::string> stored;
  int writes = 0;
  std::optional<Pipeline> pipeline;
  const Classifier* classifier = nullptr;
};

TEST_F(Restarted, LiveFrequenciesAreKeptAndKnownPatternsDoNotCountAgain) {
  const double trained = lead();
  feed();
  const double live = lead();
  ASSERT_GT(live, trained + 0.5);
  restart();
  const double restored = lead();
  EXPECT_NEAR(restored, live, 0.02);  // The counts of an unfinished step are applied on loading.
  writes = 0;
  feed();
  restart();
  EXPECT_EQ(writes, 0);
  EXPECT_EQ(lead(), restored);
}

TEST_F(Restarted, TheSameModelAttachedAgainGoesOnCounting) {
  feed();
  const double live = lead();
  attach();
  EXPECT_NEAR(lead(), live, 0.02);
}

TEST_F(Restarted, AnotherModelOrDamagedCountsStartFromTheFile) {
  const double trained = lead();
  feed();
  restart();
  stored.at({Table::classifier, 1}) = "\xff";
  restart();
  EXPECT_EQ(lead(), trained);

  feed();
  restart();
  Dataset other = three_classes();
  other.examples.push_back({"request queued", 2});
  save_model(train_on(other, {}).model, folder / "model");
  restart();
  const Classification fresh = load_classifier(folder / "model")->classify("disk request");
  EXPECT_EQ(lead(), total_of(fresh.bias, fresh.contributions));
  pipeline->save(*this);
  EXPECT_EQ(stored.lower_bound({Table::classifier, 0}), stored.lower_bound({Table::classifier, UINT64_MAX}));
}

TEST(StreamClassifier, NeedsANormalClass) {
  const TempFolder folder;
  save_model(train_on({{"cat", "dog"}, {{"miaow", 0}, {"woof", 1}}}).model, folder / "model");
  EXPECT_THAT([&] { load_classifier(folder / "model"); }, FailsWith("--normal-label"));
}

TEST(StreamClassifier, SecretsAreNoTermsAndDoNotHideTheMessage) {
  const TempFolder folder;
  const Dataset data{{"disk", "normal"}, {{"disk write failed", 0}, {"hunter request served", 1}}};
  for (const Analyzer analyzer : {Analyzer::log, Analyzer::words}) {
    save_model(train_on(data, {.vectorizer = VectorizerOptions::defaults_for(analyzer)}).model,
               folder / "model");
    const Classification found =
        load_classifier(folder / "model")->classify(R"({"msg":"disk write failed","token":"hunter"})");
    EXPECT_EQ(found.label, "disk");
    for (const auto& [term, contribution] : found.contributions)
      EXPECT_THAT(term, testing::Not(testing::HasSubstr("hunter")));
  }
}

// Passes everything on, and counts the records that it is asked to classify.
struct Watched : Classifier {
  Watched(std::unique_ptr<Classifier> inner, int& asked) : inner(std::move(inner)), asked(asked) {}
  const Classification& classify(std::string_view text) const override {
    ++asked;
    return inner->classify(text);
  }
  void count(std::string_view text) override { inner->count(text); }
  std::optional<std::uint64_t> revision() const override { return inner->revision(); }

  std::unique_ptr<Classifier> inner;
  int& asked;
};

// "ghost" stands in a place that has become a variable, so only the trained model can tell it from other
// names.
std::vector<std::string> findings_of(const std::filesystem::path& model, unsigned seed, bool shortcuts,
                                     int& asked) {
  Pipeline pipeline("app", {.shortcuts = shortcuts});
  Reader reader({.timezone = "UTC"}, "test");
  std::mt19937 random(seed);
  for (int i = 0; i < 3000; ++i) {
    if (i % 1000 == 0) pipeline.set_classifier(std::make_unique<Watched>(load_classifier(model), asked));
    std::string name = i > 500 && random() % 50 == 0 ? "ghost" : "alice";
    if (random() % (i < 300 ? 3 : 100) == 0)
      name = fmt::format("user{}{}", static_cast<char>('g' + random() % 20),
                         static_cast<char>('g' + random() % 20));
    const std::array messages = {
        fmt::format("session opened for {} on desk {}", name, i),
        fmt::format("request {} served with status={}", i, random() % 90 == 0 ? 404 : 200)};
    reader.feed_message(messages.at(random() % 2), Time(std::chrono::seconds(1'800'000'000 + 20 * i)),
                        pipeline.input(i < 400 ? Role::baseline : Role::live));
  }
  pipeline.finish();
  std::vector<std::string> findings;
  for (const IncidentEvent& event : pipeline.take_events()) {
    for (const Finding& finding : event.incident.findings)
      findings.push_back(
          fmt::format("{} {} {:.9f} {}", finding.text, finding.count, finding.score, finding.label));
  }
  return findings;
}

TEST(StreamClassifier, ARedactedRecordDoesNotExcuseOthersOfItsShape) {
  const TempFolder folder;
  const Dataset data{{"bad", "normal"},
                     {{"login user1: ghost", 0}, {"login token1: x", 1}, {"login user1: bob", 1}}};
  save_model(train_on(data, {}).model, folder / "model");
  Pipeline pipeline("app", {});
  pipeline.set_classifier(load_classifier(folder / "model"));
  Reader reader({}, "test");
  const Time now(std::chrono::seconds(1'800'000'000));
  for (int i = 0; i < 5; ++i) reader.feed_message("login token1: ghost", now, pipeline.input(Role::live));
  EXPECT_FALSE(pipeline.has_alerts());
  reader.feed_message("login user1: ghost", now, pipeline.input(Role::live));
  EXPECT_TRUE(pipeline.has_alerts());
}

TEST(StreamClassifier, ShortcutsChangeNoAnswerAndSpareMostRecords) {
  const TempFolder folder;
  const Dataset data{{"bad", "normal"},
                     {{"session opened for ghost on desk 1", 0},
                      {"request 1 served with status=404", 0},
                      {"session opened for alice on desk 1", 1},
                      {"session opened for bob on desk 1", 1},
                      {"request 1 served with status=200", 1}}};
  save_model(train_on(data, {}).model, folder / "model");
  for (unsigned seed = 1; seed <= 3; ++seed) {
    int asked_plainly = 0;
    int asked = 0;
    const std::vector<std::string> plain = findings_of(folder / "model", seed, false, asked_plainly);
    EXPECT_THAT(plain, testing::IsSupersetOf({testing::HasSubstr("ghost"), testing::HasSubstr("404")}));
    EXPECT_THAT(findings_of(folder / "model", seed, true, asked), testing::ContainerEq(plain)) << seed;
    EXPECT_LT(asked, asked_plainly / 2);
  }
}

}  // namespace
}  // namespace oddline::learning
