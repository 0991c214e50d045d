#include <boost/algorithm/hex.hpp>
#include <fstream>

#include "tests/paths.h"
#include "tests/pipeline/harness.h"

namespace oddline {
namespace {

// format-1.state holds one entry a line: table, id and value in hex. It was written by the first release
// after the harness's 300 routine records, a marked line and a failure. Never regenerate it: every later
// release must open it whole, and still give its lines the same terms and patterns.
TEST(StoredFormat, FirstReleaseOpensWhole) {
  Harness app;
  std::ifstream file(ODDLINE_SOURCE_DIR "/tests/pipeline/format-1.state");
  int table = 0;
  std::uint64_t id = 0;
  for (std::string value; file >> table >> id >> value;) {
    app.state.put({"app", static_cast<Table>(table), id}, boost::algorithm::unhex(value));
  }
  app.restart();
  const StreamStatus status = app.stream().status();
  EXPECT_EQ(status.records, 301);
  EXPECT_FALSE(status.learning);
  EXPECT_EQ(status.open_incidents, 1);
  EXPECT_EQ(app.stream().explain("WARN disk probe skipped").reason, "marked as normal");
  EXPECT_THAT(app.stream().explain("ERROR deadlock detected").reason, testing::HasSubstr("open incident"));

  app.now += 302s;
  app.routine(300);
  EXPECT_EQ(app.stream().status().patterns, status.patterns);
  EXPECT_THAT(app.stream().terms(20),
              testing::Contains(testing::AllOf(testing::Field(&TermReport::term, "level=info"),
                                               testing::Field(&TermReport::frequency, 600))));
}

}  // namespace
}  // namespace oddline
