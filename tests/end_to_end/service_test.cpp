#include <fmt/core.h>
#include <gmock/gmock.h>

#include <boost/json/serialize.hpp>
#include <random>

#include "tests/end_to_end/harness.h"

// Starting, stopping, reloading, and what the daemon makes of bad input.
namespace oddline {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

const std::string kRemounted = "ERROR filesystem remounted read-only after journal abort";

void expect_refusal(const Outcome& outcome, const std::string& message) {
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr(message));
}

TEST(Service, LearnsRestartsAndAlertsOnANewFailure) {
  Daemon daemon;
  daemon.start();
  daemon.teach();
  const std::uint64_t taught = daemon.records();
  EXPECT_EQ(daemon.metric("oddline_lines_total"), taught);
  const Outcome first_run = daemon.stop();
  EXPECT_EQ(first_run.status, 0);
  EXPECT_THAT(first_run.err, testing::AllOf(HasSubstr("is learning"), HasSubstr("is watching")));
  EXPECT_THAT(daemon.alerts(), testing::IsEmpty());

  daemon.start();
  EXPECT_EQ(daemon.ask({"status"}).at("streams").at(0).at("records"), taught);
  EXPECT_THAT(daemon.command({"status"}).out, testing::ContainsRegex("app +watching"));
  const TcpSender stays_open(daemon.tcp_port);
  stays_open.send(kRemounted + "\n");
  const auto alert = daemon.await_alert(kRemounted);
  EXPECT_EQ(alert.at("stream"), "app");
  EXPECT_THAT(boost::json::serialize(alert.at("terms")), HasSubstr("remounted"));
}

TEST(Service, SigtermStoresWhatHasArrivedEvenAnUnfinishedLine) {
  Daemon daemon;
  daemon.start();
  const TcpSender connection(daemon.tcp_port);
  connection.send(routine_lines(1));
  ASSERT_TRUE(eventually([&] { return daemon.metric("oddline_lines_total") == 1; }));
  connection.send(routine_lines(99) + "INFO no newline");
  EXPECT_EQ(daemon.stop().status, 0);
  daemon.start();
  EXPECT_EQ(daemon.records(), 101);
}

TEST(Service, RunsFromFlagsAloneInADeepDirectory) {
  const TempFolder folder;
  const std::string state = folder / std::string(120, 'd');
  Process daemon(
      {"run", "-", "--stream", "piped", "--state-dir", state, "--http", std::to_string(free_port())},
      routine_lines(12));
  EXPECT_TRUE(eventually([&] {
    return run_oddline({"status", "--state-dir", state, "--json"}).out.find("\"records\":12") !=
           std::string::npos;
  })) << daemon.err();
  kill(daemon.pid(), SIGINT);
  EXPECT_EQ(daemon.wait().status, 0);
  expect_refusal(run_oddline({"status", "--state-dir", state}), "no daemon is running");
}

TEST(Service, TellsSystemdOfEachPhase) {
  Daemon daemon;
  const std::string path = daemon.folder / "notify";
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const Descriptor systemd(socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  ASSERT_EQ(bind(systemd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  const auto hears = [&](std::string_view expected) {
    return eventually([&] {
      std::array<char, 256> message{};
      return recv(systemd.get(), message.data(), message.size() - 1, 0) > 0 && message.data() == expected;
    });
  };

  daemon.launch({"NOTIFY_SOCKET=" + path});
  ASSERT_TRUE(hears("READY=1"));
  EXPECT_TRUE(daemon.is_ready());
  EXPECT_TRUE(hears("WATCHDOG=1"));
  daemon.configure("nonsense: 1");
  kill(daemon.process().pid(), SIGHUP);
  EXPECT_TRUE(hears("RELOADING=1"));
  EXPECT_TRUE(hears("READY=1"));
  kill(daemon.process().pid(), SIGTERM);
  EXPECT_TRUE(hears("STOPPING=1"));
  EXPECT_EQ(daemon.process().wait().status, 0);
}

TEST(BadInput, JunkAndAHugeLineCostNoNeighbour) {
  Daemon daemon;
  daemon.start();
  std::mt19937 random(1);
  std::string junk(100'000, '\0');
  for (char& byte : junk) byte = static_cast<char>(random());
  {
    const TcpSender connection(daemon.tcp_port);
    connection.send("INFO first neighbour\n" + junk + "\nINFO second neighbour\n");
    const std::string megabyte(1'000'000, 'x');
    for (int i = 0; i < 100; ++i) connection.send(megabyte);
    connection.send("\nINFO third neighbour\n");
  }
  ASSERT_TRUE(
      eventually([&] { return daemon.get("/patterns?q=neighbour").at("patterns").as_array().size() == 3; }));
  EXPECT_EQ(daemon.metric("oddline_truncated_lines_total"), 1);
  EXPECT_GT(daemon.metric("oddline_undecodable_lines_total"), 0);
  EXPECT_THAT(daemon.process().err(), testing::AllOf(HasSubstr("`encoding`"), HasSubstr("`max_line_size`")));
}

TEST(BadInput, ALockedStateATakenPortAndABadFileAreNamed) {
  Daemon daemon;
  daemon.start();
  expect_refusal(daemon.command({"run"}), "is locked by another oddline");

  const Daemon second(fmt::format("sources: [{{type: tcp, listen: {}}}]", daemon.tcp_port));
  expect_refusal(second.command({"run"}),
                 fmt::format("127.0.0.1:{}: Address already in use", daemon.tcp_port));
  EXPECT_EQ(second.command({"check-config"}).status, 0);
  second.configure("sorces: []");
  expect_refusal(second.command({"check-config"}), "oddline.yaml:3");
  expect_refusal(run_oddline({"run", "--stream", "app"}), "nothing to watch");
  daemon.feed(routine_lines(1));
}

TEST(Reload, KeepsConnectionsAndStateWhileAddingASourceAndARule) {
  Daemon daemon;
  daemon.start();
  daemon.feed(routine_lines(10));
  const TcpSender connection(daemon.tcp_port);
  connection.send("INFO a line cut ");

  const std::uint16_t new_port = free_port();
  daemon.configure(fmt::format(
      "sources: [{{type: tcp, listen: $TCP, stream: app}}, {{type: tcp, listen: {}, stream: db}}]\n"
      "streams: {{app: {{always: [reload]}}}}\nsinks: [{{type: file, path: alerts.jsonl}}]",
      new_port));
  EXPECT_EQ(daemon.command({"reload"}).status, 0);
  connection.send("by a reload\n");
  TcpSender(new_port).send(routine_lines(5));
  daemon.await_alert("INFO a line cut by a reload");
  EXPECT_TRUE(eventually([&] { return daemon.records() == 16; }));
}

TEST(Reload, KeepsTheOldConfigurationIfTheNewOneFails) {
  Daemon daemon;
  daemon.start();
  Daemon other;
  other.start();
  const auto listening_at = [](std::uint16_t port) {
    return fmt::format("sources: [{{type: tcp, listen: {}, stream: new}}]", port);
  };
  for (const auto& [setup, message] : std::vector<std::pair<std::string, std::string>>{
           {"sources: 7", "oddline.yaml:3"},
           {"workers: 3", "takes a restart"},
           {"sinks: [{type: file, path: oddline.yaml/alerts}]", "oddline.yaml/alerts"},
           {"sources: [{type: tcp, listen: $TCP, stream: app}]\nstreams: {app: {model: missing}}", "missing"},
           {listening_at(daemon.http_port), "is taken by the listener for the page"},
           {listening_at(other.tcp_port), "Address already in use"}}) {
    daemon.configure(setup);
    expect_refusal(run_oddline({"reload", "--state-dir", daemon.folder / "state"}), message);
    EXPECT_EQ(daemon.metric("oddline_config_last_reload_successful"), 0);
    EXPECT_EQ(daemon.get("/status").at("streams").as_array().size(), 1);
    daemon.feed(routine_lines(1));
  }
  daemon.configure(Daemon::kUsualSetup);
  kill(daemon.process().pid(), SIGHUP);
  EXPECT_TRUE(eventually([&] { return daemon.metric("oddline_config_last_reload_successful") == 1; }));
}

TEST(Reload, ARemovedStreamHasItsIncidentsResolved) {
  for (const bool by_restart : {false, true}) {
    Daemon daemon(std::string(Daemon::kUsualSetup) + "streams: {app: {always: [ERROR]}}");
    daemon.start();
    daemon.feed(kRemounted + "\n");
    daemon.await_alert(kRemounted);
    daemon.configure("sinks: [{type: file, path: alerts.jsonl}]");
    if (by_restart) {
      daemon.stop();
      daemon.start();
    } else {
      EXPECT_EQ(daemon.command({"reload"}).status, 0);
    }
    EXPECT_TRUE(eventually([&] { return daemon.alerts().back().at("state") == "resolved"; }));
  }
}

TEST(Reload, SwapsAModelWhenItsFileChanges) {
  Daemon daemon(std::string(Daemon::kUsualSetup) + "streams: {app: {model: app.model}}");
  const auto train = [&](const std::string& label) {
    std::string rows = "label,text\n";
    for (const char* place : {"north", "south", "east", "west"}) {
      rows += fmt::format("normal,served request from {0}\n{1},cooling pump stalled in {0}\n", place, label);
    }
    const Outcome trained =
        run_oddline({"train", daemon.folder.write("rows.csv", rows), "--model", daemon.folder / "app.model"});
    ASSERT_EQ(trained.status, 0) << trained.err;
  };
  const auto label = [&] { return daemon.ask({"explain", "cooling pump stalled in north"}).at("label"); };

  train("hardware");
  daemon.start();
  EXPECT_EQ(label(), "hardware");
  train("cooling");
  EXPECT_TRUE(eventually([&] { return label() == "cooling"; }));
  daemon.folder.write("app.model", "not a model");
  EXPECT_TRUE(eventually([&] { return daemon.metric("oddline_stream_healthy") == 0; }));
  EXPECT_EQ(label(), "cooling");
}

TEST(Access, LogTextNeedsTheTokenOrTheOwnersRights) {
  Daemon daemon(std::string(Daemon::kUsualSetup) + "streams: {app: {key: program}}");
  daemon.start();
  daemon.feed("Mar  4 09:00:01 web1 confidential[7]: job done\n");

  for (const char* path : {"/metrics", "/healthz", "/readyz"}) {
    const http::Response response = fetch(daemon.http_port, {.path = path});
    EXPECT_EQ(response.status, 200);
    EXPECT_THAT(response.body, Not(HasSubstr("confidential")));
  }
  EXPECT_EQ(daemon.metric("oddline_streams"), 2);
  for (const http::Fields& headers : {http::Fields{}, http::Fields{{"authorization", "Bearer wrong"}}}) {
    EXPECT_EQ(fetch(daemon.http_port, {.path = "/api/v1/status", .headers = headers}).status, 401);
    EXPECT_EQ(
        fetch(daemon.http_port, {.method = "POST", .path = "/api/v1/reload", .headers = headers}).status,
        401);
  }
  const http::Response allowed = daemon.api("GET", "/status");
  EXPECT_THAT(allowed.body, HasSubstr("app/confidential"));
  EXPECT_FALSE(allowed.headers.contains("set-cookie") ||
               allowed.headers.contains("access-control-allow-origin"));

  for (const char* name : {"state", "state/db", "state/token", "state/control.sock"}) {
    EXPECT_EQ(fs::status(daemon.folder / name).permissions() & ~fs::perms::owner_all, fs::perms::none)
        << name;
  }
  daemon.stop();
  daemon.folder.write("state/token", "short\n");
  expect_refusal(daemon.command({"run"}), "needs authentication");
}

TEST(Flags, AMistakeIsNamedByItsFlag) {
  for (const auto& [arguments, message] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"run", "-", "--tcp", "99999"}, "--tcp: expected a port"},
           {{"run", "-", "--http", "99999"}, "--http: expected a port"},
           {{"run", "-", "--alertmanager", "nowhere"}, "--alertmanager: expected a URL"}}) {
    const Outcome outcome = run_oddline(arguments);
    expect_refusal(outcome, message);
    EXPECT_THAT(outcome.err, Not(HasSubstr("flags:")));
  }
}

}  // namespace
}  // namespace oddline
