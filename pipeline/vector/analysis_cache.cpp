#include "pipeline/vector/analysis_cache.h"

#include "pipeline/terms/log_terms.h"
#include "pipeline/terms/shape_key.h"
#include "pipeline/terms/text_tokenizer.h"

namespace oddline {

// Leads from a record's shape, and the values of its codes, to a hash of its tokens.
class TextIdentifier::LogShapes {
 public:
  std::uint64_t identify(std::string_view text) {
    tokenized_ = nullptr;
    ShapeKey::assign({&tokenizer_.parse(text), 1}, {&key_, 1});
    auto found = entries_.find(key_.hash);
    if (found != entries_.end() && found->second.codes.count != 0)
      found = entries_.find(found->second.codes.hash(key_));
    return found != entries_.end() ? found->second.id : learn();
  }

  const TokenizedRecord& tokenized() {
    if (tokenized_ == nullptr) tokenized_ = &tokenizer_.tokenize_parsed();
    return *tokenized_;
  }

 private:
  static constexpr std::size_t kMostShapes = 50'000;

  // An entry with codes has no id: their values lead to a second entry.
  struct Entry {
    std::uint64_t id = 0;
    ShapeCodes codes;
  };

  std::uint64_t learn() {
    const TokenizedRecord& record = tokenized();
    std::uint64_t id = 1;
    for (const Token& token : record.tokens) id = hash_pair(id, token.hash);
    const std::optional<ShapeCodes> codes = ShapeCodes::of(record);
    if (!codes) return id;
    if (entries_.size() >= kMostShapes) entries_.clear();
    entries_[key_.hash] = {.codes = *codes};
    entries_[codes->hash(key_)] = {.id = id};  // Without codes, that is the same entry.
    return id;
  }

  TextTokenizer tokenizer_;
  ShapeKey key_;
  const TokenizedRecord* tokenized_ = nullptr;
  boost::unordered_flat_map<std::uint64_t, Entry, AlreadyHashed> entries_;
};

TextIdentifier::TextIdentifier(AnalyzerOptions options)
    : options_(std::move(options)),
      shapes_(options_.kind == Analyzer::log ? std::make_unique<LogShapes>() : nullptr) {}

TextIdentifier::~TextIdentifier() = default;

std::uint64_t TextIdentifier::identify(std::string_view text) {
  if (shapes_) return shapes_->identify(text);
  terms_ = analyze(text, options_);
  return hash_terms(terms_);
}

Terms TextIdentifier::take_terms() {
  return shapes_ ? apply_log_options(log_terms(shapes_->tokenized()), options_) : std::move(terms_);
}

std::uint64_t hash_terms(const Terms& terms) {
  std::uint64_t hash = 0;
  for (const std::string& term : terms) hash = hash_text(term, hash);
  return hash;
}

}  // namespace oddline
