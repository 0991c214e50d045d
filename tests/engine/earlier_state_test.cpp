// What the engine makes of state that an earlier format left.

#include <gmock/gmock.h>

#include "config/yaml_value.h"
#include "daemon/engine/earlier_pages.h"
#include "daemon/engine/stream_loading.h"
#include "daemon/sinks/ledger.h"
#include "daemon/sinks/memory_outbox.h"
#include "daemon/sources/file/fingerprint.h"
#include "pipeline/records/reader.h"
#include "tests/support/temp_folder.h"

namespace oddline {
namespace {

class EarlierState : public testing::Test {
 protected:
  void commit(const Changes& changes) { store.commit({&changes}, {}, now); }

  TempFolder folder;
  Store store{StatePaths{folder.path()}};
  const Time now{std::chrono::days(20'000)};
};

TEST_F(EarlierState, AWorkloadKeepsWhatItHasLearnedUnderItsNewName) {
  const StreamSettings settings{.key = StreamKey::container};
  Pipeline earlier("pods", settings);
  for (const std::string name : {"shop_web_app", "my_own_name"}) {
    Reader({}, "").feed_message(R"({"container": ")" + name + R"(", "msg": "up"})", now,
                                earlier.input(Role::history));
  }
  Changes changes("pods");
  earlier.save(changes);
  const tail::Cursor cursor{.real_path = "/var/log/pods/shop_web-0_" + std::string(32, 'a') + "/app/0.log"};
  changes.put_position({"file:pods", "1"}, {.cursor = cursor.encode()});
  commit(changes);

  for (const bool is_first_start : {true, false}) {
    Pipeline pipeline("pods", settings);
    const Changes moves = load_stream(store, "pods", settings.key, pipeline);
    EXPECT_EQ(moves.empty(), !is_first_start);
    commit(moves);
    std::map<std::string, std::uint64_t> records;
    for (const Stream* stream : pipeline.streams()) records[stream->name()] = stream->status().records;
    EXPECT_EQ(records, (decltype(records){{"pods", 0}, {"pods/my_own_name", 1}, {"pods/shop/web/app", 1}}));
  }
}

TEST_F(EarlierState, ThePagerThatHeardOfAnOpenWarningWillGetItsEnd) {
  const auto open = [&](const std::string& id, const std::string& stream) {
    Changes changes(stream);
    changes.events.push_back({{.incident = {.id = id, .stream = stream, .findings = {{}}}}});
    commit(changes);
  };
  const auto sinks = read_sinks(YamlValue::parse(
      "{type: pagerduty, match: {streams: db}, routing_key: " + std::string(32, 'a') + "}", "test.yaml"));
  MemoryOutbox outbox;
  open("matched", "db");
  open("other", "app");
  outbox.add("pagerduty", {IncidentEvent::Type::resolved, {.id = "undelivered", .resolved = true}}, now);
  with_earlier_pages(outbox, store, sinks);
  open("later", "db");
  with_earlier_pages(outbox, store, sinks);

  Ledger ledger(outbox, "pagerduty");
  for (const char* id : {"matched", "undelivered"}) EXPECT_NE(ledger.find(id), nullptr) << id;
  for (const char* id : {"other", "later"}) EXPECT_EQ(ledger.find(id), nullptr) << id;
}

}  // namespace
}  // namespace oddline
