#pragma once

#include <list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pipeline/incidents/backlogs.h"
#include "pipeline/incidents/blame.h"
#include "pipeline/incidents/deploy.h"
#include "pipeline/incidents/known_failures.h"
#include "pipeline/incidents/symptom.h"

namespace oddline {

// Joins the incidents of any number of streams into episodes, one for each event, and decides which are
// pages. Every stream of a process shares one. It stores nothing itself: each open incident keeps its episode
// and its symptoms, and brings them back when loaded.
//
// Times are Moment::common. Thread-safe, and no call waits for another stream's input.
class Episodes {
 public:
  // See GatedMutex. Set it before any stream runs.
  void set_gate(const std::function<void()>& gate) {
    mutex_.gate = directory.mutex_.gate = known_failures.mutex_.gate = gate;
  }

  // The id of the newest episode that the symptom belongs to, or an empty string.
  std::string episode_for(const Symptom& symptom);
  // Whether trouble that is on its way to a page began at about that time, and goes on.
  bool has_trouble_since(Time began, Time now);

  // Takes the incident's symptoms as they are now, and gives it an episode if it has none. Returns whether
  // they have just made that a page.
  bool update(Incident& incident, std::span<const Symptom> symptoms);
  // The same for an open incident that was loaded. Its symptoms are no news.
  void restore(const Incident& incident, std::span<const Symptom> symptoms);
  // A symptom of the incident has turned out to be part of something else.
  void withdraw(const Incident& incident, const Symptom& symptom);
  // The incident is no longer this process's.
  void forget(const Incident& incident);

  // Whether the incident's episode had trouble that lasted, and all of it has recovered.
  bool has_recovered(const Incident& incident, Time now);

  // Brings the incident's episode up to date. With `is_news`, the incident is about to be sent, and gets what
  // it has added since it last was.
  void describe(Incident& incident, bool is_news);
  // The same for an incident that has resolved.
  void end(Incident& incident, Ending ending);

  // The episodes that follow a deploy name it. It replaces one of the same time and stream. Beyond a limit,
  // the oldest is dropped and returned.
  std::optional<Deploy> add_deploy(const Deploy& deploy);
  void remove_deploy(const Deploy& deploy);
  std::vector<Deploy> deploys();  // Oldest first.

  // What else the streams know of each other.
  Directory directory;
  KnownFailures known_failures;
  Backlogs backlogs;

 private:
  struct Member {
    std::string id;
    std::string stream;
    bool resolved = false;
    std::string news;
  };

  struct Open {
    Episode summary;
    std::vector<Member> members;
    std::vector<Symptom> symptoms;
    bool cause_is_lost = false;  // It was restored without the incident that its headline tells of.
  };

  Open* find(const Incident& incident);
  Open* joinable(const Symptom& symptom);
  static Member& member_of(Open& episode, const Incident& incident);
  static bool note(Open& episode, const Symptom& symptom);
  void leave(Open& episode, const Incident& incident);
  void retell(Open& episode) const;
  std::string deploy_before(const Open& episode) const;

  GatedMutex mutex_;
  std::list<Open> open_;  // Both are oldest first.
  std::vector<Deploy> deploys_;
};

}  // namespace oddline
