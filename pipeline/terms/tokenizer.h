#pragma once

#include <string>

#include "pipeline/terms/shape.h"
#include "pipeline/terms/token.h"

namespace oddline {

// Terms and patterns are stored as hashes of tokens. Raise this whenever a change here, in the lexicon or in
// a parser gives some line other tokens: stored patterns are then made anew from their examples.
inline constexpr std::uint32_t kTokenizerVersion = 3;

// Past this many, only failure words and the few words after each are kept, up to twice as many.
inline constexpr std::size_t kMaxTokens = 160;
inline constexpr std::size_t kMaxCodes = 3;

// What a chunk of a shape may be exchanged for, with no effect on any token but its own.
enum class Filling : std::uint8_t {
  fixed,     // Nothing: it has a meaning of its own, as a level or a failure word does.
  variable,  // Any other path, address, host name or id.
  word,      // Any other plain word.
  code,      // A number of the same value. Only its place in a record makes it one.
};
Filling filling_of(std::string_view chunk);

// A chunk of a record's shape that is not fixed.
struct Blank {
  Filling filling = Filling::fixed;
  std::size_t begin = 0;
  std::size_t size = 0;
  std::size_t token = 0;  // Of a word.
};

// Turns a record's program, level and message into tokens, with secrets and variable parts masked.
// This is the plain path, taken once for each shape. Keep one per thread: it reuses its buffers.
class Tokenizer {
 public:
  // `blanks` gets them in order. They hold for a message that is one line and has no secret.
  void tokenize(const Record& record, TokenizedRecord& out, std::vector<Blank>* blanks = nullptr);

 private:
  std::string redacted_;
  Shape shape_;
};

}  // namespace oddline
