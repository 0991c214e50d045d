#include "pipeline/terms/shape_key.h"

#include "pipeline/text/hash.h"

namespace oddline {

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

std::optional<ShapeCodes> ShapeCodes::of(const TokenizedRecord& tokenized) {
  if (tokenized.redacted && !tokenized.code_ordinals.empty()) return std::nullopt;
  ShapeCodes codes{.count = static_cast<std::uint16_t>(tokenized.code_ordinals.size())};
  std::ranges::copy(tokenized.code_ordinals, codes.ordinals.begin());
  return codes;
}

std::uint64_t ShapeCodes::hash(const ShapeKey& key) const {
  std::uint64_t hash = key.hash;
  for (const std::uint16_t ordinal : std::span(ordinals).first(count))
    hash = hash_pair(hash, key.shape.code(ordinal).value_or(-1));
  return hash;
}

}  // namespace oddline
