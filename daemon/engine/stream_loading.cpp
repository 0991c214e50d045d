#include "daemon/engine/stream_loading.h"

#include <algorithm>
#include <map>
#include <set>

#include "daemon/sources/file/fingerprint.h"
#include "pipeline/records/container_path.h"
#include "storage/format.h"

namespace oddline {
namespace {

using Names = std::map<std::string, std::string, std::less<>>;

// State formats 1 and 2 have "pods/shop_web_app" for "pods/shop/web/app". Only the paths of the files that
// were being read tell such a name from that of a container with underscores of its own.
Names workload_names(const Store& store, const std::string& name) {
  Names names;
  const std::string prefix = name + '/';
  for (const auto& [origin, position] : store.read_positions(name)) {
    const auto cursor = tail::Cursor::decode(position.cursor);
    const std::string workload = cursor ? container_of_path(cursor->real_path) : "";
    std::string earlier = workload;
    std::ranges::replace(earlier, '/', '_');
    if (earlier != workload) names[prefix + earlier] = prefix + workload;
  }
  // A workload that has come back since has begun anew under its new name, and keeps that state.
  std::set<std::string, std::less<>> stored;
  if (!names.empty())
    store.read_state(name, [&](const StateKey& key, std::string_view) { stored.emplace(key.stream); });
  std::erase_if(names, [&](const auto& pair) { return stored.contains(pair.second); });
  return names;
}

}  // namespace

Changes load_stream(const Store& store, const std::string& name, StreamKey key, Pipeline& pipeline) {
  Changes moves(name);
  const Names renamed = key == StreamKey::container ? workload_names(store, name) : Names();
  store.read_state(name, [&](const StateKey& stored, std::string_view value) {
    StateKey entry = stored;
    if (const auto found = renamed.find(stored.stream); found != renamed.end()) {
      entry.stream = found->second;
      moves.erase(stored);
      moves.put(entry, value);
    }
    try {
      pipeline.load(entry, value);
    } catch (const std::exception& error) {
      throw DamagedState("stream " + name + ": " + error.what());
    }
  });
  return moves;
}

}  // namespace oddline
