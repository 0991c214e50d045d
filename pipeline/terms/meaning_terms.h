#pragma once

#include <string>
#include <vector>

#include "pipeline/terms/token.h"

namespace oddline {

// Whether the word is quoted in a routine line, or is a failure word in what has been learned as free text.
inline bool is_chosen_by_a_user(const Token& token, Level level) {
  return (token.quoted && level == Level::info) || (token.failure && token.kind == Token::Kind::minor);
}

// The terms by which a record's meaning carries over between programs: its level, whether it has a failure
// word, its words with compound names split, their stems ("corru…"), and pairs of stems. Its program is left
// out, and so is what a routine line quotes. A count of failures is only "=0" or "=some". Only a pair holds a
// space.
std::vector<std::string> meaning_terms(const TokenizedRecord& record);

}  // namespace oddline
