#include "pipeline/watches/senders.h"

#include <fmt/format.h>

#include <bit>

#include "pipeline/text/cursor.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

constexpr std::size_t kMostFields = 12;
constexpr std::size_t kMostWords = 6;
constexpr std::uint64_t kMostSenders = 512;
constexpr std::uint64_t kLongestWaitForTrial = 65'536;  // In a pattern's records.

}  // namespace

void Senders::find_places(const Sighting& seen) {
  const Record& record = seen.record;
  places_.assign(1, {});
  for (const Field& field : record.fields.first(std::min(record.fields.size(), kMostFields))) {
    if (field.role != Field::Role::other) continue;
    const std::uint64_t key = field.key_hash != 0 ? field.key_hash : hash_text(field.key);
    places_.push_back(std::isnan(field.number) ? Place{key, field.key, field.text}
                                               : Place{~key, field.key, {}, field.number});
  }
  Cursor cursor(record.message.substr(0, kContextBytes));
  std::string_view before;
  for (std::size_t words = 0; words < kMostWords && !cursor.done(); cursor.advance(1)) {
    const std::string_view word = cursor.take_until_any<' ', '\t', '\n', ',', kFieldsMark>();
    if (std::ranges::any_of(word, [](char c) { return ascii::is_digit(c); }))
      places_.push_back({++words, ascii::is_digit(word.front()) ? before : "", word});
    before = word;
  }
}

std::uint64_t Senders::find_sender(std::uint64_t place, const Sighting& seen) {
  const auto found = std::ranges::find(places_, place, &Place::id);
  if (found == places_.end()) return 0;
  place_ = *found;
  const std::uint64_t file = seen.source.pace->origin.empty() ? 0 : seen.source.id;
  return hash_text(found->text,
                   hash_text(seen.record.host) ^ file ^ std::bit_cast<std::uint64_t>(found->number));
}

std::uint64_t Senders::sender_at(std::uint64_t place, const Sighting& seen) {
  find_places(seen);
  return find_sender(place, seen);
}

// What redaction takes out of the whole record is left out. So is a value that is named as a secret, since
// the same digits may stand elsewhere in the record by chance.
std::string Senders::name_of(const Sighting& seen) const {
  const std::string shown = excerpt(seen.record.text, kShownBytes);
  const std::string value =
      place_.text.empty() && place_.id != 0 ? fmt::to_string(place_.number) : std::string(place_.text);
  const bool is_secret = names_a_secret(ascii::before(place_.label, ':'));
  std::string name = seen.source.pace->origin.empty() ? "" : seen.source.name;
  for (const std::string_view part :
       {seen.record.host, is_secret ? "" : place_.label, is_secret ? "" : std::string_view(value)}) {
    if (!part.empty() && shown.find(part) != std::string::npos)
      name.append(name.empty() ? "" : " ").append(part);
  }
  return name.empty() ? "one sender" : excerpt(name, kNameBytes);
}

std::optional<std::uint64_t> Senders::hold_trial(const Sighting& seen) {
  const std::uint64_t count = seen.pattern.count;
  const Time now = seen.now.stream;
  std::vector<Candidate>& candidates = trials_[seen.pattern.key()];
  find_places(seen);
  if (candidates.empty()) {
    for (const Place& place : places_)
      candidates.push_back({place.id, find_sender(place.id, seen), now, count});
    return std::nullopt;
  }
  std::optional<std::uint64_t> chosen;
  std::erase_if(candidates, [&](Candidate& candidate) {
    if (find_sender(candidate.place, seen) != candidate.sender)
      return count - candidate.count > std::min(kMostSenders, candidate.count);
    const double period = seconds_of(now - std::exchange(candidate.last, now));
    const auto records = static_cast<double>(count - std::exchange(candidate.count, count));
    // A timer keeps better time than a person or a bot, give or take a timestamp's whole second.
    const bool is_in_time = std::abs(period - std::exchange(candidate.period, period)) <
                            tuning::kLevelError * period + (period > 4 ? 1 : 0);
    const bool is_in_turn = std::abs(records - std::exchange(candidate.records, records)) <=
                            1 + tuning::kMostExceptions * records;
    if (period <= 1 || records < 2 || (candidate.rounds++ > 0 && !(is_in_time && is_in_turn))) return true;
    if (candidate.rounds == tuning::kStepsToLast && !chosen) chosen = candidate.place;
    return false;
  });
  if (chosen || candidates.empty()) trials_.erase(seen.pattern.key());
  if (!chosen && !trials_.contains(seen.pattern.key()))
    seen.pattern.handles.next_trial =
        count + std::min(count < kMostSenders ? count : 7 * count, kLongestWaitForTrial);
  return chosen;
}

}  // namespace oddline
