#include "pipeline/watches/senders.h"

#include <fmt/format.h>

#include <bit>

#include "pipeline/parse/cursor.h"
#include "pipeline/state/codec.h"
#include "pipeline/terms/variables.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

constexpr std::size_t kMostTrials = 32;
constexpr std::size_t kMostFields = 12;
constexpr std::size_t kMostWords = 6;
constexpr std::size_t kNameBytes = 100;
// A new value is one doubt, so that a place may have this many senders. A beat out of time is far more.
constexpr std::uint32_t kMostDoubts = 512;
constexpr std::uint32_t kDoubtsOfMiss = 64;
constexpr std::uint32_t kBeatsToChoose = 4;  // For each sender.
// In a pattern's records.
constexpr std::uint64_t kFirstTrial = 16;
constexpr std::uint64_t kFreeTrialsUntil =
    256;  // Until then, a trial that had to make way starts again at once.
constexpr std::uint64_t kLongestWaitForTrial = 65'536;

std::string_view without_punctuation(std::string_view word) {
  constexpr std::string_view kPunctuation = "\"'()[].,:;";
  word.remove_prefix(std::min(word.find_first_not_of(kPunctuation), word.size()));
  return word.substr(0, word.find_last_not_of(kPunctuation) + 1);
}

// "12ms", "took=12ms", "took=12 ms" or "latency=12", with the word that follows. Its values may come round as
// regularly as workers do.
bool is_measurement(std::string_view word, std::string_view next) {
  const std::size_t equals = word.find('=');
  if (equals != std::string_view::npos) {
    const Field::Role role = role_of(word.substr(0, equals));
    if (role == Field::Role::duration || role == Field::Role::size) return true;
    word.remove_prefix(equals + 1);
  }
  const auto has_unit = [](std::string_view text) {
    const std::optional<Quantity> quantity = quantity_of({.text = text});
    return quantity && !quantity->unit.empty();
  };
  const std::string_view value = without_punctuation(word);
  return has_unit(value) || has_unit(std::string(value).append(" ").append(without_punctuation(next)));
}

}  // namespace

void Senders::find_places(const Record& record) {
  places_.clear();
  if (!record.host.empty()) places_.emplace_back();
  for (const Field& field : record.fields.first(std::min(record.fields.size(), kMostFields))) {
    if (field.role != Field::Role::other) continue;
    if (field.text != record.host) places_.push_back({hash_text(field.key), field.key, field.text});
    if (!std::isnan(field.number)) places_.push_back({~hash_text(field.key), field.key, {}, field.number});
  }
  Cursor cursor(record.message.substr(0, kContextBytes));
  std::string_view before;
  for (std::size_t words = 0; words < kMostWords && !cursor.done(); cursor.advance(1)) {
    const std::string_view word = cursor.take_until_any<' ', '\t', '\n', ',', kFieldsMark>();
    if (!before.empty() && !places_.empty() && places_.back().text.data() == before.data())
      places_.back().next = word;
    if (std::ranges::any_of(word, [](char c) { return ascii::is_digit(c); }))
      places_.push_back({++words, ascii::is_digit(word.front()) ? before : "", word});
    before = word;
  }
}

// Zero if the record has no such place.
std::uint64_t Senders::sender_at(std::uint64_t place, const Record& record) {
  const auto found = std::ranges::find(places_, place, &Place::id);
  if (found == places_.end()) return 0;
  place_ = *found;
  return hash_text(found->text, hash_text(record.host) ^ std::bit_cast<std::uint64_t>(found->number));
}

// What redaction takes out of the whole record is left out. So is a value that is named as a secret, since
// the same digits may stand elsewhere in the record by chance.
std::string Senders::name_of(const Record& record) const {
  const std::string shown = excerpt(record.text, kShownBytes);
  std::string value =
      place_.text.empty() && place_.id != 0 ? fmt::to_string(place_.number) : std::string(place_.text);
  std::string_view label = place_.label;
  if (names_a_secret(ascii::before(label, ':'))) {
    label = {};
    value.clear();
  }
  std::string name;
  for (const std::string_view part : {record.host, label, std::string_view(value)}) {
    if (!part.empty() && shown.find(part) != std::string::npos)
      name.append(name.empty() ? "" : " ").append(part);
  }
  return name.empty() ? "one sender" : excerpt(name, kNameBytes);
}

void Senders::Candidate::hear(std::uint64_t sender, Time now) {
  const auto [known, is_new] = senders.try_emplace(sender, Sender{now});
  Gaps& gaps = known->second.gaps;
  const double gap = seconds_of(now - std::exchange(known->second.last, now));
  // A timer keeps better time than a person or a bot, give or take a timestamp's whole second.
  const bool is_in_time =
      gap > 1 && std::abs(gap - gaps.mean()) < tuning::kLevelError * gap + (gap > 4 ? 1 : 0);
  beats_in_time += is_in_time ? 1 : 0;
  doubts += is_new ? 1 : is_in_time || (gaps.beats == 0 && gap > 1) ? 0 : kDoubtsOfMiss;
  if (!is_new) gaps.add(gap);
}

// Returns whether it goes on, or has chosen a place.
bool Senders::hold_trial(const Observation& seen, const Pattern& pattern) {
  const auto [trial, is_new] = trials_.try_emplace(pattern.key());
  std::vector<Candidate>& candidates = trial->second.candidates;
  trial->second.last = seen.now.stream;
  trial->second.count = pattern.count;
  if (is_new) {
    candidates.reserve(places_.size());
    for (const Place& place : places_) {
      if (!is_measurement(place.text, place.next)) candidates.push_back({place.id});
    }
  }
  for (Candidate& candidate : candidates)
    candidate.hear(sender_at(candidate.place, seen.record), seen.now.stream);
  std::erase_if(candidates, [](const Candidate& candidate) {
    return candidate.doubts > kMostDoubts ||
           (candidate.senders.size() == 1 && candidate.beats_in_time > tuning::kFewestBeats);
  });
  for (Candidate& candidate : candidates) {
    if (candidate.senders.size() < 2 || candidate.beats_in_time < kBeatsToChoose * candidate.senders.size())
      continue;
    choose(pattern.key(), candidate.place);
    chosen_[pattern.key()].on_trial = std::move(candidate.senders);
    trials_.erase(trial);
    return true;
  }
  if (!candidates.empty()) return true;
  adjourn(pattern.key());
  return false;
}

void Senders::adjourn(std::uint64_t pattern) {
  const std::uint64_t count = trials_.at(pattern).count;
  next_trials_[pattern] = count + std::min(3 * count, kLongestWaitForTrial);
  trials_.erase(pattern);
}

Senders::Found Senders::identify(const Observation& seen, const Pattern& pattern) {
  if (pattern.count < kFirstTrial) return {.is_wanted = true};
  if (const auto choice = chosen_.find(pattern.key()); choice != chosen_.end()) {
    find_places(seen.record);
    const std::uint64_t sender = sender_at(choice->second.place, seen.record);
    Gaps gaps;
    if (const auto tried = choice->second.on_trial.find(sender); tried != choice->second.on_trial.end()) {
      gaps = tried->second.gaps;
      choice->second.on_trial.erase(tried);
    }
    return {sender != 0 ? hash_pair(pattern.key(), sender) : 0, true, gaps};
  }
  if (!trials_.contains(pattern.key())) {
    if (const auto next = next_trials_.find(pattern.key());
        next != next_trials_.end() && pattern.count < next->second)
      return {};
    // The trial of the pattern that has been quiet for longest makes way.
    if (trials_.size() == kMostTrials) {
      const auto quietest = std::ranges::min_element(
          trials_, {}, [](const auto& trial) { return std::pair(trial.second.last, trial.first); });
      if (quietest->second.count < kFreeTrialsUntil) {
        trials_.erase(quietest);
      } else {
        adjourn(quietest->first);
      }
    }
  }
  find_places(seen.record);
  return {.is_wanted = hold_trial(seen, pattern)};
}

void Senders::forget(const std::function<bool(std::uint64_t)>& picks) {
  changes_.erase_where(chosen_, [&](std::uint64_t pattern, const Choice&) { return picks(pattern); });
  erase_if(next_trials_, [&](const auto& next) { return picks(next.first); });
}

std::size_t Senders::memory_bytes() const {
  constexpr std::size_t kNode = 96;
  std::size_t nodes = chosen_.size() + next_trials_.size() / 4;
  for (const auto& [pattern, trial] : trials_) {
    for (const Candidate& candidate : trial.candidates) nodes += 1 + candidate.senders.size();
  }
  return nodes * kNode;
}

void Senders::save(StreamWriter& writer) {
  changes_.drain(
      chosen_, [&](std::uint64_t id) { writer.erase(Table::sender_places, id); },
      [&](std::uint64_t id, const Choice& choice) { writer.put(Table::sender_places, id, encode(choice)); });
}

void Senders::load(std::uint64_t pattern, std::string_view bytes) {
  decode(bytes, chosen_[pattern] = {.saved = {.stored = true}});
}

}  // namespace oddline
