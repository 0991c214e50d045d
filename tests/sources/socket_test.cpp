#include <rapidcheck.h>
#include <sys/resource.h>

#include <list>

#include "daemon/sources/socket/syslog_framer.h"
#include "daemon/sources/stdin_source.h"
#include "tests/sources/source_fixture.h"
#include "tests/support/certificates.h"

namespace oddline {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

std::string counted_frame(const std::string& message) {
  return std::to_string(message.size()) + " " + message;
}

Lines frames_of(const std::string& bytes, std::size_t piece, SyslogFraming framing = SyslogFraming::detect,
                std::size_t max_bytes = 1000) {
  RecordingIntake intake;
  SyslogFramer framer(framing, max_bytes);
  auto channel = intake.open("", "");
  for (std::size_t at = 0; at < bytes.size(); at += piece) {
    for (Batch& batch : framer.feed(bytes.substr(at, piece))) channel->push(std::move(batch));
  }
  for (Batch& batch : framer.finish()) channel->push(std::move(batch));
  channel.reset();
  return intake.state.live;
}

TEST(SyslogFramer, ACutFrameKeepsItsHeadAndSkipsItsRest) {
  SyslogFramer framer(SyslogFraming::detect, 100);
  EXPECT_TRUE(framer.feed("13 <1>head").empty());
  EXPECT_EQ(framer.cut_frame().at(0).bytes, "<1>head");
  EXPECT_EQ(framer.held_bytes(), 0U);
  EXPECT_EQ(framer.feed(" rest.7 <1>next").at(0).bytes, "<1>next");
}

TEST(SyslogFramer, FindsMixedFramesWhereverTheBytesAreCut) {
  EXPECT_TRUE(rc::check([] {
    Lines messages;
    std::string bytes;
    for (const std::string& word :
         *rc::gen::container<Lines>(rc::gen::container<std::string>(rc::gen::elementOf("1 <>a"s)))) {
      const int framing = *rc::gen::inRange(0, 4);
      messages.push_back("<13>" + word + (framing < 2 ? "\nmore" : ""));
      bytes += framing < 2 ? counted_frame(messages.back()) : messages.back();
      bytes += Lines{"", "\n", "\n", "\0"s}[framing];
    }
    RC_ASSERT(frames_of(bytes, *rc::gen::inRange<std::size_t>(1, 50)) == messages);
  }));
}

TEST(SyslogFramer, ALeadingNumberIsNoCount) {
  EXPECT_EQ(frames_of("2026 was fine\n12 <b>old\n7", 3), (Lines{"2026 was fine", "12 <b>old", "7"}));
  EXPECT_EQ(frames_of("5 <1>ab\n", 3, SyslogFraming::newline), Lines{"5 <1>ab"});
  EXPECT_EQ(frames_of("2 ab2 cd", 3, SyslogFraming::counted), (Lines{"ab", "cd"}));
}

TEST(SyslogFramer, AnOversizeFrameKeepsItsHeadAndSparesTheNext) {
  const std::string big = "<13>" + std::string(196, 'x');
  for (const std::size_t piece : {1, 64, 500}) {
    EXPECT_EQ(frames_of(counted_frame(big) + counted_frame("<13>next"), piece, SyslogFraming::detect, 150),
              (Lines{big.substr(0, 151), "<13>next"}));
  }
}

using SocketSource = SourceFixture;

TEST_F(SocketSource, KeepsTheLinesOfConnectionsApart) {
  start("{type: tcp, listen: 0}");
  TestClient first(loop, source->port());
  TestClient second(loop, source->port());
  first.send("one\ntw");
  lines(1);
  second.send("5 <1>ab\n");
  lines(2);
  first.send("o\nlast");
  first.close();
  EXPECT_EQ(lines(4), (Lines{"one", "5 <1>ab", "two", "last"}));
  EXPECT_EQ(intake.origins[0], "127.0.0.1");
}

TEST_F(SocketSource, AResetCostsNoLineThatWasRead) {
  start("{type: syslog, listen: 0}");
  TestClient client(loop, source->port());
  client.send("<1>whole\n50 <1>half");
  lines(1);
  const linger abort{1, 0};
  setsockopt(client.fd(), SOL_SOCKET, SO_LINGER, &abort, sizeof abort);
  client.close();
  EXPECT_EQ(lines(2), (Lines{"<1>whole", "<1>half"}));
  EXPECT_TRUE(counted("connection_reset") && counted("frame_incomplete"));
}

TEST_F(SocketSource, SyslogTakesTcpAndUdpOnOnePort) {
  start("{type: syslog, listen: 0}");
  TestClient(loop, source->port()).send(counted_frame("<1>by\ntcp"));
  TestClient(loop, source->port(), SOCK_DGRAM).send("<1>by\nudp\0"s);
  EXPECT_THAT(lines(2), UnorderedElementsAre("<1>by\ntcp", "<1>by\nudp"));
}

TEST_F(SocketSource, APlainDatagramHoldsWholeLines) {
  start("{type: udp, listen: 0}");
  TestClient client(loop, source->port(), SOCK_DGRAM);
  client.send("a\nb");
  client.send("c\n");
  EXPECT_EQ(lines(3), (Lines{"a", "b", "c"}));
}

TEST_F(SocketSource, UnixSocketsOfBothKinds) {
  start("{type: unix, path: s, mode: 0622}");
  EXPECT_EQ(std::filesystem::status(folder / "s").permissions(), std::filesystem::perms(0622));
  TestClient(loop, folder / "s").send("stream\n");
  stop();
  EXPECT_FALSE(std::filesystem::exists(folder / "s"));
  start("{type: syslog, path: s}");
  TestClient(loop, folder / "s", SOCK_DGRAM).send("<1>datagram");
  EXPECT_EQ(lines(2), (Lines{"stream", "<1>datagram"}));
}

TEST_F(SocketSource, ReplacesOnlyAnAbandonedSocketFile) {
  folder.write("file", "precious");
  EXPECT_THAT(refusal("{type: unix, path: file}"), HasSubstr("cannot listen on " + folder / "file"));
  EXPECT_EQ(folder.read("file"), "precious");
  start("{type: unix, path: s}");
  EXPECT_THAT(refusal("{type: unix, path: s}"), HasSubstr("already in use"));
  std::filesystem::rename(folder / "s", folder / "left");
  stop();
  EXPECT_EQ(refusal("{type: unix, path: left}"), "it started");
}

TEST_F(SocketSource, NamesWhatKeepsItFromStarting) {
  start("{type: syslog, listen: 0}");
  const std::string port = std::to_string(source->port());
  EXPECT_EQ(refusal("{type: tcp, listen: " + port + "}"),
            "cannot listen on TCP 127.0.0.1:" + port + ": Address already in use");
  EXPECT_THAT(refusal("{type: udp, listen: " + port + "}"), HasSubstr("already in use"));
  EXPECT_THAT(refusal("{type: tcp, socket: logs}"), HasSubstr("FileDescriptorName=logs"));
  EXPECT_THAT(refusal("{type: tcp, listen: 0, tls: {certificate: a, key: b}}"),
              HasSubstr("/a: No such file"));
  EXPECT_THAT(refusal("{type: tcp, listen: 0, paths: [a]}"), HasSubstr("unknown key"));
  EXPECT_THAT(refusal("{type: syslog, listen: 0, path: a}"), HasSubstr("only one of"));
}

TEST_F(SocketSource, PausesWithoutRoomAndResumesUnaided) {
  start("{type: tcp, listen: 0}");
  TestClient client(loop, source->port());
  for (std::size_t round = 1; round <= 20; ++round) {
    intake.set_room(1);
    client.send("line\n");
    ASSERT_TRUE(counted("paused", round));
    ASSERT_EQ(intake.state.live.size(), round);
  }
}

TEST_F(SocketSource, ANewConnectionBringsLittleWhileThereIsNoRoom) {
  start("{type: syslog, listen: 0}");
  intake.set_room(0);
  TestClient client(loop, source->port());
  client.send(std::string(3000, 'x') + '\n');
  ASSERT_TRUE(counted("paused"));
  EXPECT_EQ(intake.state.live, Lines{});
  intake.set_room(100);
  EXPECT_EQ(lines(1).at(0).size(), 3000U);
}

TEST_F(SocketSource, UnfinishedFramesAreCutWhenTheyPassTheirShareOfMemory) {
  const SourceEnvironment environment;
  environment.memory->lines->resize(1000);
  source = make_source(loop.io, parse("{type: syslog, listen: 0}"), intake, environment);
  TestClient small(loop, source->port());
  TestClient large(loop, source->port());
  small.send("8 <1>sm");
  large.send("1503 <1>" + std::string(1200, 'x'));
  ASSERT_TRUE(counted("frame_cut"));
  large.send(std::string(300, 'y') + "7 <1>next");
  small.send("all");
  EXPECT_THAT(lines(3), UnorderedElementsAre("<1>" + std::string(1200, 'x'), "<1>next", "<1>small"));
}

TEST_F(SocketSource, LendsABacklogAndReadsTheRestInOrder) {
  start("{type: tcp, listen: 0}");
  TestClient client(loop, source->port());
  intake.set_room(1);
  client.send("0\n");
  ASSERT_TRUE(counted("paused"));
  Lines sent = {"0"};
  std::string bytes;
  while (sent.size() < 10'000) bytes += sent.emplace_back(std::to_string(sent.size())) + '\n';
  client.send(bytes);
  intake.set_room(1);
  intake.set_room(0);
  ASSERT_TRUE(counted("paused", 2));
  EXPECT_GT(intake.backlog_bytes, 0);
  intake.set_room(100);
  stop();
  EXPECT_EQ(intake.state.live, sent);
}

TEST_F(SocketSource, StopTakesWhatHasArrived) {
  start("{type: syslog, listen: 0}");
  TestClient client(loop, source->port());
  client.send("never accepted\nunterminated");
  TestClient(loop, source->port(), SOCK_DGRAM).send("datagram");
  stop();
  EXPECT_THAT(intake.state.live, UnorderedElementsAre("never accepted", "unterminated", "datagram"));
}

TEST_F(SocketSource, RefusesConnectionsPastTheLimit) {
  start("{type: tcp, listen: 0, max_connections: 1}");
  TestClient first(loop, source->port());
  EXPECT_EQ(TestClient(loop, source->port()).receive(), "");
  EXPECT_TRUE(counted("connection_refused"));
  first.send("still served\n");
  EXPECT_EQ(lines(1), Lines{"still served"});
}

TEST_F(SocketSource, LeavesDescriptorsForTheRestOfTheDaemon) {
  start("{type: tcp, listen: 0}");
  rlimit before{};
  getrlimit(RLIMIT_NOFILE, &before);
  const rlimit low{100, before.rlim_max};
  setrlimit(RLIMIT_NOFILE, &low);
  std::list<TestClient> clients;
  for (int i = 0; i < 45; ++i) clients.emplace_back(loop, source->port());
  EXPECT_TRUE(counted("connection_refused"));
  EXPECT_TRUE(Descriptor(dup(clients.front().fd())));
  setrlimit(RLIMIT_NOFILE, &before);
}

TEST_F(SocketSource, AStalledUnixDatagramSocketDropsRatherThanFreezeItsSenders) {
  start("{type: syslog, path: s}");
  intake.set_room(0);
  TestClient client(loop, folder / "s", SOCK_DGRAM);
  // The source finds that there is no room only once it has handed something over.
  ASSERT_TRUE(client.send("<1>message"));
  ASSERT_TRUE(loop.until([&] { return !intake.state.live.empty(); }));
  for (int i = 1; i < 2000; ++i) ASSERT_TRUE(client.send("<1>message"));
  ASSERT_TRUE(
      loop.until([&] { return intake.state.live.size() + intake.events["datagram_dropped"] == 2000; }));
  EXPECT_GT(intake.events["datagram_dropped"], 0U);
  intake.state.live.clear();
  intake.set_room(100);
  client.send("<1>again");
  EXPECT_EQ(lines(1), Lines{"<1>again"});
}

TEST_F(SocketSource, CountsWhatTheKernelDrops) {
  start("{type: udp, listen: 0}");
  TestClient client(loop, source->port(), SOCK_DGRAM);
  const std::string big = "x" + std::string(60'000, '\n');
  for (int i = 0; i < 400; ++i) client.send(big);  // More than the socket holds, and the loop is not running.
  EXPECT_TRUE(
      loop.until([&] { return intake.state.live.size() + intake.events["datagram_dropped"] == 400; }));
  EXPECT_GT(intake.events["datagram_dropped"], 0U);
}

TEST_F(SocketSource, TlsTakesOnlyKnownClients) {
  for (const char* name : {"server", "known", "other"}) make_certificate(folder, name);
  start("{type: syslog, listen: 0, tls: {certificate: server.pem, key: server.key, client_ca: known.pem}}");
  const auto send_as = [&](const std::string& name) {
    loop.shell("cd " + folder.path().string() + " && printf '8 <1>" + name +
               "' | openssl s_client -nocommands -cert " + name + ".pem -key " + name +
               ".key -connect 127.0.0.1:" + std::to_string(source->port()) + " >/dev/null 2>&1");
  };
  send_as("other");
  TestClient(loop, source->port()).send("<1>in the clear\n");
  send_as("known");
  EXPECT_TRUE(counted("tls_failed", 2));
  EXPECT_EQ(lines(1), Lines{"<1>known"});
}

TEST_F(SocketSource, StandardInputIsReadToItsEndAndLeftBlocking) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  const Descriptor reading(ends[0]);
  source = make_stdin_source(loop.io, reading.get(), intake);
  loop.io.poll();
  ASSERT_EQ(write(Descriptor(ends[1]).get(), "a\nb", 3), 3);
  EXPECT_EQ(lines(2), (Lines{"a", "b"}));
  EXPECT_EQ(fcntl(reading.get(), F_GETFL) & O_NONBLOCK, 0);

  const Descriptor file(open(folder.write("input", "c\n").c_str(), O_RDONLY));
  source = make_stdin_source(loop.io, file.get(), intake);
  EXPECT_EQ(lines(3).back(), "c");
}

TEST_F(SocketSource, AFileSourceWakesOnWritesAndNewFiles) {
  folder.write("logs.txt", "");
  source = make_source(loop.io, parse("{type: file, paths: [logs.txt, later/*.log], poll_interval: 1h}"),
                       intake, {});
  loop.until([&] { return !intake.problem.empty(); });
  folder.append("logs.txt", "a\n");
  lines(1);
  std::filesystem::create_directory(folder / "later");
  folder.write("later/new.log", "b\n");
  EXPECT_EQ(lines(2), (Lines{"a", "b"}));
  stop();
}

}  // namespace
}  // namespace oddline
