#include "pipeline/model/vocabulary.h"

#include "pipeline/model/ranking.h"
#include "pipeline/state/codec.h"

namespace oddline {

Term* Vocabulary::change(std::uint64_t hash) {
  const auto found = terms_.find(hash);
  if (found == terms_.end()) return nullptr;
  changes_.note_change(hash, found->second.saved);
  return &found->second;
}

void Vocabulary::add(std::uint64_t hash, std::string text, Time first_seen) {
  Term& term = terms_[hash];
  term.text = std::move(text);
  term.first_seen = first_seen;
  changes_.note_change(hash, term.saved);
}

std::size_t Vocabulary::evict(std::size_t limit) {
  const auto rank = [](std::uint64_t hash, const Term& term) {
    return eviction_rank(term.frequency, term.last_seen, hash);
  };
  const std::size_t before = terms_.size();
  const EvictionRank cut = eviction_cut(terms_, limit, rank);
  changes_.erase_where(terms_, [&](std::uint64_t hash, const Term& term) { return rank(hash, term) < cut; });
  return before - terms_.size();
}

void Vocabulary::fade(double factor, double forget_below) {
  for (auto& [hash, term] : terms_) {
    term.frequency *= factor;
    term.new_followers *= static_cast<float>(factor);
    changes_.note_change(hash, term.saved);
  }
  changes_.erase_where(terms_,
                       [&](std::uint64_t, const Term& term) { return term.frequency < forget_below; });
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
