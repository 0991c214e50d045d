#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pipeline/incidents/deploy.h"
#include "pipeline/incidents/incident.h"
#include "pipeline/state/state_entry.h"
#include "storage/database.h"

namespace oddline {

// The stream that a keyed stream such as "app/cron" is split from. A configured stream's name is returned as
// is.
inline std::string_view configured_stream(std::string_view stream) {
  return stream.substr(0, stream.find('/'));
}

// One resumable origin within a configured stream: its source's name, and its key in that source.
using OriginKey = std::pair<std::string, std::string>;

// All that is needed to carry on reading an origin.
struct SavedPosition {
  std::string cursor;
  std::uint64_t offset = 0;
  bool history = false;  // Whether what the reader holds is history.
  std::string reader;    // From Reader::save().

  bool operator==(const SavedPosition&) const = default;
};

struct RoutedEvent {
  IncidentEvent event;
  std::vector<std::string> queues;  // The outbox queues that get it; none if it is only stored.
};

// An event on its way into a commit.
struct EncodedEvent {
  const RoutedEvent& routed;
  bool is_as_stored = false;  // Its findings are those that the commit leaves in the incident table.
  std::string incident;       // Empty if nothing needs all of it.
};

// What one configured stream adds to a commit.
class Changes : public StateWriter {
 public:
  explicit Changes(std::string stream) : stream_(std::move(stream)) {}

  void put(const StateKey& key, std::string_view value) override;
  void erase(const StateKey& key) override;
  void put_position(const OriginKey& key, const SavedPosition& position);
  void erase_position(const OriginKey& key);
  // These two belong to no stream.
  void put_deploy(const Deploy& deploy);
  void erase_deploy(const Deploy& deploy);

  // Takes a write that another Changes of this stream has made. Throws DamagedState if its key is not one.
  void copy(Write write);

  bool empty() const { return writes_.empty() && events.empty() && withdrawn.empty(); }
  const Writes& writes() const { return writes_; }

  std::vector<RoutedEvent> events;
  std::vector<std::string> withdrawn;  // Ids of incidents to forget, since another machine carries them on.

 private:
  std::string stream_;
  Writes writes_;
};

// The inverses: what committed Changes have left for one configured stream and its keyed streams.
using StateVisitor = std::function<void(const StateKey& key, std::string_view value)>;
void read_state(const Database& database, std::string_view stream, const StateVisitor& visit);
std::map<OriginKey, SavedPosition> read_positions(const Database& database, std::string_view stream);
// Both of those, as the writes that would make them again.
Writes read_writes(const Database& database, std::string_view stream);
// The position that a write stores, if it stores one.
std::optional<SavedPosition> position_in(std::string_view key, std::string_view value);
// Whether the key is of a table whose entries change with nearly every record that they count.
bool is_often_rewritten(std::string_view key);
std::set<std::string> streams_with_positions(const Database& database);
std::vector<Deploy> read_deploys(const Database& database);

}  // namespace oddline
