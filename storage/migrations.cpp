#include "storage/migrations.h"

#include <spdlog/spdlog.h>

#include <optional>

#include "pipeline/detector/migration.h"
#include "storage/format.h"
#include "storage/incident_table.h"
#include "storage/stored_incident.h"

// Format 1 held an incident as its alert JSON, where later ones hold its encoded members. What a stream has
// learned is converted when it is loaded: see pipeline/detector/migration.h.
namespace oddline {
namespace {

// The counter that names the earlier format for as long as entries of it may remain.
constexpr std::string_view kMigratingFrom = "migrating_from";
constexpr std::size_t kBytesPerCommit = 4 << 20;

// The bytes of a value that precede its incident.
constexpr std::size_t kTableHeader = 9;  // A number and a byte, in both the incident table and the outbox.
constexpr std::size_t kCheckpointHeader = 1;  // The event.

// Nothing if the value has no readable JSON after its header. An encoded incident never starts with "{", so a
// value that is converted already is left alone.
std::optional<std::string> with_incident_encoded(std::string_view value, std::size_t header) {
  if (value.size() <= header || value[header] != '{') return std::nullopt;
  try {
    return std::string(value.substr(0, header)) +
           encode_incident(incident_from_format_1(value.substr(header)));
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void encode_incidents_in(KeySpace space, Database& database) {
  Writes writes;
  std::size_t bytes = 0;
  // A scan sees the database as it stood at its start, so it may commit as it goes.
  database.scan(Encoder(space).take(), [&](std::string_view key, std::string_view value) {
    if (auto converted = with_incident_encoded(value, kTableHeader)) {
      bytes += converted->size();
      writes.push_back({std::string(key), std::move(converted)});
    }
    if (bytes < kBytesPerCommit) return true;
    database.commit({&writes});
    writes.clear();
    bytes = 0;
    return true;
  });
  if (!writes.empty()) database.commit({&writes});
}

}  // namespace

void migrate(Database& database) {
  if (const std::uint64_t format = database.counter("format"); format < kStorageFormat) {
    // A conversion that an earlier release began may be unfinished.
    const std::uint64_t unfinished = database.counter(kMigratingFrom);
    const Writes begin{Database::set_counter("format", kStorageFormat),
                       Database::set_counter(kMigratingFrom, unfinished != 0 ? unfinished : format)};
    database.commit({&begin});
  }
  const std::uint64_t from = database.counter(kMigratingFrom);
  if (from == 0) return;
  spdlog::info("converting the state from format {} to format {}", from, kStorageFormat);
  if (from == 1) {
    encode_incidents_in(KeySpace::incident, database);
    encode_incidents_in(KeySpace::outbox, database);
  }
  IncidentTable::summarise_again(database);
  const Writes end{Database::set_counter(kMigratingFrom, 0)};
  database.commit({&end});
}

void migrate_checkpoint_entry(std::uint64_t format, std::string_view key, std::string& value) {
  if (format != 1 || !key.starts_with(static_cast<char>(KeySpace::outbox))) return;
  if (auto converted = with_incident_encoded(value, kCheckpointHeader)) value = *std::move(converted);
}

}  // namespace oddline
