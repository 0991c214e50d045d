#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "pipeline/text/byte_kernels.h"

namespace oddline {

// A message with every run of letters and digits that holds a digit reduced to "0":
// "worker 12 took 30ms (job 9f3a)" becomes "worker 0 took 0 (job 0)".
//
// Terms are made from the shape, never from the message, so records of one shape have the same terms
// and the work is done once for all of them.
class Shape {
 public:
  static constexpr std::size_t kMaxMessageBytes = 32 * 1024;  // The rest of a message is not scored.

  // `message` must outlive the calls to code().
  void assign(std::string_view message, const ByteKernels& kernels = kByteKernels) {
    message_ = message;
    if (buffer_.size() < message.size() + kMaskBlock) make_room();
    masked_ = kernels.mask_numbers(message_, buffer_.data(), runs_.data());
    std::memset(&buffer_[masked_.size], 0, kMaskBlock);
  }

  std::string_view text() const { return {buffer_.data(), masked_.size}; }

  // The text and then NULs, up to a multiple of 64 bytes.
  std::string_view padded() const {
    return {buffer_.data(), (masked_.size + kMaskBlock - 1) / kMaskBlock * kMaskBlock};
  }

  // Of the text. It is never stored, so it need not be hash_text(), which takes three times as long.
  std::uint64_t hash(std::uint64_t seed) const {
    const auto mix = [](const char* bytes, std::uint64_t so_far) {
      std::array<std::uint64_t, 2> words;
      std::memcpy(words.data(), bytes, sizeof words);
      // No UTF-8 holds these bytes, so text does not cancel them.
      const __uint128_t product = static_cast<__uint128_t>(words[0] ^ 0xff51afd7ed558ccdU) *
                                  (words[1] ^ so_far ^ 0xfe4ceb9fc11a85f5U);
      return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
    };
    const char* at = buffer_.data();
    for (const char* const end = at + masked_.size; at < end; at += 32) seed = mix(at + 16, mix(at, seed));
    return seed;
  }

  // The number that the ordinal-th "0" of text() stands for, if it is one of up to five digits.
  std::optional<int> code(std::size_t ordinal) const;

  // A place in the message that lies in the run which the ordinal-th "0" of text() stands for, if there is
  // one.
  std::size_t place_of_run(std::size_t ordinal) const {
    return find_run([&](std::size_t) { return ordinal-- == 0; });
  }

  // The first such place that `picks` accepts, or the message's size.
  std::size_t find_run(auto picks) const {
    for (const MaskedRuns& block : std::span(runs_).first(masked_.blocks)) {
      for (std::uint64_t bits = block.bits; bits != 0; bits &= bits - 1) {
        const std::size_t place = std::min(block.offset + std::countr_zero(bits), message_.size());
        if (picks(place)) return place;
      }
    }
    return message_.size();
  }

  // A hash of the masked runs that may give away a secret, as in "token1: x" but not in "user1: x". Zero if
  // there are none. Redaction treats messages alike if they agree in this and in text().
  std::uint64_t masked_labels() const { return masked_.has_words != 0 ? find_masked_labels() : 0; }

  // As far as it is scored.
  std::string_view message() const { return message_; }

 private:
  void make_room();
  std::uint64_t find_masked_labels() const;

  std::string_view message_;
  std::vector<char> buffer_;
  Masked masked_;
  std::vector<MaskedRuns> runs_;
};

}  // namespace oddline
