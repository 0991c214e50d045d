#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "daemon/sources/source.h"

namespace oddline {

using Lines = std::vector<std::string>;

// Stands in for the engine: it splits lines and keeps positions by the same rules, and nothing else.
class RecordingIntake : public Intake {
 public:
  // What a commit would store.
  struct State {
    Lines live;
    Lines history;
    std::map<std::string, Position> positions;
  };

  std::unique_ptr<Channel> open(std::string origin, std::string key) override;
  std::vector<StoredPosition> stored_positions() const override;
  void forget(const std::string& key) override;
  void set_problem(std::string text) override { problem = std::move(text); }
  void set_partial_problem(std::string text) override { problem = partial_problem = std::move(text); }
  void depart(const std::string& container) override { departed.push_back(container); }
  void count(const char* event, std::uint64_t amount) override { events[event] += amount; }

  // How many more batches there is room for. Waiting channels resume.
  void set_room(std::int64_t batches);

  State state;
  std::string problem;
  std::string partial_problem;  // The last.
  Lines departed;
  std::map<std::string, std::uint64_t> events;
  Lines origins;
  std::size_t backlog_bytes = 0;  // That it has fetched for itself.
  std::vector<std::function<void(bool)>> unanswered;
  std::function<void()> after_change = [] {};

 private:
  class Recorder;

  std::int64_t room_ = INT64_MAX;
  std::map<Recorder*, std::function<void()>> waiting_;
};

}  // namespace oddline
