#pragma once

#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/incidents/deploy.h"
#include "pipeline/incidents/gated_mutex.h"
#include "pipeline/incidents/headline.h"
#include "pipeline/incidents/incident.h"

namespace oddline {

// Joins the incidents of any number of streams into episodes, one for each event. Every stream of a process
// shares one. It stores nothing itself: each open incident keeps its episode, and brings it back when loaded.
//
// Times are Moment::common. Thread-safe, and no call waits for another stream's input.
class Episodes {
 public:
  // A different failure this long after the last one that was new is another event.
  static constexpr Duration kLull = std::chrono::seconds(100);
  // The least time without a sign of trouble that counts as a recovery.
  static constexpr Duration kRecovery = std::chrono::seconds(45);

  // See GatedMutex. Set it before any stream runs.
  void set_gate(std::function<void()> gate) { mutex_.gate = std::move(gate); }

  // A finding above `info` has joined the incident. Gives that an episode, if it has none.
  void add(Incident& incident, const Finding& finding, Time now, bool is_teething);
  // The same for an open incident that was loaded, and whose newest finding came at `joined`.
  void restore(const Incident& incident, Time joined, bool is_teething);
  // The incident is no longer this process's.
  void forget(const Incident& incident);

  // The incident last held at `active`. It is recurring if it held often enough for its end to show.
  void follow(const Incident& incident, Time active, bool is_recurring);
  // Whether the incident's episode had recurring trouble, and all of that has ended.
  bool has_recovered(const Incident& incident, Time now);

  // Brings the incident's episode up to date, and notes it if the incident has resolved. With `is_news`, the
  // incident is about to be sent, and gets what it has added since it last was.
  void describe(Incident& incident, bool is_news);

  // The episodes that follow a deploy name it. It replaces one of the same time and stream. Beyond a limit,
  // the oldest is dropped and returned.
  std::optional<Deploy> add_deploy(const Deploy& deploy);
  std::vector<Deploy> deploys();  // Oldest first.

 private:
  struct Member {
    std::string id;
    std::string stream;
    Time active;
    bool recurring = false;
    bool resolved = false;
    std::string news;
  };

  struct Open {
    Episode summary;
    std::vector<Member> members;
    std::vector<Symptom> symptoms;
    Time last_join;
    bool teething = false;
  };

  Open* find(const Incident& incident);
  Open* joinable(const Symptom& symptom, bool is_teething);
  static bool is_related(const Open& episode, const Symptom& symptom);
  static Member& member_of(Open& episode, const Incident& incident);
  static void note(Open& episode, const Incident& incident, Symptom symptom);
  void end(Open& episode, const Incident& incident);
  void retell(Open& episode) const;
  void reword(Open& episode, const Incident& incident) const;

  GatedMutex mutex_;
  std::list<Open> open_;  // Both are oldest first.
  std::vector<Deploy> deploys_;
};

}  // namespace oddline
