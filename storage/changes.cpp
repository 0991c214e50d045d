#include "storage/changes.h"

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
    Decoder in(value);
    positions[OriginKey{name.text(), name.rest()}] = {.cursor = std::string(in.text()),
                                                      .offset = in.number(),
                                                      .history = in.byte() != 0,
                                                      .reader = std::string(in.rest())};
    return true;
  });
  return positions;
}

}  // namespace oddline
