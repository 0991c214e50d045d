#include "pipeline/detector/detector.h"

#include <fmt/core.h>

#include "pipeline/state/codec.h"

namespace oddline {
namespace {

using namespace std::chrono;
using Passage = StreamClock::Passage;

// Learning ends when this many records in a row, and a quarter of all so far, brought no new word.
// A stream that never settles, or says too little to, is watched anyway after so many records or so long.
constexpr std::uint64_t kSettledRun = 150;
constexpr std::uint64_t kMostLearningRecords = 5000;
constexpr Duration kLongestLearning = days(1);

constexpr Duration kFadeEvery = weeks(4);
// That something has not come again means little unless a fair share of other records has.
constexpr double kShareToFade = 0.75;

}  // namespace

Detector::Detector(std::string name, const Policy& policy)
    : name_(std::move(name)), scene_(name_, policy), novelty_(scene_) {
  scene_.model.totals.tokenizer_version = kTokenizerVersion;
  apply_policy();
}

void Detector::apply_policy() {
  scene_.incidents.quiet_period = scene_.policy.settings.quiet_period;
  scene_.incidents.tells_only_of_ends = scene_.policy.tells_only_of_ends;
  scene_.incidents.is_live = scene_.policy.live;
  scene_.incidents.on_finding = scene_.policy.on_finding;
  watches_.slices.reader.set_id_key(scene_.policy.settings.session_key);
  activity_.keep(scene_.policy.settings.charted);
  scene_.model.format = scene_.policy.settings.format;
  novelty_.apply_policy();
}

void Detector::observe(const Record& record, const ShapeKey& shape, Role role) {
  StreamClock& clock = scene_.clock;
  const Passage passage = clock.on_record(record);
  const Time shown = record.time.value_or(clock.to_log_time(clock.now()));
  Observation seen{record, shape, clock.moment(shown)};
  scene_.incidents.set_wall_time(record.arrival);
  if (seen.now.stream >= step_.ends || passage != Passage::real || role != scene_.role || interrupted_) {
    begin_step(seen, role, passage);
    seen.now = clock.moment(shown);
  }
  if (scene_.incidents.wants_context()) scene_.incidents.add_context(record.text);
  if (scene_.learning) {
    scene_.learning = is_still_learning(role, seen.now.stream);
    watches_.set_time(seen.now);
  }
  ++step_.records;
  step_.last_record = seen.now.stream;
  last_arrival_ = record.arrival;

  if (is_ignored(scene_.policy, record)) {
    ++scene_.model.totals.records;
  } else {
    count(seen, novelty_.observe(seen));
  }
  changed_ = true;
  if (clock.is_in_doubt()) return;  // It may be the first after a silence, and not the last before it.
  scene_.recent.add(record.text);
  scene_.last.time = shown;
  scene_.last.line = record.line;
}

[[gnu::always_inline]] inline void Detector::count(const Observation& seen, Pattern& pattern) {
  scene_.model.count(pattern, seen.now.stream);
  if (pattern.this_step++ == 0) {
    active_.push_back(&pattern);
    pattern.sample.assign(seen.record.text.substr(0, kContextBytes + 4));
    pattern.sample_line = seen.record.line;
    pattern.first_in_step = seen.now.stream;
  }
  watches_.observe(seen, pattern);
  if (pattern.count == 1) [[unlikely]]
    keep_house(seen.now.stream);
}

void Detector::begin_step(const Observation& seen, Role role, Passage passage) {
  finish_loading();
  const Time now = seen.now.stream;
  // A gap that ends in the future, and was none by the wall clock, is a sender's clock stepping ahead.
  const Time arrival = seen.record.arrival;
  const bool is_ahead = scene_.policy.live && seen.now.log > arrival + Step::kLength &&
                        now - step_.last_record > 2 * (arrival - last_arrival_ + Step::kLength);
  const bool observed = !std::exchange(interrupted_, false) && passage != Passage::unobserved &&
                        scene_.clock.is_real() && !is_ahead;
  // Late records are counted in steps of their own time, so that a surge among them still stands out.
  if (passage == Passage::late && observed && role == scene_.role && now < step_.ends &&
      (step_.late_began == Time{} || abs(seen.now.log - step_.late_began) < Step::kLength)) {
    if (step_.late_began == Time{}) step_.late_began = seen.now.log;
    step_.whole = false;
    return;
  }
  close_step();
  if (passage != Passage::late) scene_.clock.take_bearings(seen.record);
  if (step_.last_record == Time{} && scene_.model.totals.records == 0) scene_.began = now;
  const bool is_heard_out = observed && (scene_.policy.merged || !scene_.clock.is_partial());
  watches_.pass_time({seen.now, step_.last_record, true, is_heard_out});
  if (!observed) scene_.incidents.skip(now - step_.last_record);
  scene_.incidents.pass_time(seen.now);

  if (scene_.role == Role::baseline && role != Role::baseline) scene_.baseline_ended = now;
  scene_.role = role;
  watches_.set_time(seen.now);
  scene_.has_baseline = scene_.has_baseline || role == Role::baseline;
  if (scene_.last.origin != seen.record.origin) scene_.last.origin = seen.record.origin;
  const Time begins = now - now.time_since_epoch() % Step::kLength;
  step_ = {.counted_from =
               observed && step_.counted_from != Time{} ? std::min(step_.counted_from, begins) : begins,
           .ends = begins + Step::kLength,
           .first_record = now,
           .last_record = now,
           .whole = is_heard_out && passage == Passage::real,
           .late_began = passage == Passage::late ? seen.now.log : Time{}};
  if (now - faded_at_ >= kFadeEvery) keep_house(now);
}

void Detector::close_step() {
  if (step_.records == 0) return;
  const Time end = std::min(scene_.clock.now(), step_.ends);
  const Moment now = scene_.clock.moment();
  const Duration since = now.stream - end;
  const Step step{
      .end = {end, std::min(now.log - since, scene_.last.time + Step::kLength), now.common - since},
      .span = step_.ends - step_.counted_from,
      .active = active_,
      .whole = step_.whole && end == step_.ends};
  // The order in which they came does not survive a restart.
  if (active_.size() > 1) std::ranges::sort(active_, {}, &Pattern::id);
  watches_.close_step(step);
  const std::int64_t minute = minute_of(step_.last_record);
  // The clock joins a baseline to the log that follows, so it would be charted at times that are not its own.
  const bool is_charted = scene_.role != Role::baseline;
  if (is_charted) activity_.add(minute, step_.records);
  for (Pattern* pattern : active_) {
    const std::uint32_t count = std::exchange(pattern->this_step, 0);
    if (is_charted) pattern->trend.add(minute, count);
    scene_.model.note_change(*pattern);
  }
  active_.clear();
  step_.records = 0;
  step_.counted_from = step_.ends;
  step_.whole = false;
  changed_ = true;
}

void Detector::tick(Time wall) {
  finish_loading();
  scene_.incidents.set_wall_time(wall);
  for (const std::string& id : scene_.marks.ended(wall)) remove_mark(id);
  const std::size_t open = scene_.incidents.open_count();
  const Time before = scene_.clock.now();
  scene_.clock.on_tick(wall);
  const Moment now = scene_.clock.moment();
  if (now.stream == before) return;
  if (now.stream >= step_.ends) close_step();
  // A file that had stopped before it was first read is not a stream that fell silent.
  if (scene_.role == Role::live && step_.records == 0) watches_.pass_time({now, step_.last_record});
  scene_.incidents.pass_time(now);
  changed_ = changed_ || open != scene_.incidents.open_count();
}

void Detector::finish() {
  finish_loading();
  close_step();
  scene_.incidents.resolve_all();
}

void Detector::interrupt() {
  interrupted_ = true;
  scene_.clock.interrupt();
}

void Detector::depart() {
  finish();
  interrupt();
  if (scene_.role == Role::live) scene_.role = Role::history;
  changed_ = true;
}

bool Detector::is_still_learning(Role role, Time now) const {
  const std::uint64_t records = scene_.model.totals.records;
  const std::uint64_t run = records - scene_.model.totals.last_new_word;
  const bool baseline_is_over = scene_.has_baseline && role == Role::live;
  return !baseline_is_over && records < kMostLearningRecords && run < std::max(kSettledRun, records / 4) &&
         (now - scene_.began < kLongestLearning || records < kSettledRun / 3);
}

// Keeps the model within its limits, and lets old counts fade.
void Detector::keep_house(Time now) {
  Model& model = scene_.model;
  const StreamSettings& settings = scene_.policy.settings;
  if (faded_at_ == Time{}) faded_at_ = now;
  if (model.is_over(settings.max_terms, settings.max_patterns)) {
    evicted_ += model.make_room(settings.max_terms, settings.max_patterns);
    find_patterns();
  }
  if (now - faded_at_ >= kFadeEvery && model.totals.records >= next_fade_record_) {
    faded_at_ = now;
    model.fade();
    next_fade_record_ =
        model.totals.records + static_cast<std::uint64_t>(kShareToFade * model.totals.documents);
    find_patterns();
  }
}

void Detector::find_patterns() {
  active_.clear();
  for (auto& [id, pattern] : scene_.model.patterns()) {
    if (pattern.this_step != 0) active_.push_back(&pattern);
  }
  watches_.find_patterns();
}

Duration Detector::idle_for() const {
  const bool is_kept =
      scene_.incidents.open_count() > 0 || scene_.incidents.has_alerts() || !scene_.marks.empty();
  return is_kept ? Duration() : scene_.clock.now() - step_.last_record;
}

std::size_t Detector::memory_bytes() const {
  return sizeof(*this) + scene_.model.memory_bytes() + scene_.incidents.memory_bytes() +
         activity_.memory_bytes() + watches_.memory_bytes();
}

bool Detector::shrink() {
  constexpr std::size_t kFewestPatterns = 64;
  finish_loading();
  const std::size_t before = memory_bytes();
  Model& model = scene_.model;
  if (watches_.memory_bytes() > model.memory_bytes() || model.patterns().size() <= kFewestPatterns)
    watches_.shrink();
  if (model.patterns().size() > kFewestPatterns) {
    evicted_ += model.make_room(scene_.policy.settings.max_terms, model.patterns().size());
    find_patterns();
  }
  return memory_bytes() < before;
}

void Detector::save(StateWriter& writer) {
  finish_loading();
  StreamWriter stream(writer, name_);
  scene_.model.totals.terms = scene_.model.vocabulary().terms().size();
  if (std::exchange(changed_, false)) {
    for (std::string& text : scene_.recent.excerpts(1)) scene_.last.stored_text = std::move(text);
    stream.put(Table::summary, 0, encode(*this));
    stored_ = true;
  }
  scene_.model.save(stream);
  scene_.marks.save(stream);
  scene_.incidents.save(stream);
  activity_.save(stream);
  watches_.save(stream);
  if (migration_) std::exchange(migration_, nullptr)->erase(stream);
}

void Detector::erase(StateWriter& writer) {
  finish_loading();
  scene_.model.clear();
  activity_.clear();
  watches_.clear();
  changed_ = false;
  save(writer);
  writer.erase({name_, Table::summary, 0});
}

void Detector::load(Table table, std::uint64_t id, std::string_view bytes) {
  interrupted_ = loading_ = stored_ = true;
  if (!migration_) migration_ = std::make_unique<Migration>(scene_, watches_);
  if (migration_->load(table, id, bytes) || watches_.load(table, id, bytes)) return;
  Model& model = scene_.model;
  switch (table) {
    case Table::classifier:
      return;  // The pipeline keeps it.
    case Table::summary:
      decode(bytes, *this);
      return model.reserve_terms(std::min(model.totals.terms, scene_.policy.settings.max_terms));
    case Table::mark:
      return scene_.marks.load(id, bytes);
    case Table::open_incident:
      return scene_.incidents.load(id, bytes);
    case Table::activity:
      return activity_.load(id, bytes);
    case Table::term:
    case Table::slot:
    case Table::pattern:
    case Table::pattern_counts:
      return model.load(table, id, bytes);
    default:
      throw std::invalid_argument(
          fmt::format("stream {} has an entry in unknown table {}", name_, static_cast<int>(table)));
  }
}

void Detector::link_loaded() {
  loading_ = false;
  migration_->convert();
  if (scene_.model.totals.tokenizer_version != kTokenizerVersion) {
    scene_.model.retokenize();
    changed_ = true;
  }
  watches_.link_loaded();
  find_patterns();
  novelty_.introduce();
  if (step_.last_record != Time{}) return;
  // With no stored step, the records that its patterns have yet to fold in make one.
  step_.first_record = step_.last_record = step_.counted_from = scene_.clock.now();
  step_.ends = step_.last_record + Step::kLength;
  for (const Pattern* pattern : active_) step_.records += pattern->this_step;
}

}  // namespace oddline
