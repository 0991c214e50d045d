#include "pipeline/terms/log_terms.h"

#include "pipeline/terms/text_tokenizer.h"

namespace oddline {

std::vector<std::string> log_terms(std::string_view record_text) {
  thread_local TextTokenizer tokenizer;
  std::vector<std::string> terms;
  for_each_term(tokenizer.tokenize(record_text).tokens,
                [&](const Token& first, const Token* second) { terms.push_back(term_text(first, second)); });
  return terms;
}

}  // namespace oddline
