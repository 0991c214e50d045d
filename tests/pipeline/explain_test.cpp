#include <fmt/core.h>

#include "tests/pipeline/harness.h"

namespace oddline {
namespace {

using testing::HasSubstr;

std::string any_message(Harness& app) {
  const std::array<std::string_view, 5> levels = {"DEBUG", "INFO", "WARN", "ERROR", "FATAL"};
  const std::array<std::string_view, 5> endings = {"failed", "was resumed", "timed out", "is not ready",
                                                   "ok"};
  const std::array<std::string_view, 4> things = {"replica sync", "mail relay", "index rebuild", "cache"};
  if (app.random() % 2 == 0)
    return fmt::format("INFO job done duration_ms={}",
                       app.random() % 100 == 0 ? 30'000 : 20 + app.random() % 5);
  if (app.random() % 4 != 0) return app.routine_message();
  const std::string_view level = levels.at(app.random() % levels.size());
  const std::string_view thing = things.at(app.random() % things.size());
  return fmt::format("{} {} {}", level, thing, endings.at(app.random() % endings.size()));
}

// How a source writes a program's message, and how its stream is set up to read that.
struct Layout {
  StreamSettings settings;
  std::string_view line;  // It takes the time, the program and the message.
  bool has_key_in_line = true;
};

const std::array kLayouts = {
    Layout{{.key = StreamKey::program}, "{} h1 {}[1]: {}"},
    Layout{{.key = StreamKey::host}, R"({{"time":"{}","host":"{}","msg":"{}"}})"},
    Layout{{.key = StreamKey::program,
            .format = R"(^row seven\|(?P<time>[^|]*)\|(?P<program>\w+)\|(?P<message>.*))"},
           "row seven|{}|{}|{}"},
    Layout{{}, "{0} {2}", false},  // A broker carries it under its key.
};

// Now and then something happens that changes how a line is judged.
void disturb(Harness& app, const std::string& line) {
  switch (app.random() % 400) {
    case 0:
      return app.restart();
    case 1:
      app.now += std::chrono::days(1 + app.random() % 9);
      return app.pipeline->tick(app.now);
    case 2:
      return app.pipeline->streams().back()->mute_until(app.now + 5min);
    case 3:
    case 4: {
      Stream& stream = *app.pipeline->streams().back();
      Mark mark{.made = app.now, .until = app.random() % 2 == 0 ? std::optional(app.now + 1h) : std::nullopt};
      stream.add_to(mark, {.text = line});
      stream.add_mark(mark);
      return;
    }
    default:
      return;
  }
}

bool is_about_one_record(const Finding& finding) {
  const auto* value = std::get_if<ValueEvidence>(&finding.evidence);
  return finding.kind == Kind::unusual || (value != nullptr && value->recent.size() == 1);
}

// Whether a stream's incidents have counted an unusual line or a lone value since the last call.
bool has_counted(Pipeline& pipeline, const std::string& stream,
                 std::map<std::string, std::uint64_t>& counts) {
  bool has_grown = false;
  for (const IncidentEvent& event : pipeline.take_events()) {
    const Incident& incident = event.incident;
    std::uint64_t count = incident.count;
    for (const Finding& finding : incident.findings)
      count -= is_about_one_record(finding) ? 0 : finding.count;
    if (std::exchange(counts[incident.id], count) < count && incident.stream == stream) has_grown = true;
  }
  return has_grown;
}

TEST(Explain, AgreesWithIngestion) {
  const std::array<std::string_view, 4> programs = {"web", "web", "jobs", "oddline"};
  std::map<Kind, int> alerts;
  for (const Layout& layout : kLayouts) {
    Harness app(layout.settings);
    app.random.seed(1 + &layout - kLayouts.data());
    std::map<std::string, std::uint64_t> counts;
    Reader reader({.timezone = "UTC", .format = layout.settings.format}, "test");
    for (int i = 0; i < 1500; ++i) {
      app.now += 20s;
      const std::string_view program = i % 100 == 99 ? "seldom" : programs.at(app.random() % programs.size());
      const std::string message = any_message(app);
      const auto line_now = [&] {
        return fmt::format(fmt::runtime(layout.line), format_time(app.now), program, message);
      };
      disturb(app, line_now());
      app.pipeline->tick(app.now);
      const std::string line = line_now();
      const std::string stream = fmt::format("app/{}", program);
      // The line's own key wins over the stream that is named. Without one, a stream must be named.
      const Explanation said = app.pipeline->explain(line, layout.has_key_in_line ? "app/web" : stream);
      const bool can_tell = layout.has_key_in_line || app.pipeline->find(stream) != nullptr;
      ASSERT_EQ(app.pipeline->explain(line).undecided.empty(), layout.has_key_in_line || i == 0) << line;

      std::optional<Finding> found;
      app.pipeline->on_finding([&](const Incident&, const Finding& finding) {
        if (is_about_one_record(finding) && finding.text == line && !found) found = finding;
      });
      has_counted(*app.pipeline, stream, counts);
      app.pipeline->set_message_key(layout.has_key_in_line ? "" : program);
      reader.feed_message(line, app.now, app.pipeline->input(Role::live));
      app.pipeline->on_finding({});
      if (!can_tell) continue;
      ASSERT_EQ(said.stream, stream);
      const bool is_counted = has_counted(*app.pipeline, stream, counts) || found;
      const bool is_muted = app.pipeline->find(stream)->status().muted_until.has_value();
      ASSERT_EQ(said.anomalous, is_counted && !is_muted) << line << ": " << said.reason;
      if (!found) continue;
      ++alerts[found->kind];
      ASSERT_EQ(said.severity, name_of(severity_of(found->sign))) << line;
      ASSERT_TRUE(found->kind != Kind::unusual || std::abs(said.score - found->score) < 1e-9) << line;
    }
  }
  EXPECT_GT(alerts[Kind::unusual], 40);
  EXPECT_GT(alerts[Kind::value], 2);
}

TEST(Explain, APasteGetsItsGravestVerdict) {
  Harness app;
  app.routine(1000);
  const Explanation said = app.pipeline->explain(
      app.routine_message() +
      "\nERROR upload timed out\nFATAL no space left on device\nERROR replica diverged\n");
  EXPECT_EQ(said.severity, "critical");
  EXPECT_EQ(said.text, "FATAL no space left on device");
  EXPECT_THAT(said.reason, HasSubstr("line 3"));
}

}  // namespace
}  // namespace oddline
