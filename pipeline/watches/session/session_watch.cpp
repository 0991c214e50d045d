#include "pipeline/watches/session/session_watch.h"

#include <fmt/core.h>

#include <bit>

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
constexpr std::uint8_t kMostRecords = 100;
constexpr std::size_t kIdsShown = 5;
constexpr std::size_t kIdBytes = 64;
constexpr std::size_t kMostStoredAtOnce = 128;  // Sessions.
// Sessions outlast a restart if the gap in the log is no longer than this many of its usual ones. A longer
// one may hide their steps, as when they were sent over UDP.
constexpr int kGapsOfRestart = 4;

// Its name, or what stands before it in its record, may make an id a secret.
std::string redacted_id(const Session& session) {
  const std::string pair = excerpt(session.sort->name + '=' + session.id, 2 * kIdBytes);
  const std::string id = pair.substr(pair.find('=') + 1);
  const bool is_shown =
      excerpt(session.text, kContextBytes).find(ascii::before(id, '[')) != std::string::npos;
  const bool is_beyond_text = session.text.find(session.id) == std::string::npos;
  return is_shown || (is_beyond_text && announces_an_id(session.sort->name)) ? id : std::string(kRedacted);
}

// What has proved itself gives way last, and of equals the stalest first.
auto worth_of(const auto& entry) { return std::pair(entry.sessions >= kFewestSessions, entry.last_seen); }

std::string title_of(const SessionEvidence& evidence, std::size_t times) {
  return fmt::format("{} of {} {} sessions had {}{}", evidence.affected, evidence.sessions, evidence.key,
                     evidence.step,
                     evidence.missing.empty() ? ""
                     : times == 1             ? " and no " + evidence.missing
                                  : fmt::format(" and fewer than {} of {}", times, evidence.missing));
}

std::string reason_of(const Lack& lack) {
  return fmt::format("{:.0f} of {:.0f} earlier sessions had both", lack.support - lack.exceptions,
                     lack.support);
}

}  // namespace

bool SessionWatch::observe(Sighting& seen) {
  bool is_useful = false;
  std::uint64_t last_key = 0;
  for (const Variable& variable : slices.variables(seen, !is_in_sample(seen.pattern))) {
    if (variable.sort != Variable::Sort::id) continue;
    const std::uint64_t key = variable.text.empty() ? hash_pair(variable.name_hash + variable.remainder,
                                                                std::bit_cast<std::uint64_t>(variable.number))
                                                    : hash_text(variable.text, variable.name_hash);
    if (std::exchange(last_key, key) != key) is_useful = follow(key, variable, seen) || is_useful;
  }
  return is_useful;
}

SessionSort& SessionWatch::sort_of(const Variable& variable, Time now) {
  auto sort = std::ranges::find(sorts_, variable.name_hash, &SessionSort::hash);
  if (sort != sorts_.end()) return *sort;
  SessionSort fresh{.hash = variable.name_hash, .name = excerpt(variable.name, kIdBytes), .reordered = now};
  if (sorts_.size() < kMostSorts) return sorts_.emplace_back(std::move(fresh));
  sort = std::ranges::min_element(sorts_, {}, worth_of<SessionSort>);
  if (sort->saved.stored) erased_sorts_.push_back(sort->hash);
  ++evicted_;
  return *sort = std::move(fresh);
}

std::size_t SessionWatch::step_of(SessionSort& sort, const Pattern& pattern, Time now) {
  auto step = std::ranges::find(sort.steps, pattern.key(), &SessionSort::Step::pattern);
  if (step == sort.steps.end() && sort.steps.size() < Tally::kMostSteps)
    step = sort.steps.insert(step, {pattern.key()});
  if (step != sort.steps.end()) return step - sort.steps.begin();
  const std::size_t number =
      std::ranges::min_element(sort.steps, {}, worth_of<SessionSort::Step>) - sort.steps.begin();
  sort.steps[number] = {.pattern = pattern.key(), .placed = sort.reordered = now};
  sort.flows.forget_step(number);
  std::erase_if(sort.rules,
                [&](const Rule& rule) { return rule.had == number || rule.lack.missing == number; });
  ++evicted_;
  return number;
}

// Returns whether such records are worth following.
bool SessionWatch::follow(std::uint64_t key, const Variable& variable, Sighting& seen) {
  const Pattern& pattern = seen.pattern;
  const Time now = seen.now.stream;
  SessionSort& sort = sort_of(variable, now);
  const std::size_t number = step_of(sort, pattern, now);
  SessionSort::Step& step = sort.steps[number];
  sort.last_seen = step.last_seen = now;

  Session* session = sessions_.find(key);
  if (session == nullptr) {
    if (step.opened >= kSessionsToBeSure && step.led_on * 100 < step.opened) return step.followed > 0;
    session = sessions_.open(key);
    if (session == nullptr) return true;
    session->sort = &sort;
    session->sort_hash = sort.hash;
    session->began = now;
    session->is_whole = ++step.opened >= step.followed / 50;
    if (variable.text.empty()) {
      const bool is_long = variable.number >= 0x1p53 && variable.number < 0x1p64;
      session->id = is_long
                        ? fmt::format("{}", static_cast<std::uint64_t>(variable.number) + variable.remainder)
                        : fmt::format("{}", variable.number);
    } else {
      session->id.assign(variable.text.substr(0, kIdBytes));
    }
    ++sort.sessions;
  } else {
    // Its sort has been evicted since it began.
    if (session->sort != &sort || session->last_step >= sort.steps.size() ||
        session->order.front() >= sort.steps.size())
      return true;
    if (std::exchange(session->learned_rests, 0) > 0) sort.flows.note_resumed(session->tally);
    if (!session->is_odd) step.note_wait(now - session->last_seen);
    if (session->length == 1) ++sort.steps[session->order.front()].led_on;
    if (!session->tally.has(number)) {
      ++step.followed;
      const std::uint64_t before = sort.steps[session->last_step].pattern;
      if (session->is_whole && is_in_sample(pattern) && pattern.text.tone == Tone::calm)
        values_.measure_wait(hash_pair(hash_pair(before, sort.hash), step.pattern), seen, before,
                             now - session->last_seen);
    }
    sessions_.wake(*session);
  }
  sort.saved.changed = true;
  const bool is_new_to_it = !session->tally.has(number);
  session->tally.add(number);
  session->last_step = static_cast<std::uint8_t>(number);
  if (session->length < session->order.size()) session->order.at(session->length++) = session->last_step;
  // An id that goes on and on names a process or a customer, and no piece of work.
  session->is_whole = session->is_whole && ++session->records <= kMostRecords;
  session->last_seen = now;
  session->line = seen.record.line;
  session->text.assign(seen.record.text.substr(0, kContextBytes + 4));
  // No healthy session has had the step; or it tells of failure, hardly any has, and less than one an hour.
  const bool is_rare = step.sessions == 0 || (pattern.text.tone >= Tone::failure &&
                                              step.sessions < sort.sessions / kSessionsToBeSure &&
                                              step.sessions < (now - scene.began) / 1h);
  if (is_new_to_it && !(is_rare && report_odd_step(*session, pattern, seen.now))) ++step.sessions;
  return true;
}

void SessionWatch::close_step(const Step& step) {
  // The records that they wait for may be in a file that is yet to be read.
  if (scene.clock.is_partial() && !scene.policy.merged) sessions_.clear();
  if (!is_resuming_) rest_until(step.end);
  for (SessionSort& sort : sorts_) {
    for (const Rule& rule : sort.rules) {
      if (Series* series = sort.steps[rule.had].rested > 0 ? table.find(rule.series) : nullptr)
        table.count(*series, 0, sort.steps[rule.had].rested);
    }
    for (std::size_t i = 0; !sort.rules.empty() && i < sort.steps.size(); ++i) sort.steps[i].rested = 0;
  }
}

bool SessionWatch::follows_on(const Gap& gap) const {
  const auto records = static_cast<std::int64_t>(scene.model.totals.records);
  return !scene.clock.is_in_doubt() &&
         gap.now.stream - gap.last_record <= kGapsOfRestart * (gap.last_record - scene.began) / (records + 1);
}

void SessionWatch::pass_time(const Gap& gap) {
  if (is_resuming_ && !gap.ends) return;
  const bool missed_nothing = std::exchange(is_resuming_, false) && follows_on(gap);
  if (listening_since_ == Time{} || (!gap.observed && !missed_nothing)) listening_since_ = gap.now.stream;
  if (!gap.observed && !missed_nothing) sessions_.clear();
  // While the whole stream is silent, that is the news.
  if (gap.ends || gap.now.stream - gap.last_record < kCalmTime) rest_until(gap.now);
}

bool SessionWatch::can_be_judged(const Session& session) const {
  const SessionSort& sort = *session.sort;
  if (session.is_odd || !session.is_whole || sort.hash != session.sort_hash ||
      std::bit_width(session.tally.at_least.front()) > sort.steps.size())
    return false;
  for (std::size_t i = 0; session.began <= sort.reordered && i < sort.steps.size(); ++i) {
    if (session.tally.has(i) && sort.steps[i].placed > session.began) return false;
  }
  // One that was under way when the log began starts with a step that mostly follows another.
  const SessionSort::Step& first = sort.steps[session.order.front()];
  return session.began - listening_since_ >= kRests.back() || first.opened >= first.followed;
}

void SessionWatch::rest_until(Moment now) {
  if (!sessions_.empty())
    sessions_.rest_until(now.stream,
                         [&](Session& session, std::size_t rest) { return judge(session, rest, now); });
}

// Returns whether the session is over.
bool SessionWatch::judge(Session& session, std::size_t rest, Moment now) {
  if (!can_be_judged(session)) return rest > 0;
  SessionSort& sort = *session.sort;
  sort.saved.changed = true;
  std::uint64_t due = 0;
  for (std::size_t i = 0; i < sort.steps.size(); ++i) {
    due |= std::uint64_t{sort.steps[i].is_due_by(rest)} << i;
    sort.steps[i].rested += rest == 0 && !sort.rules.empty() && session.tally.has(i) ? 1 : 0;
  }
  const std::optional<Lack> lack =
      table.setting.teaches ? std::nullopt : sort.flows.lack_in(session.tally, rest, due, session.last_step);
  if (lack && report_lack(session, *lack, rest, now)) {
    sort.flows.unlearn(session.tally, std::exchange(session.learned_rests, 0));
    return false;
  }
  session.learned_rests = static_cast<std::uint8_t>(rest + 1);
  const bool is_over = sort.flows.is_over(session.tally, rest);
  sort.flows.learn(session.tally, rest, is_over);
  return is_over;
}

bool SessionWatch::report_odd_step(Session& session, const Pattern& pattern, Moment now) {
  SessionSort& sort = *session.sort;
  // Steps that one session alone has had tell how likely a healthy one is to bring a new step (Good-Turing).
  const auto lone_steps = std::ranges::count(sort.steps, 1U, &SessionSort::Step::sessions);
  std::uint32_t with_steps = 0;
  for (const SessionSort::Step& step : sort.steps) with_steps += step.led_on;
  if (table.setting.teaches || (!scene.has_baseline && now.stream - scene.began < 2 * kWarmUp) ||
      with_steps < kSessionsToBeSure * (1 + lone_steps))
    return false;
  SessionSort::Step& step = sort.steps[session.last_step];
  if (step.odd++ == 0)
    std::tie(step.first_odd, step.sessions_before_odd) = std::pair(now.stream, sort.sessions - 1);
  const std::uint32_t of_late = std::max(step.odd, sort.sessions - step.sessions_before_odd);
  // What has been there for half of the stream's life had only not been met yet. What sounds calm, and a good
  // share of the sessions have, is a new feature.
  const Duration age = now.stream - step.first_odd;
  if (age > (scene.has_baseline ? std::chrono::weeks(1)
                                : std::min<Duration>(std::chrono::weeks(1), step.first_odd - scene.began)) ||
      (step.odd >= kFewestBeats && 2 * step.odd >= kLargeShare * of_late && pattern.text.tone == Tone::calm))
    return false;
  if (std::exchange(session.is_odd, true) || !scene.is_watching()) return true;
  Finding finding = finding_of(
      session, {.step = name_of_step(sort, session.last_step), .affected = step.odd, .sessions = of_late});
  finding.title = title_of(std::get<SessionEvidence>(finding.evidence), 1);
  finding.reason = fmt::format("{} of {} earlier sessions had this step", step.sessions, sort.sessions);
  scene.raise({.kind = Kind::session,
               .harm = Harm::none,
               .subject = ~hash_pair(sort.hash, step.pattern),
               .since = now.stream},
              std::move(finding), now);
  return true;
}

bool SessionWatch::report_lack(Session& session, const Lack& lack, std::size_t rest, Moment now) {
  SessionSort& sort = *session.sort;
  const bool is_poll = lack.had == lack.missing && lack.times > 1 &&
                       session.tally.at_least.front() == std::uint64_t{1} << lack.had;
  const Pattern* missing = pattern(sort.steps[lack.missing].pattern);
  if (is_poll || missing == nullptr || scene.model.is_superseded(*missing)) return false;
  const std::uint64_t id = hash_pair(hash_pair(sort.hash, sort.steps[lack.had].pattern), missing->key());
  Series* series = table.find(id);
  if (series == nullptr) {
    series = table.create({id, Measure::broken_sessions, missing->key(), sort.hash});
    if (series == nullptr) return false;
    series->usual = {lack.exceptions, lack.support, seconds_of(std::max(kWarmUp, now.stream - scene.began))};
  }
  auto rule = std::ranges::find(sort.rules, id, &Rule::series);
  if (rule == sort.rules.end()) {
    if (sort.rules.size() == kMostRules) sort.rules.erase(sort.rules.begin());
    rule = sort.rules.insert(sort.rules.end(), {id, lack.had});
  }
  rule->lack = lack;
  Finding finding;
  const auto show = [&] {
    if (finding.line == 0 && finding.text.empty())
      finding = finding_of(session, {.step = name_of_step(sort, lack.had),
                                     .missing = name_of_step(sort, lack.missing),
                                     .affected = 1,
                                     .sessions = static_cast<std::uint64_t>(lack.support) + 1});
    return std::get<SessionEvidence>(finding.evidence);
  };
  if (!std::exchange(session.is_counted, true)) {
    if (!series->run.is_open() && series->open.count == 0) {
      rule->ids.clear();
      rule->lag = kRests.at(rest);
      rule->steps = show().steps;
      series->example = {session.text, session.line, scene.clock.to_log_time(session.last_seen),
                         sort.steps[session.last_step].pattern};
    }
    if (rule->ids.size() < kIdsShown) rule->ids.push_back(redacted_id(session));
    table.count(*series, 1);
  }
  // One session is news if very many have had no exception. One that is merely slow is judged after its next
  // rest.
  const bool is_unheard_of = lack.exceptions == 0 && lack.support >= kSessionsToBeSure &&
                             series->usual.mean() < kMostExceptions &&
                             now.stream - series->born < std::chrono::weeks(1);
  session.is_odd = (series->run.is_alarm() && series->run.calm == 0) || (is_unheard_of && rest > 0);
  // Each session is a finding of its own, but an incident shows only the first.
  const Finding* shown = scene.incidents.shown(series->run.incident, id);
  if (session.is_odd && scene.is_watching() && (scene.incidents.on_finding || !series->run.is_alarm())) {
    finding.title = title_of(show(), lack.times);
    finding.reason = reason_of(lack);
    if (shown != nullptr) {
      scene.incidents.tell_of(series->run.incident, *shown, finding, now);
    } else if (!series->run.is_alarm()) {
      scene.raise({.kind = Kind::session, .harm = Harm::none, .subject = ~id, .since = session.last_seen},
                  std::move(finding), now);
    }
  }
  return session.is_odd || is_unheard_of;
}

std::string SessionWatch::name_of_step(const SessionSort& sort, std::size_t step) const {
  const Pattern* named = pattern(sort.steps.at(step).pattern);
  return named != nullptr ? Scene::quote(*named) : "a forgotten step";
}

Finding SessionWatch::finding_of(const Session& session, SessionEvidence evidence) const {
  const SessionSort& sort = *session.sort;
  evidence.key = sort.name;
  evidence.ids = {redacted_id(session)};
  for (std::size_t i = 0; i < session.length; ++i)
    evidence.steps.push_back(name_of_step(sort, session.order.at(i)));
  const Pattern* last = pattern(sort.steps[session.last_step].pattern);
  return {.pattern = format_id(last != nullptr ? last->id : 0),
          .text = excerpt(session.text, kContextBytes),
          .origin = scene.last.origin,
          .line = session.line,
          .time = scene.clock.to_log_time(session.last_seen),
          .evidence = std::move(evidence)};
}

std::pair<const SessionSort*, const Rule*> SessionWatch::rule_of(const Series& series) const {
  const auto sort = std::ranges::find(sorts_, series.family, &SessionSort::hash);
  if (sort == sorts_.end()) return {};
  const auto rule = std::ranges::find(sort->rules, series.id, &Rule::series);
  return {&*sort, rule != sort->rules.end() ? &*rule : nullptr};
}

Watch::Ruling SessionWatch::rule_on(const Series& series) {
  if (rule_of(series).second == nullptr) return {.is_adopted = true};
  if (std::ranges::any_of(table.notable(), [&](const Series* other) {
        return other->measure == series.measure && other->pattern == series.pattern &&
               other->family != series.family && other->run.incident != 0;
      }))
    return {Harm::minor, "the same sessions are told of by another id", true};
  // The wait for a slow step is over long after the sessions of its time were counted, so its share says
  // little.
  const Duration lag = rule_of(series).second->lag;
  const bool is_prompt = lag < kRarestEvent && series.run.alarmed - series.run.since <= kRarestEvent;
  return {.harm = series.run.counts.mean() >= kLargeShare / 2 && is_prompt ? Harm::users : Harm::minor,
          .lag = lag};
}

void SessionWatch::word(const Series& series, Finding& finding) const {
  const auto [sort, rule] = rule_of(series);
  if (rule == nullptr) return;
  const Counts& counts = series.run.counts;
  SessionEvidence evidence{sort->name,
                           name_of_step(*sort, rule->had),
                           name_of_step(*sort, rule->lack.missing),
                           static_cast<std::uint64_t>(counts.count),
                           static_cast<std::uint64_t>(counts.exposure),
                           rule->ids,
                           rule->steps};
  finding.title = title_of(evidence, rule->lack.times);
  finding.reason = reason_of(rule->lack);
  finding.evidence = std::move(evidence);
}

void SessionWatch::explain(Sighting& seen, std::vector<std::string>& sentences) const {
  const Pattern& pattern = seen.pattern;
  for (const Variable& variable : slices.variables(seen)) {
    const auto sort = std::ranges::find(sorts_, variable.name_hash, &SessionSort::hash);
    if (variable.sort != Variable::Sort::id || sort == sorts_.end()) continue;
    const auto step = std::ranges::find(sort->steps, pattern.key(), &SessionSort::Step::pattern);
    if (step != sort->steps.end() && step->led_on + step->followed > 0)
      sentences.push_back(fmt::format("the steps of each {}; {} of {} have had this one", sort->name,
                                      step->sessions, sort->sessions));
  }
}

// A sort of id is watched as a whole, since its rules have no series until one is broken.
WatchStatus SessionWatch::status() const {
  WatchStatus status{std::string(row_of(Measure::broken_sessions).name)};
  for (const SessionSort& sort : sorts_) {
    if (std::ranges::none_of(sort.steps, &SessionSort::Step::led_on)) continue;
    ++(sort.sessions >= kFewestSessions ? status.watched : status.learning);
    const Duration wait = (scene.clock.now() - scene.began) *
                          (std::int64_t{kFewestSessions} - sort.sessions) / std::max(1U, sort.sessions);
    if (sort.sessions < kFewestSessions) status.ready_in = std::min(wait, status.ready_in.value_or(wait));
  }
  return status;
}

std::size_t SessionWatch::memory_bytes() const {
  std::size_t bytes = sessions_.memory_bytes();
  for (const SessionSort& sort : sorts_)
    bytes += sizeof(sort) + sort.flows.memory_bytes() + sort.steps.capacity() * sizeof(SessionSort::Step);
  return bytes;
}

void SessionWatch::save(StreamWriter& writer) {
  for (const std::uint64_t id : std::exchange(erased_sorts_, {})) writer.erase(Table::session_sort, id);
  for (SessionSort& sort : sorts_) {
    if (!sort.saved.changed) continue;
    writer.put(Table::session_sort, sort.hash, encode(sort));
    sort.saved = {.stored = true};
  }
  std::size_t room = kMostStoredAtOnce;
  sessions_.drain([&](std::uint64_t key) { writer.erase(Table::open_session, key); },
                  [&](const Session& session) {
                    if (room == 0 || !can_be_judged(session) || session.sort->flows.is_over(session.tally, 0))
                      return false;
                    --room;
                    Session stored = session;
                    stored.id = redacted_id(session);
                    writer.put(Table::open_session, session.key, encode(stored));
                    return true;
                  });
}

bool SessionWatch::load(Table stored, std::uint64_t id, std::string_view bytes) {
  if (stored == Table::open_session) {
    decode(bytes, loaded_.emplace_back());
    loaded_.back().key = id;
    loaded_.back().saved.stored = true;
  }
  if (stored == Table::session_sort)
    decode(bytes, sorts_.emplace_back(SessionSort{.hash = id, .saved = {.stored = true}}));
  return stored == Table::open_session || stored == Table::session_sort;
}

void SessionWatch::link_loaded() {
  if (sorts_.empty()) return;
  std::ranges::sort(loaded_, {}, &Session::last_seen);
  for (const Session& stored : std::exchange(loaded_, {})) {
    Session* const session = sessions_.reopen(stored.key, stored.rests);
    if (session == nullptr) continue;
    *session = stored;
    const auto sort = std::ranges::find(sorts_, stored.sort_hash, &SessionSort::hash);
    session->sort = sort != sorts_.end() ? &*sort : &sorts_.front();
    session->text = session->sort->name + '=' + session->id;
    is_resuming_ = true;
  }
}

void SessionWatch::clear() {
  sessions_.clear();
  for (const SessionSort& sort : std::exchange(sorts_, {})) erased_sorts_.push_back(sort.hash);
}

}  // namespace oddline
