#include "pipeline/watches/silence/sender_watch.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "pipeline/parse/cursor.h"
#include "pipeline/text/redaction.h"
#include "pipeline/watches/silence/roster.h"
#include "pipeline/watches/silence/silence_watch.h"

namespace oddline {
namespace {

constexpr std::size_t kMostCrews = 64;
constexpr std::size_t kMostFields = 12;
constexpr std::size_t kMostWords = 6;
constexpr std::size_t kNameBytes = 100;
// In a pattern's records.
constexpr std::uint64_t kFirstTrial = 32;
constexpr std::uint64_t kLongestWaitForTrial = 16'384;

// A part of a record that may name its sender. The host alone is the place 0, and joins every other.
struct Place {
  std::uint64_t id = 0;
  std::string_view label;
  std::string_view text;
  double number = 0;  // Set if a field has no text.
};

void find_places(const Record& record, std::vector<Place>& places) {
  places.clear();
  if (!record.host.empty()) places.emplace_back();
  for (const Field& field : record.fields.first(std::min(record.fields.size(), kMostFields))) {
    if (field.role == Field::Role::other && field.text != record.host)
      places.push_back({hash_text(field.key), field.key, field.text});
    if (field.role == Field::Role::other && !std::isnan(field.number))
      places.push_back({~hash_text(field.key), field.key, {}, field.number});
  }
  Cursor cursor(record.message.substr(0, kContextBytes));
  std::string_view before;
  for (std::size_t words = 0; words < kMostWords && !cursor.done(); cursor.advance(1)) {
    const std::string_view word = cursor.take_until_any<' ', '\t', '\n', ',', kFieldsMark>();
    if (std::ranges::any_of(word, ascii::is_digit))
      places.push_back({++words, ascii::is_digit(word.front()) ? before : "", word});
    before = word;
  }
}

// "web1 worker 3". What redaction takes out of the whole record is left out.
std::string name_of(const Place& place, const Record& record) {
  const std::string shown = excerpt(record.text, kShownBytes);
  const std::string value =
      place.text.empty() && place.id != 0 ? fmt::to_string(place.number) : std::string(place.text);
  std::string name;
  for (const std::string_view part : {record.host, place.label, std::string_view(value)}) {
    if (!part.empty() && shown.find(part) != std::string::npos)
      name.append(name.empty() ? "" : " ").append(part);
  }
  return name.empty() ? "one sender" : excerpt(name, kNameBytes);
}

// The places of one pattern that are still on trial.
struct Crew {
  std::vector<Roster> rosters;
  Saved saved;
  bool is_awaited = true;  // False once it is known that no sender can be missed, until its next record.

  void fields(auto& field) { field(1, rosters); }
};

class SenderWatch final : public Watch {
 public:
  explicit SenderWatch(Scene& scene) : scene_(scene) {}

  Reads reads() const override { return Reads::sample; }

  bool observe(const Observation& seen, Pattern& pattern, std::span<const Variable>) override {
    if (!can_be_missed(pattern) || !scene_.clock.is_real()) return false;
    // The sample of a busier pattern would lose beats.
    if (pattern.this_step == kSampleOfStep) return give_up(pattern);
    if (pattern.count < kFirstTrial) return true;
    auto crew = crews_.find(pattern.id);
    if (crew == crews_.end() && !may_try(pattern, seen.now.stream)) return false;
    find_places(seen.record, places_);
    if (crew == crews_.end()) {
      crew = crews_.try_emplace(pattern.id).first;
      for (const Place& place : places_) crew->second.rosters.push_back({place.id});
    }
    const std::uint64_t host = hash_text(seen.record.host);
    bool is_watched = crew->second.saved.stored;
    crew->second.is_awaited = true;
    for (Roster& roster : crew->second.rosters) {
      const auto place = std::ranges::find(places_, roster.place, &Place::id);
      roster.doubts += place == places_.end() ? 1 : 0;
      if (place == places_.end()) continue;
      const std::uint64_t hash = hash_text(place->text, host ^ std::bit_cast<std::uint64_t>(place->number));
      KnownSender* const sender = roster.hear(hash, seen.now.stream, scene_.began);
      if (sender == nullptr || !sender->heartbeat.regular() || roster.senders.size() < 2) continue;
      if (sender->name.empty()) sender->name = name_of(*place, seen.record);
      sender->text.assign(seen.record.text.substr(0, kContextBytes + 4));
      is_watched = true;
    }
    std::erase_if(crew->second.rosters, std::mem_fn(&Roster::is_disproved));
    if (is_watched) changes_.note_change(pattern.id, crew->second.saved);
    return !crew->second.rosters.empty() || give_up(pattern);
  }

  void pass_time(const Gap& gap) override {
    for (auto& [id, crew] : crews_) {
      if (!crew.is_awaited || (!crew.saved.stored && !crew.saved.changed) || crew.rosters.empty()) continue;
      Roster& roster = *std::ranges::max_element(crew.rosters, {}, &Roster::regular_senders);
      const Pattern* pattern = scene_.model.find(id);
      if (pattern != nullptr && call_roll(roster, *pattern, gap)) changes_.note_change(id, crew.saved);
      crew.is_awaited = std::ranges::any_of(crew.rosters, &Roster::regular_senders);
    }
  }

  void find_patterns() override {
    forget([&](std::uint64_t id) { return scene_.model.find(id) == nullptr; });
    erase_if(next_trials_, [&](const auto& trial) { return scene_.model.find(trial.first) == nullptr; });
  }

  void save(StreamWriter& writer) override {
    changes_.drain(
        crews_, [&](std::uint64_t id) { writer.erase(Table::senders, id); },
        [&](std::uint64_t id, const Crew& crew) { writer.put(Table::senders, id, encode(crew)); });
  }

  bool load(Table table, std::uint64_t id, std::string_view bytes) override {
    if (table != Table::senders) return false;
    decode(bytes, crews_[id] = {.saved = {.stored = true}});
    return true;
  }

  void clear() override {
    forget([](std::uint64_t) { return true; });
  }

  std::size_t memory_bytes() const override {
    std::size_t bytes = sizeof(*this) + next_trials_.bucket_count() * 17;
    for (const auto& [id, crew] : crews_) {
      for (const Roster& roster : crew.rosters)
        bytes += sizeof(Roster) + roster.senders.capacity() * (sizeof(KnownSender) + kNameBytes);
    }
    return bytes;
  }

  void shrink() override {
    forget([&](std::uint64_t id) { return !crews_.at(id).saved.stored; });
  }

 private:
  void forget(auto picks) {
    changes_.erase_where(crews_, [&](std::uint64_t id, const Crew&) { return picks(id); });
  }

  bool give_up(const Pattern& pattern) {
    if (crews_.contains(pattern.id)) forget([&](std::uint64_t id) { return id == pattern.id; });
    next_trials_[pattern.id] = pattern.count + std::clamp(pattern.count, kFirstTrial, kLongestWaitForTrial);
    return false;
  }

  bool may_try(const Pattern& pattern, Time now) {
    const auto next = next_trials_.find(pattern.id);
    if (next != next_trials_.end() && pattern.count < next->second) return false;
    if (crews_.size() < kMostCrews) return true;
    forget([&](std::uint64_t id) { return now - scene_.model.find(id)->last_seen > kLongestSilence; });
    return crews_.size() < kMostCrews || give_up(pattern);
  }

  // Returns whether the roster has changed.
  bool call_roll(Roster& roster, const Pattern& pattern, const Gap& gap) {
    const Time now = gap.now.stream;
    const bool teaches = scene_.role == Role::baseline || scene_.learning;
    bool has_changed = false;
    for (auto sender = roster.senders.begin(); sender != roster.senders.end();) {
      Heartbeat& heartbeat = sender->heartbeat;
      if (gap.ends && heartbeat.regular() &&
          (!gap.observed || now - sender->last_seen > heartbeat.interval())) {
        heartbeat.check(now, sender->last_seen, gap.observed ? now - gap.last_record : Duration::max(),
                        teaches);
        has_changed = true;
      }
      if (heartbeat.silent() && roster.replace(*sender)) {
        sender = roster.senders.erase(sender);
        has_changed = true;
        continue;
      }
      // That all have stopped is the pattern's own silence.
      if (heartbeat.silent() && now - sender->last_seen < kLongestSilence && !pattern.heartbeat.silent() &&
          roster.senders.size() > 1)
        has_changed = report(*sender, pattern, gap.now) || has_changed;
      ++sender;
    }
    return has_changed;
  }

  // Returns whether it raised a finding.
  bool report(KnownSender& sender, const Pattern& pattern, Moment now) {
    const std::uint64_t subject = hash_pair(pattern.id, sender.hash);
    const auto word = [&](Finding& finding) {
      const Duration usual = std::max<Duration>(std::chrono::seconds(1), sender.heartbeat.interval());
      finding.reason = fmt::format("has not come from {} for {}; usually every {}", sender.name,
                                   format_duration(now.stream - sender.last_seen), format_duration(usual));
      finding.title = Scene::quote(pattern) + ' ' + finding.reason;
      finding.reason.insert(0, "this line ");
      const double rate = 60'000.0 / static_cast<double>(usual.count());
      finding.evidence = RateEvidence{0, rate, rate, {}};
    };
    std::uint64_t& incident = sender.heartbeat.incident;
    if (scene_.incidents.sustain(incident, subject, {Harm::minor}, 0, now)) {
      if (Finding* shown = scene_.incidents.shown(incident, subject)) word(*shown);
      return false;
    }
    if (!scene_.is_watching() || scene_.model.is_superseded(pattern)) return false;
    Finding finding = scene_.finding_of(pattern);
    if (!sender.text.empty()) {
      finding.text = excerpt(sender.text, kContextBytes);
      finding.time = scene_.clock.to_log_time(sender.last_seen);
      finding.line = 0;
    }
    word(finding);
    incident = scene_.raise({.kind = Kind::silence, .subject = subject, .since = sender.last_seen},
                            std::move(finding), now);
    return incident != 0;
  }

  Scene& scene_;
  std::map<std::uint64_t, Crew> crews_;  // By pattern. One is stored once it has a regular sender.
  boost::unordered_flat_map<std::uint64_t, std::uint64_t, AlreadyHashed> next_trials_;  // At that count.
  ChangeLog changes_;
  std::vector<Place> places_;
};

}  // namespace

std::unique_ptr<Watch> make_sender_watch(Scene& scene) { return std::make_unique<SenderWatch>(scene); }

}  // namespace oddline
