#include "pipeline/watches/session/session_watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "pipeline/text/ascii.h"
#include "pipeline/text/ids.h"
#include "pipeline/text/redaction.h"
#include "pipeline/watches/session/open_sessions.h"
#include "pipeline/watches/session/session_sort.h"
#include "pipeline/watches/session/stored_session.h"

namespace oddline {
namespace {

using namespace std::chrono;
using Trouble = SessionSort::Trouble;

constexpr std::size_t kMostSorts = 16;
constexpr std::size_t kMostTroubles = 32;
constexpr std::uint8_t kMostRecords = 100;
constexpr std::size_t kIdsShown = 5;
constexpr std::size_t kIdBytes = 64;
constexpr std::uint32_t kFewestSessions =
    300;                              // Before an odd step, or a step that never leads on, can be told.
constexpr double kLoneSupport = 300;  // One session is news if this many have had no exception.
constexpr std::uint32_t kFewestToPage = 4;
constexpr double kEvidence = 15;
constexpr Duration kLull = 2min;
constexpr std::uint32_t kSessionsOfLull = 20;
// Trouble is the way things are once most sessions have had it for this long, or some for much longer.
constexpr Duration kUsualForMost = 6h;
constexpr Duration kUsualForSome = weeks(1);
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

class SessionWatch final : public Watch {
 public:
  explicit SessionWatch(Scene& scene) : scene_(scene) {}

  Reads reads() const override { return Reads::ids; }

  bool observe(const Observation& seen, Pattern& pattern, std::span<const Variable> variables) override {
    bool is_useful = false;
    std::uint64_t last_key = 0;
    for (const Variable& variable : variables) {
      if (variable.sort != Variable::Sort::id || !scene_.clock.is_real()) continue;
      const std::uint64_t key =
          variable.text.empty() ? hash_pair(variable.name_hash, std::bit_cast<std::uint64_t>(variable.number))
                                : hash_text(variable.text, variable.name_hash);
      if (std::exchange(last_key, key) != key) is_useful = follow(key, variable, seen, pattern) || is_useful;
    }
    return is_useful;
  }

  void close_step(const Step& step) override {
    // The records that they wait for may be in a file that is yet to be read.
    if (scene_.clock.is_partial()) sessions_.clear();
    if (!is_resuming_) rest_until(step.end);
  }

  void pass_time(const Gap& gap) override {
    if (is_resuming_ && !gap.ends) return;
    const bool missed_nothing = std::exchange(is_resuming_, false) && follows_on(gap);
    if (!gap.observed && !missed_nothing) sessions_.clear();
    // While the whole stream is silent, that is the news.
    if (gap.ends || gap.now.stream - gap.last_record < 1min) rest_until(gap.now);
  }

  void find_patterns() override {
    std::ranges::sort(loaded_, {}, [](const StoredSession& stored) { return stored.session.last_seen; });
    for (StoredSession& stored : std::exchange(loaded_, {})) {
      Session* const session = sessions_.reopen(stored.session.key, stored.session.rests);
      if (session == nullptr) continue;
      *session = stored.session;
      session->sort = &sorts_.at(stored.sort);
      session->text = session->sort->name + '=' + session->id;
      is_resuming_ = true;
    }
  }

  void explain(const Pattern& pattern, std::span<const Variable> variables,
               std::vector<std::string>& sentences) const override {
    for (const Variable& variable : variables) {
      const auto sort = variable.sort == Variable::Sort::id ? sorts_.find(variable.name_hash) : sorts_.end();
      if (sort == sorts_.end()) continue;
      const auto step = std::ranges::find(sort->second.steps, pattern.id, &SessionSort::Step::pattern);
      if (step != sort->second.steps.end() && step->led_on + step->followed > 0)
        sentences.push_back(fmt::format("the steps of each {}; {} of {} have had this one", sort->second.name,
                                        step->sessions, sort->second.sessions));
    }
  }

  void save(StreamWriter& writer) override {
    changes_.drain(
        sorts_, [&](std::uint64_t id) { writer.erase(Table::session_sort, id); },
        [&](std::uint64_t id, const SessionSort& sort) {
          writer.put(Table::session_sort, id, encode(sort));
        });
    std::size_t room = kMostStoredAtOnce;
    sessions_.drain([&](std::uint64_t key) { writer.erase(Table::open_session, key); },
                    [&](const Session& session) {
                      if (room == 0 || session.is_odd || !session.is_whole ||
                          session.sort->flows.is_over(session.tally, 0))
                        return false;
                      --room;
                      StoredSession stored{session.sort->hash, session};
                      stored.session.id = redacted_id(session);
                      writer.put(Table::open_session, session.key, encode(stored));
                      return true;
                    });
  }

  bool load(Table table, std::uint64_t id, std::string_view bytes) override {
    if (table == Table::open_session) {
      StoredSession& stored = loaded_.emplace_back();
      decode(bytes, stored);
      stored.session.key = id;
      stored.session.saved.stored = true;
      return true;
    }
    if (table != Table::session_sort) return false;
    SessionSort& sort = sorts_[id] = {.hash = id, .saved = {.stored = true}};
    decode(bytes, sort);
    return true;
  }

  void clear() override {
    sessions_.clear();
    changes_.erase_where(sorts_, [](std::uint64_t, const SessionSort&) { return true; });
  }

  std::size_t memory_bytes() const override {
    std::size_t bytes = sizeof(*this) + sessions_.memory_bytes();
    for (const auto& [id, sort] : sorts_) bytes += sizeof(sort) + sort.flows.memory_bytes();
    return bytes;
  }

  void shrink() override { sessions_.clear(); }

 private:
  bool teaches() const { return scene_.role == Role::baseline || scene_.learning; }

  bool follows_on(const Gap& gap) const {
    const auto records = static_cast<std::int64_t>(scene_.model.totals.records);
    return !scene_.clock.is_in_doubt() &&
           gap.now.stream - gap.last_record <=
               kGapsOfRestart * (gap.last_record - scene_.began) / (records + 1);
  }

  SessionSort* sort_of(const Variable& variable) {
    if (const auto found = sorts_.find(variable.name_hash); found != sorts_.end()) return &found->second;
    if (sorts_.size() == kMostSorts) return nullptr;
    return &(
        sorts_[variable.name_hash] = {.hash = variable.name_hash, .name = excerpt(variable.name, kIdBytes)});
  }

  // Returns whether such records are worth following.
  bool follow(std::uint64_t key, const Variable& variable, const Observation& seen, const Pattern& pattern) {
    SessionSort* const sort = sort_of(variable);
    if (sort == nullptr) return false;
    std::vector<SessionSort::Step>& steps = sort->steps;
    const auto number = static_cast<std::size_t>(
        std::ranges::find(steps, pattern.id, &SessionSort::Step::pattern) - steps.begin());
    if (number == Tally::kMostSteps) return false;
    if (number == steps.size()) steps.push_back({pattern.id});
    SessionSort::Step& step = steps[number];

    Session* session = sessions_.find(key);
    if (session == nullptr) {
      if (step.opened >= kFewestSessions && step.led_on * 100 < step.opened) return step.followed > 0;
      session = sessions_.open(key);
      if (session == nullptr) return true;
      session->sort = sort;
      session->is_whole = ++step.opened >= step.followed / 50;
      if (variable.text.empty()) {
        session->id = fmt::format("{}", variable.number);
      } else {
        session->id.assign(variable.text.substr(0, kIdBytes));
      }
      ++sort->sessions;
    } else {
      if (std::exchange(session->learned_rests, 0) > 0) sort->flows.note_resumed(session->tally);
      if (!session->is_odd) step.note_wait(seen.now.stream - session->last_seen);
      if (session->length == 1) ++steps[session->order.front()].led_on;
      if (!session->tally.has(number)) ++step.followed;
      sessions_.wake(*session);
    }
    changes_.note_change(sort->hash, sort->saved);
    const bool is_new_to_it = !session->tally.has(number);
    session->tally.add(number);
    session->last_step = static_cast<std::uint8_t>(number);
    if (session->length < session->order.size()) session->order.at(session->length++) = session->last_step;
    // An id that goes on and on names a process or a customer, and no piece of work.
    session->is_whole = session->is_whole && ++session->records <= kMostRecords;
    session->last_seen = seen.now.stream;
    session->line = seen.record.line;
    session->text.assign(seen.record.text.substr(0, kContextBytes + 4));
    if (is_new_to_it &&
        !(is_rare(step, *sort, pattern, seen.now.stream) && report_odd_step(*session, pattern, seen.now)))
      ++step.sessions;
    return true;
  }

  // No healthy session has had the step; or it tells of failure, hardly any has, and less than one an hour.
  bool is_rare(const SessionSort::Step& step, const SessionSort& sort, const Pattern& pattern,
               Time now) const {
    return step.sessions == 0 ||
           (pattern.text.tone >= Tone::failure && step.sessions < sort.sessions / kFewestSessions &&
            step.sessions < (now - scene_.began) / 1h);
  }

  void rest_until(Moment now) {
    if (sessions_.empty()) return;
    sessions_.rest_until(now.stream, [&](Session& session, std::size_t rest) {
      SessionSort& sort = *session.sort;
      changes_.note_change(sort.hash, sort.saved);
      if (rest == 0 && !session.is_odd) {
        for (Trouble& trouble : sort.troubles)
          trouble.sessions += trouble.is_odd_step || session.tally.has(trouble.step) ? 1 : 0;
      }
      if (session.is_odd || !session.is_whole) return rest > 0;
      std::uint64_t due = 0;
      for (std::size_t i = 0; i < sort.steps.size(); ++i)
        due |= std::uint64_t{sort.steps[i].is_due_by(rest)} << i;
      const std::optional<Lack> lack =
          teaches() ? std::nullopt : sort.flows.lack_in(session.tally, rest, due, session.last_step);
      if (lack && report_lack(session, *lack, rest, now)) {
        sort.flows.unlearn(session.tally, std::exchange(session.learned_rests, 0));
        return false;
      }
      session.learned_rests = static_cast<std::uint8_t>(rest + 1);
      const bool is_over = sort.flows.is_over(session.tally, rest);
      sort.flows.learn(session.tally, rest, is_over);
      return is_over;
    });
  }

  Trouble& note_trouble(Session& session, std::uint64_t subject, std::size_t step, Time now) {
    std::vector<Trouble>& troubles = session.sort->troubles;
    auto trouble = std::ranges::find(troubles, subject, &Trouble::subject);
    if (trouble == troubles.end()) {
      if (troubles.size() == kMostTroubles)
        troubles.erase(std::ranges::min_element(troubles, {}, &Trouble::last));
      trouble = troubles.insert(troubles.end(), {.subject = subject, .step = step, .first_ever = now});
    }
    if (now - trouble->last > kUsualForSome / 7) trouble->first_ever = now;
    // Where sessions are few, time alone does not show that all was well in between.
    const bool was_well =
        trouble->affected == 0 || trouble->sessions - trouble->sessions_at_last >= kSessionsOfLull;
    if (now - trouble->last > kLull && was_well && !trouble->is_usual)
      *trouble = {.subject = subject,
                  .step = step,
                  .first_ever = trouble->first_ever,
                  .since = session.last_seen,
                  .sessions = 1};
    if (std::exchange(session.is_counted, true) && trouble->affected > 0) return *trouble;
    trouble->last = now;
    trouble->sessions_at_last = trouble->sessions = std::max(trouble->sessions, ++trouble->affected);
    if (trouble->ids.size() < kIdsShown) trouble->ids.push_back(redacted_id(session));
    trouble->is_usual = trouble->is_usual || now - trouble->first_ever > kUsualForSome ||
                        (now - trouble->since > kUsualForMost && 2 * trouble->affected > trouble->sessions);
    return *trouble;
  }

  // These two return false if the session is to be learned as a healthy one.
  bool report_odd_step(Session& session, const Pattern& pattern, Moment now) {
    const SessionSort& sort = *session.sort;
    // Steps that one session alone has had tell how likely a healthy one is to bring a new step
    // (Good-Turing).
    const auto lone_steps = std::ranges::count(sort.steps, 1U, &SessionSort::Step::sessions);
    std::uint32_t with_steps = 0;
    for (const SessionSort::Step& step : sort.steps) with_steps += step.led_on;
    if (teaches() || (!scene_.has_baseline && now.stream - scene_.began < std::chrono::minutes(10)) ||
        with_steps < kFewestSessions * (1 + lone_steps))
      return false;
    Trouble& trouble = note_trouble(session, hash_pair(sort.hash, pattern.id), session.last_step, now.stream);
    trouble.is_odd_step = true;
    // What has been there for half of the stream's life had only not been met yet.
    if (!scene_.has_baseline && now.stream - trouble.first_ever > trouble.first_ever - scene_.began)
      trouble.is_usual = true;
    // What sounds calm, and a good share of the sessions have, is a new feature.
    const bool is_common = trouble.affected >= 20 && 10 * trouble.affected >= trouble.sessions;
    if (trouble.is_usual || (is_common && pattern.text.tone == Tone::calm)) return false;
    if (!std::exchange(session.is_odd, true)) report(session, trouble, nullptr, now);
    return true;
  }

  bool report_lack(Session& session, const Lack& lack, std::size_t rest, Moment now) {
    const SessionSort& sort = *session.sort;
    const std::uint64_t subject =
        hash_pair(hash_pair(sort.hash, sort.steps[lack.had].pattern), sort.steps[lack.missing].pattern);
    const Pattern* missing = scene_.model.find(sort.steps[lack.missing].pattern);
    if (lack.had == lack.missing && lack.times > 1 &&
        session.tally.at_least.front() == std::uint64_t{1} << lack.had)
      return false;  // A poll.
    if (missing == nullptr || scene_.model.is_superseded(*missing)) return false;
    Trouble& trouble = note_trouble(session, subject, lack.had, now.stream);
    if (trouble.is_usual) return false;
    // After a long rest, the healthy sessions of its time are gone, and today's may be far fewer.
    if (rest > 1) {
      const double part_of_life = 1.0 * (session.last_seen - trouble.since) / (now.stream - scene_.began);
      trouble.sessions =
          std::max(trouble.sessions,
                   static_cast<std::uint32_t>(std::max(0.0, part_of_life) * sort.steps[lack.had].sessions));
    }
    const double expected = (lack.exceptions + 0.5) / lack.support * trouble.sessions;
    const double affected = trouble.affected;
    const double evidence =
        affected > 3 * expected ? affected * std::log(affected / expected) - (affected - expected) : 0;
    if (!trouble.pages && affected >= kFewestToPage && evidence >= kEvidence * scene_.policy.caution()) {
      trouble.pages = true;
      trouble.incident = 0;
    }
    const bool is_unheard_of = lack.exceptions == 0 && lack.support >= kLoneSupport;
    if (trouble.pages || (is_unheard_of && rest > 0)) {
      session.is_odd = true;
      report(session, trouble, &lack, now);
    }
    // One that is merely slow is judged again after its next rest.
    return session.is_odd || is_unheard_of;
  }

  std::string name_of_step(const SessionSort& sort, std::size_t step) const {
    const auto pattern = scene_.model.patterns().find(sort.steps[step].pattern);
    return pattern != scene_.model.patterns().end() ? Scene::quote(pattern->second) : "a forgotten step";
  }

  void report(const Session& session, Trouble& trouble, const Lack* lack, Moment now) {
    if (!scene_.is_watching()) return;
    const SessionSort& sort = *session.sort;
    SessionEvidence evidence{
        sort.name, name_of_step(sort, trouble.step), "", trouble.affected, trouble.sessions, trouble.ids};
    Finding* const shown = scene_.incidents.shown(trouble.incident, subject_of(trouble));
    const bool is_read = shown == nullptr || scene_.incidents.on_finding;
    for (std::size_t i = 0; is_read && i < session.length; ++i)
      evidence.steps.push_back(name_of_step(sort, session.order.at(i)));
    Finding finding{.pattern = format_id(sort.steps[session.last_step].pattern),
                    .text = is_read ? excerpt(session.text, kContextBytes) : "",
                    .origin = scene_.last.origin,
                    .line = session.line,
                    .time = scene_.clock.to_log_time(session.last_seen)};
    finding.title = fmt::format("{} of {} {} sessions had {}", trouble.affected, trouble.sessions, sort.name,
                                evidence.step);
    finding.reason = fmt::format("{} of {} earlier sessions had this step", sort.steps[trouble.step].sessions,
                                 sort.sessions);
    if (lack != nullptr) {
      evidence.missing = name_of_step(sort, lack->missing);
      finding.title += lack->times == 1
                           ? " and no " + evidence.missing
                           : fmt::format(" and fewer than {} of {}", lack->times, evidence.missing);
      finding.reason = fmt::format("{:.0f} of {:.0f} earlier sessions had both",
                                   lack->support - lack->exceptions, lack->support);
    }
    finding.evidence = std::move(evidence);
    // Each session is a finding of its own, but an incident shows only the first, and keeps its counts
    // current.
    if (shown != nullptr) {
      shown->title = finding.title;
      auto& counted = std::get<SessionEvidence>(shown->evidence);
      std::tie(counted.affected, counted.sessions, counted.ids) =
          std::tie(trouble.affected, trouble.sessions, trouble.ids);
      scene_.incidents.sustain(trouble.incident, subject_of(trouble), {Harm::minor}, 1, now);
      return scene_.incidents.tell_of(trouble.incident, *shown, finding, now);
    }
    trouble.incident = scene_.raise({.kind = Kind::session,
                                     .harm = trouble.pages ? Harm::minor : Harm::none,
                                     .subject = subject_of(trouble),
                                     .since = trouble.since},
                                    std::move(finding), now);
  }

  static std::uint64_t subject_of(const Trouble& trouble) {
    return trouble.pages ? trouble.subject : ~trouble.subject;
  }

  Scene& scene_;
  std::map<std::uint64_t, SessionSort> sorts_;
  OpenSessions sessions_;
  std::vector<StoredSession> loaded_;
  bool is_resuming_ = false;  // Sessions have been loaded, and no record has come since.
  ChangeLog changes_;
};

}  // namespace

std::unique_ptr<Watch> make_session_watch(Scene& scene) { return std::make_unique<SessionWatch>(scene); }

}  // namespace oddline
