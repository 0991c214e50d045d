#include "pipeline/detector/router.h"

#include <algorithm>

#include "pipeline/text/ascii.h"
#include "pipeline/text/cleaning.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

constexpr std::size_t kLongestKey = 100;
constexpr std::size_t kLongestWorkloadKey = 200;  // "namespace/workload/container", each of up to 63.
constexpr std::size_t kMostKeyValues = 100'000;
// A keyed stream that has said nothing for this long is forgotten; sooner if a new key needs its place.
constexpr Duration kIdleKey = std::chrono::days(35);
constexpr Duration kIdleKeyWhenFull = std::chrono::hours(1);
constexpr std::size_t kBytesPerMemoryCheck = 64 << 10;
constexpr std::size_t kTicksPerReplayStep = 4;

std::string_view key_of(const Record& record, StreamKey key) {
  switch (key) {
    case StreamKey::program:
      return record.program;
    case StreamKey::host:
      return record.host;
    case StreamKey::container:
      return record.container;
    case StreamKey::unit:
      return record.unit.empty() ? record.program : record.unit;  // The kernel has no unit.
    default:
      return {};
  }
}

// A key comes from log text and ends up in names, so it keeps to harmless characters and holds no secret. The
// instances of a templated or transient unit, such as "sshd@7-10.0.0.1:22.service" or "session-12.scope",
// share a stream.
std::string normalised(std::string_view value, StreamKey key) {
  const bool is_transient = key == StreamKey::unit && value.ends_with(".scope");
  if (key == StreamKey::unit) value = ascii::before(value, '@');
  if (is_transient) value = ascii::before(value, '-');
  const bool is_workload =
      key == StreamKey::container && std::ranges::count(value, '/') == 2 && !value.starts_with('/');
  const std::string label = key == StreamKey::container ? "container " : "";  // It keeps an id whole.
  std::string shown = label + std::string(cut_text(value, 2 * kLongestWorkloadKey));
  redact(shown);
  value = std::string_view(shown).substr(label.size());
  std::string name;
  for (const char c : cut_text(value, is_workload ? kLongestWorkloadKey : kLongestKey)) {
    const bool is_kept = c == '.' || c == '-' || (c == '/' && is_workload);
    name += ascii::is_alnum(c) || ascii::is_beyond(c) || is_kept ? c : '_';
  }
  return name;
}

}  // namespace

Router::Router(std::string name, Policy shared) : policy(std::move(shared)), name_(std::move(name)) {
  detectors_.push_back(std::make_unique<Detector>(name_, policy));
}

void Router::observe(std::span<const Record> records, Role role) {
  if (unchecked_bytes_ >= kBytesPerMemoryCheck * (1 + detectors_.size() / 16)) keep_to_memory_limit();
  for (const Record& record : records) unchecked_bytes_ += record.text.size();
  ShapeKey::assign(records, shapes_);
  if (policy.settings.key == StreamKey::none) {
    Detector& detector = detector_of(message_key_);
    for (std::size_t i = 0; i < records.size(); ++i) detector.prefetch(shapes_[i]);
    for (std::size_t i = 0; i < records.size(); ++i) detector.observe(records[i], shapes_[i], role);
    return detector.end_batch();
  }
  for (std::size_t i = 0; i < records.size();) {
    const std::string_view key = key_of(records[i], policy.settings.key);
    Detector& detector = detector_of(key);
    // A key that has found no room asks again with each record.
    const bool is_settled = key.empty() || &detector != detectors_.front().get();
    do {
      if (policy.live || !records[i].time) {
        detector.observe(records[i], shapes_[i], role);
      } else {
        replay(detector, records[i], shapes_[i], role);
      }
      ++i;
    } while (i < records.size() && is_settled && key_of(records[i], policy.settings.key) == key);
    detector.end_batch();
  }
}

// Streams take turns at being told the time, so that a record costs the same however many there are.
void Router::replay(Detector& detector, Record record, const ShapeKey& shape, Role role) {
  const ReplayClock::Step step = replay_clock_.on_record(record);
  if (step.after_gap) {
    for (const auto& each : detectors_) each->interrupt();
  }
  record.arrival = step.arrival;
  detector.observe(record, shape, role);
  if (!step.ticks) return;
  for (std::size_t i = 0; i < std::min(kTicksPerReplayStep, detectors_.size()); ++i)
    detectors_[++next_to_tick_ % detectors_.size()]->tick(step.arrival);
  has_no_idle_key_ = has_no_idle_key_ && next_to_tick_ % detectors_.size() >= kTicksPerReplayStep;
}

void Router::set_message_key(std::string_view key) { message_key_ = key; }

void Router::tick(Time now) {
  if (!policy.live && policy.settings.key != StreamKey::none) now = replay_clock_.on_tick(now);
  for (const auto& detector : detectors_) detector->tick(now);
  while (retire_idle(kIdleKey)) {
  }
  has_no_idle_key_ = false;
}

void Router::interrupt() {
  replay_clock_.interrupt();
  for (const auto& detector : detectors_) detector->interrupt();
}

void Router::depart(std::string_view container) {
  if (container.empty()) {
    for (const auto& detector : detectors_) detector->depart();
  } else if (policy.settings.key == StreamKey::container) {
    if (Detector* detector = find(name_ + '/' + normalised(container, StreamKey::container), false))
      detector->depart();
  }
}

Detector& Router::detector_of(std::string_view value) {
  if (value.empty()) return *detectors_.front();
  const std::uint64_t hash = hash_text(value, static_cast<std::uint64_t>(policy.settings.key));
  if (const auto found = by_value_.find(hash); found != by_value_.end()) return *found->second;
  const std::string key = normalised(value, policy.settings.key);
  const auto found = keyed_.find(key);
  if (found == keyed_.end()) {
    if (is_full() && !has_no_idle_key_) has_no_idle_key_ = !retire_idle(kIdleKeyWhenFull);
    if (is_full() || key.empty()) return *detectors_.front();
  }
  if (by_value_.size() >= kMostKeyValues) by_value_.clear();
  return *(by_value_[hash] = found != keyed_.end() ? found->second : &add(key));
}

Detector& Router::add(const std::string& key) {
  detectors_.push_back(std::make_unique<Detector>(name_ + '/' + key, policy));
  detectors_.back()->mute_until(detectors_.front()->incidents().muted_until);
  return *(keyed_[key] = detectors_.back().get());
}

// Forgets the keyed stream that has been idle for longest, if that is at least `idle`.
bool Router::retire_idle(Duration idle) {
  const auto idlest =
      std::ranges::max_element(detectors_.begin() + 1, detectors_.end(), {}, &Detector::idle_for);
  if (idlest == detectors_.end() || (*idlest)->idle_for() < idle) return false;
  keyed_.erase((*idlest)->name().substr(name_.size() + 1));
  by_value_.clear();
  if ((*idlest)->is_stored()) retired_.push_back(std::move(*idlest));
  detectors_.erase(idlest);
  return true;
}

Detector* Router::find(std::string_view name, bool create) {
  if (name == name_) return detectors_.front().get();
  if (!name.starts_with(name_) || name[name_.size()] != '/') return nullptr;
  const std::string key(name.substr(name_.size() + 1));
  if (const auto found = keyed_.find(key); found != keyed_.end()) return found->second;
  return create ? &add(key) : nullptr;
}

Explanation Router::explain(const Record& record, Detector& named) {
  const std::string key = normalised(key_of(record, policy.settings.key), policy.settings.key);
  if (const auto found = keyed_.find(key); found != keyed_.end()) return found->second->explain(record);
  Detector& parent = *detectors_.front();
  if (key.empty()) return named.explain(record);
  if (is_full()) return parent.explain(record);
  Detector unborn(name_ + '/' + key, policy);
  unborn.mute_until(parent.incidents().muted_until);
  unborn.incidents().set_wall_time(record.arrival);
  return unborn.explain(record);
}

bool Router::would_alert(const Record& record) {
  if (policy.settings.key != StreamKey::none) return explain(record, *detectors_.front()).anomalous;
  ShapeKey::assign({&record, 1}, shapes_);
  return detectors_.front()->would_alert(record, shapes_.front());
}

std::size_t Router::memory_bytes() const {
  std::size_t bytes = by_value_.bucket_count() * sizeof(*by_value_.begin());
  for (const auto& detector : detectors_) bytes += detector->memory_bytes();
  return bytes;
}

void Router::limit_memory(std::size_t bytes) {
  memory_limit_ = bytes;
  keep_to_memory_limit();
}

void Router::keep_to_memory_limit() {
  unchecked_bytes_ = 0;
  is_over_memory_ = false;
  while (!is_over_memory_ && memory_limit_ != SIZE_MAX && memory_bytes() > memory_limit_)
    is_over_memory_ = !(*std::ranges::max_element(detectors_, {}, &Detector::memory_bytes))->shrink();
}

void Router::save(StateWriter& writer) {
  // These go first, since a stream of the same name may have begun again.
  for (const auto& detector : std::exchange(retired_, {})) detector->erase(writer);
  for (const auto& detector : detectors_) detector->save(writer);
}

}  // namespace oddline
