#pragma once

#include <map>
#include <string>
#include <vector>

#include "config/values.h"
#include "daemon/sinks/sink.h"

namespace oddline {

// What one receiver has heard of an open episode, or if it is a program, of an open incident.
struct Told {
  // The numbers are stored.
  enum class How : std::uint8_t {
    perhaps,  // A delivery was begun, which may have arrived.
    in_digest,
    singly,
  };

  How how = How::perhaps;
  Time first;                      // By the wall clock.
  std::string host = host_name();  // This machine's name then. The receiver may know the episode by it.
  bool movable = false;            // It began in a partition's stream, which may pass to another machine.
  std::string title;               // Of the first message.
  Severity severity = Severity::info;
  std::vector<std::string> causes;  // The best last.
  std::string storm;  // The id of the digest that stands for it. A digest's own entry has its own id here.

  bool operator==(const Told&) const = default;
  void fields(auto& field) {
    field(1, how);
    field(2, first);
    field(3, host);
    field(4, movable);
    field(5, title);
    field(6, severity);
    field(7, causes);
    field(8, storm);
  }
};

// For a receiver that is about to hear of this incident.
Told first_told(const Incident& incident, Time now);

// All that one receiver has heard of, kept over restarts, so that whoever got the page gets the end.
class Ledger {
 public:
  // The outbox must outlive it.
  Ledger(Outbox& outbox, std::string queue) : outbox_(outbox), queue_(std::move(queue)) {}

  // Valid until the next change. The first call reads the notes: until then, another may still write them.
  const Told* find(const std::string& id);
  void put(const std::string& id, Told told);  // Past a limit, the oldest is forgotten.
  void erase(const std::string& id);
  // The id of a digest all of whose episodes have ended, or an empty one.
  std::string finished_storm();

 private:
  void load();

  Outbox& outbox_;
  const std::string queue_;
  bool loaded_ = false;
  std::map<std::string, Told> entries_;
};

}  // namespace oddline
