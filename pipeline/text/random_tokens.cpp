#include "pipeline/text/random_tokens.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <functional>

#include "pipeline/text/ascii.h"
#include "pipeline/text/byte_kernels.h"
#include "pipeline/text/ids.h"

namespace oddline {
namespace {

constexpr std::size_t kShortestToken = 20;
constexpr std::size_t kShortestKeyEnd = 8;    // The last line of a key may be short.
constexpr std::size_t kShortestOneCase = 32;  // ULIDs and most generated names are shorter.
constexpr std::size_t kShortestHash = 20;
constexpr int kEvidenceOfToken = 12;
constexpr int kEvidenceOfJoint = -2;

constexpr ascii::ByteSet is_joint([](char c) {
  return c == '+' || c == '/' || c == '_' || c == '-' || c == '%';
});
constexpr ascii::ByteSet in_token([](char c) { return ascii::is_alnum(c) || is_joint(c); });

// For each letter from a to z, those that commonly follow it inside an English word.
constexpr auto kFollowers = [] {
  constexpr std::array<std::string_view, 26> kLetters{"bcdfgiklmnprstuvwxy",
                                                      "aeijlorsuy",
                                                      "acehiklorstuy",
                                                      "abdeilorsu",
                                                      "abcdefgilmnpqrstvwxy",
                                                      "aefilorstuy",
                                                      "aeghilnorsu",
                                                      "aeiortu",
                                                      "abcdefglmnoprstvxz",
                                                      "aeosu",
                                                      "aeisu",
                                                      "adeilostuy",
                                                      "abeilmopsu",
                                                      "acdefgiklnostuvy",
                                                      "abcdfgiklmnoprstuvwx",
                                                      "adehiloprstuy",
                                                      "lu",
                                                      "acdegiklmnorstuvy",
                                                      "acehiklmopqstuwy",
                                                      "acehiloprstuwy",
                                                      "abcdefgilmnprst",
                                                      "aeio",
                                                      "aehinors",
                                                      "ceimpt",
                                                      "elmnopst",
                                                      "aeio"};
  std::array<std::uint32_t, 26> sets{};
  for (std::size_t i = 0; i < sets.size(); ++i) {
    for (const char letter : kLetters[i]) sets[i] |= 1U << (letter - 'a');
  }
  return sets;
}();

// Roughly in bits, how much likelier it is in random text than in a name that `next` follows `previous`.
int evidence_of_pair(char previous, char next) {
  if (previous == next) return 0;
  if (ascii::is_digit(previous) || ascii::is_digit(next))
    return ascii::is_digit(previous) && ascii::is_digit(next) ? -1 : 2;
  if (ascii::is_lower(previous) && ascii::is_upper(next)) return 2;
  const bool usual = (kFollowers[ascii::to_lower(previous) - 'a'] >> (ascii::to_lower(next) - 'a') & 1U) != 0;
  if (ascii::is_upper(next)) return usual ? 0 : 2;
  return usual ? -2 : 3;
}

// Letters and digits between joints, or several such pieces with their joints.
struct Stretch {
  std::size_t begin = 0;
  std::size_t end = 0;
  int evidence = 0;
  std::size_t lower = 0;
  std::size_t upper = 0;
  std::size_t longest_piece = 0;

  std::size_t size() const { return end - begin; }

  void append(const Stretch& piece) {
    evidence += piece.evidence + (size() == 0 ? 0 : kEvidenceOfJoint);
    if (size() == 0) begin = piece.begin;
    end = piece.end;
    lower += piece.lower;
    upper += piece.upper;
    longest_piece = std::max(longest_piece, piece.size());
  }
};

Stretch piece_at(std::string_view text, std::size_t begin) {
  Stretch piece{.begin = begin, .end = begin};
  for (; piece.end < text.size() && ascii::is_alnum(text[piece.end]); ++piece.end) {
    const char c = text[piece.end];
    piece.lower += ascii::is_lower(c) ? 1 : 0;
    piece.upper += ascii::is_upper(c) ? 1 : 0;
    if (piece.end > begin) piece.evidence += evidence_of_pair(text[piece.end - 1], c);
  }
  return piece;
}

// A number in hexadecimal, or a name that ends in a long one.
bool is_hexadecimal(std::string_view spelling) {
  if (spelling.starts_with("0x")) spelling.remove_prefix(2);
  if (spelling.size() > kShortestHash) spelling.remove_prefix(spelling.size() - kShortestHash);
  return spelling.size() >= 4 && std::ranges::all_of(spelling, std::cref(is_hex)) &&
         (std::ranges::none_of(spelling, ascii::is_upper) || std::ranges::none_of(spelling, ascii::is_lower));
}

// A word, a name or a number, such as stands beside a token in a path.
bool is_plain(const Stretch& piece) {
  return piece.evidence <= -4 && -2 * piece.evidence >= static_cast<int>(piece.size());
}

bool is_mixed(const Stretch& token) {
  return std::min(token.lower, token.upper) * 8 >= token.lower + token.upper;
}

// Base64 that is padded, or holds a digit and has a line to itself.
bool ends_a_key(std::string_view text, const Stretch& token) {
  const std::string_view after = text.substr(token.end);
  const bool ends_line = after.empty() || after.front() == '\n' || after.front() == '\r';
  const bool alone = ends_line && (token.begin == 0 || text[token.begin - 1] == '\n');
  const std::size_t padding = after.starts_with("==") ? 2 : after == "=" || after.starts_with("=\n") ? 1 : 0;
  if ((token.size() + padding) % 4 != 0) return false;
  const std::string_view spelling = text.substr(token.begin, token.size());
  return padding > 0 ||
         (alone && std::ranges::any_of(spelling, ascii::is_digit) && !ascii::has_any<'-', '_'>(spelling));
}

bool looks_random(std::string_view text, const Stretch& token) {
  if (token.size() + 2 >= kShortestKeyEnd && is_mixed(token) && ends_a_key(text, token))
    return token.evidence >= static_cast<int>(std::min<std::size_t>(token.size() / 2, kEvidenceOfToken));
  const bool is_long =
      is_mixed(token) ? token.size() >= kShortestToken : token.longest_piece >= kShortestOneCase;
  return is_long && token.evidence >= kEvidenceOfToken;
}

// Base64 of the width at which OpenSSL or OpenSSH wrap a key. It is judged whole, whatever words it holds by
// chance.
bool is_key_line(std::string_view run) {
  if ((run.size() != 64 && run.size() != 70) || ascii::has_any<'-', '_', '%'>(run)) return false;
  if (is_hexadecimal(run)) return false;
  Stretch whole;
  while (whole.end < run.size()) whole.append(piece_at(run, whole.end + 1));
  return is_mixed(whole) && whole.evidence >= kEvidenceOfToken;
}

// A token is what lies between the plain pieces of the run from `begin` to `end`, or a path's slashes.
void search_run(std::string_view text, std::size_t begin, std::size_t end,
                std::vector<std::string_view>& found) {
  Stretch token;
  const auto finish = [&] {
    if (looks_random(text, token) && !is_id(text, text.substr(token.begin, token.size()))) {
      const std::size_t padded = std::min(text.find_first_not_of('=', token.end), text.size());
      found.push_back(text.substr(token.begin, padded - token.begin));
    }
    token = {};
  };
  const std::size_t first_slash = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz", begin + 1);
  const bool is_path = first_slash > begin + 2 && first_slash < end && text[first_slash] == '/';
  for (std::size_t at = begin; at < end;) {
    const std::size_t joint =
        std::find_if(text.begin() + at, text.begin() + end, std::cref(is_joint)) - text.begin();
    const bool is_number = is_hexadecimal(text.substr(at, joint - at));
    const Stretch piece = is_number ? Stretch() : piece_at(text, at);
    if (is_number || is_plain(piece)) {
      finish();
    } else if (piece.size() > 0) {
      token.append(piece);
    }
    if (joint == end) break;
    if (is_path && text[joint] == '/') finish();
    at = joint + (text[joint] == '%' ? 3 : 1);
  }
  finish();
}

// The next capital after a small letter or a digit, or the end of a long piece. Nearly every token has one,
// and most text has none. The blocks overlap, so that a piece is whole in one of them.
std::size_t next_sign_of_token(std::string_view text, std::size_t at) {
  static_assert(2 * kShortestOneCase == kMaskBlock);
  for (;; at += kShortestOneCase) {
    const auto [alnums, capitals] = kByteKernels.classify(text.substr(at));
    std::uint64_t ends_long_piece = alnums;
    for (std::size_t length = 1; length < kShortestOneCase; length *= 2)
      ends_long_piece &= ends_long_piece << length;
    const std::uint64_t signs = ends_long_piece | (capitals & (alnums & ~capitals) << 1);
    if (signs != 0) return at + std::countr_zero(signs);
    if (text.size() - at <= kMaskBlock) return text.size();
  }
}

}  // namespace

void find_random_tokens(std::string_view text, std::vector<std::string_view>& found) {
  for (std::size_t at = 0; (at = next_sign_of_token(text, at)) < text.size();) {
    std::size_t begin = at;
    while (begin > 0 && in_token(text[begin - 1])) --begin;
    while (at < text.size() && in_token(text[at])) ++at;
    if (begin > 0 && text.substr(begin - 1, 4) == "#012") begin += 3;  // A newline, as rsyslog writes it.
    const std::string_view run = text.substr(begin, at - begin);
    if (run.size() + 2 < kShortestKeyEnd) continue;
    if (is_key_line(run) && !announces_an_id(text.substr(0, begin))) {
      found.push_back(run);
    } else if (run.size() >= kShortestToken || ends_a_key(text, {begin, at})) {
      search_run(text, begin, at, found);
    }
  }
}

}  // namespace oddline
