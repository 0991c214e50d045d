#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pipeline/incidents/incident.h"

// What is kept of a harmful finding to compare it with others, and when two belong to one event.
namespace oddline {

// Trouble goes on while its last sign is this recent.
inline constexpr Duration kGoingOn = std::chrono::seconds(30);
// What begins this soon after an event that goes on is taken for its effect, with no other evidence.
inline constexpr Duration kAftermath = std::chrono::minutes(2);
// It has recovered when it has been away this long. A shorter pause does not split an outage.
inline constexpr Duration kRecovery = std::chrono::seconds(90);

// Trouble that has lasted long must stay away longer, or it would page again after each lull.
inline Duration recovery_after(Duration lasted) {
  return std::clamp<Duration>(lasted / 4, kRecovery, std::chrono::minutes(5));
}

struct Symptom {
  std::string stream;
  std::string component;     // Empty for a finding about the whole stream.
  std::uint64_t source = 0;  // A hash of its host, origin and program.
  std::uint64_t subject = 0;
  std::uint64_t pattern = 0;
  Kind kind = Kind::unusual;
  Sign sign;
  std::string title;
  Time began;  // These two are Moment::common.
  Time active;
  std::optional<Ending> ending;      // Set once its watch has said that it is over.
  double depth = 0;                  // How well it can explain other symptoms.
  std::vector<std::string> blamed;   // The addresses and hosts that it names, the likeliest culprit first.
  std::vector<std::uint64_t> names;  // Hashes of its ids, addresses and uncommon words, sorted.

  bool is_line() const { return kind == Kind::unusual; }
  bool is_pressing() const { return pressure_of(sign) >= kPressureToAgree; }
  Duration recovery() const { return recovery_after(active - began); }
  bool is_same_as(const Symptom& other) const { return subject == other.subject && stream == other.stream; }

  void fields(auto& field) {
    field(1, stream);
    field(2, source);
    field(3, subject);
    field(4, pattern);
    field(5, kind);
    field(6, sign);
    field(7, title);
    field(8, began);
    field(9, active);
    field(10, ending);
    field(11, depth);
    field(12, blamed);
    field(13, names);
    field(14, component);
  }
};

// `now` is when the finding was raised.
Symptom symptom_of(const Finding& finding, const std::string& stream, Time now);

// Whether one instance of one component wrote both. A rate or value may be of all instances, or of the whole
// stream, and so of any.
bool have_one_source(const Symptom& first, const Symptom& second);

// When the event began in earnest: a lone failure before that does not count. There must be a symptom.
Time onset_of(std::span<const Symptom> event);

// Whether there is evidence that the symptom is part of the event: a common start, or something that they
// share while the event goes on. Streams group their findings by this, and episodes their incidents.
bool belongs_to(const Symptom& symptom, std::span<const Symptom> event);

}  // namespace oddline
