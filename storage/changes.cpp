#include "storage/changes.h"

#include <array>

#include "storage/format.h"

namespace oddline {
namespace {

std::string state_key(const StateKey& key) {
  const std::string_view configured = configured_stream(key.stream);
  return Encoder(KeySpace::state)
      .text(configured)
      .text(key.stream.substr(configured.size()))
      .byte(static_cast<std::uint8_t>(key.table))
      .number(key.id)
      .take();
}

std::string position_key(std::string_view stream, const OriginKey& key) {
  return Encoder(KeySpace::position).text(stream).text(key.first).rest(key.second).take();
}

std::string deploy_key(const Deploy& deploy) {
  return Encoder(KeySpace::deploy).time(deploy.time).rest(deploy.stream).take();
}

std::array<std::string, 2> prefixes_of(std::string_view stream) {
  return {Encoder(KeySpace::state).text(stream).take(), Encoder(KeySpace::position).text(stream).take()};
}

}  // namespace

void Changes::put(const StateKey& key, std::string_view value) {
  writes_.push_back({state_key(key), std::string(value)});
}

void Changes::erase(const StateKey& key) { writes_.push_back({state_key(key)}); }

void Changes::put_position(const OriginKey& key, const SavedPosition& position) {
  Encoder value;
  value.text(position.cursor).number(position.offset).byte(position.history ? 1 : 0).rest(position.reader);
  writes_.push_back({position_key(stream_, key), value.take()});
}

void Changes::erase_position(const OriginKey& key) { writes_.push_back({position_key(stream_, key)}); }

void Changes::put_deploy(const Deploy& deploy) { writes_.push_back({deploy_key(deploy), deploy.name}); }

void Changes::erase_deploy(const Deploy& deploy) { writes_.push_back({deploy_key(deploy)}); }

void Changes::copy(Write write) {
  const auto [state, positions] = prefixes_of(stream_);
  if (!write.key.starts_with(state) && !write.key.starts_with(positions)) {
    throw DamagedState("an entry does not belong to stream " + stream_);
  }
  writes_.push_back(std::move(write));
}

void read_state(const Database& database, std::string_view stream, const StateVisitor& visit) {
  const std::string prefix = Encoder(KeySpace::state).text(stream).take();
  std::string name;
  database.scan(prefix, [&](std::string_view key, std::string_view value) {
    Decoder in(key.substr(prefix.size()));
    name.assign(stream).append(in.text());
    visit({.stream = name, .table = static_cast<Table>(in.byte()), .id = in.number()}, value);
    return true;
  });
}

std::map<OriginKey, SavedPosition> read_positions(const Database& database, std::string_view stream) {
  const std::string prefix = Encoder(KeySpace::position).text(stream).take();
  std::map<OriginKey, SavedPosition> positions;
  database.scan(prefix, [&](std::string_view key, std::string_view value) {
    Decoder name(key.substr(prefix.size()));
    positions[OriginKey{name.text(), name.rest()}] = *position_in(key, value);
    return true;
  });
  return positions;
}

Writes read_writes(const Database& database, std::string_view stream) {
  Writes writes;
  for (const std::string& prefix : prefixes_of(stream)) {
    database.scan(prefix, [&](std::string_view key, std::string_view value) {
      writes.push_back({std::string(key), std::string(value)});
      return true;
    });
  }
  return writes;
}

std::optional<SavedPosition> position_in(std::string_view key, std::string_view value) {
  if (!key.starts_with(static_cast<char>(KeySpace::position))) return std::nullopt;
  Decoder in(value);
  return SavedPosition{.cursor = std::string(in.text()),
                       .offset = in.number(),
                       .history = in.byte() != 0,
                       .reader = std::string(in.rest())};
}

bool is_often_rewritten(std::string_view key) {
  constexpr std::size_t kTableAndId = 9;
  if (key.size() <= kTableAndId || !key.starts_with(static_cast<char>(KeySpace::state))) return false;
  const auto table = static_cast<Table>(key[key.size() - kTableAndId]);
  return table == Table::summary || table == Table::pattern_counts || table == Table::series;
}

std::set<std::string> streams_with_positions(const Database& database) {
  std::set<std::string> streams;
  database.scan(Encoder(KeySpace::position).take(), [&](std::string_view key, std::string_view) {
    streams.emplace(Decoder(key.substr(1)).text());
    return true;
  });
  return streams;
}

std::vector<Deploy> read_deploys(const Database& database) {
  std::vector<Deploy> deploys;
  database.scan(Encoder(KeySpace::deploy).take(), [&](std::string_view key, std::string_view name) {
    Decoder in(key.substr(1));
    deploys.push_back({.time = in.time(), .name = std::string(name), .stream = std::string(in.rest())});
    return true;
  });
  return deploys;
}

}  // namespace oddline
