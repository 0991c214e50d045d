#include "pipeline/incidents/wake.h"

#include <fmt/core.h>

#include "pipeline/incidents/symptom.h"

namespace oddline {
namespace {

double pressure_of(const Symptom& symptom) { return pressure_of(symptom.sign); }

// The surge of a line that is itself a symptom is no second opinion.
bool agrees(const Symptom& first, const Symptom& second) {
  const bool is_independent =
      !have_one_source(first, second) || (first.kind != second.kind && first.pattern != second.pattern);
  return is_independent && pressure_of(second) >= kPressureToAgree &&
         abs(first.active - second.active) < kGoingOn;
}

std::string why_a_page(const Symptom& symptom) {
  const std::string& stream = symptom.stream;
  switch (symptom.sign.harm) {
    case Harm::wanted:
      return "A rule, a mark or your own model asks for this page.";
    case Harm::outage:
      return fmt::format("A line tells of an outage, and {} does not say that all the time.", stream);
    case Harm::users:
      return fmt::format("What users get from {} is clearly worse than usual.", stream);
    default:
      return fmt::format("{} has lasted longer than what {} usually gets over.",
                         symptom.is_line() ? "A failure" : "A change for the worse", stream);
  }
}

std::string why_a_ticket(const Symptom& symptom) {
  if (symptom.sign.harm == Harm::minor)
    return fmt::format("Something in {} has changed, with no sign of an outage.", symptom.stream);
  return fmt::format(
      "Something in {} {}. It becomes a page if it lasts or spreads.", symptom.stream,
      symptom.is_line() ? "failed, for the first time or worse than before" : "is worse than usual");
}

}  // namespace

Waking decide_to_wake(std::span<const Symptom> symptoms) {
  const auto gravest = std::ranges::max_element(symptoms, {}, [](const Symptom& symptom) {
    return std::pair(pressure_of(symptom), symptom.sign.harm);
  });
  if (gravest == symptoms.end() || gravest->sign.harm == Harm::none)
    return {Severity::info, "It tells of no harm, or of a failure at its usual size."};
  if (pressure_of(*gravest) >= 1) return {Severity::critical, why_a_page(*gravest)};
  const auto second =
      std::ranges::find_if(symptoms, [&](const Symptom& other) { return agrees(*gravest, other); });
  if (second == symptoms.end()) return {Severity::warning, why_a_ticket(*gravest)};
  const std::string where =
      gravest->stream + (second->stream == gravest->stream ? "" : " and " + second->stream);
  return {Severity::critical, fmt::format("Two signs of trouble agree, in {}, and both go on.", where)};
}

}  // namespace oddline
