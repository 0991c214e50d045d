#include "pipeline/learning/model_file.h"
#include "tests/learning/samples.h"
#include "tests/support/temp_folder.h"

namespace oddline::learning {
namespace {

using testing::ElementsAre;

void expect_exact_explanations(const Model& model) {
  for (const char* text : {"disk disk failed", "router query never seen", ""}) {
    const Terms terms = model.vectorizer().analyze(text);
    const std::vector<double> scores = model.scores(terms);
    const Margin margin = model.explain(terms, model.representation.input_for(terms), 0, 2);
    EXPECT_NEAR(total_of(margin.bias, margin.contributions), scores[0] - scores[2], 1e-9) << text;
  }
}

class EachMethod : public testing::TestWithParam<std::string> {
 protected:
  TrainingOptions options_ = prose_options(method_names().at(GetParam()));
  TempFolder folder_;
};
INSTANTIATE_TEST_SUITE_P(Training, EachMethod, testing::Values("logistic", "svm", "network"),
                         [](const auto& test) { return test.param; });

TEST_P(EachMethod, LearnsThreeClassesAndExplainsExactly) {
  const Model model = train_on(three_classes(), options_).model;
  EXPECT_EQ(label_of(model, "disk failed again"), "disk");
  EXPECT_EQ(label_of(model, "the network is down"), "network");
  EXPECT_EQ(label_of(model, "request done"), "normal");
  expect_exact_explanations(model);
}

TEST_P(EachMethod, WordVectorsCarryOverToSynonymsAndSurviveSaving) {
  options_.vectors = TextFile{folder_.write("vectors", kVectors), ""};
  const Model model = decode_model(encode_model(train_on(three_classes(), options_).model));
  EXPECT_EQ(label_of(model, "drive"), "disk");
  EXPECT_EQ(label_of(model, "router"), "network");
  EXPECT_EQ(label_of(model, "query"), "normal");
  expect_exact_explanations(model);
}

TEST(Training, TheNetworkLearnsWhatNoLinearModelCan) {
  const Dataset exclusive_or{
      {"bad", "ok"}, {{"primary up", 1}, {"standby down", 1}, {"primary down", 0}, {"standby up", 0}}};
  TrainingOptions options = prose_options(Method::network);
  options.vectorizer.analyzer.longest_ngram = 1;
  const Model model = train_on(exclusive_or, options).model;
  for (const Example& example : exclusive_or.examples) {
    EXPECT_EQ(label_of(model, example.text), exclusive_or.classes[example.label]);
  }
}

TEST(Training, TheSeedDecidesTheNetwork) {
  const auto bytes_for = [](std::uint32_t seed) {
    TrainingOptions options = prose_options(Method::network);
    options.solver.seed = seed;
    return encode_model(train_on({{"a", "b"}, {{"x", 0}, {"y", 1}}}, options).model);
  };
  const std::string first = bytes_for(1);
  EXPECT_EQ(bytes_for(1), first);
  EXPECT_NE(bytes_for(2), first);
}

TEST(Training, BalancingRescuesARareClass) {
  Dataset data{{"anomaly", "normal"}, {{"job x crashed", 0}}};
  for (char name = 'a'; name <= 'z'; ++name)
    data.examples.push_back({std::string("job ") + name + " ended", 1});
  TrainingOptions options = prose_options();
  options.solver.cost = 0.1;
  EXPECT_EQ(label_of(train_on(data, options).model, "job x crashed"), "anomaly");
  options.solver.balance = false;
  EXPECT_EQ(label_of(train_on(data, options).model, "job x crashed"), "normal");
}

TEST(Training, OneWrongLabelDoesNotOverturnACommonPattern) {
  Dataset data = three_classes();
  data.examples.insert(data.examples.end(), {{"request served", 2}, {"request served", 0}});
  const TrainingResult result = train_on(data);
  EXPECT_EQ(result.conflicts, 1);
  EXPECT_EQ(result.patterns, 8);
  EXPECT_EQ(label_of(result.model, "request served"), "normal");
}

TEST(Training, UnseenTermsWeighForTheClassThatKeepsBringingThem) {
  const Dataset data{{"anomaly", "normal"},
                     {{"worker segfaulted", 0},
                      {"worker deadlocked", 0},
                      {"worker starved", 0},
                      {"worker ready", 1},
                      {"worker ready again", 1},
                      {"again worker ready", 1},
                      {"again worker", 1}}};
  const Model model = train_on(data).model;
  const Terms terms = model.vectorizer().analyze("worker evaporated");
  const Margin margin = model.explain(terms, model.representation.input_for(terms), 0, 1);
  EXPECT_EQ(label_of(model, "worker evaporated"), "anomaly");
  EXPECT_THAT(margin.contributions.at(0), testing::Pair(kUnknownTerm, testing::Gt(0)));
}

TEST(Training, DataThatCannotBeLearnedIsRefused) {
  EXPECT_THAT([] { train_on({{"a", "b"}, {{"x", 0}}}); }, FailsWith("two or more labels"));
  EXPECT_THAT([] { train_on({{"a", "b"}, {{"", 0}, {" ", 1}}}); }, FailsWith("no terms"));
  EXPECT_THAT([] { train_on({{"a", "b"}, {{"x 1", 0}, {"x 2", 0}, {"x 3", 1}}}); },
              FailsWith("\"b\" cannot be learned"));
}

TEST(WordVectors, GloveAndWord2vecTextAreTheSame) {
  const TempFolder folder;
  for (const char* content :
       {"Disk 1 -2e-1\ndisk 9 9\n. . 9 9\nnet 3 4\n", "2 2\r\ndisk\t1\t-0.2 \r\n\r\nnet 3 4"}) {
    const WordVectors vectors = read_word_vectors({folder.write("vectors", content), ""}, {}, 0);
    EXPECT_THAT(vectors.values, ElementsAre(1, -0.2F, 3, 4));
    EXPECT_THAT(vectors.of("net"), ElementsAre(3, 4));
    EXPECT_EQ(read_word_vectors({folder / "vectors", ""}, {}, 1).words.size(), 1);
  }
}

TEST(WordVectors, AnUnusableFileIsRefused) {
  const TempFolder folder;
  const auto training_with = [&](const char* content) {
    TrainingOptions options = prose_options();
    options.vectors = TextFile{folder.write("vectors", content), ""};
    return [options] { train_on(three_classes(), options); };
  };
  EXPECT_THAT(training_with("disk 1 2\nnet 1\n"), FailsWith("line 2: 1 values where 2"));
  EXPECT_THAT(training_with("disk 1 2\nnet 1 2 3\n"), FailsWith("line 2: 3 values where 2"));
  EXPECT_THAT(training_with("disk 1,5 2\n"), FailsWith("line 1: \"1,5\""));
  EXPECT_THAT(training_with("disk nan 2\n"), FailsWith("line 1: \"nan\""));
  EXPECT_THAT(training_with("3 2\ndisk 1 2\n"), FailsWith("cut short"));
  EXPECT_THAT(training_with("platte 1 2\n"), FailsWith("none of the terms"));
}

TEST(Model, ListsItsStrongestTermsAndNearestPatterns) {
  const Model model = train_on(three_classes()).model;
  std::vector<std::string> strongest;
  for (const ModelTerm& term : strongest_terms(model, 1000)) {
    if (term.frequency == 2) strongest.push_back(term.term + ">" + term.label);
  }
  EXPECT_THAT(strongest, testing::UnorderedElementsAre("disk>disk", "network>network", "request>normal"));
  EXPECT_EQ(strongest_terms(model, 1).at(0).frequency, 2);

  const std::vector<SimilarPattern> similar = similar_patterns(model, "Network link down", 5);
  ASSERT_EQ(similar.size(), 2);
  EXPECT_EQ(similar[0].pattern, "network link down");
  EXPECT_NEAR(similar[0].similarity, 1, 1e-12);
  EXPECT_EQ(similar[1].label, "network");
}

}  // namespace
}  // namespace oddline::learning
