// What each kind of receiver gets.

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "pipeline/incidents/incident_json.h"
#include "tests/sinks/helpers.h"
#include "tests/support/certificates.h"
#include "tests/support/temp_folder.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

std::string repeated(std::string_view piece, int times) {
  std::string text;
  while (times-- > 0) text += piece;
  return text;
}

// Parsing the body also proves that it is valid UTF-8.
boost::json::value body_for(const std::string& keys, const IncidentEvent& event) {
  const Receiver receiver;
  SenderRig rig(fmt::format("{{url: '{}', {}}}", receiver.url(), keys));
  rig.queue(event);
  rig.run();
  return receiver.bodies().at(0);
}

TEST(Webhook, SendsTheAlertWithItsLinkAndCredentials) {
  const Receiver receiver;
  const TempFolder folder;
  SenderRig rig(
      fmt::format("{{type: webhook, url: {{file: {}}}, bearer_token: {{file: {}}}, headers: {{X-Team: db}}}}",
                  folder.write("url", receiver.url() + "\r\n"), folder.write("token", "s3cret\n")));
  rig.queue(opened("a"));
  rig.run();
  const http::Request request = receiver.requests().at(0);
  EXPECT_EQ(request.header("content-type"), "application/json");
  EXPECT_EQ(request.header("authorization"), "Bearer s3cret");
  EXPECT_EQ(request.header("x-team"), "db");
  EXPECT_EQ(incident_from_json(serialize(receiver.bodies()[0])), opened("a").incident);
  EXPECT_EQ(text_at(receiver.bodies()[0], "/url"), kPage + "/#/incidents/a");
}

TEST(Slack, LogTextCannotMentionOrLink) {
  const auto body = body_for("type: slack", opened("a", "<!here>", "<!channel> & <http://x.example|y> ```"));
  EXPECT_EQ(text_at(body, "/blocks/0/text/text"),
            "Unusual line in &lt;!here&gt;: " + text_at(body, "/blocks/1/text/text"));
  EXPECT_EQ(text_at(body, "/blocks/1/text/text"), "&lt;!channel&gt; &amp; &lt;http://x.example|y&gt; ```");
  EXPECT_EQ(text_at(body, "/blocks/1/text/type"), "plain_text");
  EXPECT_THAT(text_at(body, "/blocks/2/text/text"), HasSubstr("read-only +2.3, disk +1.8"));
  EXPECT_THAT(text_at(body, "/blocks/3/elements/0/text"), HasSubstr("<" + kPage + "/#/incidents/a|"));
  EXPECT_THAT(text_at(body, "/text"), Not(HasSubstr("<")));
}

TEST(Slack, AnUpdateShowsWhatJoined) {
  IncidentEvent event = joined(opened("a"));
  event.incident.findings.push_back(
      {.title = "journal aborted", .text = "[9.1] journal aborted", .raised = Time::max()});
  const auto body = body_for("type: slack", event);
  EXPECT_EQ(text_at(body, "/text"), "Update: Unusual line in app: journal aborted");
  EXPECT_EQ(text_at(body, "/blocks/1/text/text"), "[9.1] journal aborted");
  EXPECT_THAT(text_at(body, "/blocks/2/text/text"),
              EndsWith("Also: disk is read-only (read-only +2.3, disk +1.8)"));
}

TEST(Slack, LimitsHoldAfterEscapingAndCutNoEntity) {
  for (int shift = 0; shift < 8; ++shift) {
    const std::string text = repeated("x", shift) + repeated("&€", 2000);
    const auto body = body_for("type: slack", opened("a", text, text));
    EXPECT_LE(text_at(body, "/blocks/0/text/text").size(), 150);
    const std::string section = text_at(body, "/blocks/2/text/text");
    EXPECT_LE(section.size(), 3000);
    EXPECT_TRUE(RE2::FullMatch(section, "x*(&amp;|€){700,}…")) << section;
  }
}

TEST(PagerDuty, ALongSummaryIsCutBetweenCharacters) {
  const auto body =
      body_for("type: pagerduty, routing_key: " + kRoutingKey, opened("a", "app", repeated("€", 2000)));
  const std::string summary = text_at(body, "/payload/summary");
  EXPECT_LE(summary.size(), 1024);
  EXPECT_THAT(summary, AllOf(StartsWith("Unusual line in app: €"), EndsWith("€…")));
  EXPECT_EQ(text_at(body, "/routing_key"), kRoutingKey);
  EXPECT_EQ(text_at(body, "/event_action"), "trigger");
  EXPECT_EQ(text_at(body, "/payload/severity"), "warning");
  EXPECT_EQ(text_at(body, "/payload/source"), host_name());
  EXPECT_EQ(text_at(body, "/links/0/href"), kPage + "/#/incidents/a");
}

TEST(EveryReceiver, GetsNoCharacterThatATerminalWouldObey) {
  const std::string text = "a\x1b[2J\x07\u202e\u009b\rb";
  IncidentEvent event = joined(opened("a", text, text));
  Finding& finding = event.incident.findings[0];
  finding.host = finding.origin = finding.reason = finding.terms[0].term = text;
  event.incident.episode = {.id = "a",
                            .headline = text,
                            .why = text,
                            .news = text,
                            .streams = {text},
                            .verdict = text,
                            .cause = text};
  for (const std::string& keys : std::vector<std::string>{
           "type: slack, url", "type: alertmanager, urls",
           "type: pagerduty, routing_key: " + kRoutingKey + ", url", "type: webhook, preset: teams, url",
           R"(type: webhook, body: '["{{text}}", "{{stream}}"]', url)"}) {
    const Receiver receiver;
    SenderRig rig(fmt::format("{{{}: '{}'}}", keys, receiver.url()));
    rig.queue(event);
    rig.run();
    const std::string body = receiver.requests().at(0).body;
    EXPECT_THAT(body, HasSubstr(R"(a\\u001b[2J)")) << keys;
    EXPECT_FALSE(RE2::PartialMatch(body, R"([^\\]\\(u00|r)|[\x{202e}\x{9b}])")) << body;
  }
}

TEST(Webhook, ChecksTheCertificateOverHttps) {
  const TempFolder folder;
  make_certificate(folder, "server");
  make_certificate(folder, "other");
  const Receiver receiver(TlsFiles{folder / "server.pem", folder / "server.key"});
  for (const std::string& trust :
       {std::string(), ", ca_file: " + folder / "other.pem", ", ca_file: " + folder / "server.pem"}) {
    SenderRig rig(fmt::format("{{type: webhook, url: '{}'{}}}", receiver.url(), trust));
    rig.queue(opened("a"));
    rig.run();
    const bool trusted = trust.ends_with("server.pem");
    EXPECT_EQ(rig.queued(), trusted ? 0 : 1);
    EXPECT_EQ(receiver.requests().size(), trusted ? 1 : 0);
    EXPECT_THAT(rig.status().problem, HasSubstr(trusted ? "" : "certificate"));
  }
}

TEST(Template, AnyTextStaysInsideItsString) {
  const std::string text = R"(", "admin": true, "x": "{{host}} <b>*\)";
  const auto body = body_for(
      R"(type: webhook, body: '{"a": {"raw": "{{ text }}"}, "b": "{{text|html}}", "c": "{{text|markdown}}",)"
      R"( "d": "{{title|12}} {{event}} {{severity}} {{episode}}", "e": {{priority}}}')",
      opened("a", "app", text));
  EXPECT_EQ(body.as_object().size(), 5);
  EXPECT_EQ(text_at(body, "/a/raw"), text);
  EXPECT_THAT(text_at(body, "/b"), EndsWith(R"(&lt;b&gt;*\)"));
  EXPECT_THAT(text_at(body, "/c"), EndsWith(R"(\<b\>\*\\)"));
  EXPECT_EQ(text_at(body, "/d"), "Unusual l… opened warning a");
  EXPECT_EQ(body.at("e"), 4);
}

TEST(Template, MistakesAreRefusedWithTheConfiguration) {
  for (const auto& [keys, words] :
       std::map<std::string, std::string>{{R"(body: '{"a": {{title}}}')", "inside a string"},
                                          {R"(body: '{"a": "\{{title}}"}')", "inside a string"},
                                          {R"(body: '{"a": "{{titel}}"}')", "did you mean \"title\"?"},
                                          {R"(body: '{"a": "{{title|bold}}"}')", "expected placeholders"},
                                          {"preset: telegram", "chat_id"},
                                          {"digest: 1h", "only Slack"}}) {
    const std::string yaml = "{type: webhook, url: 'http://127.0.0.1:1/', " + keys + "}";
    EXPECT_THAT([&] { sinks_from(yaml); }, testing::ThrowsMessage<std::runtime_error>(HasSubstr(words)));
  }
}

// The longest alert there can be, of the characters that grow most when they are escaped.
class Preset : public testing::Test {
 protected:
  boost::json::value send(const std::string& keys, const std::string& path = "/hook") {
    const std::string text = "@everyone [a](http://b) </pre>" + repeated("<\"*\\", 2000);
    IncidentEvent event = critical(opened("a", "app", text));
    event.incident.findings.resize(10, event.incident.lead());
    event.incident.episode = {.id = "a", .headline = text, .why = text};
    SenderRig rig(fmt::format("{{type: webhook, url: '{}', {}}}", receiver.url(path), keys));
    rig.queue(event);
    rig.run();
    return receiver.bodies().at(0);
  }

  Receiver receiver;
  const std::string link = kPage + "/#/episodes/a";
};

TEST_F(Preset, TeamsGetsACardWithoutMarkdown) {
  const auto card = send("preset: teams").at_pointer("/attachments/0/content");
  EXPECT_LT(receiver.requests()[0].body.size(), 28'000);
  EXPECT_EQ(text_at(card, "/body/0/inlines/0/type"), "TextRun");
  EXPECT_EQ(text_at(card, "/body/1/inlines/0/type"), "TextRun");
  EXPECT_THAT(text_at(card, "/body/0/inlines/0/text"), StartsWith("@everyone [a]"));
  EXPECT_EQ(text_at(card, "/actions/0/url"), link);
}

TEST_F(Preset, DiscordMentionsNobodyAndWaitsForTheOutcome) {
  const auto body = send("preset: discord", "/api/webhooks/1/a?thread_id=2");
  EXPECT_EQ(receiver.requests()[0].query, (http::Fields{{"thread_id", "2"}, {"wait", "true"}}));
  EXPECT_LE(text_at(body, "/content").size(), 2000);
  EXPECT_THAT(text_at(body, "/content"),
              AllOf(StartsWith(R"(**\@everyone \[a\](http\://b))"), EndsWith("<" + link + ">")));
  EXPECT_TRUE(body.at_pointer("/allowed_mentions/parse").as_array().empty());
}

TEST_F(Preset, TelegramGetsLogTextOnlyAsCode) {
  const auto body = send("preset: telegram, chat_id: -100123");
  EXPECT_EQ(text_at(body, "/chat_id"), "-100123");
  EXPECT_LE(text_at(body, "/text").size(), 4096);
  EXPECT_TRUE(RE2::FullMatch(text_at(body, "/text"),
                             "<code>([^<>&]|&[lg]t;)+</code>\n<pre>([^<>&]|&[lg]t;)+</pre>\n" + link));
}

TEST_F(Preset, NtfyGetsItsTopicInTheBody) {
  const auto body = send("preset: ntfy", "/ntfy/shop-alerts/");
  EXPECT_EQ(receiver.requests()[0].path, "/ntfy/");
  EXPECT_LT(receiver.requests()[0].body.size(), 8192);
  EXPECT_EQ(text_at(body, "/topic"), "shop-alerts");
  EXPECT_LE(text_at(body, "/message").size(), 4096);
  EXPECT_EQ(body.at("priority"), 5);
  EXPECT_EQ(text_at(body, "/click"), link);
  EXPECT_THAT([&] { send("preset: ntfy", ""); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("a topic's URL")));
}

TEST(Stdout, ControlCharactersAreEscaped) {
  const std::string text = "a\x1b[2J\u009b2J\x7f\nb é";
  SenderRig rig("{type: stdout}");
  rig.queue(opened("a", "app", text));
  testing::internal::CaptureStdout();
  rig.run();
  const std::string line = testing::internal::GetCapturedStdout();
  EXPECT_THAT(line, HasSubstr(R"("a\u001b[2J\u009b2J\u007f\nb é")"));
  EXPECT_EQ(text_at(boost::json::parse(line), "/text"), text);
}

class File : public testing::Test {
 protected:
  void send(const std::string& id) {
    rig.queue(opened(id));
    rig.run();
  }
  std::string id_in(const std::string& name) const {
    return text_at(boost::json::parse(folder.read(name)), "/id");
  }

  TempFolder folder;
  std::string path = folder / "new/alerts";
  SenderRig rig{fmt::format("{{type: file, path: {}}}", path)};
};

TEST_F(File, IsPrivateAndFollowsRotation) {
  send("a");
  fs::rename(path, folder / "old");
  send("b");
  EXPECT_EQ(id_in("old"), "a");
  EXPECT_EQ(id_in("new/alerts"), "b");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  fs::resize_file(path, 0);
  send("c");
  EXPECT_EQ(id_in("new/alerts"), "c");
}

TEST_F(File, HalfALineFromACrashSpoilsNoOther) {
  folder.write("new/alerts", R"({"id":"cu)");
  send("a");
  EXPECT_THAT(folder.read("new/alerts"), StartsWith("{\"id\":\"cu\n{\"id\":\"a\""));
}

TEST_F(File, AnAlertWaitsUntilTheFileCanBeWritten) {
  fs::remove(path);
  fs::create_directory(path);
  send("a");
  EXPECT_EQ(rig.status().problem, "cannot open " + path + ": Is a directory");
  fs::remove(path);
  rig.run(1s);
  EXPECT_EQ(id_in("new/alerts"), "a");
  EXPECT_EQ(rig.status().delivered, 1);
}

}  // namespace
}  // namespace oddline
