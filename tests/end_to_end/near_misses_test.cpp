// `explain --at TIME`, and the route that answers it.

#include <gmock/gmock.h>

#include <random>

#include "pipeline/time.h"
#include "tests/end_to_end/harness.h"
#include "tests/sinks/receiver.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

constexpr Time kBegin = std::chrono::sys_days(std::chrono::days(20'000));
constexpr Time kBurst = kBegin + 40min;

// An hour of lookups. Few miss the cache, except in one burst that is too short to be a finding.
std::string lookups() {
  std::mt19937 random(3);
  std::string lines;
  for (Time now = kBegin; now < kBegin + 1h; now += 200ms) {
    const std::string miss = format_time(now) + " INFO lookup answered from the origin\n";
    lines += random() % 50 == 0 ? miss : format_time(now) + " INFO page served\n";
    for (int i = 0; now == kBurst && i < 12; ++i) lines += miss;
  }
  return lines;
}

TEST(NearMisses, ExplainAtATimeTellsWhatCameToNothingThen) {
  Daemon daemon;
  daemon.start({kStopClock});
  daemon.feed(lookups());
  const std::string then = format_time(kBurst);
  const std::string later = format_time(kBurst + 15min);

  const auto answer = daemon.get("/near-misses?stream=app&at=" + then);
  ASSERT_THAT(answer.at("near_misses").as_array(), SizeIs(1));
  const auto& miss = answer.at("near_misses").at(0);
  EXPECT_EQ(miss.at("stream"), "app");
  EXPECT_EQ(miss.at("kind"), "surge");
  EXPECT_THAT(text_at(miss, "/title"), HasSubstr("from the origin"));
  EXPECT_LE(text_at(miss, "/since"), then);
  EXPECT_GE(text_at(miss, "/until"), then);
  EXPECT_GE(miss.at("excess").to_number<double>(), 0.5);
  EXPECT_THAT(daemon.get("/near-misses?at=" + later).at("near_misses").as_array(), IsEmpty());
  EXPECT_EQ(daemon.api("GET", "/near-misses?at=teatime").status, 400);
  EXPECT_EQ(daemon.api("GET", "/near-misses?stream=other").status, 404);

  EXPECT_EQ(daemon.ask({"explain", "--at", then}), answer);
  EXPECT_THAT(daemon.command({"explain", "--at", then}).out,
              AllOf(HasSubstr("OF ITS BAR"), HasSubstr("surge"), HasSubstr("from the origin")));
  EXPECT_THAT(daemon.command({"explain", "--at", later}).out, HasSubstr("No series came halfway"));
  for (const Outcome& refused :
       {daemon.command({"explain"}), daemon.command({"explain", "a", "--at", then})}) {
    EXPECT_NE(refused.status, 0);
    EXPECT_THAT(refused.err, HasSubstr("either a LINE or --at TIME"));
  }
}

}  // namespace
}  // namespace oddline
