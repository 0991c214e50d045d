#include "pipeline/model/marks.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <span>
#include <stdexcept>

#include "pipeline/state/codec.h"
#include "pipeline/text/cleaning.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

// Enough to carry a line over the highest threshold from the lowest bias.
constexpr double kAnomalyWeight = 20;
constexpr double kNormalWeight = -2;
// "Normal" on a rate or a value covers up to this many times what was seen, so a far worse one still alerts.
constexpr double kLeeway = 3;
// On a line it covers an outbreak of at least this many steps, since whoever saw one record has not meant
// only one.
constexpr std::uint32_t kLeastSteps = 6;
constexpr double kStepsPerMinute = std::chrono::minutes(1) / MarkedSize::kStep;

struct StoredMark {
  Mark& mark;

  void fields(auto& field) {
    field(1, mark.id);
    field(2, mark.verdict);
    field(3, mark.texts);
    field(4, mark.incident);
    field(5, mark.made);
    field(6, mark.subjects);
    field(7, mark.until);
    field(8, mark.findings);
    field(9, mark.episode);
    field(10, mark.sizes);
  }
};

std::uint64_t number_of(const std::string& id) { return std::stoull(id, nullptr, 16); }

std::vector<const Token*> distinct_words_of(const Draft& draft) {
  std::vector<const Token*> words;
  words.reserve(draft.tokens.size());
  for (const Token& token : draft.tokens) {
    const auto is_same = [&](const Token* word) { return word->hash == token.hash; };
    if (!token.is_variable() && !token.is_header() && std::ranges::none_of(words, is_same))
      words.push_back(&token);
  }
  return words;
}

// Whether the word stands where a line says what has failed: "connection to redis refused".
bool names_what_failed(const std::vector<Token>& tokens, const Token& word) {
  constexpr std::ptrdiff_t kNear = 2;
  bool has_failure = false;
  bool is_object = false;
  for (const Token& other : tokens) {
    const bool is_failure = other.failure && !other.is_header();
    const bool is_preposition =
        other.term == "to" || other.term == "from" || other.term == "with" || other.term == "at";
    has_failure = has_failure || is_failure;
    is_object = is_object ||
                (std::abs(&word - &other) <= kNear && (is_failure || (is_preposition && &other < &word)));
  }
  return has_failure && is_object;
}

// The steps that an unusual line has filled, at most. Those before it was raised were not counted.
std::uint32_t steps_of(const Finding& finding) {
  const auto steps = [&](Time end) {
    return static_cast<std::uint64_t>(std::max(Duration(), end - finding.since) / MarkedSize::kStep);
  };
  return static_cast<std::uint32_t>(
      std::min(steps(finding.last_seen) + 1, steps(finding.raised) + finding.count));
}

MarkedSize size_to_cover(const Finding& finding, const Model& model, Time now) {
  const Draft draft = model.draft_of(finding.text);
  if (draft.tone() == Tone::calm) return {};
  const auto known = model.patterns().find(draft.pattern_id);
  const Outbreak outbreak =
      known != model.patterns().end() ? model.head_of(known->second).outbreaks.present : Outbreak();
  const double steps = finding.subject.empty()
                           ? std::max<double>({1, 1.0 * outbreak.size, outbreak.largest.at(now)})
                           : steps_of(finding);
  const bool goes_on =
      outbreak.size >= kLeastSteps && now - outbreak.last_step < kLeastSteps * MarkedSize::kStep;
  return {.steps = std::max(kLeastSteps, static_cast<std::uint32_t>(kLeeway * steps)),
          .per_minute = kLeeway * kStepsPerMinute * std::max(1.0, static_cast<double>(finding.count) / steps),
          .running = goes_on ? outbreak.began : Time()};
}

// A silence's is in seconds, and that of broken sessions a percentage.
double size_of(const Finding& finding) {
  if (finding.kind == Kind::silence)
    return std::chrono::duration<double>(finding.last_seen - finding.since).count();
  if (const auto* session = std::get_if<SessionEvidence>(&finding.evidence))
    return 100.0 * static_cast<double>(session->affected) /
           static_cast<double>(std::max<std::uint64_t>(1, session->sessions));
  if (const auto* value = std::get_if<ValueEvidence>(&finding.evidence))
    return value->observed * value->scale;
  const auto* rate = std::get_if<RateEvidence>(&finding.evidence);
  return rate != nullptr ? rate->observed : 0;
}

// Limits the subject to the sizes on one side of `bound`, which is in the unit that was shown.
void limit(MarkedSubject& subject, bool is_highest, double bound, double scale, std::string_view unit = "") {
  (is_highest ? subject.highest : subject.lowest) = bound * scale;
  subject.reach =
      fmt::format("at {}{} or {}", bound >= 100 ? fmt::format("{:.0f}", bound) : fmt::format("{:.3g}", bound),
                  unit, is_highest ? "less" : "more");
}

void limit_to_what_was_seen(MarkedSubject& subject, Verdict verdict, const Finding& finding) {
  const auto with_leeway = [](double seen, bool is_above) {
    return is_above ? seen * kLeeway : seen / kLeeway;
  };
  if (const auto* value = std::get_if<ValueEvidence>(&finding.evidence)) {
    const bool is_above = value->observed > value->usual_high;
    const double edge = is_above ? value->usual_high : value->usual_low;
    if (verdict == Verdict::normal) {
      limit(subject, is_above, with_leeway(value->observed, is_above), value->scale);
      (is_above ? subject.lowest : subject.highest) = edge * value->scale;
    } else if (value->recent.size() == 1) {  // A lone value, which the watch by itself may let pass.
      limit(subject, !is_above, (edge + value->observed) / 2, value->scale);
    }
  } else if (verdict == Verdict::normal) {
    const bool is_above = finding.kind != Kind::drop;
    const char* unit = finding.kind == Kind::silence   ? " s"
                       : finding.kind == Kind::session ? "%"
                                                       : " a minute";
    const double bound = with_leeway(size_of(finding), is_above);
    if (finding.kind != Kind::session || bound < 100) limit(subject, is_above, bound, 1, unit);
  }
}

}  // namespace

void add_finding(Mark& mark, const Finding& finding, const Model& model, Time now) {
  if (!mark.incident.empty() || !mark.episode.empty()) mark.findings.push_back(finding.subject);
  // A stored surge may have no subject but its pattern, and then only its line can name it.
  const bool is_of_its_line = finding.kind == Kind::surge && finding.subject == finding.pattern;
  if (finding.kind == Kind::unusual || (is_of_its_line && mark.verdict == Verdict::normal)) {
    mark.texts.push_back(finding.text);
    const bool has_size = mark.verdict == Verdict::normal && !mark.until && !is_of_its_line;
    mark.sizes.push_back(has_size ? size_to_cover(finding, model, now) : MarkedSize());
    return;
  }
  mark.subjects.push_back({.id = finding.subject, .title = finding.title});
  if (!mark.until) limit_to_what_was_seen(mark.subjects.back(), mark.verdict, finding);
}

MarkRule::MarkRule(const Mark& mark, const Draft& draft, MarkedSize size)
    : mark_(&mark),
      pattern_id_(draft.pattern_id),
      message_id_(draft.message_id),
      level_(draft.level),
      sense_(draft.meaning.sense),
      status_(draft.status),
      size_(size) {
  for (const Token* word : distinct_words_of(draft)) words_.emplace(word->hash, word->term);
}

bool MarkRule::covers(const Draft& draft, bool variants) const {
  if (draft.pattern_id == pattern_id_) return true;
  const bool is_normal = verdict() == Verdict::normal;
  if (is_normal && draft.level > (level_ == Level::unknown ? Level::error : level_)) return false;
  if (draft.message_id == message_id_ && !words_.empty() &&
      (level_ == Level::unknown || level_ == draft.level))
    return true;
  if (!variants || draft.status != status_) return false;
  if (is_normal && draft.meaning.sense == Sense::outage && sense_ != Sense::outage) return false;
  const std::vector<const Token*> theirs = distinct_words_of(draft);
  std::size_t shared = 0;
  for (const Token* token : theirs) {
    if (words_.contains(token->hash)) {
      ++shared;
    } else if (is_normal && (token->failure || names_what_failed(draft.tokens, *token))) {
      return false;
    }
  }
  return shared > 0 && 3 * shared >= 2 * std::max(theirs.size(), words_.size());
}

bool MarkRule::is_outgrown_by(const Outbreak& outbreak) const {
  return size_.steps != 0 && outbreak.size > size_.steps && outbreak.began != size_.running;
}

bool MarkRule::is_outgrown_by(const Finding& finding) const {
  if (size_.steps == 0) return false;
  return finding.kind == Kind::unusual ? steps_of(finding) > size_.steps
                                       : finding.kind == Kind::surge && size_of(finding) > size_.per_minute;
}

double MarkRule::weight() const { return verdict() == Verdict::anomaly ? kAnomalyWeight : kNormalWeight; }

const Mark& Marks::add(Mark mark) {
  if (marks_.size() >= kMostMarks) throw std::length_error("this stream has 10000 marks; undo some first");
  const std::uint64_t number = marks_.empty() ? 1 : marks_.rbegin()->first + 1;
  std::uint64_t id = hash_pair(number, mark.made.time_since_epoch().count());
  std::string scratch;
  for (std::string& text : mark.texts) {
    text = excerpt(clean_text(text, scratch).text, Shape::kMaxMessageBytes);
    id = hash_text(text, id);
  }
  for (const MarkedSubject& subject : mark.subjects) id = hash_text(subject.id, id);
  if (mark.id.empty()) mark.id = format_id(id);
  remove(mark.id);
  changed_.push_back(number);
  by_subject_.reset();
  ++revision_;
  return marks_[number] = std::move(mark);
}

bool Marks::remove(std::string_view id) {
  const auto found =
      std::find_if(marks_.begin(), marks_.end(), [&](const auto& item) { return item.second.id == id; });
  if (found == marks_.end()) return false;
  changed_.push_back(found->first);
  marks_.erase(found);
  forget_derived();
  return true;
}

std::vector<Mark> Marks::list() const {
  std::vector<Mark> marks;
  marks.reserve(marks_.size());
  for (const auto& [number, mark] : marks_) marks.push_back(mark);
  return marks;
}

const std::vector<MarkRule>& Marks::rules(const Model& model) {
  if (rules_version_ != model.masking_version()) {
    rules_version_ = model.masking_version();
    rules_.clear();
    for (RuleIndex* index : {&by_pattern_, &by_message_, &by_word_}) index->clear();
    last_ruled_ = 0;
  }
  if (marks_.empty() || marks_.rbegin()->first == last_ruled_) return rules_;
  for (const auto& [number, mark] : std::ranges::subrange(marks_.upper_bound(last_ruled_), marks_.end())) {
    for (std::size_t i = 0; i < mark.texts.size(); ++i)
      add_rule({mark, model.draft_of(mark.texts[i]), i < mark.sizes.size() ? mark.sizes[i] : MarkedSize()});
    last_ruled_ = number;
  }
  return rules_;
}

void Marks::add_rule(MarkRule rule) {
  const auto place = static_cast<std::uint32_t>(rules_.size());
  by_pattern_[rule.pattern_id()].push_back(place);
  by_message_[rule.message_id()].push_back(place);
  for (const auto& [hash, word] : rule.words()) by_word_[hash].push_back(place);
  rules_.push_back(std::move(rule));
}

const MarkRule* Marks::match(const Model& model, const Draft& draft, bool variants) {
  if (rules(model).empty()) return nullptr;
  using Places = std::span<const std::uint32_t>;
  const auto places_of = [](const RuleIndex& index, std::uint64_t key) {
    const auto found = index.find(key);
    return found != index.end() ? Places(found->second) : Places();
  };
  const MarkRule* newest = nullptr;
  const auto try_rules = [&](Places places, bool loosely) {
    for (const std::uint32_t place : places | std::views::reverse) {
      if (newest != nullptr && newest >= &rules_[place]) return;
      if (rules_[place].covers(draft, loosely)) newest = &rules_[place];
    }
  };
  try_rules(places_of(by_pattern_, draft.pattern_id), false);
  try_rules(places_of(by_message_, draft.message_id), false);
  if (newest != nullptr || !variants) return newest;

  // A rule that lacks at most a third of the words has one of any more than that. The rarest are tried.
  std::vector<Places> holders;
  for (const Token* word : distinct_words_of(draft)) holders.push_back(places_of(by_word_, word->hash));
  std::ranges::sort(holders, {}, &Places::size);
  for (const Places places : holders | std::views::take(holders.size() / 3 + 1)) try_rules(places, true);
  return newest;
}

const Mark* Marks::on_subject(std::uint64_t subject, double size) {
  if (!by_subject_) {
    by_subject_.emplace();
    for (const auto& [number, mark] : marks_) {
      for (const MarkedSubject& marked : mark.subjects)
        (*by_subject_)[number_of(marked.id)].emplace_back(&mark, &marked);
    }
  }
  const auto found = by_subject_->find(subject);
  if (found == by_subject_->end()) return nullptr;
  for (const auto& [mark, marked] : found->second | std::views::reverse) {
    if (size >= marked->lowest.value_or(size) && size <= marked->highest.value_or(size)) return mark;
  }
  return nullptr;
}

const Mark* Marks::deciding(const Model& model, const Finding& finding) {
  if (marks_.empty()) return nullptr;
  if (finding.kind == Kind::unusual) {
    const Draft draft = model.draft_of(finding.text);
    const MarkRule* rule = match(model, draft, true);
    if (rule == nullptr || rule->is_outgrown_by(finding)) return nullptr;
    // A routine pattern that merely resembles a marked anomaly stays routine.
    const auto known = model.patterns().find(draft.pattern_id);
    const bool is_routine = known != model.patterns().end() && model.head_of(known->second).routine;
    return rule->verdict() == Verdict::normal || !is_routine || rule->covers(draft, false) ? &rule->mark()
                                                                                           : nullptr;
  }
  if (const Mark* mark = on_subject(number_of(finding.subject), size_of(finding))) return mark;
  if (!std::holds_alternative<RateEvidence>(finding.evidence) || finding.pattern == format_id(0))
    return nullptr;
  const MarkRule* rule = match(model, model.draft_of(finding.text), false);
  if (rule == nullptr || rule->verdict() != Verdict::normal || rule->is_outgrown_by(finding)) return nullptr;
  // Whoever found a new line harmless has not said that it may go missing.
  return finding.kind == Kind::surge || rule->mark().findings.empty() ? &rule->mark() : nullptr;
}

void Marks::forget_derived() {
  ++revision_;
  rules_version_.reset();
  by_subject_.reset();
}

std::vector<std::string> Marks::ended(Time wall) const {
  std::vector<std::string> ids;
  for (const auto& [number, mark] : marks_) {
    if (mark.until && *mark.until <= wall) ids.push_back(mark.id);
  }
  return ids;
}

void Marks::save(StreamWriter& writer) {
  for (const std::uint64_t number : changed_) {
    if (const auto found = marks_.find(number); found != marks_.end()) {
      writer.put(Table::mark, number, encode(StoredMark{found->second}));
    } else {
      writer.erase(Table::mark, number);
    }
  }
  changed_.clear();
}

void Marks::load(std::uint64_t number, std::string_view bytes) {
  StoredMark stored{marks_[number]};
  decode(bytes, stored);
  forget_derived();
}

}  // namespace oddline
