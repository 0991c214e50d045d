// Mail, against aiosmtpd.

#include <fmt/core.h>

#include <boost/json/parse.hpp>
#include <sstream>

#include "tests/paths.h"
#include "tests/sinks/helpers.h"
#include "tests/support/certificates.h"
#include "tests/support/programs.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Mail : public testing::Test {
 protected:
  void start_server(const std::string& mode) {
    make_certificate(folder, "server");
    const std::string script = ODDLINE_SOURCE_DIR "/tests/sinks/mail_server.py";
    // Debian's own interpreter is the one that sees Debian's aiosmtpd.
    server.emplace(std::vector<std::string>{"/usr/bin/python3", "-W", "ignore", script, folder.path(),
                                            std::to_string(port), mode});
    ASSERT_TRUE(eventually([&] { return folder.read("ready") == "yes"; }));
  }

  SenderRig sink(const std::string& keys, const std::string& scheme = "smtp") const {
    return SenderRig(fmt::format("{{type: mail, url: '{}://127.0.0.1:{}', from: odd@example.org, {}}}",
                                 scheme, port, keys));
  }
  std::string signed_in(const std::string& password = "hunter2") const {
    return fmt::format("to: a@example.org, user: ann, password: {}, ca_file: {}", password,
                       folder / "server.pem");
  }

  static void send(SenderRig& rig, const IncidentEvent& event = opened("a")) {
    rig.queue(event);
    rig.run();
  }

  std::vector<boost::json::value> mails() const {
    std::vector<boost::json::value> all;
    std::istringstream lines(folder.read("mail"));
    for (std::string line; std::getline(lines, line);) all.push_back(boost::json::parse(line));
    return all;
  }

  TempFolder folder;
  std::uint16_t port = free_port();
  std::optional<BackgroundProgram> server;
};

TEST_F(Mail, AnEpisodeIsOneThreadOverStartTls) {
  start_server("starttls");
  SenderRig rig = sink(signed_in());
  const Outage outage;
  for (const IncidentEvent& event : {outage.cause, outage.effect, outage.cause_ends, outage.effect_ends}) {
    rig.route(event);
    rig.run(2min);
    rig.restart();
  }
  const auto thread = mails();
  ASSERT_EQ(thread.size(), 3) << rig.status().problem;
  for (const auto& mail : thread) EXPECT_EQ(text_at(mail, "/headers/Subject"), "db: shutting down");
  EXPECT_THAT(text_at(thread[0], "/body"),
              AllOf(StartsWith("db: shutting down\n\nWhy a ticket"), HasSubstr(kPage + "/#/episodes/e1\n")));
  EXPECT_THAT(text_at(thread[1], "/body"), StartsWith("Update: app failed to connect"));
  EXPECT_THAT(text_at(thread[2], "/body"), StartsWith("Resolved: db: shutting down"));
  EXPECT_EQ(text_at(thread[0], "/headers/References"), text_at(thread[2], "/headers/References"));
  EXPECT_NE(text_at(thread[0], "/headers/Message-ID"), text_at(thread[2], "/headers/Message-ID"));
  EXPECT_TRUE(thread[0].at("encrypted").as_bool());
}

TEST_F(Mail, GoesOverImplicitTls) {
  start_server("smtps");
  SenderRig rig = sink(signed_in(), "smtps");
  send(rig);
  EXPECT_EQ(rig.status().problem, "");
  EXPECT_TRUE(mails().at(0).at("encrypted").as_bool());
}

TEST_F(Mail, WaitsForTheRightPasswordAndATrustedCertificate) {
  start_server("starttls");
  SenderRig wrong = sink(signed_in("hunter3"));
  send(wrong);
  EXPECT_THAT(wrong.status().problem, AllOf(HasSubstr("535"), Not(HasSubstr("hunter"))));
  SenderRig untrusting = sink("to: a@example.org, user: ann, password: hunter2");
  send(untrusting);
  EXPECT_THAT(untrusting.status().problem, HasSubstr("certificate"));
  EXPECT_EQ(wrong.queued() + untrusting.queued(), 2);
}

TEST_F(Mail, SendsNoPasswordToAServerWithoutTls) {
  start_server("plain");
  SenderRig rig = sink(signed_in());
  send(rig);
  EXPECT_EQ(rig.status().problem, "the server does not offer STARTTLS");
  EXPECT_EQ(rig.queued(), 1);
}

TEST_F(Mail, LogTextAddsNoHeaderAndEndsNoMessage) {
  start_server("plain");
  SenderRig rig = sink("to: a@example.org");
  send(rig, opened("a", "app", "full\r\nBcc: b@example.org\n.\nQUIT"));
  const std::string foreign = "Überweisung fehlgeschlagen: 数据同步失败, 磁盘已满 =?utf-8?q?x?=";
  send(rig, opened("b", "app", foreign));
  send(rig, opened("c", "app", "=?utf-8?q?x?="));
  const auto all = mails();
  ASSERT_EQ(all.size(), 3) << rig.status().problem;
  EXPECT_FALSE(all[0].at("headers").as_object().contains("Bcc"));
  EXPECT_THAT(text_at(all[0], "/body"), HasSubstr("\nBcc: b@example.org\n.\nQUIT\n"));
  EXPECT_EQ(text_at(all[1], "/headers/Subject"), "Unusual line in app: " + foreign);
  EXPECT_THAT(text_at(all[1], "/body"), HasSubstr(foreign));
  EXPECT_TRUE(all[1].at("ascii").as_bool());
  EXPECT_EQ(text_at(all[2], "/headers/Subject"), "Unusual line in app: =?utf-8?q?x?=");
}

TEST_F(Mail, OneUnknownRecipientIsReportedAndHoldsUpNoOther) {
  start_server("plain");
  SenderRig some = sink("to: [nobody@example.org, a@example.org]");
  send(some);
  EXPECT_EQ(text_at(mails().at(0), "/recipients"), "a@example.org");
  EXPECT_THAT(some.status().problem, HasSubstr("550 no such user"));
  EXPECT_EQ(some.queued(), 0);

  SenderRig none = sink("to: nobody@example.org");
  send(none);
  EXPECT_EQ(none.queued(), 1);
}

TEST_F(Mail, AGreylistedRecipientGetsEveryMailInOrderAndHoldsUpNoOther) {
  start_server("plain");
  SenderRig rig = sink("to: [grey@example.org, a@example.org]");
  send(rig, opened("a"));
  rig.run(5s);
  send(rig, resolved(opened("a")));
  EXPECT_EQ(mails().size(), 2);
  EXPECT_EQ(rig.status().problem, "mail waits for grey@example.org: the server answered 450 greylisted");

  rig.restart();
  rig.run(2min);
  folder.write("known", "");
  rig.run(1h);
  const auto all = mails();
  ASSERT_EQ(all.size(), 4);
  for (const std::size_t index : {0, 1}) {
    EXPECT_EQ(text_at(all[index], "/recipients"), "a@example.org");
    EXPECT_EQ(text_at(all[index + 2], "/recipients"), "grey@example.org");
    EXPECT_EQ(text_at(all[index + 2], "/body"), text_at(all[index], "/body"));
  }
  EXPECT_EQ(rig.status().problem, "");
  EXPECT_EQ(rig.status().rejected, 0);
}

TEST_F(Mail, TextThatTheServerRefusesBlocksNoMail) {
  start_server("plain");
  SenderRig rig = sink("to: a@example.org");
  const IncidentEvent refused = opened("a", "app/lottery", "lottery draw failed");
  for (const IncidentEvent& event : {refused, opened("b"), resolved(refused)}) send(rig, event);
  const auto all = mails();
  ASSERT_EQ(all.size(), 3) << rig.status().problem;
  EXPECT_THAT(text_at(all[0], "/body"), HasSubstr("refused the log's text"));
  EXPECT_THAT(text_at(all[1], "/body"), HasSubstr("disk is read-only"));
  EXPECT_EQ(text_at(all[2], "/headers/Subject"), text_at(all[0], "/headers/Subject"));
}

TEST_F(Mail, OneThatIsTooLargeIsSentShortened) {
  start_server("plain");
  SenderRig rig = sink("to: a@example.org");
  send(rig, opened("a", "app", "disk is full " + std::string(8000, 'x')));
  EXPECT_EQ(rig.status().problem, "");
  EXPECT_THAT(text_at(mails().at(0), "/body"), HasSubstr("disk is full xxx"));
}

}  // namespace
}  // namespace oddline
