#include <fmt/core.h>

#include "pipeline/clock/stream_clock.h"
#include "tests/pipeline/harness.h"

// Logs whose times are out of order, wrong or missing.
namespace oddline {
namespace {

using testing::IsEmpty;
using testing::SizeIs;

const std::string kFailure = "ERROR cannot reach the ledger";

struct Clock : testing::Test, Harness {
  Clock() { routine(3600); }

  // One file's backlog of `span`, which all arrives at its end.
  void backlog(const std::string& file, Duration span, Duration step,
               const std::function<std::string(Duration)>& message_at) {
    Reader reader({.timezone = "UTC"}, file);
    for (Duration at = step; at <= span; at += step)
      reader.feed(fmt::format("{} {}\n", format_time(now + at), message_at(at)), now + span,
                  pipeline->input(role));
    reader.finish(now + span, pipeline->input(role));
  }
};

TEST_F(Clock, FortyFilesOfTheSameHourAreOneHour) {
  for (int file = 0; file < 40; ++file) {
    backlog(fmt::format("pod-{}.log", file), 1h, 10s,
            [&](Duration at) { return at % 1min == 0s ? kFailure : routine_message(); });
  }
  now += 1h;
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_FALSE(incidents()[0].resolved);
  EXPECT_TRUE(stream().explain(kFailure).anomalous);
}

TEST_F(Clock, SurgeInTheSecondOfTwoFilesIsSeen) {
  const std::string refused = "INFO request /api/a finished with status=429";
  role = Role::baseline;
  log(refused);
  role = Role::live;
  routine(10);
  backlog("a.log", 1h, 1s, [&](Duration) { return routine_message(); });
  backlog("b.log", 1h, 1s,
          [&](Duration at) { return at > 30min && at < 35min ? refused : routine_message(); });
  ASSERT_THAT(incidents(), SizeIs(1));
  EXPECT_EQ(incidents()[0].lead().kind, Kind::surge);
}

TEST_F(Clock, LineDatedHoursAheadIsNoSilence) {
  raw(format_time(now + 3h) + ' ' + routine_message());
  routine(600);
  EXPECT_THAT(incidents(), IsEmpty());
}

TEST(ThinLog, AutumnClockChangeIsNoSilence) {
  Harness app;
  for (int i = 0; i < 1500; ++i) {
    app.idle(1min);
    app.raw(format_time(app.now - (i < 1000 ? 0h : 1h)) + " INFO mailbox polled");
  }
  EXPECT_THAT(app.incidents(), IsEmpty());
}

// Its incident resolves only if the stream's time goes on.
void expect_time_to_pass(Harness& app) {
  app.raw(kFailure);
  for (int i = 0; i < 900; ++i) {
    app.idle(1s);
    app.raw(app.routine_message());
  }
  ASSERT_THAT(app.incidents(), SizeIs(1));
  EXPECT_TRUE(app.incidents()[0].resolved);
}

TEST(UndatedLog, WallClockThatIsSetBackStopsNothing) {
  Harness app;
  app.now += 24h * 365;
  app.raw(app.routine_message());
  app.now = kStart;
  expect_time_to_pass(app);
}

TEST(UndatedLog, AReplayStartsWhenItIsRead) {
  StreamClock clock(false);
  for (int record = 0; record < 5; ++record) clock.on_record({.arrival = kStart});
  EXPECT_EQ(clock.moment().log, kStart + 1s);
}

TEST(UndatedLog, DatedBannerStopsNothing) {
  Harness app;
  app.raw("2021-05-04T10:00:00Z INFO build of the day");
  expect_time_to_pass(app);
}

}  // namespace
}  // namespace oddline
