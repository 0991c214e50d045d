#include "pipeline/learning/model_file.h"

#include <rapidcheck.h>

#include "pipeline/trained/binary_fields.h"
#include "tests/learning/samples.h"
#include "tests/support/temp_folder.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "tests/paths.h"

namespace oddline::learning {
namespace {

namespace fs = std::filesystem;

Model small_model() { return train_on({{"bad", "ok"}, {{"disk failed", 0}, {"served", 1}}}).model; }

std::string with_valid_checksum(std::string bytes) {
  bytes.resize(bytes.size() - sizeof(std::uint64_t));
  FieldWriter(bytes).number<std::uint64_t>(XXH3_64bits(bytes.data(), bytes.size()));
  return bytes;
}

TEST(ModelFile, KeepsEveryOptionAndScore) {
  TrainingOptions options = prose_options();
  options.vectorizer = {
      {Analyzer::sklearn, 2, 3, false, true, {"the"}}, Tf::by_largest, Idf::plain, false, false};
  const Model model = train_on(three_classes(), options).model;
  const Model loaded = decode_model(encode_model(model));
  EXPECT_EQ(loaded.vectorizer().options(), options.vectorizer);
  EXPECT_EQ(loaded.scores({"disk write"}), model.scores({"disk write"}));
  EXPECT_EQ(loaded.normal_class, 2);
  EXPECT_EQ(encode_model(loaded), encode_model(model));
}

// The file holds every optional part: word vectors, a hidden layer and a normal class. Never regenerate it.
TEST(ModelFile, VersionOneStillOpens) {
  const Model model = load_model(ODDLINE_SOURCE_DIR "/tests/learning/version-1.model");
  EXPECT_EQ(label_of(model, "drive"), "disk");
  EXPECT_EQ(label_of(model, "query"), "normal");
  EXPECT_EQ(model.normal_class, 1);
  EXPECT_EQ(similar_patterns(model, "drive", 1).at(0).pattern, "disk failed");
}

// The first release trained these two and gave these answers: for each line, the label and score under the
// `log` analyzer, then those under `words`. Never regenerate them. A log's terms may improve, so its score
// may move.
TEST(ModelFile, ModelsOfTheFirstReleaseKeepTheirAnswers) {
  const std::string stem = ODDLINE_SOURCE_DIR "/tests/learning/version-1";
  const Model log = load_model(stem + "-log.model");
  const Model words = load_model(stem + "-words.model");
  const auto score_of = [](const Model& model, const std::string& line) {
    const std::vector<double> scores = model.scores(model.vectorizer().analyze(line));
    return lead_of(scores, best_class(scores));
  };
  std::ifstream answers(stem + ".answers");
  std::string log_label;
  std::string words_label;
  double log_score = 0;
  double words_score = 0;
  int lines = 0;
  for (std::string line;
       std::getline(answers >> log_label >> log_score >> words_label >> words_score >> std::ws, line);
       ++lines) {
    EXPECT_EQ(label_of(log, line), log_label) << line;
    EXPECT_GT(score_of(log, line), log_score / 2) << line;
    EXPECT_EQ(label_of(words, line), words_label) << line;
    EXPECT_NEAR(score_of(words, line), words_score, 1e-4) << line;
  }
  EXPECT_EQ(lines, 12);
}

TEST(ModelFile, EveryFlippedByteAndEveryCutIsNoticed) {
  const std::string bytes = encode_model(small_model());
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string flipped = bytes;
    flipped[at] ^= 1;
    EXPECT_THROW(decode_model(flipped), std::runtime_error) << at;
    EXPECT_THROW(decode_model(bytes.substr(0, at)), std::runtime_error) << at;
  }
}

TEST(ModelFile, WrongContentUnderARightChecksumIsRefusedOrUsable) {
  const std::string bytes = encode_model(small_model());
  EXPECT_TRUE(rc::check([&] {
    std::string changed = bytes;
    changed[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, bytes.size()))] =
        *rc::gen::arbitrary<char>();
    try {
      const Model model = decode_model(with_valid_checksum(changed));
      RC_ASSERT(model.scores({"disk", "new"}).size() == model.classes.size());
      RC_ASSERT(similar_patterns(model, "disk", 1).size() <= 1U);
    } catch (const std::runtime_error& refusal) {
      RC_ASSERT(std::string_view(refusal.what()).find("model") != std::string_view::npos);
    }
  }));
}

TEST(ModelFile, ALaterVersionIsNamed) {
  std::string bytes = encode_model(small_model());
  bytes[8] = 2;
  EXPECT_THAT([&] { decode_model(with_valid_checksum(bytes)); }, FailsWith("format version 2"));
}

TEST(ModelFile, SavingReplacesAModelWholeAndKeepsItsPermissions) {
  const TempFolder folder;
  save_model(small_model(), folder / "model");
  fs::permissions(folder / "model", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_hard_link(folder / "model", folder / "as-a-reader-has-it");
  save_model(train_on(three_classes()).model, folder / "model");

  EXPECT_EQ(load_model(folder / "model").classes.size(), 3);
  EXPECT_EQ(load_model(folder / "as-a-reader-has-it").classes.size(), 2);
  EXPECT_EQ(fs::status(folder / "model").permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 2);
}

TEST(ModelFile, SavingNeverDestroysAnotherKindOfFile) {
  const TempFolder folder;
  const std::string data = folder.write("data.csv", "label,text\n");
  EXPECT_THAT([&] { save_model(small_model(), data); }, FailsWith("is not a model"));
  EXPECT_THAT([&] { load_model(data); }, FailsWith("data.csv: this is not a model"));
  EXPECT_EQ(folder.read("data.csv"), "label,text\n");
}

}  // namespace
}  // namespace oddline::learning
