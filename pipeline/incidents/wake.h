#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

#include "pipeline/incidents/kinds.h"

// The decision to wake a person. Watches say what they found and how large it is, and only this picks a
// severity.
namespace oddline {

// What a finding tells of, from the least to the gravest. The numbers are stored.
enum class Harm : std::uint8_t {
  none,      // A curiosity, an outsider's doing, or a failure at its usual size.
  minor,     // A change that is worth a look, however long it lasts.
  internal,  // Something of ours failed, or is clearly worse than usual.
  users,     // What users get is clearly worse than usual.
  outage,    // One line says that function or data is lost.
  wanted,    // A rule, a mark or the user's own model asks for it.
};

// What a finding weighs in the decision.
struct Sign {
  Harm harm = Harm::none;
  double excess = 0;  // Its size, as a multiple of the bar that its own past has set.

  bool operator==(const Sign&) const = default;
  void fields(auto& field) {
    field(1, harm);
    field(2, excess);
  }
};

// The excess at which one sign pages by itself.
inline constexpr double kUsersExcessToPage = 1.5;
inline constexpr double kInternalExcessToPage = 3;
// Two signs that agree page once each has this pressure.
inline constexpr double kPressureToAgree = 0.4;

// How far a sign is on its way to a page, which it reaches at 1.
inline double pressure_of(Sign sign) {
  if (sign.harm >= Harm::outage) return std::max(1.0, sign.excess);
  if (sign.harm < Harm::internal) return 0;
  return sign.excess / (sign.harm == Harm::users ? kUsersExcessToPage : kInternalExcessToPage);
}

// What a sign is worth alone.
inline Severity severity_of(Sign sign) {
  if (pressure_of(sign) >= 1) return Severity::critical;
  return sign.harm == Harm::none ? Severity::info : Severity::warning;
}

struct Waking {
  Severity severity = Severity::info;
  std::string why;  // A sentence.
};

struct Symptom;

// Whether the symptoms of one episode are a page, a ticket or neither.
Waking decide_to_wake(std::span<const Symptom> symptoms);

}  // namespace oddline
