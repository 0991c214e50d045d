#include "pipeline/terms/token.h"

#include "pipeline/text/hash.h"

namespace oddline {

std::uint64_t term_hash(const Token& first, const Token* second) {
  return second == nullptr ? first.hash : hash_pair(first.hash, second->hash);
}

std::string term_text(const Token& first, const Token* second) {
  const auto text = [](const Token& token) { return token.is_variable() ? "*" : token.term; };
  return second == nullptr ? text(first) : text(first) + ' ' + text(*second);
}

}  // namespace oddline
