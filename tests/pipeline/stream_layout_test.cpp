// One stream for a whole system pages as a stream for each file would.

#include <fmt/core.h>

#include "pipeline/incidents/began.h"
#include "pipeline/incidents/episodes.h"
#include "pipeline/records/component.h"
#include "tests/pipeline/harness.h"

namespace oddline {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

TEST(Component, ReplicasAndRotatedFilesAreOneService) {
  for (const char* origin : {"/var/log/api-2.log.1", "api3.log", "logs/api_2026-03-02.txt.gz", "api"})
    EXPECT_EQ(service_of_origin(origin), "api");
  for (const char* peer : {"10.0.0.5", "fe80::1", ""}) EXPECT_EQ(service_of_origin(peer), "");
}

TEST(Component, IsTheProgramOnAHostAndNeverALogger) {
  EXPECT_EQ(component_of({.host = "web1", .program = "/usr/sbin/cron", .origin = "syslog"}), "cron");
  EXPECT_EQ(component_of({.host = "web1", .program = "com.shop.Pool", .origin = "till.log"}), "till");
  EXPECT_EQ(component_of({.program = "redis", .origin = "till.log"}), "till");
}

TEST(Blame, APodsWorkloadIsBlamedThoughItHasASidecar) {
  Directory directory;
  for (const char* stream : {"pods/shop/ledger/app", "pods/shop/ledger/proxy", "pods/shop/web/app"})
    directory.add(stream, "");
  const auto accused = [&](const std::string& peer) {
    return directory.accused_by({.stream = "pods/shop/web/app", .blamed = {peer}}).value_or(Service()).name;
  };
  EXPECT_EQ(accused("ledger.shop.svc:8080"), "pods/shop/ledger");
  EXPECT_EQ(accused("shop"), "");
  EXPECT_EQ(accused("app"), "");
}

// The parameter says whether each file is a stream of its own.
class StreamLayout : public testing::TestWithParam<bool> {
 protected:
  StreamLayout() {
    log("ledger", "INFO listening on 10.0.0.5:5432");
    pass(30min, [&] {
      // One service is for ever trying something new that fails.
      if (random() % 20 == 0)
        log("crawler",
            fmt::format("ERROR {} timed out: {} failed", random_word(random), random_word(random)));
    });
    episodes_.clear();
  }

  void log(const std::string& file, const std::string& message) {
    const std::string stream = GetParam() ? file : "all";
    std::unique_ptr<Pipeline>& pipeline = pipelines_[stream];
    if (!pipeline)
      pipeline = std::make_unique<Pipeline>(stream, StreamSettings(), UntimedRecords::arrival, shared_);
    std::unique_ptr<Reader>& reader = readers_[file];
    if (!reader) reader = std::make_unique<Reader>(ReaderSettings{.timezone = "UTC"}, file + ".log");
    reader->feed_message(fmt::format("{} {}", format_time(now), message), now, pipeline->input(Role::live));
  }

  void collect(Pipeline& pipeline) {
    pipeline.tick(now);
    for (const IncidentEvent& event : pipeline.take_events()) {
      const Episode& episode = event.incident.episode;
      if (episode.severity == Severity::critical) episodes_[episode.id] = episode;
    }
  }

  void pass(Duration span, const std::function<void()>& each_second = [] {}) {
    for (const Time end = now + span; now < end; now += 1s) {
      each_second();
      for (const char* file : {"api1", "api2"})
        log(file, fmt::format("INFO served order {}", random() % 1000));
      log("crawler", "INFO fetched a page");
      if (!is_ledger_down) log("ledger", "INFO wrote a block");
      for (const auto& [stream, pipeline] : pipelines_) collect(*pipeline);
    }
  }

  std::vector<std::string> pages() const {
    std::vector<std::string> headlines;
    headlines.reserve(episodes_.size());
    for (const auto& [id, episode] : episodes_) headlines.push_back(episode.headline);
    return headlines;
  }

  static std::string name_of(const std::string& service) { return GetParam() ? service : "all/" + service; }

  Time now = kStart;
  std::mt19937 random{3};
  bool is_ledger_down = false;

 private:
  std::shared_ptr<Episodes> shared_ = std::make_shared<Episodes>();
  std::map<std::string, std::unique_ptr<Pipeline>> pipelines_;
  std::map<std::string, std::unique_ptr<Reader>> readers_;
  std::map<std::string, Episode> episodes_;
};

TEST_P(StreamLayout, ARestlessServiceDoesNotDelayThePageOfACalmOne) {
  pass(5min);
  pass(25s, [&] { log("api1", "ERROR call to the tax service timed out after 3000 ms"); });
  EXPECT_THAT(pages(), ElementsAre(StartsWith(name_of("api"))));
}

TEST_P(StreamLayout, ReplicasThatFailTogetherPageSoonerAndBlameTheirPeer) {
  pass(5min);
  is_ledger_down = true;
  pass(12s, [&] {
    for (const char* file : {"api1", "api2"})
      log(file, "ERROR cannot connect to 10.0.0.5:5432: connection refused");
  });
  EXPECT_THAT(pages(), ElementsAre(StartsWith(name_of("ledger") + " fails " + name_of("api"))));
}

TEST_P(StreamLayout, ABlipInBothReplicasIsNoPage) {
  pass(5min);
  for (const char* file : {"api1", "api2"})
    log(file, "ERROR call to the tax service timed out after 3000 ms");
  pass(1min);
  EXPECT_THAT(pages(), ElementsAre());
}

TEST_P(StreamLayout, ASlowDependencyLeadsTheSlowRequestsThatWaitForIt) {
  const auto serve = [&](int delay) {
    for (int request = 0; request < 3; ++request) {
      log("gateway", fmt::format("level=info msg=served method=GET path=/price status=200 duration_ms={}",
                                 delay + 12 + random() % 9));
      log("pricing", fmt::format("INFO priced a basket in {} ms", delay + 10 + random() % 9));
    }
  };
  pass(20min, [&] { serve(0); });
  pass(25s, [&] { serve(900); });
  log("api1", "WARN the tax service timed out, trying again");  // It is too late to be the cause.
  pass(35s, [&] { serve(900); });
  EXPECT_THAT(pages(), ElementsAre(testing::AllOf(StartsWith(name_of("pricing")), HasSubstr("gateway"))));
}

TEST_P(StreamLayout, ADeadServiceIsMissed) {
  pass(5min);
  is_ledger_down = true;
  pass(2min);
  EXPECT_THAT(pages(), ElementsAre(HasSubstr("ledger")));
}

TEST_P(StreamLayout, ARequestWithItsErrorLeadsTheSilenceThatItCauses) {
  pass(5min);
  is_ledger_down = true;
  pass(1min, [&] {
    log("gateway",
        R"({"level":"error","req":{"method":"GET","url":"/cart"},"res":{"statusCode":500},)"
        R"("err":{"type":"Error","message":"login was denied","stack":"Error: login was denied"},"msg":"failed"})");
  });
  EXPECT_THAT(pages(), ElementsAre(StartsWith(name_of("gateway") +
                                              ": GET /cart 500 failed Error: login was denied. Then")));
}

TEST_P(StreamLayout, AnEffectThatReturnsWithoutItsCauseIsANewPage) {
  pass(5min);
  is_ledger_down = true;
  pass(1min, [&] { log("api1", "ERROR could not load the price list: permission denied"); });
  is_ledger_down = false;
  pass(70s);
  ASSERT_THAT(pages(), testing::SizeIs(1));
  is_ledger_down = true;
  pass(1min);
  EXPECT_THAT(pages(),
              testing::UnorderedElementsAre(StartsWith(name_of("api")), StartsWith(name_of("ledger"))));
}

TEST_P(StreamLayout, AFailureSoonAfterAnOutageIsANewPage) {
  pass(5min);
  pass(30s, [&] { log("api1", "ERROR call to the tax service timed out after 3000 ms"); });
  pass(55s);
  pass(40s, [&] {
    log("api1", "ERROR invoice template is missing a field");
    log("api1", "ERROR could not render the receipt");
  });
  EXPECT_THAT(pages(), testing::SizeIs(2));
}

TEST(Began, IsNotThatOfALateFindingWhichHadLongBeenSmouldering) {
  const auto finding = [](Duration since, Duration raised) {
    Finding made;
    std::tie(made.severity, made.since, made.raised) =
        std::tuple(Severity::warning, kStart + since, kStart + raised);
    return made;
  };
  EXPECT_EQ(began_of({.findings = {finding(0min, 11min), finding(10min, 10min), finding(9min, 12min)}}),
            kStart + 9min);
}

INSTANTIATE_TEST_SUITE_P(Streams, StreamLayout, testing::Bool(),
                         [](const auto& info) { return info.param ? "OneForEachFile" : "OneForAll"; });

}  // namespace
}  // namespace oddline
