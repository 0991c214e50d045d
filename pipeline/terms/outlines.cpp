#include "pipeline/terms/outlines.h"

#include <algorithm>

#include "pipeline/text/ascii.h"
#include "pipeline/text/chunks.h"
#include "pipeline/text/prefix.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

constexpr std::size_t kMostInGroup = 32;
constexpr std::size_t kMostBytes = 2 << 20;

// No blank holds a space.
std::uint64_t group_of(std::uint64_t header, const Shape& shape) {
  const std::string_view text = shape.padded();
  std::size_t spaces = 0;
  for (std::size_t at = 0; at < text.size(); at += kMaskBlock) {
    std::uint8_t in_block = 0;  // In this form the loop is vectorised.
    for (std::size_t i = 0; i < kMaskBlock; ++i) in_block += text[at + i] == ' ' ? 1 : 0;
    spaces += in_block;
  }
  return hash_pair(header, spaces);
}

// That of the "0" at `place` in the shape's text.
std::optional<int> code_at(const Shape& shape, const char* place) {
  return shape.code(std::count(shape.text().begin(), place, '0'));
}

}  // namespace

// Puts the shape's words into the outline's tokens as it goes.
bool Outlines::fits(Outline& outline, const Shape& shape) {
  std::string_view rest = shape.text();
  if (!has_prefix(rest.substr(rest.size() - std::min(rest.size(), outline.ending.size())), outline.ending))
    return false;
  for (const Piece& piece : outline.pieces) {
    if (rest.size() <= piece.text.size() || !has_prefix(rest, piece.text)) return false;
    rest.remove_prefix(piece.text.size());
    if (!starts_chunk(rest.front())) return false;
    const std::string_view chunk = take_chunk(rest);
    rest.remove_prefix(chunk.size());
    if (piece.filling == Filling::code ? chunk != "0" || code_at(shape, chunk.begin()) != piece.code
                                       : filling_of(chunk) != piece.filling)
      return false;
    if (piece.filling != Filling::word) continue;
    term_.resize(piece.key.size() + chunk.size());
    std::ranges::transform(chunk, std::ranges::copy(piece.key, term_.begin()).out, ascii::to_lower);
    outline.tokens[piece.token].hash = hash_text(term_);
  }
  return rest.size() == outline.ending.size();
}

const Outlines::Outline* Outlines::find(std::uint64_t header, const Shape& shape) {
  const auto group = groups_.empty() ? groups_.end() : groups_.find(group_of(header, shape));
  if (group == groups_.end()) return nullptr;
  std::vector<Outline>& outlines = group->second;
  const auto found = std::ranges::find_if(outlines, [&](Outline& outline) { return fits(outline, shape); });
  if (found == outlines.end()) return nullptr;
  if (found - outlines.begin() < 2) return &*found;
  std::iter_swap(found, found - 1);
  return &found[-1];
}

bool Outlines::fill(std::uint64_t header, const Shape& shape, std::vector<BareToken>& tokens) {
  const Outline* outline = find(header, shape);
  if (outline == nullptr || has_secret_words(shape.message())) return false;
  tokens = outline->tokens;
  return true;
}

void Outlines::learn(std::uint64_t header, const Shape& shape, const Record& record,
                     std::span<const Token> kept) {
  const std::string_view text = shape.text();
  // Whether an indented or later line counts at all depends on its words.
  if (text.empty() || ascii::is_blank(text.front()) || ascii::has_any<'\n'>(text) ||
      find(header, shape) != nullptr || has_secret_words(shape.message()))
    return;
  TokenizedRecord tokenized;
  std::vector<Blank> blanks;
  Tokenizer().tokenize(record, tokenized, &blanks);
  if (tokenized.tokens.size() >= kMaxTokens) return;

  Outline outline{.tokens = {tokenized.tokens.begin(), tokenized.tokens.end()}};
  std::size_t done = 0;
  for (const Blank& blank : blanks) {
    const std::string_view chunk = text.substr(blank.begin, blank.size);
    Piece piece{std::string(text.substr(done, blank.begin - done)), blank.filling, blank.token};
    if (blank.filling == Filling::word) {
      const Token& token = tokenized.tokens[blank.token];
      if (std::ranges::count(kept, token.hash, &Token::hash) != 0) continue;
      piece.key = token.term.substr(0, token.term.size() - chunk.size());
    } else if (blank.filling == Filling::code) {
      piece.code = code_at(shape, chunk.begin());
    } else if (std::ranges::none_of(chunk, ascii::is_letter)) {
      continue;  // Numbers alone seldom change their shape.
    }
    outline.pieces.push_back(std::move(piece));
    done = blank.begin + blank.size;
  }
  if (std::ranges::all_of(outline.pieces, [](const Piece& piece) { return piece.filling == Filling::code; }))
    return;
  outline.ending = text.substr(done);

  if (bytes_ > kMostBytes) *this = {};
  bytes_ += 2 * sizeof(Outline) + text.size() + outline.pieces.capacity() * sizeof(Piece) +
            outline.tokens.size() * sizeof(BareToken);
  std::vector<Outline>& group = groups_[group_of(header, shape)];
  if (group.size() == kMostInGroup) group.pop_back();
  group.push_back(std::move(outline));
}

}  // namespace oddline
