#include "pipeline/terms/shape.h"

#include <set>

#include "pipeline/text/cleaning.h"
#include "pipeline/text/cursor.h"
#include "pipeline/text/hash.h"
#include "pipeline/text/pattern_set.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

// Every run of letters that the patterns spell out. RE2's own literals will not do, as it keeps only enough
// of them to rule most texts out.
LiteralSet words_in(const PatternSet& patterns) {
  std::set<std::string> words;
  for (int index = 0; index < patterns.size(); ++index) {
    for (Cursor cursor(patterns[index].pattern()); !cursor.done();
         cursor.advance(cursor.peek() == '\\' ? 2 : 1)) {
      std::string word(cursor.take_while(ascii::is_letter));
      std::ranges::transform(word, word.begin(), ascii::to_lower);
      words.insert(word);
      if (cursor.peek() == '?' && !word.empty()) words.insert(word.substr(0, word.size() - 1));
    }
  }
  std::erase_if(words, [](const std::string& word) { return std::ssize(word) < LiteralSet::kShortest; });
  return LiteralSet(std::vector(words.begin(), words.end()));
}

}  // namespace

void Shape::make_room() {
  message_ = cut_text(message_, kMaxMessageBytes);
  buffer_.resize(std::max(buffer_.size(), message_.size() + kMaskBlock));
  runs_.resize(max_mask_blocks(buffer_.size()));
}

std::optional<int> Shape::code(std::size_t ordinal) const {
  const std::size_t at = place_of_run(ordinal);
  Cursor cursor(message_.substr(at));
  int value = 0;
  const bool alone = (at == 0 || !ascii::is_alnum(message_[at - 1])) && cursor.number(1, 5, value) &&
                     !ascii::is_alnum(cursor.peek());
  return alone ? std::optional(value) : std::nullopt;
}

std::uint64_t Shape::find_masked_labels() const {
  static const LiteralSet literals = words_in(secret_patterns());
  std::uint64_t hash = 0;
  std::size_t earlier_runs = 0;
  std::size_t end = 0;
  for (const MaskedRuns& block : std::span(runs_).first(masked_.blocks)) {
    for (std::uint64_t words = block.words; words != 0; words &= words - 1) {
      std::size_t begin = block.offset + std::countr_zero(words);
      if (begin < end) continue;
      std::size_t letters_end = begin;
      for (end = begin; end < message_.size() && ascii::is_alnum(message_[end]); ++end) {
        if (!ascii::is_digit(message_[end])) letters_end = end + 1;
      }
      while (begin > block.offset && ascii::is_alnum(message_[begin - 1])) --begin;
      literals.search(message_.substr(begin, end - begin), [&](std::size_t place, int literal) {
        const std::uint64_t before = (std::uint64_t{1} << (begin - block.offset)) - 1;
        const std::size_t ordinal = earlier_runs + std::popcount(block.bits & before);
        const bool starts_word = place == 0 || ascii::is_digit(message_[begin + place - 1]);
        const bool ends_word = begin + place + literals.size_of(literal) >= letters_end;
        hash = hash_pair(hash_pair(hash + 1, literal),
                         4 * ordinal + (starts_word ? 2 : 0) + (ends_word ? 1 : 0));
        return false;
      });
    }
    earlier_runs += std::popcount(block.bits);
  }
  return hash;
}

}  // namespace oddline
