// What each kind of receiver gets.

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "pipeline/incidents/incident_json.h"
#include "tests/sinks/helpers.h"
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
  EXPECT_EQ(text_at(body, "/blocks/0/text/text"), "Unusual line in &lt;!here&gt;");
  EXPECT_EQ(text_at(body, "/blocks/1/text/text"), "&lt;!channel&gt; &amp; &lt;http://x.example|y&gt; ```");
  EXPECT_EQ(text_at(body, "/blocks/1/text/type"), "plain_text");
  EXPECT_THAT(text_at(body, "/blocks/2/text/text"), HasSubstr("read-only +2.3, disk +1.8"));
  EXPECT_THAT(text_at(body, "/blocks/3/elements/0/text"), HasSubstr("<" + kPage + "/#/incidents/a|"));
  EXPECT_THAT(text_at(body, "/text"), Not(HasSubstr("<")));
}

TEST(Slack, AnUpdateShowsWhatJoined) {
  IncidentEvent event = joined(opened("a"));
  event.incident.findings.push_back(
      {.text = "journal aborted", .terms = {{.term = "aborted", .contribution = 3}}});
  EXPECT_THAT(text_at(body_for("type: slack", event), "/blocks/2/text/text"),
              EndsWith("Also: journal aborted (aborted +3.0)"));
}

TEST(Slack, LimitsHoldAfterEscapingAndCutNoEntity) {
  for (int shift = 0; shift < 8; ++shift) {
    const std::string text = repeated("x", shift) + repeated("&€", 2000);
    const auto body = body_for("type: slack", opened("a", text, text));
    EXPECT_LE(text_at(body, "/blocks/0/text/text").size(), 150);
    const std::string section = text_at(body, "/blocks/1/text/text");
    EXPECT_LE(section.size(), 3000);
    EXPECT_TRUE(RE2::FullMatch(section, "x*(&amp;|€){700,}…")) << section;
  }
}

TEST(PagerDuty, ALongSummaryIsCutBetweenCharacters) {
  const auto body = body_for("type: pagerduty, routing_key: k", opened("a", "app", repeated("€", 2000)));
  const std::string summary = text_at(body, "/payload/summary");
  EXPECT_LE(summary.size(), 1024);
  EXPECT_THAT(summary, AllOf(StartsWith("Unusual line in app: €"), EndsWith("€…")));
  EXPECT_EQ(text_at(body, "/routing_key"), "k");
  EXPECT_EQ(text_at(body, "/event_action"), "trigger");
  EXPECT_EQ(text_at(body, "/payload/severity"), "warning");
  EXPECT_EQ(text_at(body, "/payload/source"), host_name());
  EXPECT_EQ(text_at(body, "/links/0/href"), kPage + "/#/incidents/a");
}

TEST(Stdout, ControlCharactersAreEscaped) {
  const std::string text = "a\x1b[2J\u009b2J\x7f\nb é";
  SenderRig rig("{type: stdout}");
  rig.queue(opened("a", "app", text));
  testing::internal::CaptureStdout();
  rig.run();
  const std::string line = testing::internal::GetCapturedStdout();
  EXPECT_THAT(line, HasSubstr(R"("a\u001B[2J\u009b2J\u007f\nb é")"));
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
