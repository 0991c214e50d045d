#include "pipeline/text/hash.h"

#include <fmt/core.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace oddline {

std::uint64_t hash_text(std::string_view text, std::uint64_t seed) {
  return hash_pair(seed, XXH3_64bits(text.data(), text.size()));
}

std::string format_id(std::uint64_t id) { return fmt::format("{:016x}", id); }

}  // namespace oddline
