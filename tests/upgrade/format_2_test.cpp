// What release 0.2.0 had learned of rates, gaps, values and sessions, put to use from the next line on.

#include <regex>
#include <sstream>

#include "pipeline/pipeline.h"
#include "pipeline/records/reader.h"
#include "storage/store.h"
#include "tests/upgrade/fixture.h"

namespace oddline {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

class Format2 : public testing::Test {
 protected:
  // It is loaded, stored in the present format, and loaded again.
  void load(const std::string& name) {
    for (int start = 0; start < 2; ++start) {
      Store store(StatePaths{files / "state"});
      pipeline.emplace(name, StreamSettings());
      store.read_state(name, [&](const StateKey& key, std::string_view value) {
        EXPECT_TRUE(start == 0 || key.table < Table::rates || key.table > Table::gauge);
        pipeline->load(key, value);
      });
      Changes changes(name);
      pipeline->save(changes);
      store.commit({&changes}, {}, kLater);
    }
  }

  // The titles of what the stream's next lines raise, when `from` is replaced by `to` in them. A line that is
  // left empty is not there.
  std::vector<std::string> found_in(const std::string& name, std::size_t lines,
                                    const std::string& from = "^$", const std::string& to = "") {
    load(name);
    std::vector<std::string> titles;
    pipeline->on_finding([&](const Incident&, const Finding& finding) {
      if (finding.severity != Severity::info && finding.last_seen >= kStopped)
        titles.push_back(finding.title);
    });
    Reader reader({.timezone = "UTC"}, "test");
    std::istringstream later(files.read("later/" + name + ".log"));
    const std::regex changed(from);
    for (std::string line; lines-- > 0 && std::getline(later, line);) {
      line = std::regex_replace(line, changed, to);
      if (!line.empty()) reader.feed_message(line, kLater, pipeline->input(Role::live));
    }
    return titles;
  }

  static constexpr Time kStopped =
      std::chrono::sys_days(std::chrono::year(2025) / 6 / 2) + std::chrono::hours(11);
  static constexpr Time kLater = kStopped + std::chrono::hours(1);
  // About two minutes, which is far too short to learn anything anew.
  static constexpr std::size_t kAppLines = 300;
  static constexpr std::size_t kWebLines = 480;

  Released files{"format-2"};
  std::optional<Pipeline> pipeline;
};

TEST_F(Format2, CountsMarksAndIncidentsAreKept) {
  for (const boost::json::value& released : files.answers("state", "streams")) {
    load(text_at(released, "name"));
    const StreamStatus status = pipeline->streams().front()->status();
    expect_kept(boost::json::object{{"name", status.name},
                                    {"state", status.learning ? "learning" : "watching"},
                                    {"records", status.records},
                                    {"patterns", status.patterns},
                                    {"open_incidents", status.open_incidents}},
                released);
    EXPECT_EQ(pipeline->streams().front()->marks().size(), status.name == "app" ? 1 : 0);
  }
}

TEST_F(Format2, RoutineLinesRaiseNothing) {
  EXPECT_THAT(found_in("app", SIZE_MAX), IsEmpty());
  EXPECT_THAT(found_in("web", SIZE_MAX), IsEmpty());
}

TEST_F(Format2, ValueRangesCarryOver) {
  EXPECT_THAT(found_in("app", kAppLines, "duration_ms=", "duration_ms=20"),
              Contains(HasSubstr("duration_ms")));
}

TEST_F(Format2, SessionRulesCarryOver) {
  EXPECT_THAT(found_in("app", kAppLines, ".*parcel booked.*"), Contains(HasSubstr("and no \"parcel booked")));
}

TEST_F(Format2, HeartbeatsAndWorkersCarryOver) {
  const std::vector<std::string> titles = found_in("app", kAppLines, ".*(lease renewed|worker 2).*");
  EXPECT_THAT(titles, Contains(HasSubstr("\"lease renewed\" has not come")));
  EXPECT_THAT(titles, Contains(HasSubstr("from worker 2")));
}

TEST_F(Format2, SharesOfFailuresCarryOver) {
  EXPECT_THAT(found_in("web", kWebLines, R"(/cart", "status": 200)", R"(/cart", "status": 500)"),
              Contains(HasSubstr("5xx")));
}

TEST_F(Format2, RatesOfPeersCarryOver) {
  EXPECT_THAT(found_in("web", kWebLines, ".*0.0.3:80.*"), Contains(HasSubstr("upstream 10.0.0.3:80 fell")));
}

}  // namespace
}  // namespace oddline
