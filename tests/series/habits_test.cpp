#include <fmt/core.h>

#include "tests/series/watched.h"

// A habit has a size: brief trouble that keeps coming goes quiet, and hides no longer outage.
namespace oddline {
namespace {

enum class Trouble { silence, errors, slowness, drop };

struct Habits : Watched, testing::WithParamInterface<Trouble> {
  void serve(Duration span, bool is_well = true) {
    const auto has = [&](Trouble trouble) { return !is_well && GetParam() == trouble; };
    if (has(Trouble::silence)) return idle(span);
    play(span, [&] {
      log(fmt::format("level=info msg=served method=GET path=/items status={} duration_ms={:.0f}",
                      random() % 1000 < (has(Trouble::errors) ? 300U : 2U) ? 503 : 200,
                      around(has(Trouble::slowness) ? 900 : 30)),
          has(Trouble::drop) ? 10s : 1s);
    });
  }

  // By a series, and not by what a line says.
  bool has_paged_since(Time time) {
    return std::ranges::any_of(findings(Severity::critical), [&](const Finding& finding) {
      return finding.kind != Kind::unusual && finding.raised > time;
    });
  }
};

TEST_P(Habits, NightlyBlipsHideNoOutageOnTheThirdNight) {
  serve(1h);
  for (int night = 0; night < 2; ++night) {
    serve(1min, false);
    serve(24h - 1min);
  }
  const Time began = now;
  serve(15min, false);
  EXPECT_TRUE(has_paged_since(began));
}

TEST_P(Habits, FlapsGoQuietAndHideNoOutage) {
  serve(1h);
  Time began;
  for (int flap = 0; flap < 12; ++flap) {
    began = now;
    serve(1min, false);
    serve(20min);
  }
  EXPECT_FALSE(has_paged_since(began));
  serve(20min, false);
  EXPECT_TRUE(has_paged_since(began));
}

INSTANTIATE_TEST_SUITE_P(Troubles, Habits,
                         testing::Values(Trouble::silence, Trouble::errors, Trouble::slowness,
                                         Trouble::drop));

}  // namespace
}  // namespace oddline
