#include "config/config.h"

#include <gmock/gmock.h>

#include "config/yaml_value.h"
#include "tests/paths.h"
#include "tests/support/temp_folder.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using testing::ThrowsMessage;

Config parse(const std::string& yaml) { return parse_config(yaml, "/etc/o.yaml"); }

std::string error_of(const std::string& yaml) {
  try {
    parse(yaml);
  } catch (const ConfigError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Config, AnEmptyFileGivesSafeDefaults) {
  const Config config = parse("# nothing\n");
  EXPECT_EQ(config.http.base_url(), "http://127.0.0.1:9514");
  ASSERT_EQ(config.sinks.size(), 1);
  EXPECT_EQ(config.sinks[0].type(), "stdout");
  EXPECT_TRUE(parse("sinks: []").sinks.empty());
}

TEST(Config, MemoryAndRequestSizeFollowEachOtherUnlessBothAreSet) {
  const std::string large = "sources: [{type: http, max_request_size: 64MiB}]\n";
  const std::string small = "limits: {max_memory: 128MiB}\n";
  EXPECT_EQ(parse("sources: [{type: http}]").limits.max_memory, 512U << 20);
  EXPECT_EQ(parse(large).limits.max_memory, 1024U << 20);
  EXPECT_EQ(parse(small + "sources: [{type: http}]").largest_request(), 8U << 20);
  EXPECT_THAT(error_of(small + large), HasSubstr("at least 16 times the max_request_size"));
  EXPECT_THAT(error_of("limits: {max_memory: 1MiB}"), HasSubstr("max_memory"));
}

TEST(Config, ReadsEverySection) {
  const Config config = parse(R"(
state_dir: state
http: {listen: 8000, external_url: "https://ops.example/oddline/", tls: {certificate: c.pem, key: /k.pem}}
log_level: DEBUG
workers: 3
limits: {incident_retention: 30d, max_incidents: 5_000, max_outbox: 77}
sources: [{type: journal}, {type: stdin, stream: app}]
streams:
  journal: {sensitivity: high, ignore: "GET /health", quiet_period: 1h30m, model: m.bin}
sinks:
  - {type: slack, url: {credential: slack}}
  - {type: slack, url: {file: url}, budget: none}
)");
  EXPECT_EQ(config.state_dir, "/etc/state");
  EXPECT_EQ(config.http.listen.text(), "127.0.0.1:8000");
  EXPECT_EQ(config.http.base_url(), "https://ops.example/oddline");
  EXPECT_EQ(config.http.tls, (TlsFiles{"/etc/c.pem", "/k.pem"}));
  EXPECT_EQ(config.log_level, LogLevel::debug);
  EXPECT_EQ(config.workers, 3);
  EXPECT_EQ(config.limits, (Limits{720h, 5000, 77}));
  EXPECT_EQ(config.stream("journal"), (StreamConfig{{.sensitivity = Sensitivity::high,
                                                     .ignore = {"GET /health"},
                                                     .key = StreamKey::unit,
                                                     .quiet_period = 90min},
                                                    "/etc/m.bin"}));
  EXPECT_EQ(config.stream("app"), StreamConfig{});
  EXPECT_EQ(config.sinks.at(0).budget, AlertBudget{});
  EXPECT_EQ(config.sinks.at(1).budget, std::nullopt);
  EXPECT_EQ(config.sinks.at(1).name, "slack-2");
}

TEST(Config, ErrorsNameFileLinePlaceAndFix) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\nstatedir: /x", R"(2: unknown key "statedir"; did you mean "state_dir"?)"},
      {"http:\n  port: 1", R"(2: http: unknown key "port"; expected one of listen, external_url)"},
      {"workers: 1\nworkers: 2", R"(2: key "workers" is given twice)"},
      {"workers: -1", R"(1: workers: expected a whole number from 0 to 256, found "-1")"},
      {"state_dir:\nworkers: 1", "1: state_dir: expected a path, found nothing"},
      {"http: {listen: '1.2.3.4:70000'}", "1: http.listen: expected a port, or an IP address and port"},
      {"limits:\n  incident_retention: 30",
       "2: limits.incident_retention: expected a duration with its unit"},
      {"streams: {a: {ignore: [ok, '(']}}", "1: streams.a.ignore[1]: not a valid RE2 pattern"},
      {"sources: [{type: stdin, stream: app}]\nstreams: {ap: }",
       R"(2: streams.ap: no source feeds this stream; did you mean "app"?)"},
      {"sinks:\n- {type: stdout}\n- {type: fiel}",
       R"(3: sinks[1].type: unknown value "fiel"; did you mean "file"?)"},
      {"sinks:\n- type: file", R"(2: sinks[0]: the key "path" is missing)"},
      {"sinks: [{type: stdout, name: a}, {type: stdout, name: a}]", "1: sinks[1].name: an earlier sink has"},
      {"sinks: [{type: stdout, match: {kinds: []}}]", "1: sinks[0].match.kinds: expected at least one"},
      {"sinks: [{type: alertmanager, urls: ['am:9093']}]", "1: sinks[0].urls[0]: expected a URL"},
      {"sinks: [{type: syslog, transport: tcp}]", R"(1: sinks[0]: the key "address" is missing)"},
      {"workers: 1\nhttp: {listen: [}", "2: not valid YAML"},
      {"sources:\n\t- type: tcp", "2: not valid YAML: illegal block entry; indent with spaces, not tabs"},
      {"workers: 1\n---\nworkers: 2", "3: a second YAML document"},
      {"state_dir: /caf\xE9", "1: state_dir: this text is not valid UTF-8"},
  };
  for (const auto& [yaml, message] : cases) EXPECT_THAT(error_of(yaml), StartsWith("/etc/o.yaml:" + message));
}

TEST(Config, NamesThatKeyPositionsNeverDependOnOrder) {
  const std::string a = "- {type: file, paths: [a], stream: app}\n";
  const std::string b = "- {type: file, paths: [b], stream: app";
  const std::vector<std::string> clashes = {a + b + "}", a + b + ", name: 'file:app'}",
                                            b + ", name: 'file:app'}\n" + a};
  for (const std::string& yaml : clashes) {
    EXPECT_THAT(error_of("sources:\n" + yaml),
                HasSubstr(R"(the one that stays "file:app" keeps the positions)"));
  }
  EXPECT_THAT(error_of("sources: [{type: journal}, {type: journal}]"), HasSubstr("Merge their units"));
  EXPECT_EQ(parse("sources:\n" + a + b + ", name: b}").sources.at(0).name, "file:app");
  EXPECT_EQ(parse("sources:\n" + b + ", name: b}\n" + a).sources.at(1).name, "file:app");
}

TEST(Config, TwoListenersCannotShareASocket) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"{type: tcp}, {type: tcp}", "sources[1]: TCP 127.0.0.1:5140 is taken by source tcp:127.0.0.1:5140"},
      {"{type: syslog}, {type: udp, listen: 5514}", "UDP 127.0.0.1:5514 is taken"},
      {"{type: http}, {type: tcp, listen: '0.0.0.0:4318'}", "TCP 0.0.0.0:4318 is taken"},
      {"{type: udp, listen: '[::]:5140'}, {type: udp}", "UDP 127.0.0.1:5140 is taken"},
      {"{type: unix, path: s}, {type: syslog, path: s}", "the socket /etc/s is taken"},
      {"{type: tcp, listen: 9514}", "is taken by the listener for the page and the API"},
      {"{type: tcp}, {type: udp}, {type: tcp, listen: '127.0.0.2:5140'}, {type: udp, listen: 9514}",
       "accepted"},
      {"{type: syslog, protocol: tcp}, {type: syslog, protocol: udp}", "accepted"},
      {"{type: tcp, listen: 0}, {type: tcp, listen: 0}, {type: tcp, socket: a}, {type: tcp}", "accepted"},
  };
  for (const auto& [sources, message] : cases)
    EXPECT_THAT(error_of("sources: [" + sources + "]"), HasSubstr(message));
}

TEST(Config, ErrorsQuoteNoSecret) {
  for (const char* yaml : {"sinks: [{type: slack, url: 'hooks.example/hunter2'}]",
                           "sinks: [{type: pagerduty, routing_key:hunter2}]", "sinks: ['https://x/hunter2']",
                           "sinks: [{type: webhook, url: 'http://x', headers: 'Authorization: hunter2'}]"}) {
    EXPECT_THAT(error_of(yaml), AllOf(StartsWith("/etc/o.yaml:1"), Not(HasSubstr("hunter2"))));
  }
}

TEST(Config, LineEndingsAndByteOrderMarksChangeNothing) {
  const Config plain = parse("workers: 2\nstate_dir: /x\n");
  EXPECT_EQ(parse("\xEF\xBB\xBFworkers: 2\r\nstate_dir: /x\r\n"), plain);
  EXPECT_EQ(parse("# comment\rworkers: 2\rstate_dir: /x\r"), plain);
  std::string utf16 = "\xFF\xFE";
  for (const char letter : std::string("workers: 2\r\nstate_dir: /x\r\n")) utf16 += {letter, '\0'};
  EXPECT_EQ(parse(utf16), plain);
}

TEST(Config, AMissingOrHugeFileIsRefusedByName) {
  const TempFolder folder;
  EXPECT_THAT(
      [&] { load_config(folder / "no"); },
      ThrowsMessage<std::runtime_error>("cannot read " + folder / "no" + ": No such file or directory"));
  EXPECT_THAT([&] { load_config(folder.path()); },
              ThrowsMessage<std::runtime_error>(HasSubstr("Is a directory")));
  EXPECT_THAT([&] { load_config(folder.write("big", std::string(2 << 20, '#'))); },
              ThrowsMessage<std::runtime_error>(HasSubstr("larger than 1024 KiB")));
}

TEST(Config, TheShippedFilesLoad) {
  EXPECT_EQ(load_config(ODDLINE_SOURCE_DIR "/config/oddline.yaml").sources.at(0).type, SourceType::journal);
  EXPECT_EQ(load_config(ODDLINE_SOURCE_DIR "/config/example.yaml").sinks.size(),
            std::variant_size_v<SinkConfig::Target>);
}

TEST(Values, DurationsAndSizes) {
  EXPECT_EQ(parse_duration("400ms"), 400ms);
  EXPECT_EQ(parse_duration("1.5 Hours"), 90min);
  EXPECT_EQ(parse_size("256KiB"), 256 * 1024);
  EXPECT_EQ(parse_size("10 MB"), 10'000'000);
  for (const char* bad : {"", "-1s", "1,5s", "s", "1 2", "99999999999999999999d"}) {
    EXPECT_EQ(parse_duration(bad), std::nullopt) << bad;
    EXPECT_EQ(parse_size(bad), std::nullopt) << bad;
  }
}

TEST(Values, AddressesAreLoopbackUnlessTheySayOtherwise) {
  for (const char* text : {"80", ":80", "localhost:80", "[::1]:80", "127.0.0.2:80"}) {
    EXPECT_TRUE(parse_address(text)->is_loopback()) << text;
  }
  for (const char* text : {"0.0.0.0:80", "[::]:80", "127.example:80"}) {
    EXPECT_FALSE(parse_address(text)->is_loopback()) << text;
    EXPECT_EQ(parse_address(text)->text(), text);
  }
}

TEST(Values, SecretsComeFromFilesAndCredentials) {
  const TempFolder folder;
  EXPECT_EQ((Secret{Secret::Place::file, folder.write("key", "abc\r\n")}.reveal()), "abc");
  EXPECT_EQ((Secret{Secret::Place::file, folder.write("notepad", "\xEF\xBB\xBFxyz")}.reveal()), "xyz");
  setenv("CREDENTIALS_DIRECTORY", folder.path().c_str(), 1);
  EXPECT_EQ((Secret{Secret::Place::credential, "key"}.reveal()), "abc");
  EXPECT_THROW((Secret{Secret::Place::file, folder.write("empty", "\n")}.reveal()), std::runtime_error);
}

}  // namespace
}  // namespace oddline
