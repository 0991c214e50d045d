#include "pipeline/model/shape_cache.h"

namespace oddline {
namespace {

constexpr std::size_t kMostShapes = 50'000;

}  // namespace

Pattern* ShapeCache::find(const ShapeKey& key) {
  auto found = entries_.find(key.hash);
  if (found != entries_.end() && found->second.pattern == nullptr)
    found = entries_.find(hash_with_codes(key, found->second));
  if (found == entries_.end()) return nullptr;
  found_key_ = found->first;
  return found->second.pattern;
}

bool ShapeCache::has_passed(std::uint64_t revision) const {
  const auto found = passed_at_.find(found_key_);
  return found != passed_at_.end() && found->second == revision;
}

void ShapeCache::note_passed(std::uint64_t revision) {
  if (passed_at_.size() >= kMostShapes) forget_passes();
  passed_at_[found_key_] = revision;
}

// Two loops, because the processor must finish writing a shape before it can hash it.
void ShapeKey::assign(std::span<const Record> records, std::span<ShapeKey> keys) {
  for (std::size_t i = 0; i < records.size(); ++i) keys[i].shape.assign(records[i].message);
  for (std::size_t i = 0; i < records.size(); ++i) {
    const std::string_view program = records[i].program;
    const auto level = static_cast<std::uint64_t>(records[i].level);
    ShapeKey& key = keys[i];
    key.header = program.empty() ? level : hash_text(program, level);
    key.hash = key.shape.hash(hash_pair(key.shape.masked_labels() + 1, key.header));
  }
}

std::uint64_t ShapeCache::hash_with_codes(const ShapeKey& key, const Entry& entry) {
  std::uint64_t hash = key.hash;
  for (std::size_t i = 0; i < entry.codes; ++i)
    hash = hash_pair(hash, key.shape.code(entry.code_ordinals[i]).value_or(-1));
  return hash;
}

void ShapeCache::remember(const ShapeKey& key, const TokenizedRecord& tokenized,
                          const std::vector<std::uint64_t>& slots, Pattern& pattern) {
  const std::vector<std::uint16_t>& ordinals = tokenized.code_ordinals;
  // Redaction may have taken numbers out, so these would be the wrong ones in the unredacted shape.
  if (tokenized.redacted && !ordinals.empty()) return;
  if (filters_.size() >= kMostShapes) clear();
  std::uint64_t hash = key.hash;
  if (!ordinals.empty()) {
    Entry first{.codes = static_cast<std::uint16_t>(ordinals.size())};
    std::copy(ordinals.begin(), ordinals.end(), first.code_ordinals.begin());
    entries_[hash] = first;
    hash = hash_with_codes(key, first);
  }
  entries_[hash] = {.pattern = &pattern};
  SlotFilter& filter = filters_.emplace_back(SlotFilter{hash});
  for (const std::uint64_t slot : slots) filter.add(slot);
}

void ShapeCache::forget_slot(std::uint64_t slot) {
  std::erase_if(filters_, [&](const SlotFilter& filter) {
    return filter.may_hold(slot) && entries_.erase(filter.key) != 0;
  });
}

void ShapeCache::clear() {
  entries_ = decltype(entries_)();
  filters_ = decltype(filters_)();
  forget_passes();
}

}  // namespace oddline
