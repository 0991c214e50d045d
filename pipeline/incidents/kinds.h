#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace oddline {

// The numbers of both enums are stored.
enum class Kind : std::uint8_t { unusual, surge, silence, drop, value, session };

enum class Severity : std::uint8_t {
  info,      // For the digest.
  warning,   // A ticket: look today.
  critical,  // A page: get up.
};

// Why trouble is no longer reported. The numbers are stored.
enum class Ending : std::uint8_t {
  recovered,
  no_longer_watched,  // It may still go on, but it has become the usual level, or its input has ended.
  dismissed,          // A person has marked or muted it.
};

struct KindRow {
  Kind kind;
  std::string_view name;     // In JSON, labels, the configuration and on the command line.
  std::string_view heading;  // Before "in <stream>".
  double depth;              // How well such a finding can explain the others of its episode,
  double depth_for_users;    // and if users feel it. Their errors and delays have a cause further in.
};

// The one list of kinds, in the order of the enum.
inline constexpr std::array kKinds = {
    KindRow{Kind::unusual, "unusual", "Unusual line", 3, 3},
    KindRow{Kind::surge, "surge", "Surge", 1, 0.75},
    KindRow{Kind::silence, "silence", "Silence", 2, 2},
    KindRow{Kind::drop, "drop", "Drop", 0.5, 0.5},
    KindRow{Kind::value, "value", "Unusual value", 1, 0.75},
    KindRow{Kind::session, "session", "Broken sessions", 1.5, 1.5},
};

constexpr const KindRow& row_of(Kind kind) { return kKinds.at(static_cast<std::size_t>(kind)); }
constexpr std::string_view name_of(Kind kind) { return row_of(kind).name; }

// These lists are in the order of their enum.
inline std::vector<std::string_view> kind_names() {
  std::vector<std::string_view> names;
  names.reserve(kKinds.size());
  for (const KindRow& row : kKinds) names.push_back(row.name);
  return names;
}
inline std::vector<std::string_view> severity_names() { return {"info", "warning", "critical"}; }

inline std::vector<std::string_view> ending_names() {
  return {"recovered", "no_longer_watched", "dismissed"};
}

inline std::string_view name_of(Ending ending) { return ending_names().at(static_cast<std::size_t>(ending)); }
inline std::string_view name_of(Severity severity) {
  return severity_names().at(static_cast<std::size_t>(severity));
}

}  // namespace oddline
