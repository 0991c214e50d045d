#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include "daemon/sources/file/names.h"
#include "tests/sources/tail_fixture.h"
#include "tests/sources/unprivileged.h"

namespace oddline::tail {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

class Tail : public testing::Test, protected TailRig {};

TEST(TailNames, RotatedNamesLeadBackToTheLog) {
  for (const char* name : {"app.log.1", "app.log.12", "app.log-20260304", "app.log.2026-03-04_10",
                           "app.log.old", "app.1.log", "app-2026-03-04.log",
                           "app-2026-03-04T10-00-00.000.log", "app.log.2.gz", "app-2026-03-04-1.log.zst"}) {
    EXPECT_EQ(unrotated(std::string("/d.1/") + name), "/d.1/app.log");
  }
  for (const char* name : {"app-2.log", "app.log.pos", "php8.2-fpm.log", "0.log", ".1"})
    EXPECT_FALSE(looks_rotated(name)) << name;
}

TEST_F(Tail, OnlyWhatWasThereAtTheFirstStartIsHistory) {
  folder.write("a.log", "old\n");
  folder.write("a.log.1", "rotated long ago\n");
  start({"*.log"});
  folder.append("a.log", "new\n");
  folder.write("b.log", "later\n");
  EXPECT_THAT(news(), UnorderedElementsAre("new", "later"));
  kill();
  folder.append("a.log", "while down\n");
  folder.write("c.log", "made while down\n");
  folder.write("d.txt", "newly asked for\n");
  start({"*.log", "*.txt"});
  EXPECT_THAT(news(), UnorderedElementsAre("while down", "made while down"));
  EXPECT_EQ(intake.state.history, (Lines{"old", "newly asked for"}));
}

TEST_F(Tail, TheHistoriesOfSeveralLogsAreMergedByTimeAlsoOverACrash) {
  Lines all;
  for (int i = 0; i < 300; ++i) {
    const Time time = std::chrono::sys_days(std::chrono::days(20'000)) + i * 5s;
    all.push_back(format_time(time) + " served");
    folder.append(i % 7 < 5 ? "a.log" : "b.log", all.back() + '\n');
  }
  folder.write("c.log", "undated\n");
  intake.set_room(100);
  start({"*.log"});
  ASSERT_LT(intake.state.history.size(), all.size());
  kill();
  folder.append("a.log", "new\n");
  intake.set_room(50);
  start();
  intake.set_room(1000);
  EXPECT_EQ(news(), Lines{"new"});
  all.emplace_back("undated");
  EXPECT_EQ(intake.state.history, all);
}

TEST_F(Tail, ACrashInTheBacklogLeavesTheRestHistory) {
  const Lines backlog = numbered(std::string(1000, 'x'), 1000);
  folder.write("a.log", text_of(backlog));
  folder.write("b.log", "not begun\n");
  intake.set_room(4);
  start({"*.log"});
  ASSERT_LT(intake.state.history.size(), backlog.size());
  kill();
  folder.append("a.log", "new\n");
  intake.set_room(1000);
  start();
  EXPECT_EQ(news(), Lines{"new"});
  EXPECT_EQ(intake.state.history.size(), backlog.size() + 1);
}

TEST_F(Tail, NoticesTruncationEvenIfTheFileRegrewUnderTheSameHeader) {
  start({"a.log"});
  folder.write("a.log", "header\n" + text_of(numbered("a", 100)));
  news();
  folder.write("a.log", "header\nb\n");
  EXPECT_EQ(news(), (Lines{"header", "b"}));
  kill();
  folder.write("a.log", "header\n" + text_of(numbered("c", 200)));
  start();
  EXPECT_EQ(news().size(), 201U);
}

TEST_F(Tail, SkipsTheHoleOfAWriterThatDoesNotAppend) {
  const Descriptor writer(open((folder / "a.log").c_str(), O_WRONLY | O_CREAT, 0600));
  const auto put = [&](const std::string& text) {
    ASSERT_EQ(write(writer.get(), text.data(), text.size()), std::ssize(text));
  };
  put(text_of(numbered(std::string(999, 'x'), 1000)));
  start({"a.log"});
  for (const std::string line : {"first", "second"}) {
    truncate("a.log");
    put(line + "\n");
    EXPECT_EQ(news(), Lines{line});
  }
}

TEST_F(Tail, AReusedInodeIsReadFromItsStart) {
  folder.write("a.log", "old\n");
  start({"*.log"});
  kill();
  move("a.log", "b.log");
  folder.write("b.log", "another\nfile\n");
  start();
  EXPECT_EQ(news(), (Lines{"another", "file"}));
}

TEST_F(Tail, FilesWithTheSameStartAreBothFollowed) {
  start({"*.log"});
  folder.write("a.log", "header\n");
  folder.write("a-2.log", "header\n");
  EXPECT_EQ(news(), (Lines{"header", "header"}));
  kill();
  folder.append("a.log", "a\n");
  folder.append("a-2.log", "b\n");
  start();
  EXPECT_THAT(news(), UnorderedElementsAre("a", "b"));
}

TEST_F(Tail, ResumesInAFileThatWasReplacedByALongerCopy) {
  folder.write("a.log", "old\n");
  start({"a.log"});
  for (const bool down : {false, true}) {
    if (down) kill();
    folder.write("draft", folder.read("a.log") + "more\n");
    move("draft", "a.log");
    if (down) start();
    EXPECT_EQ(news(), Lines{"more"});
  }
}

TEST_F(Tail, FollowsARepointedLinkAndRemembersTheWayBack) {
  for (const char* release : {"v1", "v2"}) fs::create_directory(folder / release);
  const auto point_at = [&](const char* release) {
    fs::create_directory_symlink(release, folder / "next");
    move("next", "current");
  };
  folder.write("v1/app.log", "old\n");
  point_at("v1");
  start({"current/app.log"});
  point_at("v2");
  folder.write("v2/app.log", "two\n");
  EXPECT_EQ(news(), Lines{"two"});
  folder.append("v1/app.log", "one\n");
  EXPECT_EQ(news(1min), Lines{"one"});
  folder.append("v1/app.log", "back\n");
  point_at("v1");
  EXPECT_EQ(news(), Lines{"back"});
}

TEST_F(Tail, ReadsALinkedFileOnceAndFindsItsRotations) {
  fs::create_directory(folder / "pod");
  folder.write("pod/0.log", "");
  for (const char* link : {"a.log", "b.log"}) fs::create_symlink("pod/0.log", folder / link);
  start({"*.log"});
  folder.append("pod/0.log", "once\n");
  EXPECT_EQ(news(), Lines{"once"});
  kill();
  folder.append("pod/0.log", "rest\n");
  move("pod/0.log", "pod/0.log.20260304-090000");
  folder.write("pod/0.log", "next\n");
  start();
  EXPECT_THAT(news(), UnorderedElementsAre("rest", "next"));
}

TEST_F(Tail, AnArchiveIsNotDeliveredAgain) {
  folder.write("app.log", "old\n");
  start({"app.log*"});
  move("app.log", "app.log.1");
  ASSERT_EQ(std::system(("gzip " + folder / "app.log.1").c_str()), 0);
  EXPECT_EQ(news(1min), Lines{});
  EXPECT_EQ(intake.state.positions.size(), 2U) << "only the first-sight and archive marks";
}

TEST_F(Tail, TheUnreadRestIsFoundUnderAnyNameOrCompressed) {
  for (const char* rotate :
       {"mv app.log kept", "cp app.log app.bak", "cp app.log app.log.1 && gzip app.log.1"}) {
    TailRig rig;
    rig.folder.write("app.log", text_of(numbered(std::string(200, 'x'), 1000)) + "re");
    rig.start({"app.log"});
    rig.kill();
    rig.folder.append("app.log", "st\n");
    ASSERT_EQ(std::system(("cd " + rig.folder.path().string() + " && " + rotate).c_str()), 0);
    rig.folder.write("app.log", "new\n");
    rig.start();
    EXPECT_THAT(rig.news(1min), UnorderedElementsAre("rest", "new")) << rotate;
    rig.kill();
    rig.start();
    EXPECT_EQ(rig.news(1min), Lines{}) << rotate;
  }
}

TEST_F(Tail, ACopyThatEndsBeforeWhatWasReadAddsNothing) {
  start({"app.log*"});
  folder.write("app.log", "one\n");
  copy("app.log", "app.log.1");
  folder.append("app.log", "two\n");
  EXPECT_EQ(news(), (Lines{"one", "two"}));
  truncate("app.log");
  EXPECT_EQ(news(1min), Lines{});
}

TEST_F(Tail, AnOldArchiveThatSomeoneUnpacksIsNotNews) {
  start({"app.log"});
  pass(2min);
  fs::last_write_time(folder.write("app.log.3", "last week\n"), fs::file_time_type::clock::now() - 7 * 24h);
  EXPECT_EQ(news(), Lines{});
}

TEST_F(Tail, AFileIdleForWeeksKeepsItsPlace) {
  config.poll_interval = 1h;
  folder.write("a.log", "old\n");
  start({"a.log"});
  pass(20 * 24h);
  folder.append("a.log", "new\n");
  EXPECT_EQ(news(), Lines{"new"});
}

TEST_F(Tail, AHalfWrittenLineIsHeldAndThenReleasedOnce) {
  start({"a.log"});
  folder.write("a.log", "one\ntw");
  EXPECT_EQ(news(), Lines{"one"});
  folder.append("a.log", "o\nthree");
  EXPECT_EQ(news(), Lines{"two"});
  kill();
  start();
  EXPECT_EQ(news(11s), Lines{"three"});
  kill();
  start();
  EXPECT_EQ(news(1min), Lines{});
}

TEST_F(Tail, ALineCutByTheWritersBufferWaitsUnlessItFailsOrTheWriterLeaves) {
  Descriptor writer(open((folder / "a.log").c_str(), O_WRONLY | O_CREAT, 0600));
  start({"a.log"});
  const auto flush_block = [&](const std::string& first, const std::string& last) {
    const std::string block = first + std::string(4095 - first.size() - last.size(), ' ') + '\n' + last;
    ASSERT_EQ(write(writer.get(), block.data(), block.size()), 4096);
  };
  flush_block("", "ab");
  EXPECT_EQ(news(5min).size(), 1U);
  flush_block("c\n", "FATAL out of memory");
  EXPECT_THAT(news(11s), testing::ElementsAre("abc", testing::_, "FATAL out of memory"));
  flush_block("", "bye");
  EXPECT_EQ(news(5min).size(), 1U);
  writer = Descriptor();
  EXPECT_EQ(news(), Lines{"bye"});
}

TEST_F(Tail, ATinyBufferLosesNothing) {
  start({"a.log"});
  const Lines lines = numbered(std::string(200, 'x'), 10'000);
  folder.write("a.log", text_of(lines));
  for (int i = 0; i < 12; ++i) {
    intake.set_room(1);
    pass(1s);
  }
  EXPECT_TRUE(intake.state.live == lines);
  EXPECT_GT(intake.events["paused"], 5U);
}

TEST_F(Tail, DeletedFilesAreHeldOnlyWithinBounds) {
  start({"a.log"});
  intake.set_room(0);
  for (int i = 100; i < 200; ++i) {
    folder.write("a.log", std::to_string(i) + "\n");
    pass(1s);
    remove("a.log");
  }
  pass(1s);
  EXPECT_EQ(intake.events["bytes_given_up"], 36U * 4);
  pass(11min);
  EXPECT_EQ(intake.events["bytes_given_up"], 100U * 4);
}

TEST_F(Tail, ADeletedFileIsReadToItsEndAtAStop) {
  start({"a.log"});
  intake.set_room(0);
  folder.write("a.log", "one\nlast");
  pass(1s);
  remove("a.log");
  tailer->finish(now);
  EXPECT_EQ(intake.state.live, (Lines{"one", "last"}));
}

TEST_F(Tail, MissingAndUnreadableFilesAreAProblemAndLaterHistory) {
  const Unprivileged user(folder.path());
  fs::create_directory(folder / "closed");
  folder.write("closed/b.log", "old too\n");
  for (const std::string& path : {folder.write("a.log", "old\n"), folder / "closed"}) chmod(path.c_str(), 0);
  start({"a.log", "closed/*.log", "c.log"});
  EXPECT_THAT(intake.problem, HasSubstr("a.log and 1 more: Permission denied"));
  kill();
  for (const char* name : {"a.log", "closed"}) chmod((folder / name).c_str(), 0700);
  start();
  EXPECT_EQ(intake.problem, "no plain log file matches " + folder / "c.log");
  folder.write("c.log", "new\n");
  EXPECT_EQ(news(), Lines{"new"});
  EXPECT_THAT(intake.state.history, UnorderedElementsAre("old", "old too"));
  EXPECT_EQ(intake.problem, "");
}

TEST_F(Tail, FilesPastTheLimitAreAProblem) {
  config.max_files = 2;
  for (const char* name : {"a.log", "b.log", "c.log"}) folder.write(name, "line\n");
  start({"*.log"});
  EXPECT_EQ(intake.state.history.size(), 2U);
  EXPECT_THAT(intake.problem, HasSubstr("max_files"));
}

TEST_F(Tail, LeavesOutWhatIsExcludedBinaryOrItsOwn) {
  config.exclude = {"debug*"};
  environment.own_files = {folder / "alerts.jsonl"};
  start({"**"});
  fs::create_directories(folder / "x/y");
  fs::create_directory_symlink("..", folder / "x/loop");
  mkfifo((folder / "pipe").c_str(), 0600);
  for (const std::string name :
       {"debug.log", "wtmp", "a.gz", "alerts.jsonl", "alerts.jsonl.1", ".hidden", "top", "x/y/deep"}) {
    folder.write(name, name + "\n");
  }
  EXPECT_THAT(news(), UnorderedElementsAre("top", "x/y/deep"));
}

TEST_F(Tail, EditedExclusionsMakeHistoryOnlyOfWhatTheyHid) {
  config.exclude = {"debug*", "other*"};
  folder.write("debug.log", "hidden\n");
  folder.write("target", "linked\n");
  folder.write("target.1", "rotated\n");
  fs::create_symlink("target", folder / "debug-link.log");
  start({"*.log"});
  kill();
  folder.write("a.log", "while down\n");
  config.exclude = {"other*", "trace*"};
  start();
  EXPECT_EQ(news(), Lines{"while down"});
  EXPECT_THAT(intake.state.history, UnorderedElementsAre("hidden", "linked"));
}

TEST_F(Tail, EditedExclusionsLeaveANewUnreadableFileLive) {
  const Unprivileged user(folder.path());
  config.exclude = {"debug*"};
  start({"*.log"});
  kill();
  for (const char* name : {"a.log", "debug.log"})
    chmod(folder.write(name, std::string(name) + "\n").c_str(), 0);
  config.exclude.clear();
  start();
  for (const char* name : {"a.log", "debug.log"}) chmod((folder / name).c_str(), 0600);
  EXPECT_EQ(news(10s), Lines{"a.log"});
  EXPECT_EQ(intake.state.history, Lines{"debug.log"});
}

TEST_F(Tail, AWorkloadDepartsWithItsLastPodAlsoWhileTheDaemonIsDown) {
  const auto pod = [](const std::string& name) { return "shop_" + name + "_" + std::string(32, 'a'); };
  for (const char* name : {"web-0", "web-1", "cart-0", "db-0"}) {
    fs::create_directories(folder / (pod(name) + "/app"));
    folder.write(pod(name) + "/app/0.log", std::string(name) + " is up\n");
  }
  start({"*/*/*.log"});
  fs::remove_all(folder / pod("web-0"));
  pass(12s);
  EXPECT_EQ(intake.departed, Lines{});
  remove(pod("web-1") + "/app/0.log");
  pass(12s);
  EXPECT_EQ(intake.departed, Lines{"shop/web/app"});
  kill();
  fs::remove_all(folder / pod("cart-0"));
  start();
  pass(12s);
  fs::remove_all(folder / pod("db-0"));
  pass(12s);
  EXPECT_EQ(intake.departed, (Lines{"shop/web/app", "shop/cart/app", ""}));
}

TEST_F(Tail, ALogThatIsRotatedAndNeverWrittenAgainHasNotDeparted) {
  folder.write("app.log", "last words\n");
  start({"app.log"});
  shell("gzip app.log");
  pass(1min);
  EXPECT_EQ(intake.departed, Lines{});
}

TEST_F(Tail, ALinkIntoAMissingFolderIsAProblemOfThatLinkAlone) {
  folder.write("a.log", "up\n");
  fs::create_symlink(folder / "docker/ab/ab-json.log", folder / "b.log");
  start({"*.log"});
  EXPECT_THAT(intake.partial_problem, HasSubstr(folder / "b.log links into " + folder / "docker/ab/"));
  remove("b.log");
  pass(10s);
  EXPECT_EQ(intake.problem, "");
}

TEST_F(Tail, AFolderOrAPipeGetsAdvice) {
  fs::create_directory(folder / "logs");
  mkfifo((folder / "pipe").c_str(), 0600);
  start({"logs", "pipe"});
  EXPECT_THAT(intake.problem, HasSubstr(folder / "logs/*.log"));
  EXPECT_THAT(intake.problem, HasSubstr("standard input: '-'"));
}

}  // namespace
}  // namespace oddline::tail
