#include "tests/pipeline/harness.h"

#include <fmt/core.h>

namespace oddline {

void Records::consume(const Record& record) {
  all.push_back({std::string(record.text), std::string(record.message), std::string(record.host),
                 std::string(record.program), std::string(record.unit), std::string(record.container),
                 record.level, record.time, record.line});
}

std::vector<std::string> Records::texts() const {
  std::vector<std::string> texts;
  texts.reserve(all.size());
  for (const OwnedRecord& record : all) texts.push_back(record.text);
  return texts;
}

Records read_all(std::string_view bytes, const ReaderSettings& settings, Time now) {
  Records records;
  Reader reader(settings, "test");
  reader.feed(bytes, now, records);
  reader.finish(now, records);
  return records;
}

OwnedRecord parse_message(std::string_view message, Time now) {
  Records records;
  Reader({.timezone = "UTC"}, "test").feed_message(message, now, records);
  return records.all.at(0);
}

void MemoryState::put(const StateKey& key, std::string_view value) {
  entries[{std::string(key.stream), key.table, key.id}] = value;
  ++writes;
}

void MemoryState::erase(const StateKey& key) { entries.erase({std::string(key.stream), key.table, key.id}); }

void PrintTo(const Finding& finding, std::ostream* out) {
  *out << fmt::format("{} {} {}: {} ({})", format_time(finding.raised), name_of(finding.severity),
                      name_of(finding.kind), finding.title, finding.reason);
}

void PrintTo(const Incident& incident, std::ostream* out) {
  *out << testing::PrintToString(incident.findings);
}

std::string random_word(std::mt19937& random, std::size_t length) {
  std::string word;
  while (word.size() < length) word += static_cast<char>('g' + random() % 20);
  return word;
}

Harness::Harness(StreamSettings stream_settings)
    : settings(std::move(stream_settings)), pipeline(std::make_unique<Pipeline>("app", settings)) {}

void Harness::log(const std::string& message, Duration step) {
  now += step;
  raw(format_time(now) + ' ' + message);
}

void Harness::raw(const std::string& text) {
  reader_.feed_message(text, arrival.value_or(now), pipeline->input(role));
  if (pipeline->has_alerts()) collect();
}

std::string Harness::routine_message() {
  const auto number = random();
  switch (random() % 5) {
    case 0:
      return fmt::format("INFO session opened for user {} from 10.0.{}.7", random_word(random), number % 256);
    case 1:
      return fmt::format("INFO cache lookup for key {:x} took {} ms", number, number % 90);
    case 2:
      return fmt::format("INFO connection {} closing because: client request", number % 5000);
    default:
      return fmt::format("INFO request /api/{} finished with status=200", random_word(random));
  }
}

void Harness::routine(int records, Duration step) {
  for (int i = 0; i < records; ++i) log(routine_message(), step);
}

void Harness::idle(Duration span) {
  for (const Time end = now + span; now < end;) {
    now += std::min<Duration>(end - now, 5s);
    pipeline->tick(now);
    if (pipeline->has_alerts()) collect();
  }
}

void Harness::restart() {
  collect();
  pipeline->save(state);
  pipeline = std::make_unique<Pipeline>("app", settings);
  for (const auto& [key, value] : state.entries)
    pipeline->load({std::get<0>(key), std::get<1>(key), std::get<2>(key)}, value);
}

void Harness::collect() {
  for (IncidentEvent& event : pipeline->take_events()) events_.push_back(std::move(event));
}

std::vector<Incident> Harness::incidents() {
  collect();
  std::vector<const Incident*> newest_events;
  std::map<decltype(Incident::id), std::size_t> places;
  for (const IncidentEvent& event : events_) {
    const auto [place, is_new] = places.try_emplace(event.incident.id, newest_events.size());
    (is_new ? newest_events.emplace_back() : newest_events[place->second]) = &event.incident;
  }
  std::vector<Incident> latest;
  latest.reserve(newest_events.size());
  for (const Incident* incident : newest_events) latest.push_back(*incident);
  return latest;
}

std::vector<IncidentEvent> Harness::sent() {
  collect();
  std::vector<IncidentEvent> events = events_;
  std::erase_if(events, [](const IncidentEvent& event) {
    return event.muted || event.type == IncidentEvent::Type::progressed;
  });
  return events;
}

Mark Harness::mark(Verdict verdict, const std::string& text) {
  return stream().add_mark({.verdict = verdict, .texts = {text}, .made = now});
}

}  // namespace oddline
