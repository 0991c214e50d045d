// Each formats/NAME.log must be read as formats/NAME.golden says, however it was saved.
// After a change that is meant, run with ODDLINE_WRITE_GOLDEN=1 and read the difference.
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "pipeline/records/description.h"
#include "pipeline/terms/text_tokenizer.h"
#include "tests/paths.h"
#include "tests/pipeline/harness.h"

namespace oddline {
namespace {

namespace fs = std::filesystem;

const fs::path kFolder = fs::path(ODDLINE_SOURCE_DIR) / "tests/pipeline/formats";

std::string contents(const fs::path& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

std::vector<std::string> sample_names() {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(kFolder)) {
    if (entry.path().extension() == ".log") names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

struct Described : RecordConsumer {
  void consume(const Record& record) override {
    tokenizer.tokenize(record, tokenized);
    Description description(record, tokenized.level);
    numbered += description.text();
    description.line = 0;
    unnumbered += description.text();
  }

  Tokenizer tokenizer;
  TokenizedRecord tokenized;
  std::string numbered;
  std::string unnumbered;
};

// With `restarts`, a new reader takes over from the saved state of the last after every piece.
std::string describe(std::string_view bytes, std::string Described::* form = &Described::numbered,
                     std::size_t piece = std::string::npos, bool restarts = false) {
  const ReaderSettings settings{.timezone = "UTC"};
  Described described;
  Reader reader(settings, "sample");
  for (std::size_t start = 0, end = 0; end < bytes.size();) {
    end += std::min(piece, bytes.size() - end);
    reader.feed(bytes.substr(start, end - start), kStart, described);
    start = end;
    if (!restarts || end == bytes.size()) continue;
    start -= reader.unterminated_bytes();
    const std::string saved = reader.save();
    reader = Reader(settings, "sample");
    reader.restore(saved);
  }
  reader.finish(kStart, described);
  return described.*form;
}

std::string with_line_ends(std::string_view text, std::string_view line_end) {
  std::string changed;
  for (const char c : text) changed += c == '\n' ? line_end : std::string_view(&c, 1);
  return changed;
}

// For characters of up to three bytes.
std::string in_utf16(std::string_view text) {
  std::string wide = "\xFF\xFE";
  for (std::size_t at = 0; at < text.size();) {
    unsigned unit = static_cast<unsigned char>(text[at++]);
    const int further = unit < 0x80 ? 0 : 1 + static_cast<int>(unit >= 0xE0);
    if (further != 0) unit &= 0x3FU >> further;
    for (int i = 0; i < further; ++i) unit = unit << 6U | (text[at++] & 0x3FU);
    wide += {static_cast<char>(unit & 0xFFU), static_cast<char>(unit >> 8U)};
  }
  return wide;
}

class Format : public testing::TestWithParam<std::string> {
 protected:
  const std::string sample = contents(kFolder / (GetParam() + ".log"));
};

TEST_P(Format, IsReadAsItsGoldenFileSays) {
  const fs::path golden = kFolder / (GetParam() + ".golden");
  if (std::getenv("ODDLINE_WRITE_GOLDEN") != nullptr) std::ofstream(golden) << describe(sample);
  EXPECT_EQ(describe(sample), contents(golden));
}

TEST_P(Format, IsReadAlikeHoweverItWasSavedOrCut) {
  const std::string expected = describe(sample);
  EXPECT_EQ(describe(with_line_ends(sample, "\r\n")), expected);
  EXPECT_EQ(describe("\xEF\xBB\xBF" + sample), expected);
  EXPECT_EQ(describe(in_utf16(with_line_ends(sample, "\r\n"))), expected);
  EXPECT_EQ(describe(sample.substr(0, sample.size() - 1)), expected);
  if (sample.find('\r') == std::string::npos) {
    EXPECT_EQ(describe(with_line_ends(sample, "\r")), expected);
  }
  EXPECT_EQ(describe('\n' + with_line_ends(sample, "\n\n"), &Described::unnumbered),
            describe(sample, &Described::unnumbered));
  EXPECT_EQ(describe(with_line_ends(sample, "\r\n"), &Described::numbered, 1), expected);
  // What is saved is redacted, which may leave it no longer JSON.
  if (sample.find("password") == std::string::npos) {
    EXPECT_EQ(describe(sample, &Described::numbered, 23, true), expected);
  }
}

TEST_P(Format, IsScoredAlikeWhenItsTextIsTypedOrStored) {
  // Columns in a site's own order cannot be told apart without their header.
  const std::string headerless = sample.substr(0, sample.find("#Software"));
  TextTokenizer stored;
  const Records records = read_all(headerless);
  for (const OwnedRecord& record : records.all) {
    stored.tokenize(record.text);
    EXPECT_EQ(std::tie(stored.record().message, stored.record().program, stored.record().level),
              std::tie(record.message, record.program, record.level));
  }
}

INSTANTIATE_TEST_SUITE_P(Samples, Format, testing::ValuesIn(sample_names()), [](const auto& sample) {
  std::string name = sample.param;
  std::ranges::replace(name, '-', '_');
  return name;
});

}  // namespace
}  // namespace oddline
