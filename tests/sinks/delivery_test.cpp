// Retries, rejections and the alert budget.

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "tests/sinks/helpers.h"
#include "tests/support/temp_folder.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Delivery : public testing::Test {
 protected:
  std::string sink(const std::string& keys) const {
    return fmt::format("{{url: '{}', {}}}", receiver.url(), keys);
  }

  // "opened a", "digest digest-b", ...
  std::vector<std::string> heard() const {
    std::vector<std::string> events;
    for (const auto& body : receiver.bodies())
      events.push_back(text_at(body, "/event") + " " + text_at(body, "/id"));
    return events;
  }

  Receiver receiver;
};

TEST_F(Delivery, AnOutageAndARestartLoseNothingAndKeepTheOrder) {
  SenderRig rig(sink("type: webhook"));
  receiver.answer({.status = 503});
  for (const auto& event : {opened("a"), joined(opened("a")), resolved(opened("a"))}) rig.queue(event);
  rig.run(5min);
  const std::size_t attempts = receiver.requests().size();
  EXPECT_EQ(attempts, 15) << "six doubling waits, then one every 30 s";
  EXPECT_EQ(rig.status().failures, attempts);
  EXPECT_THAT(rig.status().problem, HasSubstr("503"));

  receiver.answer({});
  rig.restart();
  rig.run();
  const auto events = heard();
  EXPECT_THAT(std::vector(events.end() - 3, events.end()),
              ElementsAre("opened a", "updated a", "resolved a"));
  EXPECT_EQ(events.size(), attempts + 3);
  EXPECT_EQ(rig.queued(), 0);
  EXPECT_EQ(rig.status().problem, "");
}

TEST_F(Delivery, ARejectedAlertIsCountedAndBlocksNoOther) {
  SenderRig rig(sink("type: webhook"));
  receiver.answer({.status = 400, .body = "invalid_blocks"});
  rig.queue(opened("a"));
  rig.run(1h);
  EXPECT_EQ(rig.status().rejected, 1);
  EXPECT_THAT(rig.status().problem,
              HasSubstr("incident a was rejected: the receiver answered HTTP 400 invalid_blocks"));

  receiver.answer({});
  rig.queue(opened("b"));
  rig.run();
  EXPECT_THAT(heard(), ElementsAre("opened a", "opened b"));
}

TEST_F(Delivery, ARestartLeavesAFailingReceiverFailing) {
  SenderRig rig(sink("type: webhook"));
  rig.queue(opened("a"));
  rig.run(1h);
  const auto delivered = rig.status().last_delivery;
  receiver.answer({.status = 400});
  rig.queue(opened("b"));
  rig.run();
  rig.restart();
  rig.run();
  EXPECT_THAT(rig.status().problem, HasSubstr("HTTP 400"));
  EXPECT_EQ(rig.status().last_delivery, delivered.value());
}

TEST_F(Delivery, AnAlertThatIsTooLargeIsSentShortened) {
  receiver.answer_with([](const http::Request& request) {
    return http::Response{.status = request.body.size() > 3000 ? 413 : 200};
  });
  for (const std::string& keys : std::vector<std::string>{"type: webhook", "type: slack",
                                                          "type: pagerduty, routing_key: " + kRoutingKey}) {
    SenderRig rig(sink(keys));
    rig.queue(opened("a", "app", "disk is full " + std::string(8000, 'x')));
    rig.run();
    EXPECT_EQ(rig.status().delivered, 1) << keys;
    EXPECT_THAT(receiver.requests().back().body, HasSubstr("disk is full xxx"));
  }
}

TEST_F(Delivery, LogTextThatAServiceRefusesBlocksNoOtherAlert) {
  receiver.answer_with([](const http::Request& request) {
    return http::Response{.status = request.body.find("DROP TABLE") == std::string::npos ? 200 : 400};
  });
  SenderRig rig(sink("type: slack"));
  rig.queue(opened("a", "app", "DROP TABLE failed"));
  rig.queue(opened("b"));
  rig.run();
  EXPECT_EQ(rig.status().delivered, 2);
  EXPECT_EQ(text_at(receiver.bodies().at(2), "/text"),
            "Unusual line in app: (the receiver refused the log's text)");
}

TEST_F(Delivery, AlertsWaitForAKeyThatPagerDutyRefusesAndItsReasonIsShown) {
  SenderRig rig(sink("type: pagerduty, routing_key: " + kRoutingKey));
  receiver.answer(
      {.status = 400,
       .body = R"({"status": "invalid event", "message": "Event object is invalid", "errors": ["no key )" +
               kRoutingKey + R"(\u001b"]})"});
  rig.queue(opened("a"));
  rig.run(1min);
  EXPECT_EQ(rig.queued(), 1);
  EXPECT_EQ(rig.status().problem,
            "the receiver answered HTTP 400 Event object is invalid: no key [redacted]\\u001b");
  receiver.answer({.status = 202});
  rig.run(1min);
  EXPECT_THAT(text_at(receiver.bodies().back(), "/payload/summary"), HasSubstr("disk is read-only"));
}

TEST_F(Delivery, AMalformedPagerDutyKeyIsRefusedBeforeAnyAlert) {
  const TempFolder folder;
  for (const std::string& key : {std::string("hunter2"), "{file: " + folder.write("key", "hunter2") + "}"}) {
    EXPECT_THAT([&] { const SenderRig rig(sink("type: pagerduty, routing_key: " + key)); },
                testing::ThrowsMessage<std::runtime_error>(
                    AllOf(HasSubstr("32 letters"), Not(HasSubstr("hunter2")))));
  }
}

TEST_F(Delivery, AWaitThatTheAnswersBodyAsksForIsKept) {
  SenderRig rig(sink("type: webhook, preset: telegram, chat_id: 1"));
  receiver.answer(
      {.status = 429, .body = R"({"description": "Too Many Requests", "parameters": {"retry_after": 40}})"});
  rig.queue(opened("a"));
  rig.run(39s);
  EXPECT_EQ(receiver.requests().size(), 1);
  EXPECT_THAT(rig.status().problem, HasSubstr("429 Too Many Requests"));
}

TEST_F(Delivery, AWrongTokenOrAddressKeepsTheAlertAndShowsNoSecret) {
  for (const int status : {302, 401, 403, 404}) {
    SenderRig rig(fmt::format("{{type: slack, url: '{}'}}", receiver.url("/services/hunter2")));
    receiver.answer(
        {.status = status, .body = "no /services/hunter2", .headers = {{"Location", receiver.url()}}});
    rig.queue(opened("a"));
    rig.run();
    EXPECT_EQ(rig.queued(), 1);
    EXPECT_THAT(rig.status().problem, AllOf(HasSubstr(std::to_string(status)), Not(HasSubstr("hunter2"))));
  }
  EXPECT_EQ(receiver.requests().size(), 4) << "a redirect is not followed";
}

TEST_F(Delivery, SlackWaitsOutRetryAfterThenCondensesTheBacklog) {
  SenderRig rig(sink("type: slack"));
  receiver.answer({.status = 429, .headers = {{"Retry-After", "2"}}});
  rig.queue(opened("0"));
  rig.run();
  receiver.answer({.body = "ok"});
  for (int i = 1; i < 100; ++i) rig.queue(opened(std::to_string(i)));
  rig.run(1999ms);
  EXPECT_EQ(receiver.requests().size(), 1);

  rig.run(1min);
  ASSERT_EQ(receiver.requests().size(), 1 + 20 + 1);
  EXPECT_EQ(text_at(receiver.bodies().back(), "/text"), "Alert storm: 80 more incidents (80 in app)");
  EXPECT_EQ(rig.status().condensed, 80);

  for (int i = 0; i < 100; ++i) rig.queue(resolved(opened(std::to_string(i))));
  rig.run(1h);
  EXPECT_EQ(receiver.requests().size(), 22 + 20) << "only those announced singly are resolved singly";
  EXPECT_EQ(rig.queued(), 0);
}

TEST_F(Delivery, ADigestNamesItsIncidentsAndIsAsSevereAsTheWorst) {
  SenderRig rig(sink("type: webhook, budget: {alerts: 1, per: 10m}"));
  IncidentEvent worst = critical(opened("c", "db", "page is corrupt"));
  worst.incident.findings[0].score = 9;
  for (const auto& event : {opened("a"), opened("b"), worst, opened("d")}) rig.queue(event);
  rig.run();
  EXPECT_EQ(rig.queued(), 3) << "condensed alerts stay durable until their digest is out";
  rig.run(5s);

  const auto digest = receiver.bodies().at(1);
  EXPECT_EQ(text_at(digest, "/text"), "3 more incidents (2 in app, 1 in db)");
  EXPECT_EQ(digest.at("condensed"), boost::json::array({"b", "c", "d"}));
  EXPECT_EQ(text_at(digest, "/severity"), "critical");
  EXPECT_EQ(text_at(digest, "/others/0/text"), "[db] page is corrupt");
  EXPECT_EQ(text_at(digest, "/url"), kPage + "/#/episodes");
}

TEST_F(Delivery, OneStormKeepsOneDigestIdAndTheBudgetReturns) {
  SenderRig rig(sink("type: webhook, budget: {alerts: 1, per: 10m}"));
  for (const char* id : {"a", "b", "c", "d"}) {
    rig.queue(opened(id));
    rig.run(10s);
  }
  rig.queue(joined(opened("a")));
  rig.run(11min);
  rig.queue(opened("e"));
  rig.queue(opened("f"));
  rig.run(1min);
  EXPECT_THAT(heard(), ElementsAre("opened a", "digest digest-b", "updated a", "digest digest-b", "opened e",
                                   "digest digest-f"));
}

TEST_F(Delivery, PagerDutyResolutionsAreNeverCondensed) {
  SenderRig rig(sink("type: pagerduty, budget: {alerts: 1}, routing_key: " + kRoutingKey));
  rig.queue(opened("a"));
  rig.run();
  rig.restart();
  rig.queue(opened("b"));
  rig.queue(resolved(opened("a")));
  rig.run();
  const auto events = receiver.bodies();
  ASSERT_EQ(events.size(), 3);
  EXPECT_EQ(text_at(events[2], "/event_action"), "resolve");
  EXPECT_EQ(text_at(events[2], "/dedup_key"), text_at(events[0], "/dedup_key"));
}

TEST_F(Delivery, AStormsPageIsResolvedWithTheLastOfItsIncidents) {
  SenderRig rig(sink("type: pagerduty, budget: {alerts: 1}, routing_key: " + kRoutingKey));
  for (const char* id : {"a", "b", "c"}) rig.queue(opened(id));
  rig.run(1min);
  rig.queue(resolved(opened("b")));
  rig.run(1h);
  EXPECT_EQ(receiver.requests().size(), 2);
  rig.restart();
  rig.queue(resolved(opened("c")));
  rig.run(1h);
  const auto events = receiver.bodies();
  ASSERT_EQ(events.size(), 3);
  EXPECT_EQ(text_at(events[2], "/event_action"), "resolve");
  EXPECT_EQ(text_at(events[2], "/dedup_key"), text_at(events[1], "/dedup_key"));
}

RC_GTEST_PROP(Budget, EveryIncidentIsToldWhateverThePausesAndRestarts, ()) {
  const TempFolder folder;
  SenderRig rig(fmt::format("{{type: file, path: {}, budget: {{alerts: 2, per: 1m}}}}", folder / "alerts"));
  std::vector<std::string> ids;
  for (const int choice : *rc::gen::resize(
           20, rc::gen::container<std::vector<int>>(rc::gen::resize(100, rc::gen::inRange(0, 10))))) {
    if (choice == 0) rig.restart();
    if (choice == 1 && !ids.empty()) rig.queue(resolved(opened(ids.back())));
    rig.queue(opened(ids.emplace_back(fmt::format("id{}", ids.size()))));
    if (choice > 5) rig.run(std::chrono::seconds(choice));
  }
  rig.run(1h);
  RC_ASSERT(rig.queued() == 0U);
  for (const std::string& id : ids)
    RC_ASSERT(folder.read("alerts").find('"' + id + '"') != std::string::npos);
}

}  // namespace
}  // namespace oddline
