#include "pipeline/model/vocabulary.h"

#include "pipeline/state/codec.h"

namespace oddline {

Term& Vocabulary::change(std::uint64_t hash) {
  Term& term = terms_.at(hash);
  changes_.note_change(hash, term.saved);
  return term;
}

void Vocabulary::add(std::uint64_t hash, std::string text, Time first_seen) {
  Term& term = terms_[hash];
  term.text = std::move(text);
  term.first_seen = first_seen;
  changes_.note_change(hash, term.saved);
}

void Vocabulary::count(const Pattern& pattern, double records) {
  for (const std::uint64_t hash : pattern.text.terms) {
    Term& term = terms_.at(hash);
    term.frequency += records;
    term.last_seen = std::max(term.last_seen, pattern.last_seen);
    term.episodes = std::max(term.episodes, pattern.episodes);
  }
}

void Vocabulary::drop_unused() {
  // Far below what any pattern counts for, and far above what rounding leaves.
  constexpr double kNothing = 0.001;
  changes_.erase_where(terms_, [](std::uint64_t, const Term& term) { return term.frequency < kNothing; });
}

void Vocabulary::fade(double factor) {
  for (auto& [hash, term] : terms_) {
    term.frequency *= factor;
    if (term.new_followers == 0) continue;
    term.new_followers *= static_cast<float>(factor);
    changes_.note_change(hash, term.saved);
  }
}

std::size_t Vocabulary::memory_bytes() const {
  return terms_.bucket_count() * (sizeof(Terms::value_type) + 1);
}

void Vocabulary::save(StreamWriter& writer) {
  changes_.drain(
      terms_, [&](std::uint64_t hash) { writer.erase(Table::term, hash); },
      [&](std::uint64_t hash, const Term& term) { writer.put(Table::term, hash, encode(term)); });
}

void Vocabulary::load(std::uint64_t hash, std::string_view bytes) {
  Term& term = terms_[hash];
  decode(bytes, term);
  term.saved.stored = true;
}

}  // namespace oddline
