#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

// Terms, patterns and incidents are stored under these hashes, so they may never change.
namespace oddline {

std::uint64_t hash_text(std::string_view text, std::uint64_t seed = 0);

// Order matters.
constexpr std::uint64_t hash_pair(std::uint64_t first, std::uint64_t second) {
  std::uint64_t mixed = (first ^ (first >> 31)) * 0x9e3779b97f4a7c15 + second;
  mixed = (mixed ^ (mixed >> 32)) * 0xd6e8feb86659fd93;
  return mixed ^ (mixed >> 29);
}

std::string format_id(std::uint64_t id);

struct TextHash {
  using is_avalanching = void;
  std::size_t operator()(std::string_view text) const { return hash_text(text); }
};

// For tables whose keys are hashes already. Stored entries are loaded in order of key, so the table must
// not place them by the key's top bits, or they would all collide while it grows.
struct AlreadyHashed {
  using is_avalanching = void;
  std::size_t operator()(std::uint64_t key) const { return std::rotl(key, 32); }
};

}  // namespace oddline
