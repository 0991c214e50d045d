#include <fmt/core.h>

#include "tests/series/watched.h"

// Files and programs that are mixed in one stream, and are each watched as they would be alone.
namespace oddline {
namespace {

// A busy front end hides two thin workers that write the same lines.
struct Mixed : Watched, testing::WithParamInterface<bool> {
  struct Health {
    double share = 1;
    unsigned failed_of_100 = 1;
    double ms = 20;
  };

  void write(const std::string& name, const std::string& message) {
    const bool is_file = GetParam();
    const std::string origin = is_file ? "/var/log/" + name + ".log" + suffix : "/var/log/messages";
    Reader& reader = readers.try_emplace(origin, ReaderSettings{.timezone = "UTC"}, origin).first->second;
    reader.feed_message(is_file ? format_time(now) + ' ' + message
                                : fmt::format("<14>1 {} box {} - - - {}", format_time(now), name, message),
                        now, pipeline->input(role));
  }

  void run(Duration span, Health mailer) {
    play(span, [&] {
      now += random_gap(20);
      write("front", "page rendered");
      for (const auto& [name, health] : {std::pair("mailer", mailer), {"indexer", Health()}}) {
        if (!std::bernoulli_distribution(0.05 * health.share)(random)) continue;
        write(name, fmt::format("job handled status={} took={:.0f}ms",
                                random() % 100 < health.failed_of_100 ? 500 : 200, around(health.ms)));
      }
    });
  }

  Mixed() {
    role = Role::history;
    run(30min, {});
    role = Role::live;
  }

  std::map<std::string, Reader> readers;
  std::string suffix;
};

TEST_P(Mixed, OneThatFallsSilentPagesAndIsNamed) {
  restart();
  run(2min, {});
  run(2min, {.share = 0});
  ASSERT_THAT(titles(Severity::critical), ElementsAre(HasSubstr("nothing at all from mailer")));
  EXPECT_EQ(findings(Severity::critical)[0].component, "mailer");
  run(5min, {});
  EXPECT_TRUE(incidents().back().resolved);
}

TEST_P(Mixed, OneThatDropsIsNamed) {
  run(4min, {.share = 0.3});
  EXPECT_THAT(titles(), Contains(HasSubstr("lines of mailer")));
}

TEST_P(Mixed, OneThatFailsIsNamed) {
  run(3min, {.failed_of_100 = 40});
  EXPECT_THAT(titles(Severity::critical), Contains(testing::ContainsRegex("5xx status.* in mailer")));
}

TEST_P(Mixed, OneThatIsSlowIsNamed) {
  run(3min, {.ms = 900});
  ASSERT_THAT(findings(Severity::warning), SizeIs(1));
  EXPECT_EQ(findings(Severity::warning)[0].component, "mailer");
}

TEST_P(Mixed, RotationIsNoSilence) {
  suffix = ".1";
  run(10min, {});
  EXPECT_THAT(titles(), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(FilesOrPrograms, Mixed, testing::Bool());

}  // namespace
}  // namespace oddline
