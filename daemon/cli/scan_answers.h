#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "pipeline/incidents/episodes.h"
#include "pipeline/pipeline.h"

namespace oddline {

// What people have told a daemon, for a replay of its logs. Marks hold throughout, as the configuration does,
// and mutes for as long as they did.
class ScanAnswers {
 public:
  using Pipelines = std::map<std::string, std::unique_ptr<Pipeline>>;

  // Before any input: gives the pipelines their marks and `episodes` the deploys. It reads a temporary copy
  // of the state, so a daemon may be running on that. Throws a message for the user.
  void load(const std::string& state_dir, const Pipelines& pipelines, Episodes& episodes);

  // Starts and ends the mutes of findings and lines. Each pipeline may call it from a thread of its own.
  void pass_time(Pipeline& pipeline, Time now);
  // Whether the daemon kept an incident of that stream and time to itself, because the stream was muted.
  bool was_muted(const Incident& incident) const;

  // How many of each were loaded, in words. Empty if there are none.
  const std::string& summary() const { return summary_; }

 private:
  struct Mute {
    std::string stream;
    Mark mark;
    bool has_begun = false;
  };

  std::map<const Pipeline*, std::vector<Mute>> mutes_;
  std::multimap<std::string, std::pair<Time, Time>> muted_;  // By stream: from when until when.
  std::string summary_;
};

}  // namespace oddline
