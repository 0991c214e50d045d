#include "pipeline/pipeline.h"

#include <algorithm>
#include <unordered_map>

#include "pipeline/detector/router.h"

namespace oddline {
namespace {

class Input final : public RecordConsumer {
 public:
  Input(Router& router, Role role) : router_(router), role_(role) {}
  void consume(const Record& record) override { router_.observe({&record, 1}, role_); }
  void consume_all(std::span<const Record> records) override { router_.observe(records, role_); }

 private:
  Router& router_;
  Role role_;
};

// Streams give their events one stream after another, but nothing of an episode may follow its end.
std::vector<IncidentEvent> with_ends_last(std::vector<IncidentEvent> events) {
  struct Rest {
    std::size_t count = 0;
    std::vector<IncidentEvent> ends;
  };
  std::unordered_map<std::string, Rest> episodes;
  for (const IncidentEvent& event : events) ++episodes[event.incident.episode.id].count;
  std::vector<IncidentEvent> ordered;
  ordered.reserve(events.size());
  for (IncidentEvent& event : events) {
    const Episode& episode = event.incident.episode;
    Rest& rest = episodes[episode.id];
    (episode.resolved && !episode.id.empty() ? rest.ends : ordered).push_back(std::move(event));
    if (--rest.count == 0) std::ranges::move(rest.ends, std::back_inserter(ordered));
  }
  return ordered;
}

}  // namespace

struct Pipeline::Parts {
  Router router;
  ClassifierState classifier_state;
  std::array<Input, 3> inputs = {Input(router, Role::live), Input(router, Role::history),
                                 Input(router, Role::baseline)};

  Policy& policy() { return router.policy; }
  void apply_policy() {
    for (const auto& detector : router.detectors()) detector->apply_policy();
  }
};

Pipeline::Pipeline(std::string name, const StreamSettings& settings, UntimedRecords untimed,
                   std::shared_ptr<Episodes> episodes)
    : parts_(new Parts{
          Router(std::move(name), {.episodes = episodes ? std::move(episodes) : std::make_shared<Episodes>(),
                                   .live = untimed == UntimedRecords::arrival})}) {
  reconfigure(settings);
}

Pipeline::~Pipeline() = default;

RecordConsumer& Pipeline::input(Role role) { return parts_->inputs.at(static_cast<std::size_t>(role)); }

void Pipeline::set_message_key(std::string_view key) { parts_->router.set_message_key(key); }

void Pipeline::set_merged(bool merged) { parts_->policy().merged = merged; }

void Pipeline::tick(Time now) { parts_->router.tick(now); }

void Pipeline::interrupt() { parts_->router.interrupt(); }

void Pipeline::depart(std::string_view container) { parts_->router.depart(container); }

void Pipeline::finish() {
  for (const auto& detector : parts_->router.detectors()) detector->finish();
}

void Pipeline::report_open_incidents() {
  for (const auto& detector : parts_->router.detectors()) detector->incidents().report_again();
}

bool Pipeline::has_alerts() const {
  return std::ranges::any_of(parts_->router.detectors(),
                             [](const auto& detector) { return detector->incidents().has_alerts(); });
}

std::vector<IncidentEvent> Pipeline::take_events() {
  std::vector<IncidentEvent> events;
  for (const auto& detector : parts_->router.detectors()) detector->incidents().take_events(events);
  return parts_->router.detectors().size() == 1 ? std::move(events) : with_ends_last(std::move(events));
}

void Pipeline::tell_only_of_ends() {
  parts_->policy().tells_only_of_ends = true;
  parts_->apply_policy();
}

void Pipeline::save(StateWriter& writer) {
  parts_->router.save(writer);
  if (parts_->policy().classifier) parts_->policy().classifier->save(parts_->classifier_state);
  parts_->classifier_state.save({writer, parts_->router.detectors().front()->name()});
}

void Pipeline::load(const StateKey& key, std::string_view value) {
  if (key.table == Table::classifier) return parts_->classifier_state.load(key.id, value);
  Detector* detector = parts_->router.find(key.stream, true);
  if (detector == nullptr) throw std::invalid_argument("state of another stream: " + std::string(key.stream));
  detector->load(key.table, key.id, value);
}

void Pipeline::reconfigure(const StreamSettings& settings) {
  Policy& policy = parts_->policy();
  policy.settings = settings;
  policy.ignore = Rules(settings.ignore);
  policy.always = Rules(settings.always);
  parts_->apply_policy();
}

void Pipeline::set_classifier(std::unique_ptr<Classifier> classifier) {
  if (parts_->policy().classifier) parts_->policy().classifier->save(parts_->classifier_state);
  if (classifier) classifier->load(parts_->classifier_state);
  parts_->policy().classifier = std::move(classifier);
  parts_->apply_policy();
}

Explanation Pipeline::explain(std::string_view text, std::string_view stream) {
  Router& router = parts_->router;
  Detector& parent = *router.detectors().front();
  Detector* const named = router.find(stream, false);
  Time wall;
  std::vector<std::string> split;
  for (const auto& detector : router.detectors()) {
    wall = std::max(wall, detector->incidents().wall_time());
    if (detector.get() != &parent) split.push_back(detector->name());
  }
  return explain_records(text, router.policy.settings, wall, [&](const Record& record) {
    Explanation said = router.explain(record, named != nullptr ? *named : parent);
    if (said.stream == parent.name() && parent.status().records == 0) said.undecided = split;
    return said;
  });
}

bool Pipeline::would_alert(const Record& record) { return parts_->router.would_alert(record); }

void Pipeline::on_finding(std::function<void(const Incident&, const Finding&)> tell) {
  parts_->policy().on_finding = std::move(tell);
  parts_->apply_policy();
}

void Pipeline::on_features(std::function<void(std::uint64_t, const Features&)> tell) {
  parts_->policy().on_features = std::move(tell);
}

void Pipeline::set_weights(const Features& weights) { parts_->policy().weights = weights; }

std::size_t Pipeline::memory_bytes() const { return parts_->router.memory_bytes(); }

void Pipeline::limit_memory(std::size_t bytes) { parts_->router.limit_memory(bytes); }

std::vector<Stream*> Pipeline::streams() {
  std::vector<Stream*> streams;
  for (const auto& detector : parts_->router.detectors()) {
    detector->finish_loading();
    streams.push_back(detector.get());
  }
  return streams;
}

Stream* Pipeline::find(std::string_view name) {
  Detector* detector = parts_->router.find(name, false);
  if (detector != nullptr) detector->finish_loading();
  return detector;
}

}  // namespace oddline
