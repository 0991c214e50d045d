#include "pipeline/model/slots.h"

#include "pipeline/model/ranking.h"
#include "pipeline/state/codec.h"

namespace oddline {
namespace {

// More than most sets of states or verbs have members.
constexpr int kFillersToOpen = 10;

}  // namespace

void Slots::mask(std::vector<Token>& tokens, std::vector<std::uint64_t>& slots) const {
  slots.clear();
  std::uint64_t last_word = 0;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    Token& token = tokens[i];
    const bool after_variable = kept > 0 && tokens[kept - 1].is_variable();
    std::uint64_t slot = 0;
    if (!token.is_variable() && !token.is_header() && !token.failure) {
      const std::uint64_t next = i + 1 < tokens.size() ? tokens[i + 1].hash : 1;
      slot = hash_pair(last_word + (after_variable ? 1 : 0), next);
      if (fillers(slot) >= kFillersToOpen) token = {};
    }
    if (token.is_variable() && after_variable) continue;
    if (!token.is_variable()) last_word = token.hash;
    slots.push_back(token.is_variable() ? 0 : slot);
    if (kept != i) tokens[kept] = std::move(token);
    ++kept;
  }
  tokens.resize(kept);
}

int Slots::fillers(std::uint64_t slot) const {
  const auto found = slots_.find(slot);
  return found == slots_.end() ? 0 : found->second.fillers;
}

bool Slots::add_filler(std::uint64_t slot) {
  Slot& entry = slots_[slot];
  changes_.note_change(slot, entry.saved);
  return ++entry.fillers == kFillersToOpen;
}

void Slots::trim(std::size_t limit) {
  if (slots_.size() <= limit) return;
  const auto rank = [](std::uint64_t id, const Slot& slot) { return eviction_rank(slot.fillers, {}, id); };
  const EvictionRank cut = eviction_cut(slots_, limit, rank);
  changes_.erase_where(slots_, [&](std::uint64_t id, const Slot& slot) { return rank(id, slot) < cut; });
}

void Slots::save(StreamWriter& writer) {
  changes_.drain(
      slots_, [&](std::uint64_t id) { writer.erase(Table::slot, id); },
      [&](std::uint64_t id, const Slot& slot) { writer.put(Table::slot, id, encode(slot)); });
}

void Slots::load(std::uint64_t slot, std::string_view bytes) {
  Slot& entry = slots_[slot];
  decode(bytes, entry);
  entry.saved.stored = true;
}

}  // namespace oddline
