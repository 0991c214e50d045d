#include "pipeline/watches/novelty/novelty_watch.h"

#include "pipeline/incidents/title.h"
#include "pipeline/records/component.h"
#include "pipeline/watches/novelty/phrases.h"

namespace oddline {

void NoveltyWatch::introduce() {
  for (const auto& [id, pattern] : scene_.model.patterns()) {
    introduce(pattern.text);
    if (pattern.text.meaning.sense == Sense::failure)
      scene_.policy.episodes->known_failures.note(id, pattern.text.first_seen);
  }
}

void NoveltyWatch::introduce(const PatternText& text) {
  Directory& directory = scene_.policy.episodes->directory;
  const std::string& stream = scene_.incidents.stream();
  if (components_.size() < kMostComponents && components_.insert(text.component).second)
    directory.add(stream, text.component);
  if (text.tone == Tone::calm) directory.introduce(stream, text.component, text.example);
}

void NoveltyWatch::apply_policy() {
  asks_about_all_ = scene_.policy.classifier != nullptr || !scene_.policy.settings.always.empty();
  scene_.model.shapes.forget_passes();
}

void NoveltyWatch::ask_marks_again() {
  Model& model = scene_.model;
  model.shapes.forget_passes();
  const bool has_rules = !scene_.marks.rules(model).empty();
  for (auto& [id, pattern] : model.patterns()) {
    const bool may_change =
        pattern.answer != Answer::none ||
        (has_rules && (scene_.marks.names(pattern.text.message_id) || !model.head_of(pattern).routine));
    if (!may_change) continue;
    pattern.answer = Answer::ask_again;
    model.note_change(pattern);
  }
}

void NoveltyWatch::make_draft(const Record& record) {
  tokenizer_.tokenize(record, draft_);
  scene_.model.mask(draft_);
}

Pattern& NoveltyWatch::attend(const Observation& seen, Pattern* cached) {
  if (cached != nullptr) {
    judge_again(seen, *cached, Found::by_shape);
    return *cached;
  }
  Model& model = scene_.model;
  Outlines& outlines = model.shapes.outlines;
  const ShapeKey& key = seen.shape;
  // A sample takes the plain path, so that a shape that often comes is cached, and an outline is learned.
  constexpr std::uint64_t kOneIn = 64;
  const bool is_sampled = hash_pair(key.hash, ++misses_) % kOneIn == 0;
  if (!is_sampled && outlines.fill(key.header, key.shape, outlined_)) {
    if (Pattern* pattern = model.find(model.pattern_id_of(outlined_, draft_.slots))) {
      if (!is_only_counted(seen.record, *pattern, false)) judge_again(seen, *pattern, Found::by_outline);
      return *pattern;
    }
  }
  make_draft(seen.record);
  Pattern* pattern = model.find(draft_.pattern_id);
  if (pattern == nullptr) return learn(seen);
  if (scene_.policy.settings.shortcuts) {
    model.shapes.remember(key, draft_, draft_.slots, *pattern);
    if (is_sampled) outlines.learn(key.header, key.shape, seen.record, draft_.tokens);
  }
  judge_again(seen, *pattern, Found::by_draft);
  return *pattern;
}

// The first record of a pattern is judged, and then learned.
Pattern& NoveltyWatch::learn(const Observation& seen) {
  Model& model = scene_.model;
  const Time now = seen.now.stream;
  Decision decision;
  std::uint64_t incident = 0;
  // Of what is not live, only a failure's family matters.
  if (scene_.role == Role::live || draft_.tone() != Tone::calm || !scene_.marks.empty()) {
    model.fold();
    decision = decide(scene_, draft_, seen.record, now);
  }
  if (scene_.role == Role::live) {
    if (scene_.policy.on_features && decision.score.features[Feature::bias] != 0)
      scene_.policy.on_features(seen.record.line, decision.score.features);
    incident = report(seen, decision);
  }
  const std::uint64_t masking = model.masking_version();
  Pattern& pattern = model.add_pattern(draft_, seen.record.text, seen.now.log);
  pattern.family = decision.head != nullptr ? decision.head->id : 0;
  pattern.answer = decision.answer;
  Pattern& head = model.head_of(pattern);
  if (incident != 0) head.incident = incident;
  if (&head == &pattern && !decision.is_rare &&
      (decision.answer == Answer::none || pattern.text.tone == Tone::calm))
    model.make_routine(pattern);
  pattern.text.component = component_of(seen.record);
  introduce(pattern.text);
  const Standing standing = &head == &pattern && pattern.routine ? Standing::routine : decision.standing;
  follow(seen, pattern, occurrence_of(seen.record, draft_, true, standing), std::move(decision.assessment),
         standing);
  if (scene_.policy.classifier) scene_.policy.classifier->count(seen.record.text);
  if (masking != model.masking_version() && !scene_.marks.empty()) ask_marks_again();
  return pattern;
}

// Whether decide() would find nothing in a further record of the pattern, with no need to ask it.
bool NoveltyWatch::is_excused(const Record& record, const Pattern& pattern, Standing standing,
                              bool is_cached) {
  const Policy& policy = scene_.policy;
  const bool is_usual =
      pattern.answer == Answer::normal || (pattern.answer == Answer::none && standing == Standing::routine);
  if (!is_usual || policy.always.match(record.text) != nullptr) return false;
  if (!policy.classifier) return true;
  // A trained model judges the records of one shape alike.
  const std::optional<std::uint64_t> revision = is_cached ? policy.classifier->revision() : std::nullopt;
  return revision && scene_.model.shapes.has_passed(*revision);
}

// Whether only the trained model could speak against the record, and does not.
bool NoveltyWatch::is_routine_and_normal(const Record& record, const Pattern& pattern,
                                         Standing standing) const {
  const Policy& policy = scene_.policy;
  return policy.classifier && policy.settings.shortcuts && standing == Standing::routine &&
         pattern.answer == Answer::none && scene_.marks.empty() &&
         policy.always.match(record.text) == nullptr &&
         policy.classifier->classify(record.text).margin() <= 0;
}

bool NoveltyWatch::is_plainly_quiet(const Record& record, const ShapeKey& shape, Time now) {
  const Pattern* pattern = scene_.model.shapes.find(shape);
  return pattern != nullptr &&
         is_excused(record, *pattern, standing_of(scene_, scene_.model.head_of(*pattern), now), true);
}

void NoveltyWatch::judge_again(const Observation& seen, Pattern& pattern, Found found) {
  Model& model = scene_.model;
  Classifier* const classifier = scene_.policy.classifier.get();
  const Time now = seen.now.stream;
  Pattern& head = model.head_of(pattern);
  const PatternText& text = pattern.text;
  Standing standing = standing_of(scene_, head, now);
  const Occurrence occurrence{
      seen.record, pattern.id, text.meaning, text.level, text.status, false, standing == Standing::routine};
  std::optional<Assessment> assessment;
  if (text.tone != Tone::calm && !changes_nothing(occurrence, head.outbreaks.present, now))
    assessment = assess(scene_, occurrence, head.outbreaks.present, now);
  const Sign own = assessment ? assessment->sign : Sign();
  const bool is_harmful = own.harm != Harm::none && pattern.answer != Answer::normal;
  const bool may_outgrow_mark = pattern.answer == Answer::normal && assessment &&
                                assessment->outbreak.size > head.outbreaks.present.size;
  if (is_harmful || may_outgrow_mark ||
      !is_excused(seen.record, pattern, standing, found == Found::by_shape)) {
    const bool is_wanted = pattern.answer == Answer::anomaly;
    const bool is_settled = is_wanted || (pattern.answer == Answer::none && classifier == nullptr &&
                                          (is_harmful || standing == Standing::ongoing) &&
                                          scene_.policy.always.match(seen.record.text) == nullptr);
    const Sign sign = is_wanted ? Sign{Harm::wanted, 1} : own;
    if (scene_.role == Role::live &&
        !(is_settled && scene_.incidents.is_open(head.incident, now) &&
          scene_.incidents.sustain(head.incident, pattern.id, sign, 1, seen.now))) {
      const std::optional<std::uint64_t> revision =
          classifier != nullptr && found == Found::by_shape ? classifier->revision() : std::nullopt;
      Decision decision;
      if (is_harmful || !is_routine_and_normal(seen.record, pattern, standing)) {
        if (found != Found::by_draft) make_draft(seen.record);
        model.fold();
        decision = decide(scene_, draft_, seen.record, now);
        if (assessment && !decision.reports) assessment->outbreak.harm = Harm::none;
      }
      pattern.answer = decision.answer;
      if (const std::uint64_t incident = report(seen, decision)) head.incident = incident;
      if (!decision.is_rare && decision.answer == Answer::none && !decision.reports)
        standing = Standing::routine;
      if (revision && !decision.reports) model.shapes.note_passed(*revision);
    }
    if (classifier != nullptr) classifier->count(seen.record.text);
  }
  follow(seen, pattern, occurrence, std::move(assessment), standing);
  if (head.text.tone == Tone::calm && !head.routine) model.make_routine(head);
}

// Makes a record that has been judged part of the past.
void NoveltyWatch::follow(const Observation& seen, Pattern& pattern, const Occurrence& occurrence,
                          std::optional<Assessment> assessment, Standing standing) {
  const Time now = seen.now.stream;
  if (pattern.text.is_farewell && scene_.role == Role::live)
    scene_.policy.episodes->directory.note_last_words(scene_.incidents.stream(), seen.record,
                                                      seen.now.common);
  if (pattern.text.tone == Tone::calm) return;
  Pattern& head = scene_.model.head_of(pattern);
  Outbreak& present = head.outbreaks.present;
  // A line that is marked as normal is as rare as ever once the mark is undone, so only its size is followed.
  if (pattern.answer == Answer::normal && !occurrence.is_new) {
    if (assessment) present.follow(assessment->outbreak);
    return;
  }
  if (assessment) learn_from(scene_, occurrence, std::move(assessment->outbreak), present, now);
  if (!follow_outbreaks(scene_, head, standing, now)) return;
  adopt(present);
  scene_.incidents.end(head.incident, pattern.id, Ending::no_longer_watched);
}

// Returns the incident that the record is part of, or zero.
std::uint64_t NoveltyWatch::report(const Observation& seen, const Decision& decision) {
  if (!decision.reports) return 0;
  const Time now = seen.now.stream;
  const std::uint64_t subject = draft_.pattern_id;
  const bool is_known = scene_.model.patterns().contains(subject);
  if (const Pattern* head = decision.head;
      head != nullptr && is_known && scene_.incidents.is_open(head->incident, now) &&
      scene_.incidents.sustain(head->incident, subject, decision.sign, 1, seen.now))
    return head->incident;
  const auto describe = [&] {
    Finding finding = scene_.finding_at(seen, nullptr);
    finding.pattern = format_id(draft_.pattern_id);
    finding.subject = format_id(subject);
    finding.title = title_for(seen.record);
    finding.reason = reason_for(decision, scene_, now);
    finding.since = finding.raised = finding.last_seen = seen.now.log;
    if (const Outbreak& outbreak = decision.assessment.outbreak; outbreak.size > 1)
      finding.since -= now - outbreak.began;
    if (draft_.tone() != Tone::calm) finding.meaning = explain_meaning(draft_, draft_.meaning.sense);
    finding.level = name_of(draft_.level);
    finding.label = decision.label;
    finding.threshold = scene_.policy.threshold();
    if (decision.neighbour != nullptr) finding.nearest_routine = decision.neighbour->text.example;
    add_phrases(finding, decision.score);
    return finding;
  };
  return scene_.incidents.add({.sign = decision.sign,
                               .score = decision.score.total(),
                               .subject = subject,
                               .stream_records = scene_.model.totals.records,
                               .is_at_record = true,
                               .describe = describe},
                              seen.now);
}

}  // namespace oddline
