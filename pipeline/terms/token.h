#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "pipeline/record.h"

namespace oddline {

// All of a token that decides its record's pattern.
struct BareToken {
  enum class Kind : std::uint8_t {
    variable,  // One or more numbers, ids, paths, addresses or times in a row.
    word,
    minor,    // A word that says little when it is new: a minor field, a status that is no server error.
    level,    // "level=error"
    program,  // "program=sshd"
  };

  Kind kind = Kind::variable;
  bool failure = false;
  std::uint64_t hash = 0;  // Of its term; zero for a variable.

  bool is_variable() const { return kind == Kind::variable; }
  bool is_header() const { return kind == Kind::level || kind == Kind::program; }
};

// The endings of the term for a count of failures: "errors=0", "errors=some".
inline constexpr std::string_view kNone = "=0";
inline constexpr std::string_view kSome = "=some";

struct Token : BareToken {
  std::string term;      // Case-folded; "key=value" for a value after an equals sign.
  std::string spelling;  // As it stands in the text.
  bool quoted = false;
};

// One record as the model sees it.
struct TokenizedRecord {
  std::vector<Token> tokens;
  Level level = Level::unknown;
  std::uint16_t status = 0;  // Its highest HTTP status, or zero.
  // Which of the shape's numbers were read as codes: all that the tokens depend on besides the shape.
  std::vector<std::uint16_t> code_ordinals;
  bool redacted = false;
};

// The terms of a record are its tokens other than variables, and each such token paired with the next.
// A pair does not reach across a variable: "user * from" gives "user *" and "* from".
// Calls visit(first, second), with a null `second` for a single token.
void for_each_term(const std::vector<Token>& tokens, auto visit) {
  for (const Token& token : tokens) {
    if (!token.is_variable()) visit(token, static_cast<const Token*>(nullptr));
  }
  for (std::size_t i = 1; i < tokens.size(); ++i) visit(tokens[i - 1], &tokens[i]);
}

std::uint64_t term_hash(const Token& first, const Token* second);
std::string term_text(const Token& first, const Token* second);

}  // namespace oddline
