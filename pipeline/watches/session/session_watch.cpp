#include "pipeline/watches/session/session_watch.h"

#include <fmt/core.h>

#include "pipeline/state/codec.h"
#include "pipeline/text/ascii.h"
#include "pipeline/text/ids.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

using namespace tuning;
using Rule = SessionSort::Rule;

constexpr std::size_t kMostSorts = 16;
constexpr std::size_t kMostRules = 32;
constexpr std::size_t kIdsShown = 5;
constexpr std::size_t kIdBytes = 64;
constexpr std::size_t kMostStoredAtOnce = 128;  // Sessions.

std::string id_of(const Variable& variable) {
  if (!variable.text.empty()) return std::string(variable.text.substr(0, kIdBytes));
  const bool is_whole =
      variable.number >= 0 && variable.number < 0x1p64 && variable.number == std::rint(variable.number);
  return is_whole ? std::to_string(static_cast<std::uint64_t>(variable.number) + variable.remainder)
                  : fmt::format("{}", variable.number);
}

// Its name, or what stands before it in its record, may make an id a secret.
std::string redacted_id(const Session& session, const std::string& name) {
  const std::string pair = excerpt(name + '=' + session.id, 2 * kIdBytes);
  const std::string id = pair.substr(pair.find('=') + 1);
  const bool is_shown =
      excerpt(session.text, kContextBytes).find(ascii::before(id, '[')) != std::string::npos;
  const bool is_beyond_text = session.text.find(session.id) == std::string::npos;
  return is_shown || (is_beyond_text && announces_an_id(name)) ? id : std::string(kRedacted);
}

void describe(Finding& finding, SessionEvidence evidence, const Lack* lack) {
  finding.title = fmt::format("{} of {} {} sessions had {}", evidence.affected, evidence.sessions,
                              evidence.key, evidence.step);
  if (lack != nullptr) {
    finding.title += (lack->times == 1 ? " and no " : fmt::format(" and fewer than {} of ", lack->times)) +
                     evidence.missing;
    finding.reason = fmt::format("{:.0f} of {:.0f} earlier sessions had both",
                                 lack->support - lack->exceptions, lack->support);
  }
  finding.evidence = std::move(evidence);
}

}  // namespace

bool SessionWatch::observe(Sighting& seen) {
  bool is_useful = false;
  std::uint64_t last_key = 0;
  for (const Variable& variable : slices.variables(seen, !seen.is_measured)) {
    if (variable.sort != Variable::Sort::id) continue;
    const std::uint64_t key = variable.text.empty() ? hash_pair(variable.name_hash + variable.remainder,
                                                                std::bit_cast<std::uint64_t>(variable.number))
                                                    : hash_text(variable.text, variable.name_hash);
    if (std::exchange(last_key, key) != key) is_useful = follow(key, variable, seen) || is_useful;
  }
  return is_useful;
}

SessionSort& SessionWatch::sort_of(const Variable& variable, Time now) {
  if (const auto sort = sorts_.find(variable.name_hash); sort != sorts_.end()) return sort->second;
  if (sorts_.size() >= kMostSorts) {
    const auto stalest =
        std::ranges::min_element(sorts_, {}, [](const auto& sort) { return worth_of(sort.second); });
    if (stalest->second.saved.stored) erased_sorts_.push_back(stalest->first);
    sorts_.erase(stalest);
    ++evicted_;
  }
  return sorts_[variable.name_hash] = {{.reordered = now}, excerpt(variable.name, kIdBytes)};
}

// Returns whether such records are worth following.
bool SessionWatch::follow(std::uint64_t key, const Variable& variable, Sighting& seen) {
  const Pattern& pattern = seen.pattern;
  const Time now = seen.now.stream;
  SessionSort& sort = sort_of(variable, now);
  const std::size_t number = sort.step_of(pattern.key(), now, evicted_);
  Flows::Step& step = sort.steps[number];
  sort.last_seen = step.last_seen = now;

  Session* session = sessions_.find(key);
  const bool is_new_to_it = session == nullptr || !session->tally.has(number);
  if (session == nullptr) {
    // A step that nothing ever follows opens none.
    if (step.opened >= kSessionsToBeSure && step.led_on < kRarestShare * step.opened)
      return step.followed > 0;
    session = sessions_.open(key, evicted_);
    if (session == nullptr) return true;
    std::tie(session->sort, session->began, session->id) =
        std::tuple(variable.name_hash, now, id_of(variable));
    session->is_whole = ++step.opened >= std::floor(step.followed / kFewestSamples);
    ++sort.sessions;
  } else {
    // Its sort has been evicted since it began.
    if (std::bit_width(session->tally.at_least.front()) > sort.steps.size()) return true;
    if (Flows::Flow* flow =
            std::exchange(session->learned_rests, 0) > 0 ? sort.find(session->tally) : nullptr)
      ++flow->resumed;
    const Duration wait = now - session->last_seen;
    for (std::size_t rest = 0; !session->is_odd && rest < kRests.size() && 2 * wait >= kRests.at(rest);
         ++rest)
      ++step.late.at(rest);
    if (session->length == 1) ++sort.steps[session->order.front()].led_on;
    if (is_new_to_it) ++step.followed;
    const std::uint64_t before = sort.steps[session->last_step].pattern;
    if (is_new_to_it && session->is_whole && seen.is_measured && pattern.text.tone == Tone::calm)
      values_.measure_wait(hash_pair(hash_pair(before, session->sort), step.pattern), seen, before, wait);
  }
  sessions_.line_up(*session, 0);
  sort.saved.changed = true;
  session->tally.add(number);
  session->last_step = static_cast<std::uint8_t>(number);
  if (session->length < session->order.size()) session->order.at(session->length++) = session->last_step;
  // An id that goes on and on names a process or a customer, and no piece of work.
  session->is_whole = session->is_whole && ++session->records <= kLongestSession;
  std::tie(session->last_seen, session->line) = std::tie(now, seen.record.line);
  session->text.assign(seen.record.text.substr(0, kContextBytes + 4));
  // No healthy session has had the step; or it tells of failure, hardly any has, and less than one an hour.
  const bool is_rare = step.sessions == 0 || (pattern.text.tone >= Tone::failure &&
                                              step.sessions < sort.sessions / kSessionsToBeSure &&
                                              step.sessions < (now - scene.began) / 1h);
  if (is_new_to_it && !(is_rare && report_odd_step(*session, sort, pattern, seen.now))) ++step.sessions;
  return true;
}

void SessionWatch::close_step(const Step& step) {
  // The records that they wait for may be in a file that is yet to be read.
  if (scene.clock.is_partial() && !scene.policy.merged) sessions_.clear();
  if (!is_resuming_) rest_until(step.end);
  for (auto& [hash, sort] : sorts_) {
    if (sort.rules.empty()) continue;
    for (const Rule& rule : sort.rules) {
      const std::uint32_t rested = sort.steps.at(rule.lack.had).rested;
      if (Series* series = rested > 0 ? table.find(rule.series) : nullptr) table.count(*series, 0, rested);
    }
    for (Flows::Step& each : sort.steps) each.rested = 0;
  }
}

void SessionWatch::pass_time(const Gap& gap) {
  if (is_resuming_ && !gap.ends) return;
  // Sessions outlast a restart if the gap in the log is like its usual ones. A longer one may hide their
  // steps, as when they were sent over UDP.
  const auto records = static_cast<std::int64_t>(scene.model.totals.records);
  const bool missed_nothing =
      std::exchange(is_resuming_, false) && !scene.clock.is_in_doubt() &&
      gap.now.stream - gap.last_record <= kGapsOfRestart * (gap.last_record - scene.began) / (records + 1);
  if (listening_since_ == Time{} || (!gap.observed && !missed_nothing)) listening_since_ = gap.now.stream;
  if (!gap.observed && !missed_nothing) sessions_.clear();
  // While the whole stream is silent, that is the news.
  if (gap.ends || gap.now.stream - gap.last_record < kCalmTime) rest_until(gap.now);
}

// Null if the session cannot be judged.
SessionSort* SessionWatch::sort_to_judge(const Session& session) {
  const auto found = sorts_.find(session.sort);
  if (session.is_odd || !session.is_whole || found == sorts_.end()) return nullptr;
  SessionSort& sort = found->second;
  if (std::bit_width(session.tally.at_least.front()) > sort.steps.size()) return nullptr;
  for (std::size_t i = 0; session.began <= sort.reordered && i < sort.steps.size(); ++i) {
    if (session.tally.has(i) && sort.steps[i].placed > session.began) return nullptr;
  }
  // One that was under way when the log began starts with a step that mostly follows another.
  const Flows::Step& first = sort.steps.at(session.order.front());
  return session.began - listening_since_ >= kRests.back() || first.opened >= first.followed ? &sort
                                                                                             : nullptr;
}

void SessionWatch::rest_until(Moment now) {
  sessions_.rest_until(now.stream,
                       [&](Session& session, std::size_t rest) { return judge(session, rest, now); });
}

// Returns whether the session is over.
bool SessionWatch::judge(Session& session, std::size_t rest, Moment now) {
  SessionSort* const sort = sort_to_judge(session);
  if (sort == nullptr) return rest > 0;
  sort->saved.changed = true;
  if (rest == 0 && !sort->rules.empty())
    for_each_bit(session.tally.at_least.front(), [&](std::size_t step) { ++sort->steps[step].rested; });
  const std::optional<Lack> lack =
      table.setting.teaches ? std::nullopt : sort->lack_in(session.tally, rest, session.last_step);
  if (!lack || !report_lack(session, *sort, *lack, rest, now)) {
    session.learned_rests = static_cast<std::uint8_t>(rest + 1);
    return sort->learn(session.tally, rest);
  }
  // It was learned as a healthy one at its earlier rests.
  Flows::Flow* const flow = sort->find(session.tally);
  for (; session.learned_rests > 0 && flow != nullptr; --session.learned_rests) {
    std::uint32_t& rested = flow->rested.at(session.learned_rests - 1);
    rested -= rested > 0 ? 1 : 0;
  }
  return false;
}

bool SessionWatch::report_odd_step(Session& session, SessionSort& sort, const Pattern& pattern, Moment now) {
  // Steps that one session alone has had tell how likely a healthy one is to bring a new step (Good-Turing).
  const auto lone_steps = std::ranges::count(sort.steps, 1U, &Flows::Step::sessions);
  std::uint32_t with_steps = 0;
  for (const Flows::Step& step : sort.steps) with_steps += step.led_on;
  if (table.setting.teaches || (!scene.has_baseline && now.stream - scene.began < 2 * kWarmUp) ||
      with_steps < kSessionsToBeSure * (1 + lone_steps))
    return false;
  Flows::Step& step = sort.steps[session.last_step];
  if (step.odd++ == 0)
    std::tie(step.first_odd, step.sessions_before_odd) = std::pair(now.stream, sort.sessions - 1);
  const std::uint32_t of_late = std::max(step.odd, sort.sessions - step.sessions_before_odd);
  // What has been there for half of the stream's life had only not been met yet. What sounds calm, and a good
  // share of the sessions have, is a new feature.
  const Duration novelty = scene.has_baseline ? kWeek : std::min(kWeek, step.first_odd - scene.began);
  if (now.stream - step.first_odd > novelty ||
      (step.odd >= kFewestBeats && 2 * step.odd >= kLargeShare * of_late && pattern.text.tone == Tone::calm))
    return false;
  // A new failure has just been told, with its id.
  const bool is_told = pattern.count == 1 && pattern.incident != 0 && pattern.text.tone >= Tone::failure;
  if (std::exchange(session.is_odd, true) || !scene.is_watching() || is_told) return true;
  const Scene::Alarm alarm{Kind::session, Harm::none, ~hash_pair(session.sort, step.pattern), 1, now.stream};
  // An incident shows only the first, so the others need no words unless each is asked for.
  if (!scene.incidents.on_finding && scene.sustain(step.incident, alarm, now)) return true;
  Finding finding =
      finding_of(session, sort, {.step = quote(step.pattern), .affected = step.odd, .sessions = of_late});
  describe(finding, std::get<SessionEvidence>(finding.evidence), nullptr);
  finding.reason = fmt::format("{} of {} earlier sessions had this step", step.sessions, sort.sessions);
  step.incident = scene.raise(alarm, std::move(finding), now);
  return true;
}

bool SessionWatch::report_lack(Session& session, SessionSort& sort, const Lack& lack, std::size_t rest,
                               Moment now) {
  const bool is_poll =
      lack.had == lack.missing && lack.times > 1 && std::has_single_bit(session.tally.at_least.front());
  const std::uint64_t had = sort.steps[lack.had].pattern;
  const Pattern* missing = pattern(sort.steps[lack.missing].pattern);
  if (is_poll || missing == nullptr || scene.model.is_superseded(*missing)) return false;
  const std::uint64_t id = hash_pair(hash_pair(session.sort, had), missing->key());
  Series* const series =
      table.obtain({id, Measure::broken_sessions, missing->key(), session.sort}, [&](Series& started) {
        started.usual = {lack.exceptions, lack.support,
                         seconds_of(std::max(kWarmUp, now.stream - scene.began))};
      });
  if (series == nullptr) return false;
  auto rule = std::ranges::find(sort.rules, id, &Rule::series);
  if (rule == sort.rules.end()) {
    if (sort.rules.size() == kMostRules) sort.rules.erase(sort.rules.begin());
    rule = sort.rules.insert(sort.rules.end(), {id});
  }
  rule->lack = lack;
  const auto show = [&] {
    Finding finding = finding_of(session, sort,
                                 {.step = quote(had),
                                  .missing = Scene::quote(*missing),
                                  .affected = 1,
                                  .sessions = static_cast<std::uint64_t>(lack.support) + 1});
    describe(finding, std::get<SessionEvidence>(finding.evidence), &lack);
    return finding;
  };
  if (!std::exchange(session.is_counted, true)) {
    if ((!series->run.is_open() && series->open.count == 0) || rule->first.ids.empty()) {
      rule->first = std::get<SessionEvidence>(show().evidence);
      rule->lag = kRests.at(rest);
      series->example = {session.text, session.line, scene.clock.to_log_time(session.last_seen),
                         sort.steps[session.last_step].pattern};
    } else if (rule->first.ids.size() < kIdsShown) {
      rule->first.ids.push_back(redacted_id(session, sort.name));
    }
    table.count(*series, 1);
  }
  // One session is news if very many have had no exception. One that is merely slow is judged after its next
  // rest.
  const bool is_unheard_of = lack.exceptions == 0 && lack.support >= kSessionsToBeSure &&
                             series->usual.mean() < kMostExceptions && now.stream - series->born < kWeek;
  session.is_odd = (series->run.is_alarm() && series->run.calm == 0) || (is_unheard_of && rest > 0);
  if (!session.is_odd || !scene.is_watching()) return session.is_odd || is_unheard_of;
  // Each session is a finding of its own, but an incident shows only the first.
  if (!series->run.is_alarm()) {
    scene.raise({Kind::session, Harm::none, ~id, 1, session.last_seen}, show(), now);
  } else if (const Finding* shown =
                 scene.incidents.on_finding ? scene.incidents.shown(series->run.incident, id) : nullptr) {
    Finding further = show();
    scene.incidents.tell_of(series->run.incident, *shown, further, now);
  }
  return true;
}

Finding SessionWatch::finding_of(const Session& session, const SessionSort& sort,
                                 SessionEvidence evidence) const {
  evidence.key = sort.name;
  evidence.ids = {redacted_id(session, sort.name)};
  for (std::size_t i = 0; i < session.length; ++i)
    evidence.steps.push_back(quote(sort.steps.at(session.order.at(i)).pattern));
  const Pattern* last = pattern(sort.steps[session.last_step].pattern);
  const Series* source = last != nullptr ? last->handles.source : nullptr;
  return {
      .pattern = format_id(last != nullptr ? last->id : 0),
      .text = excerpt(session.text, kContextBytes),
      .origin = source != nullptr && !source->pace->origin.empty() ? source->pace->origin : scene.last.origin,
      .line = session.line,
      .time = scene.clock.to_log_time(session.last_seen),
      .evidence = std::move(evidence)};
}

const Rule* SessionWatch::rule_of(const Series& series) const {
  const auto sort = sorts_.find(series.family);
  if (sort == sorts_.end()) return nullptr;
  const auto rule = std::ranges::find(sort->second.rules, series.id, &Rule::series);
  return rule != sort->second.rules.end() ? &*rule : nullptr;
}

Watch::Ruling SessionWatch::rule_on(const Series& series) {
  const Rule* const rule = rule_of(series);
  if (rule == nullptr) return {.is_adopted = true};
  if (std::ranges::any_of(table.notable(), [&](const Series* other) {
        return other->measure == series.measure && other->pattern == series.pattern &&
               other->family != series.family && other->run.incident != 0;
      }))
    return {Harm::minor, "the same sessions are told of by another id", true};
  // The wait for a slow step is over long after the sessions of its time were counted, so its share says
  // little.
  const bool is_prompt = rule->lag < kRarestEvent && series.run.alarmed - series.run.since <= kRarestEvent;
  return {.harm = series.run.counts.mean() >= kLargeShare / 2 && is_prompt ? Harm::users : Harm::minor,
          .lag = rule->lag};
}

void SessionWatch::word(const Series& series, Finding& finding) const {
  const Rule* const rule = rule_of(series);
  if (rule == nullptr) return;
  SessionEvidence evidence = rule->first;
  evidence.affected = static_cast<std::uint64_t>(series.run.counts.count);
  evidence.sessions = static_cast<std::uint64_t>(series.run.counts.exposure);
  describe(finding, std::move(evidence), &rule->lack);
}

void SessionWatch::explain(Sighting& seen, std::vector<std::string>& sentences) const {
  for (const Variable& variable : slices.variables(seen)) {
    if (variable.sort != Variable::Sort::id || !sorts_.contains(variable.name_hash)) continue;
    const SessionSort& sort = sorts_.at(variable.name_hash);
    const auto step = std::ranges::find(sort.steps, seen.pattern.key(), &Flows::Step::pattern);
    if (step != sort.steps.end() && step->led_on + step->followed > 0)
      sentences.push_back(fmt::format("the steps of each {}; {} of {} have had this one", sort.name,
                                      step->sessions, sort.sessions));
  }
}

// A sort of id is watched as a whole, since its rules have no series until one is broken.
WatchStatus SessionWatch::status() const {
  WatchStatus status{std::string(row_of(Measure::broken_sessions).name)};
  for (const auto& [hash, sort] : sorts_) {
    if (std::ranges::none_of(sort.steps, &Flows::Step::led_on)) continue;
    ++(sort.sessions >= kFewestSessions ? status.watched : status.learning);
    const Duration wait = (scene.clock.now() - scene.began) *
                          (std::int64_t{kFewestSessions} - sort.sessions) / std::max(1U, sort.sessions);
    if (sort.sessions < kFewestSessions) status.ready_in = std::min(wait, status.ready_in.value_or(wait));
  }
  return status;
}

std::size_t SessionWatch::memory_bytes() const {
  std::size_t bytes = sessions_.memory_bytes();
  for (const auto& [hash, sort] : sorts_)
    bytes += sizeof(sort) + sort.flows.capacity() * sizeof(Flows::Flow) +
             sort.steps.capacity() * sizeof(Flows::Step);
  return bytes;
}

void SessionWatch::save(StreamWriter& writer) {
  for (const std::uint64_t id : std::exchange(erased_sorts_, {})) writer.erase(Table::session_sort, id);
  for (auto& [hash, sort] : sorts_) {
    if (!sort.saved.changed) continue;
    writer.put(Table::session_sort, hash, encode(sort));
    sort.saved = {.stored = true};
  }
  sessions_.save(writer, [&, room = kMostStoredAtOnce](const Session& session) mutable {
    SessionSort* const sort = room > 0 ? sort_to_judge(session) : nullptr;
    if (sort == nullptr || Flows::is_over(sort->find(session.tally), 0)) return false;
    --room;
    Session stored = session;
    stored.id = redacted_id(session, sort->name);
    writer.put(Table::open_session, session.key, encode(stored));
    return true;
  });
}

bool SessionWatch::load(Table stored, std::uint64_t id, std::string_view bytes) {
  if (Session* session = stored == Table::open_session ? sessions_.open(id, evicted_) : nullptr)
    decode(bytes, *loaded_.emplace_back(session));
  if (stored == Table::session_sort) decode(bytes, sorts_[id] = {.saved = {.stored = true}});
  return stored == Table::open_session || stored == Table::session_sort;
}

void SessionWatch::link_loaded() {
  is_resuming_ = !loaded_.empty();
  std::ranges::sort(loaded_, {}, &Session::last_seen);
  for (Session* session : std::exchange(loaded_, {})) {
    sessions_.line_up(*session, session->rests);
    session->saved = {.stored = true};
    if (sorts_.contains(session->sort)) session->text = sorts_.at(session->sort).name + '=' + session->id;
  }
}

void SessionWatch::clear() {
  sessions_.clear();
  for (const auto& [hash, sort] : std::exchange(sorts_, {})) erased_sorts_.push_back(hash);
}

}  // namespace oddline
