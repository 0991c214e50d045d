#include "pipeline/text/literal_set.h"

#include <algorithm>
#include <ranges>

namespace oddline {
namespace {

// Where the stretch of that length starts which ordinary text is least likely to hold: "nssl" of "openssl".
std::size_t rarest_stretch(std::string_view literal, std::size_t length) {
  constexpr std::string_view kRarestFirst = "zqjxkvwbyfghmpudclsnroiat e";
  const auto commonness = [&](std::size_t begin) {
    std::size_t sum = 0;
    for (const char c : literal.substr(begin, length)) sum += kRarestFirst.find(c) + 1;
    return sum;
  };
  const std::size_t places = literal.size() - std::min(literal.size(), length) + 1;
  return std::ranges::min(std::views::iota(std::size_t{0}, places), {}, commonness);
}

}  // namespace

LiteralSet::LiteralSet(std::vector<std::string> literals)
    : literals_(std::move(literals)),
      table_((std::size_t{1} << kSlotBits) / kSlotsPerList),
      followers_(std::size_t{1} << kSlotBits),
      pieces_(1) {
  std::size_t shortest = 24;
  for (const std::string& literal : literals_) shortest = std::min(shortest, literal.size());
  // Longer samples are found by chance less often, and shorter ones allow longer strides.
  sample_bytes_ = std::min(shortest, std::clamp<std::size_t>(shortest / 2, 4, 7));
  sample_mask_ = ~std::uint64_t{0} >> 8 * (8 - sample_bytes_);
  const std::size_t unsampled_bits = 8 * (8 - sample_bytes_);
  mixer_ = (0x9e3779b97f4a7c15U >> unsampled_bits | 1U) << unsampled_bits;
  stride_ = shortest - sample_bytes_ + 1;
  for (int literal = 0; literal < std::ssize(literals_); ++literal) {
    const auto begin = static_cast<std::uint32_t>(rarest_stretch(literals_[literal], shortest + 1));
    for (std::uint32_t offset = begin; offset < begin + stride_; ++offset) {
      const std::uint64_t sample =
          sample_of(load(std::string_view(literals_[literal]).substr(offset, sample_bytes_)));
      const std::string_view rest = std::string_view(literals_[literal]).substr(offset + sample_bytes_);
      followers_[slot_of(sample, mixer_)] |=
          rest.empty() ? 0xffU : 1U << static_cast<std::uint8_t>(rest.front()) % 8;
      std::uint32_t& first = table_[slot_of(sample, mixer_) / kSlotsPerList];
      pieces_.push_back({sample, first, offset, literal});
      first = static_cast<std::uint32_t>(pieces_.size() - 1);
    }
  }
}

}  // namespace oddline
