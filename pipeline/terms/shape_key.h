#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "pipeline/record.h"
#include "pipeline/terms/shape.h"
#include "pipeline/terms/tokenizer.h"

namespace oddline {

// A record as a cache knows it: by its shape, program and level.
struct ShapeKey {
  Shape shape;
  std::uint64_t header = 0;  // A hash of the program and the level.
  std::uint64_t hash = 0;

  // Makes `keys[i]` that of `records[i]`, which must outlive its use.
  static void assign(std::span<const Record> records, std::span<ShapeKey> keys);
};

// Which numbers of a shape are codes, such as a status. Records have the same tokens only if they agree in
// those too.
struct ShapeCodes {
  std::uint16_t count = 0;
  std::array<std::uint16_t, kMaxCodes> ordinals{};

  // Empty if redaction may have taken numbers out, so that these would be the wrong ones in the shape.
  static std::optional<ShapeCodes> of(const TokenizedRecord& tokenized);
  // Of the key and the values of its codes. Without codes, it is the key's own.
  std::uint64_t hash(const ShapeKey& key) const;
};

}  // namespace oddline
