#include "daemon/sinks/message_sender.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "daemon/sinks/routing.h"
#include "pipeline/partition_name.h"

namespace oddline {
namespace {

constexpr int kDigestsPerPeriod = 10;
constexpr Duration kDigestGathering = std::chrono::seconds(5);
constexpr Duration kUpdateSpacing = std::chrono::minutes(1);
constexpr Duration kCauseSpacing = std::chrono::seconds(1);  // Chats take about one message a second.
constexpr std::size_t kMaxDigestAlerts = 10'000;
constexpr std::size_t kMaxNewsAlerts = 1000;  // Well below the length of a queue, which they must not fill.
constexpr std::size_t kCausesRemembered = 16;
constexpr std::size_t kMaxWaitingEpisodes = 100;
constexpr std::size_t kEndsRemembered = 256;
constexpr std::size_t kNewsBytes = 1000;
constexpr std::size_t kAbridgedBytes = 200;

std::string join_news(const std::string& earlier, const std::string& later) {
  if (earlier.empty() || later.empty()) return earlier + later;
  return shorten(fmt::format("{}{} {}", earlier, earlier.ends_with('.') ? "" : ".", later), kNewsBytes);
}

}  // namespace

MessageSender::MessageSender(const SenderParts& parts, std::unique_ptr<Transport> transport)
    : parts_(parts),
      sink_(parts.destination.sink),
      by_episode_(follows_episodes(sink_)),
      transport_(std::move(transport)),
      ledger_(parts.outbox, parts.destination.queue) {}

Instant MessageSender::step(const std::stop_token& cancel) {
  const Instant now = parts_.clock.steady();
  if (now < parts_.health.retry_at()) return parts_.health.retry_at();

  if (now >= next_due()) {
    send_due(cancel);
  } else {
    auto alerts = parts_.outbox.read(parts_.destination.queue, handled_, transport_->batch_size());
    if (alerts.empty() && !end_storm(cancel)) return next_due();
    for (QueuedAlert& alert : alerts) {
      const std::uint64_t sequence = alert.sequence;
      if (!handle(std::move(alert), cancel)) break;
      handled_ = sequence;
    }
  }
  settle();
  return std::max(now, parts_.health.retry_at());
}

Instant MessageSender::next_due() const {
  Instant next = std::min(storm_.empty() ? kNever : storm_.due, news_.empty() ? kNever : news_.due);
  for (const auto& [episode, waiting] : waiting_) next = std::min(next, waiting.due);
  return std::min(next, transport_->next_retry());
}

void MessageSender::send_due(const std::stop_token& cancel) {
  const Instant now = parts_.clock.steady();
  const auto waiting =
      std::ranges::find_if(waiting_, [&](const auto& entry) { return entry.second.due <= now; });
  if (waiting != waiting_.end()) {
    if (!tell(waiting->second.alert, cancel)) return;
    std::ranges::copy(waiting->second.sequences, std::back_inserter(finished_));
    waiting_.erase(waiting);
  } else if (!storm_.empty() && storm_.due <= now) {
    if (send(storm_, storm_id_, cancel)) last_storm_digest_ = parts_.clock.steady();
  } else if (transport_->next_retry() <= now) {
    if (const auto outcome = transport_->retry(cancel))
      parts_.health.record(*outcome, outcome->result == Outcome::Result::rejected ? 1 : 0);
  } else {
    send(news_, fmt::format("news-{:x}", parts_.clock.wall().time_since_epoch().count()), cancel);
  }
}

bool MessageSender::handle(QueuedAlert alert, const std::stop_token& cancel) {
  const bool chat = sink_.audience() == Audience::chat;
  if (chat && alert.incident.severity == Severity::info) {
    add_news(alert);
    return true;
  }
  if (by_episode_ && !alert.incident.episode.id.empty()) {
    const auto ended = std::ranges::find(ended_, subject_of(alert), &Ended::episode);
    if (ended != ended_.end() && !alert.incident.resolved)
      return handle_late(std::move(alert), *ended, cancel);
    if (ended == ended_.end() && ends_episode(alert.incident)) {
      ended_.push_back({subject_of(alert), needs_end(alert)});
      if (ended_.size() > kEndsRemembered) ended_.pop_front();
    }
  }
  const std::optional<Instant> due = when_to_tell(alert);
  if (!due) {
    finished_.push_back(alert.sequence);
    return true;
  }

  const std::string subject = subject_of(alert);
  const auto waiting = waiting_.find(subject);
  std::vector<std::uint64_t> earlier;
  if (waiting != waiting_.end()) {
    std::string& news = alert.incident.episode.news;
    news = join_news(waiting->second.alert.incident.episode.news, news);
    earlier = waiting->second.sequences;
    earlier.push_back(waiting->second.alert.sequence);
  }
  if (parts_.clock.steady() < *due && (waiting != waiting_.end() || waiting_.size() < kMaxWaitingEpisodes)) {
    waiting_[subject] = {std::move(alert), std::move(earlier), *due};
    return true;
  }
  if (!tell(alert, cancel)) return false;
  std::ranges::copy(earlier, std::back_inserter(finished_));
  waiting_.erase(subject);
  return true;
}

// Streams commit on their own, so one's alert may be queued behind the end of its episode. It must not leave
// the episode open at the receiver.
bool MessageSender::handle_late(QueuedAlert alert, Ended& ended, const std::stop_token& cancel) {
  if (ended.told) {
    finished_.push_back(alert.sequence);
    return true;
  }
  if (!tell(alert, cancel)) return false;
  ended.told = true;
  alert.type = IncidentEvent::Type::resolved;
  alert.incident.resolved = alert.incident.episode.resolved = true;
  if (told_of(alert).how == Told::How::singly) waiting_[ended.episode] = {.alert = std::move(alert)};
  return true;
}

// What oddline says of itself may have left no note, and a partition's episode may have begun elsewhere.
bool MessageSender::needs_end(const QueuedAlert& alert) {
  const Incident& incident = alert.incident;
  const auto is_partition = [](const std::string& stream) { return !partitioned_stream(stream).empty(); };
  const bool movable =
      is_partition(incident.stream) || std::ranges::any_of(incident.episode.streams, is_partition);
  return ledger_.find(subject_of(alert)) != nullptr || incident.stream == kOwnStream ||
         (movable && may_know_episode(sink_, incident));
}

// Never, if a person has no use for it: it adds nothing to an episode that they know, or ends one that they
// don't.
std::optional<Instant> MessageSender::when_to_tell(const QueuedAlert& alert) {
  constexpr Instant kAtOnce;
  const Incident& incident = alert.incident;
  if (!by_episode_) return kAtOnce;
  if (incident.resolved)
    return ends_episode(incident) && needs_end(alert) ? std::optional(kAtOnce) : std::nullopt;
  const Notice notice = notice_of(alert);
  if (notice.told.how != Told::How::singly || notice.severity() > notice.told.severity) return kAtOnce;
  if (!notice.has_better_cause() && incident.episode.news.empty() && !incident.episode.id.empty())
    return std::nullopt;
  const auto last = last_told_.find(subject_of(alert));
  if (last == last_told_.end()) return kAtOnce;
  return last->second + (notice.has_better_cause() ? kCauseSpacing : kUpdateSpacing);
}

bool MessageSender::tell(const QueuedAlert& alert, const std::stop_token& cancel) {
  // Who heard of something only in a digest needs no message about its end.
  if (alert.incident.resolved && told_of(alert).how == Told::How::in_digest) {
    remember(alert, nullptr);
    if (!storm_.empty()) {
      storm_.add(alert);
    } else {
      finished_.push_back(alert.sequence);
      parts_.health.count_condensed(1);
    }
    return true;
  }

  const bool costs = sink_.budget && !is_free(alert);
  if (costs && !budget_has_room()) {
    condense(alert);
    return true;
  }
  Notice notice = notice_of(alert);
  if (by_episode_) ledger_.put(subject_of(alert), notice.told);  // It may arrive though no answer does.
  Outcome outcome = deliver(notice, cancel);
  if (outcome.result == Outcome::Result::rejected) {
    outcome.problem =
        fmt::format("the alert for incident {} was rejected: {}", alert.incident.id, outcome.problem);
  }
  note(outcome, 1);
  if (outcome.failed()) return false;
  finished_.push_back(alert.sequence);
  if (costs) interruptions_.push_back(parts_.clock.steady());
  if (sink_.budget || by_episode_) remember(alert, &notice);
  return true;
}

bool MessageSender::send(Digest& digest, const std::string& id, const std::stop_token& cancel) {
  Notice notice = digest.notice(id, parts_.destination.external_url);
  if (sink_.audience() == Audience::pager) {
    if (const Told* told = ledger_.find(id)) notice.told = *told;
    notice.told.first = parts_.clock.wall();
    notice.told.storm = id;
    ledger_.put(id, notice.told);
  }
  const Outcome outcome = deliver(notice, cancel);
  const bool rejected = outcome.result == Outcome::Result::rejected;
  note(outcome, rejected ? digest.sequences().size() : 1);
  if (outcome.failed()) return false;
  if (!rejected) parts_.health.count_condensed(digest.sequences().size());
  std::ranges::copy(digest.sequences(), std::back_inserter(finished_));
  digest.clear();
  return true;
}

// A pager keeps a storm's digest open like an episode. Returns whether there was one to end.
bool MessageSender::end_storm(const std::stop_token& cancel) {
  const std::string id =
      sink_.audience() == Audience::pager && storm_.empty() ? ledger_.finished_storm() : "";
  if (id.empty()) return false;
  Notice notice{
      .type = IncidentEvent::Type::resolved,
      .incident = {.id = id, .stream = "oddline", .resolved = true, .findings = {{.title = "Alert storm"}}},
      .told = *ledger_.find(id)};
  const Outcome outcome = deliver(notice, cancel);
  note(outcome, 1);
  if (!outcome.failed()) ledger_.erase(id);
  return true;
}

// Leaves the notice as it was last tried.
Outcome MessageSender::deliver(Notice& notice, const std::stop_token& cancel) {
  Outcome outcome = transport_->send(notice, cancel);
  for (const std::size_t max_bytes : {kAbridgedBytes, std::size_t{0}}) {
    if (!outcome.shorter_may_do) break;
    notice = abridged(std::move(notice), max_bytes);
    outcome = transport_->send(notice, cancel);
  }
  // A service that refuses our own words is refusing the key, the chat or the address, which can be
  // corrected.
  if (outcome.shorter_may_do && by_episode_) outcome.result = Outcome::Result::failed;
  return outcome;
}

Notice MessageSender::notice_of(const QueuedAlert& alert) {
  Notice notice{.type = alert.type,
                .incident = alert.incident,
                .link = link_to(parts_.destination.external_url, alert.incident),
                .of_episode = by_episode_,
                .told = told_of(alert)};
  if (by_episode_ && !notice.is_resolution() && !alert.incident.episode.id.empty())
    notice.type =
        notice.told.how == Told::How::singly ? IncidentEvent::Type::joined : IncidentEvent::Type::opened;
  return notice;
}

const std::string& MessageSender::subject_of(const QueuedAlert& alert) const {
  return by_episode_ ? alert.incident.episode_id() : alert.incident.id;
}

Told MessageSender::told_of(const QueuedAlert& alert) {
  const Told* told = ledger_.find(subject_of(alert));
  return told != nullptr ? *told : first_told(alert.incident, parts_.clock.wall());
}

bool MessageSender::is_free(const QueuedAlert& alert) {
  const bool announced = told_of(alert).how == Told::How::singly;
  if (alert.incident.stream == kOwnStream) return true;
  if (transport_->tracks_incidents()) return announced || alert.incident.resolved;
  return alert.incident.resolved && (announced || by_episode_);
}

bool MessageSender::budget_has_room() {
  const Instant period_start = parts_.clock.steady() - sink_.budget->per;
  while (!interruptions_.empty() && interruptions_.front() <= period_start) interruptions_.pop_front();
  return interruptions_.size() < sink_.budget->alerts;
}

// `sent` is null if it went into a digest.
void MessageSender::remember(const QueuedAlert& alert, const Notice* sent) {
  const std::string& subject = subject_of(alert);
  const Instant now = parts_.clock.steady();
  std::erase_if(last_told_, [&](const auto& last) { return now - last.second >= kUpdateSpacing; });
  if (alert.incident.resolved) return ledger_.erase(subject);
  Told told = told_of(alert);
  told.how = std::max(told.how, sent != nullptr ? Told::How::singly : Told::How::in_digest);
  if (sent == nullptr) told.storm = storm_id_;
  if (sent != nullptr && by_episode_) {
    if (told.title.empty()) told.title = summary(*sent);
    told.severity = std::max(told.severity, sent->severity());
    if (sent->has_better_cause()) told.causes.push_back(alert.incident.episode.cause);
    if (told.causes.size() > kCausesRemembered) told.causes.erase(told.causes.begin());
    last_told_[subject] = now;
  }
  ledger_.put(subject, std::move(told));
}

// The period runs from when its first alert was queued, so restarts do not put the digest off.
void MessageSender::add_news(const QueuedAlert& alert) {
  const Duration period = sink_.digest.value_or(Duration(0));
  if (news_.empty())
    news_.due = parts_.clock.steady() + std::clamp(alert.queued + period - parts_.clock.wall(),
                                                   std::min(period, kDigestGathering), period);
  news_.add(alert);
  if (news_.sequences().size() >= kMaxNewsAlerts) news_.due = {};
}

void MessageSender::condense(const QueuedAlert& alert) {
  if (storm_.empty()) {
    const Instant now = parts_.clock.steady();
    const Duration spacing = sink_.budget->per / kDigestsPerPeriod;
    storm_.due = now + std::min(spacing, kDigestGathering);
    if (last_storm_digest_ && now - *last_storm_digest_ < sink_.budget->per) {
      storm_.due = std::max(storm_.due, *last_storm_digest_ + spacing);
    } else {
      storm_id_ = "digest-" + alert.incident.id;
    }
  }
  storm_.add(alert);
  if (storm_.sequences().size() >= kMaxDigestAlerts) storm_.due = {};
  remember(alert, nullptr);
}

void MessageSender::note(const Outcome& outcome, std::uint64_t alerts) {
  if (outcome.result == Outcome::Result::delivered && outcome.problem.empty()) {
    unsettled_ += alerts;
  } else {
    setback_ = {outcome, alerts};
  }
}

void MessageSender::settle() {
  const std::vector<std::uint64_t> finished = std::exchange(finished_, {});
  const std::uint64_t sent = std::exchange(unsettled_, 0);
  const auto setback = std::exchange(setback_, std::nullopt);
  if (const Outcome outcome = transport_->settle(); outcome.failed()) {
    parts_.health.record(outcome);
    handled_ = 0;  // Start over from what the outbox holds.
    storm_.clear();
    news_.clear();
    waiting_.clear();
    return;
  }
  if (sent > 0) parts_.health.record({}, sent);
  if (setback) parts_.health.record(setback->first, setback->second);
  if (!finished.empty()) parts_.outbox.remove(parts_.destination.queue, finished);
  parts_.health.set_held(news_.sequences().size());
}

}  // namespace oddline
