#include "pipeline/learning/live_frequencies.h"

#include <algorithm>

#include "pipeline/state/codec.h"
#include "pipeline/vector/analysis_cache.h"

namespace oddline::learning {
namespace {

constexpr std::uint64_t kGrowthPerStep = 32;

// The stored entries are a header, and the two lists in blocks, so that a save costs what changed. A block of
// frequencies that is not stored is as it was trained.
constexpr std::uint64_t kHeaderId = 0;
constexpr std::uint64_t kFirstFrequencyId = 1;
constexpr std::uint64_t kFirstPatternId = std::uint64_t{1} << 32;
constexpr std::size_t kBlockSize = 64;

struct Header {
  std::uint64_t identity = 0;
  std::uint64_t documents = 0;
  std::uint64_t patterns = 0;

  void fields(auto& field) {
    field(1, identity);
    field(2, documents);
    field(3, patterns);
  }
};

struct Block {
  std::vector<std::uint64_t> values;

  void fields(auto& field) { field(1, values); }
};

// The part of a list that a block stands for; empty if the list ends before it.
std::span<std::uint64_t> block_of(std::span<std::uint64_t> list, std::uint64_t number) {
  const std::size_t begin = std::min<std::uint64_t>(number * kBlockSize, list.size());
  return list.subspan(begin, std::min(kBlockSize, list.size() - begin));
}

std::span<std::uint64_t> part_under(std::uint64_t id, std::span<std::uint64_t> frequencies,
                                    std::span<std::uint64_t> patterns) {
  return id >= kFirstPatternId ? block_of(patterns, id - kFirstPatternId)
                               : block_of(frequencies, id - kFirstFrequencyId);
}

std::uint64_t identity_of(const FittedVocabulary& vocabulary) {
  std::uint64_t hash = vocabulary.documents;
  for (std::size_t column = 0; column < vocabulary.columns.size(); ++column)
    hash = hash_pair(hash_text(vocabulary.columns[column], hash), vocabulary.frequencies[column]);
  return hash;
}

}  // namespace

LiveFrequencies::LiveFrequencies(Vectorizer& vectorizer)
    : vectorizer_(vectorizer),
      identity_(identity_of(vectorizer.vocabulary())),
      frequencies_(vectorizer.vocabulary().frequencies),
      documents_(vectorizer.vocabulary().documents) {}

void LiveFrequencies::count(const Terms& terms, std::vector<std::uint32_t> columns) {
  if (!vectorizer_.options().count_repeats && !is_new_pattern(terms)) return;
  std::ranges::sort(columns);
  columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
  for (const std::uint32_t column : columns) {
    ++frequencies_[column];
    unsaved_.insert(kFirstFrequencyId + column / kBlockSize);
  }
  unsaved_.insert(kHeaderId);
  const std::uint64_t applied = vectorizer_.vocabulary().documents;
  if (++documents_ > applied + applied / kGrowthPerStep) apply();
}

bool LiveFrequencies::is_new_pattern(const Terms& terms) {
  const std::uint64_t pattern = hash_terms(terms);
  if (pattern_set_.contains(pattern)) return false;
  if (patterns_.size() >= kPatternsRemembered) {
    patterns_.clear();
    pattern_set_.clear();
    ++revision_;
  }
  unsaved_.insert(kFirstPatternId + patterns_.size() / kBlockSize);
  patterns_.push_back(pattern);
  pattern_set_.insert(pattern);
  return true;
}

void LiveFrequencies::apply() {
  vectorizer_.set_frequencies(frequencies_, documents_);
  ++revision_;
}

void LiveFrequencies::load(ClassifierState& state) {
  if (!restore(state)) state.clear();
}

// Changes nothing unless it succeeds.
bool LiveFrequencies::restore(const ClassifierState& state) try {
  Header header;
  decode(state.entries().at(kHeaderId), header);
  if (header.identity != identity_ || header.patterns > kPatternsRemembered || header.documents < documents_)
    return false;
  std::vector<std::uint64_t> frequencies = frequencies_;
  std::vector<std::uint64_t> patterns(header.patterns);
  for (const auto& [id, bytes] : state.entries()) {
    if (id == kHeaderId) continue;
    const std::span<std::uint64_t> part = part_under(id, frequencies, patterns);
    Block block;
    decode(bytes, block);
    if (block.values.size() < part.size()) return false;
    std::copy_n(block.values.begin(), part.size(), part.begin());
  }
  frequencies_ = std::move(frequencies);
  documents_ = header.documents;
  patterns_ = std::move(patterns);
  pattern_set_.insert(patterns_.begin(), patterns_.end());
  apply();
  return true;
} catch (const protozero::exception&) {
  return false;
} catch (const std::out_of_range&) {
  return false;
}

void LiveFrequencies::save(ClassifierState& state) {
  for (const std::uint64_t id : std::exchange(unsaved_, {})) {
    if (id == kHeaderId) {
      state.put(id, encode(Header{identity_, documents_, patterns_.size()}));
    } else {
      const std::span<const std::uint64_t> part = part_under(id, frequencies_, patterns_);
      state.put(id, encode(Block{{part.begin(), part.end()}}));
    }
  }
}

}  // namespace oddline::learning
