#include <fmt/core.h>
#include <gmock/gmock.h>

#include <boost/algorithm/string/replace.hpp>

#include "tests/end_to_end/harness.h"
#include "tests/paths.h"

// The programs that people ship logs with, set up by the snippets of examples/shippers.
namespace oddline {
namespace {

constexpr std::string_view kExamples = ODDLINE_SOURCE_DIR "/examples/shippers/";

class Shipper : public testing::Test {
 protected:
  // The sources feed the stream "app", in which every line with FAILED alerts.
  void configure(const std::string& sources, const std::string& key = "program") const {
    daemon.configure("sources: [" + sources + "]\nstreams: {app: {always: [FAILED], key: " + key +
                     "}}\nsinks: [{type: file, path: alerts.jsonl}]\n");
  }
  void start(const std::string& sources, const std::string& key = "program") {
    configure(sources, key);
    daemon.start();
  }

  // Runs in the daemon's folder, with $PORT and the ingest token set.
  void shell(const std::string& command) const {
    const std::string line = fmt::format(
        "cd {} && export PORT={} no_proxy='*' ODDLINE_TOKEN=$(cat $(find . -name ingest.token) /dev/null) && "
        "{}",
        daemon.folder.path().string(), daemon.tcp_port, command);
    ASSERT_EQ(std::system(line.c_str()), 0) << command;
  }

  // A snippet with the test's port in place of its own.
  std::string snippet(const std::string& name, const char* port) const {
    std::ostringstream text;
    text << std::ifstream(std::string(kExamples) + name).rdbuf();
    return boost::replace_all_copy(text.str(), port, std::to_string(daemon.tcp_port));
  }

  bool counts(std::uint64_t records) const {
    return eventually([&] { return daemon.records() >= records; }) && daemon.records() == records;
  }

  Daemon daemon;
};

TEST_F(Shipper, LoggerOnEveryTransport) {
  start(
      "{type: syslog, listen: $TCP, stream: app}, {type: syslog, path: datagram, stream: app},"
      "{type: syslog, path: stream, protocol: stream, stream: app}");
  const std::vector<std::string> ways{
      "-n 127.0.0.1 -P $PORT --udp", "-n 127.0.0.1 -P $PORT --udp --rfc3164",
      "-n 127.0.0.1 -P $PORT --tcp", "-n 127.0.0.1 -P $PORT --tcp --octet-count",
      "-u datagram --udp",           "-u stream --tcp"};
  for (std::size_t i = 0; i < ways.size(); ++i) {
    shell(fmt::format("logger {} -t job{}d -p user.err FAILED in way {}", ways[i], i, i));
    const auto alert = daemon.await_alert(fmt::format("FAILED in way {}", i));
    EXPECT_EQ(std::string(alert.at("stream").as_string()), fmt::format("app/job{}d", i)) << ways[i];
    EXPECT_EQ(alert.at("level"), "error") << ways[i];
  }
  EXPECT_TRUE(counts(ways.size()));
}

TEST_F(Shipper, RsyslogHoldsMessagesUntilTheDaemonIsUp) {
  const std::string input =
      fmt::format("module(load=\"imuxsock\" SysSock.Use=\"off\")\ninput(type=\"imuxsock\" Socket=\"{}\")\n",
                  daemon.folder / "log");
  const BackgroundProgram rsyslog(
      {test_tool("rsyslog/usr/sbin/rsyslogd"), "-n", "-iNONE", "-M", test_tool("rsyslog/modules"), "-f",
       daemon.folder.write("rsyslog.conf", input + snippet("rsyslog.conf", "5514"))});
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(daemon.folder / "log"); }));
  shell("seq 500 | logger -u log -t shop && logger -u log -t shop FAILED to pay");
  start("{type: syslog, listen: $TCP, stream: app}");
  EXPECT_EQ(daemon.await_alert("FAILED to pay").at("stream"), "app/shop");
  // After a refused connection, rsyslog sends the message that it first tried twice.
  const auto streams = daemon.ask({"status"}).at("streams").as_array();
  const auto* shop =
      std::ranges::find_if(streams, [](const auto& stream) { return stream.at("name") == "app/shop"; });
  ASSERT_NE(shop, streams.end());
  EXPECT_THAT(shop->at("records").to_number<int>(), testing::AnyOf(501, 502));
}

TEST_F(Shipper, LogrotateInBothModesWhileUpAndWhileDown) {
  daemon.folder.write("app.log", "line 0\n");
  start("{type: file, paths: ['app.log*'], stream: app}");
  std::uint64_t written = 1;
  const auto write = [&] {
    for (int i = 0; i < 50; ++i) daemon.folder.append("app.log", fmt::format("line {}\n", written++));
  };
  for (const char* mode :
       {"create", "copytruncate", "create\ncompress", "copytruncate\ncompress\ndelaycompress"}) {
    daemon.folder.write("rotate.conf",
                        fmt::format("{} {{\nrotate 20\n{}\n}}\n", daemon.folder / "app.log", mode));
    for (const bool down : {false, true}) {
      ASSERT_TRUE(counts(written)) << mode;
      if (down) daemon.stop(SIGKILL);
      write();
      shell("chmod go-w rotate.conf && " + test_tool("logrotate/usr/sbin/logrotate") +
            " --force --state rotate.state rotate.conf");
      write();
      if (down) daemon.start();
      ASSERT_TRUE(counts(written)) << mode;
      // A file that is begun and compressed before any commit knows of it is beyond recovery.
      daemon.stop();
      daemon.start();
    }
  }
  EXPECT_TRUE(counts(written));
}

TEST_F(Shipper, WhatCurlIsToldIsStoredSurvivesAKill) {
  start("{type: http, listen: $TCP, stream: app}");
  daemon.folder.write("lines", routine_lines(30'000));
  shell(fmt::format("{}curl.sh lines http://127.0.0.1:$PORT/ingest", kExamples));
  daemon.stop(SIGKILL);
  daemon.start();
  EXPECT_TRUE(counts(30'000));
}

TEST_F(Shipper, OpenTelemetryExportersInBothEncodings) {
  start("{type: http, listen: $TCP, stream: app}");
  daemon.folder.write("otel.env", snippet("opentelemetry.env", "4318"));
  daemon.folder.write("export.cjs", R"(
    const encoding = process.argv[2];
    const {OTLPLogExporter} = require('@opentelemetry/exporter-logs-otlp-' + encoding);
    const {LoggerProvider, BatchLogRecordProcessor} = require('@opentelemetry/sdk-logs');
    const provider = new LoggerProvider({
      resource: require('@opentelemetry/resources').resourceFromAttributes({'service.name': 'shop-' + encoding}),
      processors: [new BatchLogRecordProcessor(new OTLPLogExporter())]});
    const logger = provider.getLogger('test');
    for (let i = 0; i < 99; i++) logger.emit({severityNumber: 9, body: {msg: 'served', id: i}});
    logger.emit({severityNumber: 17, body: 'FAILED by ' + encoding, attributes: {status: 502}});
    provider.shutdown();)");
  for (const std::string encoding : {"proto", "http"}) {
    shell(". ./otel.env && NODE_PATH=" + test_tool("otel/node_modules") + " node export.cjs " + encoding);
    const auto alert = daemon.await_alert("FAILED by " + encoding);
    EXPECT_EQ(std::string(alert.at("stream").as_string()), "app/shop-" + encoding);
    EXPECT_EQ(alert.at("level"), "error");
  }
  EXPECT_TRUE(counts(200));
}

TEST_F(Shipper, TheJournalGivesEachUnitAStream) {
  const auto log = [&](int second, const std::string& message) {
    daemon.folder.write(
        "export",
        fmt::format("__REALTIME_TIMESTAMP=170000000{0}000000\n__MONOTONIC_TIMESTAMP={0}\n_BOOT_ID={1:032x}\n"
                    "_SYSTEMD_UNIT=db.service\nPRIORITY=3\nMESSAGE={2}\n\n",
                    second, 1, message));
    shell(test_tool("journal-remote/lib/systemd/systemd-journal-remote") +
          " -o $PWD/test.journal export 2>/dev/null");
  };
  log(1, "started");
  start("{type: journal, directory: ., stream: app}", "unit");
  ASSERT_TRUE(counts(1));
  daemon.stop();
  log(2, "FAILED to flush");
  daemon.start();
  const auto alert = daemon.await_alert("FAILED to flush");
  EXPECT_EQ(alert.at("stream"), "app/db.service");
  EXPECT_EQ(alert.at("level"), "error");
  EXPECT_TRUE(counts(2));
}

TEST_F(Shipper, ASocketFromSystemdOutlivesAReload) {
  configure("{type: syslog, socket: logs, stream: app}");
  const std::string path = daemon.folder / "activated";
  const BackgroundProgram service({"systemd-socket-activate", "--datagram", "--listen", path, "--fdname",
                                   "logs", ODDLINE_PROGRAM, "run", "--config", daemon.config_path});
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(path); }));
  shell("logger -u activated -t first FAILED before the start");
  ASSERT_TRUE(eventually(
      [&] { return daemon.folder.read("alerts.jsonl").find("before the start") != std::string::npos; }));

  configure("{type: syslog, socket: logs, stream: app, max_line_size: 1KiB}");
  ASSERT_EQ(daemon.command({"reload"}).status, 0);
  shell("logger -u activated -t second FAILED after the reload");
  EXPECT_TRUE(counts(2));
}

}  // namespace
}  // namespace oddline
