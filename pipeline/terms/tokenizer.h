#pragma once

#include <string>

#include "pipeline/terms/shape.h"
#include "pipeline/terms/token.h"

namespace oddline {

inline constexpr std::size_t kMaxTokens = 160;  // The rest of a record is not scored.
inline constexpr std::size_t kMaxCodes = 3;

// Turns a record's program, level and message into tokens, with secrets and variable parts masked.
// This is the plain path, taken once for each shape. Keep one per thread: it reuses its buffers.
class Tokenizer {
 public:
  void tokenize(const Record& record, TokenizedRecord& out);

 private:
  std::string redacted_;
  Shape shape_;
};

}  // namespace oddline
