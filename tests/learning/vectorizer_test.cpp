#include "pipeline/vector/vectorizer.h"

#include <map>

#include <array>
#include <random>

#include "pipeline/learning/live_frequencies.h"
#include "pipeline/terms/log_terms.h"
#include "tests/learning/samples.h"

namespace oddline::learning {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using testing::Pair;

const AnalyzerOptions kWords{.kind = Analyzer::words, .longest_ngram = 1};

Vectorizer fit(VectorizerOptions options, const VocabularyLimits& limits = {}) {
  options.analyzer = kWords;
  options.count_repeats = true;
  Corpus corpus;
  for (const char* text : {"a b", "a b", "a c c c", "a d"}) corpus.add(analyze(text, kWords));
  return Vectorizer::fit(corpus, options, limits);
}

std::map<std::string, double> vector_of(const Vectorizer& vectorizer, std::string_view text) {
  std::map<std::string, double> values;
  for (const auto& [column, value] : vectorizer.transform(vectorizer.analyze(text))) {
    values[vectorizer.vocabulary().columns[column]] = value;
  }
  return values;
}

std::vector<std::string> columns_within(const VocabularyLimits& limits) {
  const Vectorizer vectorizer = fit({.unknown_bucket = false}, limits);
  return {vectorizer.vocabulary().columns.begin(), vectorizer.vocabulary().columns.end()};
}

TEST(Analyzer, WordsKeepsTheShapeOfNumbersAndNegation) {
  EXPECT_THAT(analyze("Don’t call 0871 for £1.50, NOT now", kWords),
              ElementsAre("don't", "call", "0000", "for", "£", "0.00", ",", "not", "now"));
}

TEST(Analyzer, WordsEquatesComposedAndDecomposedAccents) {
  EXPECT_EQ(analyze("CAFE\u0301", kWords), analyze("caf\u00e9", kWords));
}

TEST(Analyzer, ColourCodesAreNotTerms) {
  for (const AnalyzerOptions& options : {kWords, AnalyzerOptions{}}) {
    EXPECT_EQ(analyze("\x1b[31mdisk\x1b[0m failed", options), analyze("disk failed", options));
  }
}

TEST(Analyzer, StopWordsGoBeforeNgramsForm) {
  const AnalyzerOptions options{
      .kind = Analyzer::words, .shortest_ngram = 2, .longest_ngram = 3, .stop_words = {"the"}};
  EXPECT_THAT(analyze("mount the data disk", options),
              ElementsAre("mount data", "data disk", "mount data disk"));
}

TEST(Analyzer, LogGivesALiveStreamsTerms) {
  const std::string line = "2026-03-04T09:00:01Z ERROR lost contact with 10.1.2.3";
  EXPECT_EQ(analyze(line, {}), log_terms(line));
  EXPECT_THAT(analyze(line, {.longest_ngram = 1}), testing::Each(testing::Not(testing::HasSubstr(" "))));
  EXPECT_THAT(analyze(line, {.stop_words = {"contact"}}), testing::Contains("lost with"));
}

TEST(Vectorizer, EachTermFrequencyFollowsItsFormula) {
  const std::map<Tf, double> expected{{Tf::raw, 2},
                                      {Tf::binary, 1},
                                      {Tf::by_length, 2.0 / 5},
                                      {Tf::by_largest, 2.0 / 3},
                                      {Tf::log_by_length, std::log(1.4)},
                                      {Tf::sublinear, 1 + std::log(2)}};
  for (const auto& [tf, value] : expected) {
    EXPECT_NEAR(vector_of(fit({.tf = tf, .idf = Idf::none, .normalise = false}), "a a a b b")["b"], value,
                1e-12);
  }
}

TEST(Vectorizer, EachIdfFollowsItsFormula) {
  const std::map<Idf, double> expected{{Idf::none, 1},
                                       {Idf::smooth, std::log(5.0 / 3) + 1},
                                       {Idf::plain, std::log(2)},
                                       {Idf::plain_plus_one, std::log(2) + 1},
                                       {Idf::df_plus_one, std::log(4.0 / 3)}};
  for (const auto& [idf, value] : expected) {
    EXPECT_NEAR(vector_of(fit({.idf = idf, .normalise = false}), "b")["b"], value, 1e-12);
  }
}

TEST(Vectorizer, UnseenTermsShareABucketOrAreDropped) {
  EXPECT_THAT(vector_of(fit({.tf = Tf::raw, .idf = Idf::none}), "a a a w x y z"),
              ElementsAre(Pair(kUnknownTerm, DoubleEq(0.8)), Pair("a", DoubleEq(0.6))));
  EXPECT_THAT(vector_of(fit({.unknown_bucket = false}), "a x"), ElementsAre(Pair("a", DoubleEq(1))));
}

TEST(Vectorizer, TheBucketCountsDocumentsThatLostATerm) {
  EXPECT_THAT(fit({}, {.min_df = {2}}).vocabulary().frequencies, ElementsAre(4, 2, 2));
}

TEST(Vectorizer, LimitsAreInclusive) {
  EXPECT_THAT(columns_within({.min_df = {2}}), ElementsAre("a", "b"));
  EXPECT_THAT(columns_within({.max_df = {0.5, true}}), ElementsAre("b", "c", "d"));
  EXPECT_THAT(columns_within({.max_df = {1}}), ElementsAre("c", "d"));
  EXPECT_THAT(columns_within({.max_features = 2}), ElementsAre("a", "c"));
  EXPECT_THAT([] { columns_within({.min_df = {5}}); }, FailsWith("no term is left"));
}

TEST(Vectorizer, CountingMovesTheFrequenciesButNotTheColumns) {
  Vectorizer vectorizer = fit({});
  const Terms terms{"d", "d", "new"};
  LiveFrequencies(vectorizer).count(terms, vectorizer.columns_of(terms));
  EXPECT_EQ(vectorizer.vocabulary().documents, 5);
  EXPECT_THAT(vectorizer.vocabulary().frequencies, ElementsAre(4, 2, 1, 2, 1));
}

TEST(Vectorizer, ByDefaultARepeatedLogLineIsOneDocument) {
  Corpus corpus;
  for (const char* term : {"a", "a", "a", "b"}) corpus.add({term});
  Vectorizer vectorizer = Vectorizer::fit(corpus, VectorizerOptions::defaults_for(Analyzer::log), {});
  LiveFrequencies live(vectorizer);
  const Terms terms{"b", "new"};
  for (int i = 0; i < 5; ++i) live.count(terms, vectorizer.columns_of(terms));
  EXPECT_EQ(vectorizer.vocabulary().documents, 3);
  EXPECT_THAT(vectorizer.vocabulary().frequencies, ElementsAre(1, 2, 1));
}

TEST(AnalysisCache, GivesTheTermsOfThePlainPath) {
  const std::array pieces{"served",
                          "status=200",
                          "status=503",
                          "status=12345",
                          "errno 2",
                          "errno 13",
                          "17",
                          "9f3a",
                          "ERROR",
                          "/var/a",
                          "/var/b",
                          "password=x1",
                          "password=hunter",
                          "été",
                          "\n  at a.b(C.java:1)"};
  for (const AnalyzerOptions& options :
       {AnalyzerOptions{}, AnalyzerOptions{.longest_ngram = 3, .stop_words = {"served"}},
        AnalyzerOptions{.kind = Analyzer::words}}) {
    AnalysisCache<Terms> cache(options);
    std::mt19937 random(1);
    int made = 0;
    for (int i = 0; i < 4000; ++i) {
      std::string text = random() % 2 == 0 ? "" : "Mar  4 09:00:01 web1 cron[7]: ";
      for (auto left = random() % 4; left > 0; --left)
        text.append(pieces.at(random() % pieces.size())) += ' ';
      const auto keep = [&](Terms terms) {
        ++made;
        return terms;
      };
      ASSERT_EQ(cache.find(text, keep), analyze(text, options)) << text;
    }
    EXPECT_LT(made, 2000);
  }
}

TEST(Vectorizer, CosineIgnoresLength) {
  EXPECT_DOUBLE_EQ(cosine({{0, 3}, {2, 4}}, {{1, 0}, {2, 7}}), 0.8);
  EXPECT_EQ(cosine({}, {{1, 1}}), 0);
}

}  // namespace
}  // namespace oddline::learning
