#include "pipeline/model/model.h"

#include <boost/unordered/unordered_flat_set.hpp>

#include "pipeline/model/ranking.h"
#include "pipeline/state/codec.h"
#include "pipeline/terms/text_tokenizer.h"
#include "pipeline/text/cleaning.h"
#include "pipeline/text/lexicon.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

constexpr std::size_t kExampleBytes = 600;
// What was seen once is forgotten at the fourth halving.
constexpr double kFade = 0.5;
constexpr double kForgetBelow = 0.1;

// With its sample, which is about as long as its example, and what the allocator and the table add.
std::size_t bytes_of(const PatternText& text) {
  constexpr std::size_t kOverhead = 128;
  return sizeof(Pattern) + kOverhead + text.masked.capacity() + 2 * text.example.capacity() +
         text.terms.capacity() * sizeof(std::uint64_t);
}

std::uint64_t id_of(const auto& tokens, bool with_header) {
  std::uint64_t id = 1;
  for (const BareToken& token : tokens) {
    if (!token.is_variable() && (with_header || !token.is_header())) id = hash_pair(id, token.hash);
  }
  return id;
}

TextTokenizer& tokenizer_for(const std::string& format) {
  thread_local std::map<std::string, TextTokenizer> tokenizers;
  return tokenizers.try_emplace(format, format).first->second;
}

}  // namespace

Tone Draft::tone() const {
  constexpr int kTooManyRequests = 429;
  // The model's probability of trouble is in doubt from this to its complement.
  constexpr float kDoubtful = 0.3F;
  if (level == Level::debug) return Tone::calm;
  if (status >= 500) return level == Level::fatal ? Tone::fatal : Tone::failure;
  // A request that got its answer is judged by that, and not by the few words around it.
  if (status != 0 && level <= Level::info && std::ranges::none_of(tokens, &Token::failure))
    return status == kTooManyRequests ? Tone::warning : Tone::calm;
  if (meaning.sense == Sense::outsider)
    return level > Level::info || std::ranges::any_of(tokens, &Token::failure) ? Tone::warning : Tone::calm;
  if (level == Level::fatal || meaning.sense == Sense::outage) return Tone::fatal;
  if (level == Level::error || meaning.trouble > 1 - kDoubtful) return Tone::failure;
  const bool is_doubtful = meaning.sense == Sense::failure ||
                           (meaning.trouble > kDoubtful && std::ranges::any_of(tokens, &Token::failure));
  return level == Level::warning || is_doubtful ? Tone::warning : Tone::calm;
}

bool Draft::is_farewell() const {
  return meaning.sense == Sense::harmless && level != Level::debug &&
         std::ranges::any_of(tokens, [](const Token& token) {
           return token.kind == Token::Kind::word && tells_of_stopping(token.term);
         });
}

std::string Draft::masked_text() const {
  std::string text;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const bool is_key =
        i + 1 < tokens.size() && !token.is_variable() && tokens[i + 1].term.starts_with(token.term + '=');
    if (is_key) continue;
    if (!text.empty()) text += ' ';
    text += token.is_variable()                         ? "*"
            : token.term.find('=') == std::string::npos ? token.spelling
                                                        : token.term;
  }
  return std::string(cut_text(text, kExampleBytes));
}

void Model::mask(Draft& draft) const {
  slots_.mask(draft.tokens, draft.slots);
  draft.pattern_id = id_of(draft.tokens, true);
  draft.message_id = id_of(draft.tokens, false);
  const auto known = patterns_.find(draft.pattern_id);
  draft.meaning = known != patterns_.end() ? known->second.text.meaning : LineMeaning();
  if (draft.meaning.sense == Sense::unknown) draft.meaning = meaning_of(draft);
}

std::uint64_t Model::pattern_id_of(std::vector<BareToken>& tokens, std::vector<std::uint64_t>& slots) const {
  slots_.mask(tokens, slots);
  return id_of(tokens, true);
}

Draft Model::draft_of(std::string_view text) const {
  TextTokenizer& tokenizer = tokenizer_for(format);
  Draft draft{std::move(tokenizer.tokenize(text))};
  mask(draft);
  return draft;
}

bool Model::is_superseded(const Pattern& pattern) const {
  if (pattern.current_at == masking_version_) return false;
  TextTokenizer& tokenizer = tokenizer_for(format);
  const std::vector<Token>& tokens = tokenizer.tokenize(pattern.text.example).tokens;
  std::vector<BareToken> masked(tokens.begin(), tokens.end());
  std::vector<std::uint64_t> slots;
  slots_.mask(masked, slots);
  // An example that was cut or typed may lack words, so only a word that is masked now proves it.
  const bool is_masked = std::ranges::any_of(tokens, [&](const Token& token) {
    return std::ranges::count(pattern.text.terms, token.hash) != 0 &&
           std::ranges::count(masked, token.hash, &BareToken::hash) == 0;
  });
  if (!is_masked) pattern.current_at = masking_version_;
  return is_masked;
}

Pattern* Model::find(std::uint64_t id) {
  const auto found = patterns_.find(id);
  return found == patterns_.end() ? nullptr : &found->second;
}

Pattern& Model::add_pattern(const Draft& draft, std::string_view example, Time log_time) {
  const std::vector<Filler> fillers = find_fillers(vocabulary_, draft.tokens);
  note_new_words(draft, log_time);
  add_terms(draft, log_time);
  for (const Filler filler : fillers) learn_variable(draft, filler, log_time);

  Pattern& pattern = patterns_[draft.pattern_id];
  pattern.id = draft.pattern_id;
  PatternText& text = pattern.text = {.tone = draft.tone(),
                                      .is_farewell = draft.is_farewell(),
                                      .level = draft.level,
                                      .status = draft.status,
                                      .first_seen = log_time,
                                      .masked = draft.masked_text(),
                                      .example = excerpt(example, kExampleBytes),
                                      .message_id = draft.message_id,
                                      .first_record = totals.records,
                                      .meaning = draft.meaning};
  text.terms.reserve(2 * draft.tokens.size());
  for_each_term(draft.tokens, [&](const Token& first, const Token* second) {
    const std::uint64_t hash = term_hash(first, second);
    if (std::find(text.terms.begin(), text.terms.end(), hash) != text.terms.end()) return;
    text.terms.push_back(hash);
    text.words += second == nullptr ? 1 : 0;
  });
  pattern_bytes_ += bytes_of(text);
  vocabulary_.link(pattern);
  return pattern;
}

void Model::note_new_words(const Draft& draft, Time log_time) {
  const Token* previous = nullptr;
  bool any = false;
  for (const Token& token : draft.tokens) {
    if (token.is_variable()) continue;
    if (vocabulary_.find(token.hash) == nullptr) {
      any = true;
      if (previous != nullptr && vocabulary_.find(previous->hash) != nullptr)
        ++vocabulary_.change(previous->hash).new_followers;
    }
    previous = &token;
  }
  if (!any) return;
  totals.last_new_word = totals.records;
  if (draft.level < Level::error)
    totals.churn.at(static_cast<std::size_t>(std::min(draft.tone(), Tone::failure)))
        .note(totals.records, log_time);
}

void Model::add_terms(const Draft& draft, Time log_time) {
  for_each_term(draft.tokens, [&](const Token& first, const Token* second) {
    const std::uint64_t hash = term_hash(first, second);
    if (vocabulary_.find(hash) == nullptr) vocabulary_.add(hash, term_text(first, second), log_time);
  });
}

void Model::learn_variable(const Draft& draft, Filler filler, Time log_time) {
  if (filler.end - filler.begin == 1) {
    if (!slots_.add_filler(draft.slots[filler.begin])) return;
    shapes.forget_slot(draft.slots[filler.begin]);
  } else {
    if (!slots_.add_phrase_filler(draft.tokens, filler.begin, filler.end)) return;
    shapes.clear();
  }
  ++masking_version_;
  if (filler.begin > 0 && draft.tokens[filler.begin - 1].kind == Token::Kind::word) {
    vocabulary_.change(draft.tokens[filler.begin - 1].hash).precedes_variable = true;
  }
  // The pairs with the new variable are no news.
  Draft masked = draft;
  mask(masked);
  add_terms(masked, log_time);
  for_each_term(masked.tokens, [&](const Token& first, const Token* second) {
    if (second == nullptr || !(first.is_variable() || second->is_variable())) return;
    Term& pair = vocabulary_.change(term_hash(first, second));
    if (pair.routine_in == 0) pair.routine_in = masked.pattern_id;
  });
}

void Model::make_routine(Pattern& pattern) {
  pattern.routine = true;
  note_change(pattern);
  for (const std::uint64_t hash : pattern.text.terms) {
    const std::uint64_t first = vocabulary_.find(hash)->routine_in;
    if (first == 0 || !patterns_.contains(first)) vocabulary_.change(hash).routine_in = pattern.id;
  }
}

void Model::fold() {
  for (Pattern* pattern : unfolded_) {
    const auto count = static_cast<double>(std::exchange(pattern->unfolded, 0));
    pattern->faded_count += count;
    totals.documents += count;
    note_change(*pattern);
    vocabulary_.count(*pattern, count);
  }
  unfolded_.clear();
}

void Model::forget(const std::function<bool(const Pattern&)>& picks) {
  shapes.forget_patterns(picks);
  changes_.erase_where(patterns_, [&](std::uint64_t, const Pattern& pattern) {
    if (!picks(pattern)) return false;
    pattern_bytes_ -= bytes_of(pattern.text);
    vocabulary_.count(pattern, -pattern.faded_count);
    vocabulary_.unlink(pattern);
    totals.documents -= pattern.faded_count;
    return true;
  });
  for (const auto& [id, pattern] : patterns_) vocabulary_.link(pattern);
  vocabulary_.drop_unused();
}

std::size_t Model::make_room(std::size_t max_terms, std::size_t max_patterns) {
  fold();
  shapes.clear();
  shapes.outlines = {};
  slots_.trim(max_patterns);
  const std::size_t before = patterns_.size() + vocabulary_.terms().size();
  const auto rank = [](std::uint64_t id, const Pattern& pattern) {
    return eviction_rank(pattern.faded_count, Time(Duration(pattern.last_record)), id);
  };
  // Terms go with the last pattern that holds them.
  do {
    const EvictionRank cut = eviction_cut(patterns_, std::min(max_patterns, patterns_.size()), rank);
    forget([&](const Pattern& pattern) { return rank(pattern.id, pattern) < cut; });
  } while (patterns_.size() > 1 && is_over(max_terms - max_terms / 8, max_patterns));
  return before - patterns_.size() - vocabulary_.terms().size();
}

void Model::fade() {
  fold();
  totals.documents *= kFade;
  vocabulary_.fade(kFade);
  for (auto& [id, pattern] : patterns_) {
    pattern.faded_count *= kFade;
    note_change(pattern);
  }
  forget([](const Pattern& pattern) { return pattern.faded_count < kForgetBelow; });
}

void Model::clear() {
  fold();
  slots_.clear();
  forget([](const Pattern&) { return true; });
}

const Pattern* Model::find_by_key(std::uint64_t key) {
  const auto successor = successors_.find(key);
  return find(successor != successors_.end() ? successor->second : key);
}

void Model::retokenize() {
  constexpr std::uint64_t kFewestEveryday = 5;
  const bool was_first_release = std::exchange(totals.tokenizer_version, kTokenizerVersion) == 1;
  fold();
  const Totals before = totals;
  std::vector<Pattern*> stored;
  for (auto& [id, pattern] : patterns_) stored.push_back(&pattern);
  std::ranges::sort(stored, {},
                    [](const Pattern* pattern) { return std::pair(pattern->text.first_seen, pattern->id); });
  boost::unordered_flat_set<std::uint64_t> replaced;
  for (Pattern* old : stored) {
    old->text.meaning = {};
    const Draft draft = draft_of(old->text.example);
    old->text.meaning = draft.meaning;
    old->text.is_farewell = draft.is_farewell();
    old->text.tone = draft.tone();
    old->text.status = draft.status;
    old->outbreaks.last_seen = std::max(old->outbreaks.last_seen, old->last_seen);
    old->outbreaks.last_record = std::max(old->outbreaks.last_record, old->last_record);
    if (old->outbreaks.began == Time{}) old->outbreaks.began = old->last_seen;
    // The first release kept a failure that was always there rare for a day, and silent.
    if (was_first_release && old->incident == 0 && old->answer == Answer::none &&
        old->count >= kFewestEveryday)
      make_routine(*old);
    old->text_changed = true;
    note_change(*old);
    // An example that was cut says too little. Its pattern stays, as the neighbour of the one that will come.
    if (draft.pattern_id == old->id || old->text.example.ends_with(" …") ||
        patterns_.contains(draft.pattern_id))
      continue;
    Pattern& successor = add_pattern(draft, old->text.example, old->text.first_seen);
    PatternText text = std::move(successor.text);
    text.component = old->text.component;
    successor = *old;
    successor.former_id = old->key();
    successors_[old->key()] = successor.id = draft.pattern_id;
    successor.text = std::move(text);
    successor.saved = {};
    vocabulary_.count(successor, successor.faded_count);
    note_change(successor);
    if (successor.routine) make_routine(successor);
    replaced.insert(old->id);
  }
  forget([&](const Pattern& pattern) { return replaced.contains(pattern.id); });
  totals = before;
}

std::size_t Model::memory_bytes() const {
  return vocabulary_.memory_bytes() + shapes.memory_bytes() + slots_.memory_bytes() + pattern_bytes_;
}

void Model::save(StreamWriter& writer) {
  vocabulary_.save(writer);
  slots_.save(writer);
  // One table after the other, since a store inserts keys much faster in order.
  std::vector<const Pattern*> new_patterns;
  changes_.drain(
      patterns_,
      [&](std::uint64_t id) {
        writer.erase(Table::pattern, id);
        writer.erase(Table::pattern_counts, id);
      },
      [&](std::uint64_t id, Pattern& pattern) {
        if (std::exchange(pattern.text_changed, false) || !pattern.saved.stored)
          new_patterns.push_back(&pattern);
        writer.put(Table::pattern_counts, id, encode(pattern));
      });
  for (const Pattern* pattern : new_patterns) writer.put(Table::pattern, pattern->id, encode(pattern->text));
}

void Model::load(Table table, std::uint64_t id, std::string_view bytes) {
  if (table == Table::term) return vocabulary_.load(id, bytes);
  if (table == Table::slot) return slots_.load(id, bytes);
  Pattern& pattern = patterns_[id];
  pattern.id = id;
  pattern.saved.stored = true;
  if (table == Table::pattern) {
    decode(bytes, pattern.text);
    pattern_bytes_ += bytes_of(pattern.text);
    return;
  }
  decode(bytes, pattern);
  if (pattern.former_id != 0) successors_[pattern.former_id] = id;
  vocabulary_.count(pattern, pattern.faded_count);
  vocabulary_.link(pattern);
  if (pattern.unfolded != 0) unfolded_.push_back(&pattern);
}

}  // namespace oddline
