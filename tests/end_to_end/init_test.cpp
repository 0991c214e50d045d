#include <gmock/gmock.h>
#include <grp.h>

#include "tests/end_to_end/harness.h"

namespace oddline {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

class Init : public testing::Test {
 protected:
  void add(const std::string& name, std::string_view text = "INFO started\n") const {
    fs::create_directories((machine.path() / name).parent_path());
    machine.write(name, text);
  }
  Outcome init(std::vector<std::string> more) const {
    more.insert(more.begin(), {"init", "--root", machine.path()});
    return run_oddline(more);
  }

  TempFolder machine;
};

TEST_F(Init, TheDaemonReadsEachLogOnceWithWhatItWrites) {
  for (const char* log : {"syslog", "auth.log", "nginx/access.log", "nginx/sites/shop.log", "httpd/error_log",
                          "batch-2026-03-04.log", "odd [name]: \"#1\".log"})
    add(std::string("var/log/") + log);
  for (const char* other : {"syslog.1", "kern.log", "dpkg.log", "apt/term.log", "wtmp", "nginx/old.log.2.gz",
                            "oddline/own.log", "containers/link.log"})
    add(std::string("var/log/") + other);
  add("var/log/pods/shop_web-0_1/web/0.log", "2026-03-04T10:00:00Z stdout F INFO started\n");
  add("var/lib/docker/containers/ab/ab-json.log",
      R"({"log":"INFO started\n","stream":"stdout","time":"2026-03-04T10:00:00Z"})"
      "\n");

  const Outcome outcome = init({"--config", "-"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("they repeat syslog: kern.log"));
  EXPECT_THAT(outcome.err, HasSubstr("apt dpkg.log"));
  EXPECT_THAT(outcome.out, HasSubstr("pods: {key: container}"));

  Daemon daemon(outcome.out.substr(outcome.out.find("sources:")));
  daemon.start();
  EXPECT_TRUE(eventually([&] { return daemon.records() >= 9; }));
  add("var/log/batch-2026-03-05.log", "INFO started again\n");
  EXPECT_TRUE(eventually([&] { return daemon.records() >= 10; }));
  EXPECT_EQ(daemon.records(), 10);
}

TEST_F(Init, ItGroupsAFoldersFilesIntoServicesAndPointsToTheReplay) {
  const std::string dated = "2026-03-04T10:00:00Z INFO started\n";
  for (const char* log : {"api1.log", "api2.log", "api2.log.1", "nginx-access.log", "nginx.error.log",
                          "worker-1.out", "worker-mail.log", "db/postgresql-2026-03-04.log",
                          "cache-1/server.log", "cache-2/server.log", "messages"})
    add(std::string("logs/") + log, dated);
  add("logs/notes.txt");
  add("logs/sales.csv", dated);
  const std::string path = machine / "oddline.yaml";
  const Outcome outcome = run_oddline({"init", machine / "logs", "--config", path});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(
      outcome.out,
      testing::ContainsRegex(
          ":\n  api [^\n]*\n  cache [^\n]*\n  db [^\n]*\n  messages [^\n]*\n"
          "  nginx [^\n]*\n  worker [^\n]*\n  worker-mail [^\n]*\nLeft out[^\n]*notes.txt sales.csv\n"));
  EXPECT_THAT(outcome.out, HasSubstr("oddline scan --config " + path + " --since 14d"));

  add("logs/api3.log", dated);
  EXPECT_THAT(run_oddline({"scan", "--config", path}).err, HasSubstr(" in 12 lines"));
  fs::create_directory(machine / "empty");
  EXPECT_THAT(run_oddline({"init", machine / "empty", "--config", "-"}).err, HasSubstr("found no log in"));
}

TEST_F(Init, WithAJournalSyslogsCopiesAreLeftOut) {
  add("var/log/journal/0123/system.journal", "");
  add("var/log/syslog");
  const Outcome outcome = init({"--config", "-"});
  EXPECT_THAT(outcome.out, HasSubstr("type: journal"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("type: file\n")));
  EXPECT_THAT(outcome.err, HasSubstr("they repeat the journal: syslog"));
}

TEST_F(Init, ItReplacesAFileOnlyWhenToldToAndKeepsTheOldOne) {
  const std::string path = machine.write("oddline.yaml", "mine");
  EXPECT_THAT(init({"--config", path, "--force"}).err, HasSubstr("found no journal"));
  add("var/log/app.log");
  EXPECT_THAT(init({"--config", path}).err, HasSubstr("--force"));
  EXPECT_EQ(machine.read("oddline.yaml"), "mine");
  EXPECT_EQ(init({"--config", path, "--force"}).status, 0);
  EXPECT_EQ(machine.read("oddline.yaml.old"), "mine");
  EXPECT_THAT(run_oddline({"check-config", path}).out, HasSubstr("feeds stream app"));
  EXPECT_EQ(fs::status(path).permissions() & fs::perms::others_all, fs::perms::none);
}

TEST_F(Init, ItSaysWhatTheUserCannotReadAndHowToAllowIt) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can give files away";
  for (const char* log : {"log/open.log", "log/db/db.log", "lib/docker/containers/ab/ab-json.log"})
    add(std::string("var/") + log);
  fs::permissions(machine.path(), fs::perms::others_exec, fs::perm_options::add);
  fs::permissions(machine / "var/lib/docker", fs::perms::owner_all);
  fs::permissions(machine / "var/log/db/db.log", fs::perms::owner_read | fs::perms::group_read);
  ASSERT_EQ(chown((machine / "var/log/db/db.log").c_str(), 0, getgrnam("adm")->gr_gid), 0);

  const std::string report = init({"--config", "-", "--user", "nobody"}).err;
  EXPECT_THAT(report,
              HasSubstr("nobody cannot read " +
                        machine / "var/log/db/db.log\n      To allow it, run `sudo usermod -aG adm nobody`"));
  EXPECT_THAT(report, HasSubstr("nobody cannot read " +
                                machine / "var/lib/docker\n      To allow it, run oddline as root"));
  EXPECT_THAT(report, Not(HasSubstr("cannot read " + machine / "var/log/open.log")));
}

}  // namespace
}  // namespace oddline
