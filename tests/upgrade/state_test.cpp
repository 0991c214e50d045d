// The first release's state directory, opened at the minute when that release stopped.

#include <fcntl.h>

#include "daemon/net/descriptor.h"
#include "daemon/sources/file/fingerprint.h"
#include "pipeline/incidents/incident_json.h"
#include "pipeline/pipeline.h"
#include "pipeline/records/reader.h"
#include "storage/store.h"
#include "tests/upgrade/fixture.h"

namespace oddline {
namespace {

namespace json = boost::json;
using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr Time kStopped = std::chrono::sys_days(std::chrono::year(2025) / 3 / 4) + 11h + 1min;
const std::array<std::string, 4> kStreams{"app", "api", "sys", "web"};

class ReleasedState : public testing::Test {
 protected:
  ReleasedState() { load(); }

  void load() {
    pipelines.clear();
    store.reset();
    store.emplace(StatePaths{files / "state"});
    for (const std::string& name : kStreams) {
      const StreamSettings settings{.key = name == "sys" ? StreamKey::program : StreamKey::none};
      Pipeline& pipeline = pipelines.try_emplace(name, name, settings).first->second;
      store->read_state(name,
                        [&](const StateKey& key, std::string_view value) { pipeline.load(key, value); });
    }
  }

  void restart() {
    for (auto& [name, pipeline] : pipelines) {
      Changes changes(name);
      pipeline.save(changes);
      store->commit({&changes}, {}, now);
    }
    load();
  }

  Stream& stream(const std::string& name) {
    Stream* found = pipelines.at(std::string(configured_stream(name))).find(name);
    if (found == nullptr) throw std::runtime_error("no stream " + name);
    return *found;
  }

  // The texts of the findings that are new since the release stopped, muted ones too.
  std::set<std::string> new_findings(const std::string& name) {
    std::set<std::string> texts;
    for (const IncidentEvent& event : pipelines.at(name).take_events()) {
      for (const Finding& finding : event.incident.findings) {
        if (finding.time >= kStopped) texts.insert(finding.text);
      }
    }
    return texts;
  }

  std::set<std::string> feed(const std::string& name, const std::string& lines) {
    Reader reader({.timezone = "UTC"}, "test");
    reader.feed(lines, now, pipelines.at(name).input(Role::live));
    reader.finish(now, pipelines.at(name).input(Role::live));
    return new_findings(name);
  }

  void expect_streams_and_marks() {
    for (const json::value& released : files.answers("state", "streams")) {
      const StreamStatus status = stream(text_at(released, "name")).status();
      json::object told{{"name", status.name},
                        {"state", status.learning ? "learning" : "watching"},
                        {"records", status.records},
                        {"open_incidents", status.open_incidents}};
      if (status.muted_until) told["muted_until"] = format_time(*status.muted_until);
      if (status.records == 0) told["state"] = released.at("state");  // It has nothing to lose.
      expect_kept(told, released, status.name);
    }
    const json::array marks = files.answers("state", "marks");
    ASSERT_EQ(marks.size(), 5);
    for (const json::value& released : marks) {
      const std::vector<Mark> kept = stream(text_at(released, "stream")).marks();
      const auto mark = std::ranges::find(kept, text_at(released, "id"), &Mark::id);
      ASSERT_NE(mark, kept.end()) << released;
      EXPECT_EQ(mark->verdict == Verdict::normal, released.at("verdict") == "normal");
      EXPECT_THAT(mark->texts, testing::ElementsAre(std::string(released.at("texts").at(0).as_string())));
      EXPECT_EQ(format_time(mark->made), text_at(released, "made"));
    }
  }

  Format1 files;
  std::optional<Store> store;
  std::map<std::string, Pipeline> pipelines;
  Time now = kStopped;
};

TEST_F(ReleasedState, CountsMarksAndMutesAreKeptAlsoOnceSavedAgain) {
  expect_streams_and_marks();
  restart();
  expect_streams_and_marks();
}

TEST_F(ReleasedState, PatternsAndTermsKeepTheirCounts) {
  const auto count_of = [this](const std::string& name, const std::string& part) {
    const std::string log = files.read("logs/" + name + ".log");
    std::uint64_t count = 0;
    for (std::size_t at = 0; (at = log.find(part, at)) != std::string::npos; ++at) ++count;
    return count;
  };
  const auto counted = [&](std::uint64_t count) {
    return testing::ElementsAre(testing::Field(&PatternReport::count, count));
  };
  EXPECT_THAT(stream("app").patterns({.containing = "slow query"}), counted(count_of("app", "slow query")));
  EXPECT_THAT(stream("sys/cron").patterns({}), counted(count_of("sys", " cron[")));
  EXPECT_THAT(
      stream("api").terms(1000),
      testing::Contains(testing::AllOf(testing::Field(&TermReport::term, "lease"),
                                       testing::Field(&TermReport::frequency, count_of("api", "lease")))));
}

TEST_F(ReleasedState, IncidentsAreKeptAndCanBeSearched) {
  json::array kept;
  for (const StoredIncident& stored : store->list_incidents({})) {
    kept.push_back(json::parse(to_json(stored.incident)));
    kept.back().as_object()["muted"] = stored.muted;
  }
  json::array released = files.answers("state", "incidents");
  for (json::value& incident : released) {
    incident.as_object().erase("verdict");  // These two come from the marks.
    incident.as_object().erase("mark");
  }
  // The first release listed them by when they were stored.
  const auto id_of = [](const json::value& incident) {
    return std::string_view(incident.at("id").as_string());
  };
  std::ranges::sort(kept, {}, id_of);
  std::ranges::sort(released, {}, id_of);
  expect_kept(kept, released);
  for (const Kind kind : {Kind::unusual, Kind::surge, Kind::silence}) {
    for (const bool resolved : {false, true})
      EXPECT_FALSE(store->list_incidents({.kind = kind, .resolved = resolved}).empty()) << name_of(kind);
  }
  EXPECT_EQ(store->list_incidents({.text = "NO SPACE"}).size(), 1);
}

TEST_F(ReleasedState, OpenIncidentsResolveUnderTheirIds) {
  std::set<std::string> open;
  for (const StoredIncident& stored : store->list_incidents({.resolved = false}))
    open.insert(stored.incident.id);
  ASSERT_EQ(open.size(), 4);
  now += 41min;
  for (auto& [name, pipeline] : pipelines) {
    Reader({.timezone = "UTC"}, "test")
        .feed(files.read("later/" + name + ".log"), now, pipeline.input(Role::live));
    // The downtime is no part of a quiet period.
    for (Time wall = now; wall <= now + 11min; wall += 1min) pipeline.tick(wall);
    for (const IncidentEvent& event : pipeline.take_events()) {
      if (event.type == IncidentEvent::Type::resolved) open.erase(event.incident.id);
    }
  }
  EXPECT_THAT(open, IsEmpty());
}

TEST_F(ReleasedState, PositionsLeadIntoTheirFilesAndTheHeldRecordGoesOn) {
  for (const std::string& name : kStreams) {
    const auto positions = store->read_positions(name);
    const auto saved =
        std::ranges::find_if(positions, [](const auto& position) { return position.second.offset > 0; });
    ASSERT_NE(saved, positions.end());
    EXPECT_EQ(saved->first.first, "file:" + name);
    const std::string path = "logs/" + name + ".log";
    const std::string log = files.read(path);
    EXPECT_EQ(saved->second.offset, log.rfind('\n') + 1);
    const auto cursor = tail::Cursor::decode(saved->second.cursor);
    ASSERT_TRUE(cursor);
    EXPECT_EQ(cursor->real_path, "/srv/shop/" + path);
    EXPECT_FALSE(cursor->fingerprint.empty());
    const Descriptor file(open((files / path).c_str(), O_RDONLY));
    tail::FileBytes bytes(file.get());
    EXPECT_TRUE(cursor->fingerprint.is_in(bytes));

    Reader reader({.timezone = "UTC"}, path);
    reader.restore(saved->second.reader);
    ASSERT_EQ(reader.holds_record(), name == "app");
    if (name != "app") continue;
    const std::uint64_t records = stream(name).status().records;
    RecordConsumer& input = pipelines.at(name).input(Role::live);
    reader.feed(log.substr(saved->second.offset) + "ker.run(Worker.java:7)\n", now, input);
    reader.finish(now, input);
    EXPECT_EQ(stream(name).status().records, records + 1);
    const std::vector<IncidentEvent> events = pipelines.at(name).take_events();
    ASSERT_FALSE(events.empty());
    EXPECT_THAT(
        events.back().incident.findings,
        testing::Contains(testing::AllOf(
            testing::Field(&Finding::text, testing::ContainsRegex("worker crashed.*sealed.*Worker.run")),
            testing::Field(&Finding::line, 898))));
  }
}

TEST_F(ReleasedState, RoutineLinesRaiseNothing) {
  now += 41min;
  for (const std::string& name : kStreams)
    EXPECT_THAT(feed(name, files.read("later/" + name + ".log")), IsEmpty()) << name;
}

TEST_F(ReleasedState, ANewFailureIsFoundInTheVeryFirstLine) {
  const std::map<std::string, std::string> failures{
      {"app", "2025-03-04 11:01:00.000 ERROR certificate for the warehouse has expired"},
      {"api", R"({"time":"2025-03-04T11:01:00Z","level":"error","msg":"schema migration aborted"})"},
      {"sys", "Mar  4 11:01:00 shop1 cron[77]: (root) FAILED to authorize user with PAM (Module is unknown)"},
      {"web", "2025/03/04 11:01:00 [alert] 12#12: worker process 31 exited on signal 11 (core dumped)"}};
  for (const auto& [name, line] : failures) EXPECT_THAT(feed(name, line), testing::ElementsAre(line));
}

TEST_F(ReleasedState, MarksStillDecideTheirLines) {
  const std::string stamp = "2025-03-04 11:01:00.000 ";
  EXPECT_THAT(feed("app", stamp + "WARN legacy tax table could not be loaded"), IsEmpty());
  EXPECT_THAT(feed("app", stamp + "WARN price feed is stale"), IsEmpty());
  EXPECT_THAT(feed("sys",
                   "Mar  4 11:01:00 shop1 sshd[9]: error: kex_exchange_identification: banner line contains "
                   "invalid characters"),
              IsEmpty());
  for (const std::string line :
       {"INFO replica promoted to primary", "ERROR ledger checksum mismatch, refusing to post entry"}) {
    EXPECT_THAT(stream("app").explain(line).reason, HasSubstr("marked"));
    EXPECT_THAT(feed("app", stamp + line), testing::Contains(stamp + line));
  }
}

}  // namespace
}  // namespace oddline
