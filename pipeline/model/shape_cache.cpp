#include "pipeline/model/shape_cache.h"

namespace oddline {
namespace {

constexpr std::size_t kMostShapes = 50'000;

}  // namespace

Pattern* ShapeCache::find(const Record& record) {
  const auto level = static_cast<std::uint64_t>(record.level);
  key_ = hash_text(shape_.padded(), record.program.empty() ? level : hash_text(record.program, level));
  auto found = entries_.find(key_);
  if (found != entries_.end() && found->second.pattern == nullptr)
    found = entries_.find(key_with_codes(found->second));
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

std::uint64_t ShapeCache::key_with_codes(const Entry& entry) const {
  std::uint64_t key = key_;
  for (std::size_t i = 0; i < entry.codes; ++i)
    key = hash_pair(key, shape_.code(entry.code_ordinals[i]).value_or(1000));
  return key;
}

void ShapeCache::remember(const TokenizedRecord& tokenized, const std::vector<std::uint64_t>& slots,
                          Pattern& pattern) {
  const std::vector<std::uint16_t>& ordinals = tokenized.code_ordinals;
  // Redaction may have taken numbers out, so these would be the wrong ones in the unredacted shape.
  if (tokenized.redacted && !ordinals.empty()) return;
  if (filters_.size() >= kMostShapes) clear();
  std::uint64_t key = key_;
  if (!ordinals.empty()) {
    Entry first{.codes = static_cast<std::uint16_t>(ordinals.size())};
    std::copy(ordinals.begin(), ordinals.end(), first.code_ordinals.begin());
    entries_[key_] = first;
    key = key_with_codes(first);
  }
  entries_[key] = {.pattern = &pattern};
  SlotFilter& filter = filters_.emplace_back(SlotFilter{key});
  for (const std::uint64_t slot : slots) filter.add(slot);
}

void ShapeCache::forget_slot(std::uint64_t slot) {
  std::erase_if(filters_, [&](const SlotFilter& filter) {
    return filter.may_hold(slot) && entries_.erase(filter.key) != 0;
  });
}

void ShapeCache::clear() {
  entries_.clear();
  filters_.clear();
  forget_passes();
}

}  // namespace oddline
