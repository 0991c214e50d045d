#include "pipeline/model/slots.h"

#include <span>

#include "pipeline/model/ranking.h"
#include "pipeline/state/codec.h"

namespace oddline {
namespace {

// More than most sets of states or verbs have members, and more than a message has reasons.
constexpr int kFillersToOpen = 10;
constexpr int kFillersToOpenPhrase = 40;

std::uint64_t hash_at(const auto& tokens, std::size_t i) { return i < tokens.size() ? tokens[i].hash : 1; }

// This entry exists once any phrase after the word is open, so that other words cost a single look-up.
std::uint64_t phrases_after(const BareToken& word) { return hash_pair(2, word.hash); }

std::uint64_t phrase_between(const auto& tokens, std::size_t begin, std::size_t end) {
  return hash_pair(phrases_after(tokens[begin - 1]), hash_at(tokens, end));
}

}  // namespace

void Slots::mask_phrase_at(auto& tokens, std::size_t begin) const {
  if (!slots_.contains(phrases_after(tokens[begin - 1]))) return;
  for (std::size_t end = begin + 1; end <= std::min(tokens.size(), begin + kLongestPhrase); ++end) {
    if (tokens[end - 1].is_header()) return;
    if (fillers(phrase_between(tokens, begin, end)) < kFillersToOpenPhrase) continue;
    for (auto& token : std::span(tokens).subspan(begin, end - begin)) {
      if (token.failure) {
        token.kind = Token::Kind::minor;
      } else {
        token = {};
      }
    }
    return;
  }
}

template <class AnyToken>
void Slots::mask(std::vector<AnyToken>& tokens, std::vector<std::uint64_t>& slots) const {
  slots.clear();
  for (std::size_t i = 1; may_have_phrases_ && i < tokens.size(); ++i) {
    if (tokens[i - 1].kind == Token::Kind::word) mask_phrase_at(tokens, i);
  }
  std::uint64_t last_word = 0;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    AnyToken& token = tokens[i];
    const bool after_variable = kept > 0 && tokens[kept - 1].is_variable();
    std::uint64_t slot = 0;
    if (!token.is_variable() && !token.is_header() && !token.failure) {
      slot = hash_pair(last_word + (after_variable ? 1 : 0), hash_at(tokens, i + 1));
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

template void Slots::mask(std::vector<Token>&, std::vector<std::uint64_t>&) const;
template void Slots::mask(std::vector<BareToken>&, std::vector<std::uint64_t>&) const;

int Slots::fillers(std::uint64_t slot) const {
  const auto found = slots_.find(slot);
  return found == slots_.end() ? 0 : found->second.fillers;
}

int Slots::count(std::uint64_t slot) {
  Slot& entry = slots_[slot];
  changes_.note_change(slot, entry.saved);
  return entry.fillers = std::min(entry.fillers + 1, kFillersToOpenPhrase + 1);
}

bool Slots::add_filler(std::uint64_t slot) { return count(slot) == kFillersToOpen; }

bool Slots::add_phrase_filler(const std::vector<Token>& tokens, std::size_t begin, std::size_t end) {
  if (count(phrase_between(tokens, begin, end)) != kFillersToOpenPhrase) return false;
  may_have_phrases_ = true;
  // As full as an open phrase, so that trim() keeps it as long.
  while (count(phrases_after(tokens[begin - 1])) < kFillersToOpenPhrase) {
  }
  return true;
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
  may_have_phrases_ = may_have_phrases_ || entry.fillers >= kFillersToOpenPhrase;
}

}  // namespace oddline
