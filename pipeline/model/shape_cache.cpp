#include "pipeline/model/shape_cache.h"

namespace oddline {
namespace {

constexpr std::size_t kMostShapes = 50'000;

}  // namespace

Pattern* ShapeCache::find(const ShapeKey& key) {
  auto found = entries_.find(key.hash);
  if (found != entries_.end() && found->second.pattern == nullptr)
    found = entries_.find(found->second.codes.hash(key));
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

void ShapeCache::remember(const ShapeKey& key, const TokenizedRecord& tokenized,
                          const std::vector<std::uint64_t>& slots, Pattern& pattern) {
  const std::optional<ShapeCodes> codes = ShapeCodes::of(tokenized);
  if (!codes) return;
  if (filters_.size() >= kMostShapes) clear();
  const std::uint64_t hash = codes->hash(key);
  entries_[key.hash] = {.codes = *codes};  // Without codes, the next line replaces it.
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
