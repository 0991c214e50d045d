#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <vector>

#include "pipeline/clock/replay_clock.h"
#include "pipeline/detector/detector.h"

namespace oddline {

// Sends each record of a pipeline to the detector of its key, and keeps those within their limits.
class Router {
 public:
  using Detectors = std::vector<std::unique_ptr<Detector>>;

  Router(std::string name, Policy shared);

  void observe(std::span<const Record> records, Role role);
  void set_message_key(std::string_view key);
  void tick(Time now);
  void interrupt();
  void depart(std::string_view container);

  // A record that has no key is taken to come to `named`, which is one of its streams.
  Explanation explain(const Record& record, Detector& named);
  bool would_alert(const Record& record);
  // By its stream's name. With `create`, null only for the name of another pipeline's stream.
  Detector* find(std::string_view name, bool create);

  std::size_t memory_bytes() const;
  void limit_memory(std::size_t bytes);
  void save(StateWriter& writer);

  // The configured stream's comes first.
  const Detectors& detectors() const { return detectors_; }

  Policy policy;

 private:
  void replay(Detector& detector, Record record, const ShapeKey& shape, Role role);
  Detector& detector_of(std::string_view value);
  Detector& add(const std::string& key);
  bool retire_idle(Duration idle);
  void keep_to_memory_limit();
  // Whether a new key's records must go to the configured stream.
  bool is_full() const { return keyed_.size() >= policy.settings.max_streams || is_over_memory_; }

  std::string name_;
  Detectors detectors_;
  Detectors retired_;  // Until their stored entries are erased.
  boost::unordered_flat_map<std::string, Detector*, TextHash> keyed_;
  boost::unordered_flat_map<std::uint64_t, Detector*, AlreadyHashed> by_value_;  // A shortcut to `keyed_`.
  std::string message_key_;
  ReplayClock replay_clock_;
  std::size_t next_to_tick_ = 0;
  std::size_t memory_limit_ = SIZE_MAX;
  std::size_t unchecked_bytes_ = 0;  // Of records, since the memory limit was last checked.
  bool is_over_memory_ = false;      // Though its streams have given up all that they can.
  bool has_no_idle_key_ = false;     // As of the last tick.
  std::array<ShapeKey, RecordConsumer::kMostAtOnce> shapes_;
};

}  // namespace oddline
