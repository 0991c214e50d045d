#include "daemon/sources/journal/entry.h"

#include <algorithm>
#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <optional>

#include "daemon/sources/batch.h"
#include "daemon/sources/file/names.h"

namespace oddline {
namespace {

constexpr std::string_view kCoreDumpMessage = "fc2e22bc6ee647b6b90729ab34a250b1";

// Instances and transient scopes come and go, so each kind shares a stream: sshd@7.service becomes
// sshd@.service, and session-12.scope becomes session.scope.
std::string kind_of_unit(const std::string& unit) {
  const std::size_t dot = unit.rfind('.');
  if (const std::size_t at = unit.find('@'); at < dot && dot != std::string::npos) {
    return unit.substr(0, at + 1) + unit.substr(dot);
  }
  return unit.ends_with(".scope") ? unit.substr(0, std::min(unit.find('-'), dot)) + ".scope" : unit;
}

bool is_among(const std::string& unit, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return tail::name_matches(pattern, unit) || tail::name_matches(pattern + ".service", unit);
  });
}

// The unit that systemd, its core dump handler or another service of root's is speaking of, by the rules of
// `journalctl -u`. Any program can set these fields, so they count only from such a writer.
std::string unit_spoken_of(const Journal& journal, const std::string& writer) {
  if (journal.field("_PID") == "1") return journal.field("UNIT");
  // The handler takes on the user of the program that crashed.
  if (writer.starts_with("systemd-coredump@")) return journal.field("COREDUMP_UNIT");
  if (journal.field("_UID") != "0") return {};
  return journal.field(journal.field("MESSAGE_ID") == kCoreDumpMessage ? "COREDUMP_UNIT"
                                                                       : "OBJECT_SYSTEMD_UNIT");
}

// The unit in whose stream the current entry belongs, or nothing if it is not wanted.
std::optional<std::string> unit_for(const Journal& journal, const std::string& writer,
                                    const JournalConfig& wanted) {
  std::string subject = unit_spoken_of(journal, writer);
  const auto names_subject = [&](const auto& units) { return !subject.empty() && is_among(subject, units); };
  if (is_among(writer, wanted.exclude_units) || names_subject(wanted.exclude_units)) return std::nullopt;
  if (names_subject(wanted.units)) return subject;
  if (wanted.units.empty()) {
    // Mounts, timers and the like are many and have no lines of their own, so they get no streams.
    return subject.ends_with(".service") || subject.ends_with(".scope") ? subject : writer;
  }
  const std::string slice = journal.field("_SYSTEMD_SLICE");
  const auto names_slice = [&](const std::string& pattern) {
    return pattern.ends_with(".slice") && tail::name_matches(pattern, slice);
  };
  if (is_among(writer, wanted.units) || std::ranges::any_of(wanted.units, names_slice)) return writer;
  return std::nullopt;
}

}  // namespace

std::string wanted_entry(const Journal& journal, const JournalConfig& wanted) {
  std::string writer = journal.field("_SYSTEMD_UNIT");
  if (writer.empty() && journal.field("_TRANSPORT") == "kernel") writer = "kernel";
  std::string program = journal.field("SYSLOG_IDENTIFIER");
  if (program.empty()) program = journal.field("_COMM");
  if (program == "oddline" || writer == "oddline.service") return {};  // Alerts would feed themselves.

  const std::optional<std::string> unit = unit_for(journal, writer, wanted);
  if (!unit) return {};
  const std::string message = journal.field("MESSAGE");
  if (without_trailer(message).empty()) return {};

  boost::json::object entry{{"__REALTIME_TIMESTAMP", std::to_string(journal.time())}};
  const auto put = [&](const char* name, std::string_view value) {
    if (!value.empty()) entry[name] = value;
  };
  put("_SYSTEMD_UNIT", kind_of_unit(*unit));
  put("SYSLOG_IDENTIFIER", program);
  for (const char* name : {"PRIORITY", "_HOSTNAME", "CONTAINER_NAME"}) put(name, journal.field(name));
  put("MESSAGE", without_trailer(message));
  return boost::json::serialize(entry);
}

}  // namespace oddline
