#include "storage/stored_incident.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "pipeline/state/codec.h"
#include "storage/format.h"

namespace oddline {
namespace {

constexpr std::size_t kUsualFindingBytes = 2048;

bool has_known_enums(const auto& item) {
  return static_cast<std::size_t>(item.kind) < kKinds.size() && item.severity <= Severity::critical;
}

struct Head {
  Incident& incident;

  void fields(auto& field) {
    const auto but_findings = [&]<class T>(int number, T& member) {
      if constexpr (!std::is_same_v<T, std::vector<Finding>>) field(number, member);
    };
    incident.fields(but_findings);
  }
};

}  // namespace

std::string encode_incident(const Incident& incident) {
  return encode(incident, kUsualFindingBytes * incident.findings.size());
}

std::string encode_head(const Incident& incident) { return encode(Head{const_cast<Incident&>(incident)}); }

Incident decode_incident(std::string_view stored, std::vector<Finding> findings) {
  Incident incident{.findings = std::move(findings)};
  try {
    decode(stored, incident);
  } catch (const std::exception& error) {
    throw DamagedState(std::string("its bytes are no incident: ") + error.what());
  }
  if (incident.findings.empty()) throw DamagedState("it has no finding");
  if (!has_known_enums(incident) || !std::ranges::all_of(incident.findings, has_known_enums<Finding>) ||
      incident.episode.severity > Severity::critical) {
    throw DamagedState("its kind or severity is unknown");
  }
  return incident;
}

std::string encode_alert(IncidentEvent::Type type, std::string_view encoded_incident) {
  return Encoder().byte(static_cast<std::uint8_t>(type)).rest(encoded_incident).take();
}

IncidentEvent decode_alert(std::string_view stored, std::vector<Finding> findings) {
  Decoder in(stored);
  const auto type = static_cast<IncidentEvent::Type>(in.byte());
  if (type > IncidentEvent::Type::resolved) throw DamagedState("its event is unknown");
  return {.type = type, .incident = decode_incident(in.rest(), std::move(findings))};
}

void Unreadable::note(const std::string& entry, const std::exception& why) {
  const std::lock_guard lock(mutex_);
  if (entries_.insert(entry).second)
    spdlog::error("{} cannot be read, and is skipped: {}", entry, why.what());
}

std::size_t Unreadable::count() const {
  const std::lock_guard lock(mutex_);
  return entries_.size();
}

}  // namespace oddline
