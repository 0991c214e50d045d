#include "pipeline/text/byte_kernels.h"

#include <array>
#include <bit>
#include <cstring>

#include "pipeline/text/ascii.h"

// Highway compiles this file once for each instruction set.
#define HWY_WANT_AVX3_DL
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "pipeline/text/byte_kernels.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace oddline::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<std::int8_t, kMaskBlock>;
using Bytes = hn::Vec<Tag>;
constexpr std::size_t kLanes = hn::MaxLanes(Tag());
constexpr std::size_t kPrefetchBytes = 2048;

HWY_INLINE Bytes all(char c) { return hn::Set(Tag(), static_cast<std::int8_t>(c)); }

HWY_INLINE Bytes load(const char* bytes) {
  return hn::LoadU(Tag(), reinterpret_cast<const std::int8_t*>(bytes));
}

// Up to kMaskBlock bytes, by two moves that overlap. A loop's end would be mispredicted.
template <std::size_t kMove = kMaskBlock / 2>
HWY_INLINE void copy_short(const char* from, std::size_t size, char* to) {
  if (size >= kMove) {
    std::memcpy(to, from, kMove);
    std::memcpy(to + size - kMove, from + size - kMove, kMove);
  } else if constexpr (kMove > 1) {
    copy_short<kMove / 2>(from, size, to);
  }
}

// Up to kMaskBlock bytes, padded with zeros, without reading past their end.
struct Block {
  HWY_INLINE Block(const char* bytes, std::size_t size) {
#if !HWY_MEM_OPS_MIGHT_FAULT
    if constexpr (kLanes == kMaskBlock) {
      parts[0] = hn::MaskedLoad(hn::FirstN(Tag(), size), Tag(), reinterpret_cast<const std::int8_t*>(bytes));
      return;
    }
#endif
    char padded[kMaskBlock];
    if (size < kMaskBlock) {
      std::memset(padded, 0, kMaskBlock);
      copy_short(bytes, size, padded);
      bytes = padded;
    }
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < kParts; ++i) parts[i] = load(bytes + i * kLanes);
  }

  static constexpr std::size_t kParts = kMaskBlock / kLanes;
  Bytes parts[kParts];
};

HWY_INLINE std::uint64_t bits_of(hn::Mask<Tag> mask) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(Tag(), mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

HWY_INLINE hn::Mask<Tag> within(Bytes bytes, char first, char last) {
  // Moves the range to the top of the signed bytes.
  return hn::Gt(hn::Add(bytes, all(static_cast<char>(127 - last))),
                all(static_cast<char>(126 - (last - first))));
}

// As signed bytes, everything beyond ASCII is below the space too. So is the padding.
template <bool kUtf8>
HWY_INLINE std::uint64_t special_bytes(const Block& block) {
  std::uint64_t special = 0;
  HWY_UNROLL(4)
  for (std::size_t i = 0; i < Block::kParts; ++i) {
    const Bytes part = block.parts[i];
    auto stops = hn::AndNot(hn::Eq(part, all('\t')), hn::Lt(part, all(' ')));
    if constexpr (kUtf8) {
      const auto may_be_space = hn::Eq(hn::Or(part, all(0x20)), all('\xE2'));  // Or 0xC2.
      stops = hn::Or(hn::AndNot(hn::Lt(part, all(0)), stops), may_be_space);
    }
    special |= bits_of(stops) << (i * kLanes);
  }
  return special;
}

template <bool kUtf8>
std::size_t plain_prefix_length(std::string_view bytes) {
  std::size_t at = 0;
  for (; bytes.size() - at >= kMaskBlock; at += kMaskBlock) {
    // The lines to come were often written by another core, and are slow to get from its cache.
    hwy::Prefetch(bytes.data() + HWY_MIN(at + kPrefetchBytes, bytes.size()));
    const std::uint64_t special = special_bytes<kUtf8>(Block(bytes.data() + at, kMaskBlock));
    if (special != 0) return at + std::countr_zero(special);
  }
  if (at == bytes.size()) return at;
  return at + std::countr_zero(special_bytes<kUtf8>(Block(bytes.data() + at, bytes.size() - at)));
}

// The whole of each run of set bits in `runs` whose top bit is in `seeds`.
HWY_INLINE std::uint64_t spread_down(std::uint64_t seeds, std::uint64_t runs) {
#if HWY_TARGET == HWY_AVX3_DL
  // Older processors have these two instructions, but some take hundreds of cycles over them.
  const std::uint64_t tops = runs & ~(runs >> 1);
  const std::uint64_t bottoms = _pdep_u64(_pext_u64(seeds, tops), runs & ~(runs << 1));
  return ((seeds & tops) - bottoms) | seeds;
#else
  const std::uint64_t all_runs = runs;
  // Few runs start with more than three letters.
  HWY_UNROLL(6)
  for (int step = 1; step < 64; step *= 2) {
    if (step == 4 && (seeds >> 1 & all_runs & ~seeds) == 0) break;
    seeds |= (seeds >> step) & runs;
    runs &= runs >> step;
  }
  return seeds;
#endif
}

HWY_INLINE Bytes zero_digits(Bytes bytes) { return hn::IfThenElse(within(bytes, '0', '9'), all('0'), bytes); }

// store_kept() writes the bytes whose bit is set in `keep`, with every digit as '0', and returns their end.
#if HWY_TARGET == HWY_AVX3_DL

HWY_INLINE char* store_kept(const Block& block, std::uint64_t keep, char* out) {
  // Compressing straight to memory is very slow on some processors.
  const hn::RebindToUnsigned<Tag> tag;
  const auto kept = hn::CompressBits(hn::BitCast(tag, zero_digits(block.parts[0])),
                                     reinterpret_cast<const std::uint8_t*>(&keep));
  hn::StoreU(kept, tag, reinterpret_cast<std::uint8_t*>(out));
  return out + std::popcount(keep);
}

#else

// For each byte, the places of its set bits.
constexpr auto kPlacesOfBits = [] {
  std::array<std::array<std::int8_t, 8>, 256> places{};
  for (unsigned byte = 0; byte < places.size(); ++byte) {
    for (unsigned bits = byte, i = 0; bits != 0; bits &= bits - 1)
      places[byte][i++] = static_cast<std::int8_t>(std::countr_zero(bits));
  }
  return places;
}();

// Without an instruction for it, Highway compresses bytes some twenty times slower than these shuffles do.
HWY_INLINE char* store_kept(const Block& block, std::uint64_t keep, char* out) {
  std::int8_t bytes[kMaskBlock];
  HWY_UNROLL(4)
  for (std::size_t i = 0; i < Block::kParts; ++i)
    hn::StoreU(zero_digits(block.parts[i]), Tag(), bytes + i * kLanes);
  HWY_UNROLL(8)
  for (std::size_t at = 0; at < kMaskBlock; at += 8) {
    const auto bits = static_cast<std::uint8_t>(keep >> at);
#if HWY_TARGET == HWY_SCALAR
    for (std::size_t i = 0; i < 8; ++i) out[i] = static_cast<char>(bytes[at + kPlacesOfBits[bits][i]]);
#else
    const hn::Full64<std::int8_t> eight;
    const auto kept =
        hn::TableLookupBytes(hn::LoadU(eight, bytes + at), hn::LoadU(eight, kPlacesOfBits[bits].data()));
    hn::StoreU(kept, eight, reinterpret_cast<std::int8_t*>(out));
#endif
    out += std::popcount(bits);
  }
  return out;
}

#endif

Masked mask_numbers(std::string_view text, char* out, MaskedRuns* runs) {
  const std::size_t size = text.size();
  char* const begin = out;
  const MaskedRuns* const first_runs = runs;
  const std::size_t width = HWY_MIN(size, kMaskBlock);
  std::uint64_t words = 0;
  for (std::size_t at = 0; at < size;) {
    // The last block reaches back over bytes that are done, which is quicker than padding it.
    const std::size_t start = HWY_MIN(at, size - width);
    const std::uint64_t fresh = ~std::uint64_t{0} << (at - start);
    const Block block(text.data() + start, width);
    std::uint64_t digits = 0;
    std::uint64_t alnums = 0;
    std::uint64_t past_hex = 0;
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < Block::kParts; ++i) {
      digits |= bits_of(within(block.parts[i], '0', '9')) << (i * kLanes);
      alnums |= bits_of(within(hn::Or(block.parts[i], all(0x20)), 'a', 'z')) << (i * kLanes);
      past_hex |= bits_of(hn::Gt(hn::Or(block.parts[i], all(0x20)), all('f'))) << (i * kLanes);
    }
    digits &= fresh;
    alnums = (alnums & fresh) | digits;
    if (HWY_UNLIKELY(alnums == ~std::uint64_t{0})) {
      *runs++ = {at, 1, 1};
      words = 1;
      *out++ = '0';
      while (at < size && ascii::is_alnum(text[at])) ++at;
      continue;
    }
    // A run that may go on in the next block is left for that block.
    const std::size_t taken = start + width < size ? width - std::countl_one(alnums) : width;
    const std::uint64_t inside = fresh & (~std::uint64_t{0} >> (64 - taken));
    if (digits == 0) {
      copy_short(text.data() + at, start + taken - at, out);
      out += start + taken - at;
      at = start + taken;
      continue;
    }
    // Adding a digit's bit carries through the rest of its run.
    const std::uint64_t from_digit = (((alnums + digits) ^ alnums) | digits) & alnums;
    const std::uint64_t first_digits = from_digit & ~(from_digit << 1) & inside;
    const std::uint64_t masked = spread_down(from_digit, alnums);
    out = store_kept(block, (~masked & inside) | first_digits, out);
    const std::uint64_t letters = masked & inside & ~digits;
    const std::uint64_t in_words =
        letters & letters >> 1 & letters >> 2 & (past_hex | past_hex >> 1 | past_hex >> 2);
    *runs++ = {start, first_digits, in_words};
    words |= in_words;
    at = start + taken;
  }
  return {static_cast<std::size_t>(out - begin), static_cast<std::uint32_t>(runs - first_runs),
          words != 0 ? 1U : 0U};
}

ByteClasses classify(std::string_view text) {
  ByteClasses classes;
  if (text.empty()) return classes;
  const Block block(text.data(), HWY_MIN(text.size(), kMaskBlock));
  HWY_UNROLL(4)
  for (std::size_t i = 0; i < Block::kParts; ++i) {
    const Bytes part = block.parts[i];
    const auto letters = within(hn::Or(part, all(0x20)), 'a', 'z');
    classes.alnums |= bits_of(hn::Or(letters, within(part, '0', '9'))) << (i * kLanes);
    classes.capitals |= bits_of(within(part, 'A', 'Z')) << (i * kLanes);
  }
  return classes;
}

ByteKernels kernels() {
  return {plain_prefix_length<false>, plain_prefix_length<true>, mask_numbers, classify};
}

}  // namespace oddline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace oddline {

HWY_EXPORT(kernels);

ByteKernels choose_byte_kernels() { return HWY_DYNAMIC_DISPATCH(kernels)(); }

}  // namespace oddline
#endif
