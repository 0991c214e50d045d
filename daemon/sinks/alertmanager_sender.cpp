#include "daemon/sinks/alertmanager_sender.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <set>
#include <utility>

#include "daemon/sinks/notice.h"
#include "daemon/sinks/routing.h"
#include "pipeline/partition_name.h"
#include "pipeline/text/printable.h"

namespace oddline {
namespace {

namespace json = boost::json;

constexpr std::size_t kAlertsPerRequest = 64;
constexpr std::size_t kMaxAlerts = 10'000;
constexpr int kResolutionsSent = 4;
// An end that lies ahead on Alertmanager's clock would lose to the later end sent before.
constexpr Duration kResolutionBackdating = std::chrono::seconds(5);
// Alertmanager's usual `group_wait`. After it, a new `cause` label would end one notification and start
// another.
constexpr Duration kCauseSettles = std::chrono::seconds(30);

std::string endpoint(std::string url) {
  constexpr std::string_view kPath = "/api/v2/alerts";
  while (url.ends_with('/')) url.pop_back();
  return url.ends_with(kPath) ? url : url.append(kPath);
}

// The stock inhibit rules let a critical alert suppress the warnings that agree with it in `namespace`
// (kube-prometheus), `cluster` (Debian) or `dev` (Alertmanager's manual), and a label that both lack agrees.
void label_with_cause(json::object& labels, const std::string& cause, const AlertmanagerSink& sink) {
  for (const char* name : {"cause", "namespace", "cluster"}) labels[name] = cause;
  for (const auto& [name, value] : sink.labels) labels[name] = value;
}

// Labels are the alert's identity, so counts, scores and text stay out of them.
json::object body_of(const Notice& notice, const AlertmanagerSink& sink) {
  const Incident& incident = notice.incident;
  const std::string stream = printable(incident.stream);
  json::object labels{{"alertname", "LogAnomaly"},
                      {"incident", incident.id},
                      {"episode", incident.episode_id()},
                      {"stream", stream},
                      {"kind", name_of(incident.kind)},
                      {"instance", notice.told.host},
                      {"severity", name_of(incident.severity)},
                      {"service", stream},
                      {"dev", incident.episode_id()}};
  // It must stay one alert whichever machine sends it.
  if (!partitioned_stream(incident.stream).empty()) labels.erase("instance");
  label_with_cause(labels, notice.told.causes.back(), sink);
  json::object annotations{{"summary", shorten(summary(notice), 300)},
                           {"description", details(notice)},
                           {"text", shorten(record_text(notice), 2000)},
                           {"terms", terms_text(incident.lead())},
                           {"score", fmt::format("{:.2f}", incident.lead().score)},
                           {"count", std::to_string(incident.count)}};
  if (!incident.episode.verdict.empty()) annotations["verdict"] = verdict_text(incident.episode);
  if (incident.resolved) annotations["ending"] = name_of(incident.episode.ending);
  json::object body{{"labels", std::move(labels)}, {"annotations", std::move(annotations)}};
  if (!notice.link.empty()) body["generatorURL"] = notice.link;
  return body;
}

}  // namespace

AlertmanagerSender::AlertmanagerSender(const SenderParts& parts, const AlertmanagerSink& sink)
    : parts_(parts),
      sink_(sink),
      poster_(endpoint(sink.urls.at(0).reference), sink.http),
      ledger_(parts.outbox, parts.destination.queue) {}

Instant AlertmanagerSender::step(const std::stop_token& cancel) {
  const Instant now = parts_.clock.steady();
  if (now < parts_.health.retry_at()) return parts_.health.retry_at();

  forget_moved();
  const bool more_queued = read_queue();
  post_due(cancel);
  forget_finished();

  Instant next = more_queued ? now : kNever;
  std::uint64_t held = 0;
  for (const auto& [key, alert] : alerts_) {
    next = std::min(next, alert.due);
    if (!alert.news) held += alert.sequences.size();
  }
  parts_.health.set_held(held);
  return std::max(next, parts_.health.retry_at());
}

void AlertmanagerSender::forget_moved() {
  std::erase_if(alerts_, [this](const auto& entry) {
    const Alert& alert = entry.second;
    return alert.movable && !alert.sequences.empty() &&
           parts_.outbox.has_lost(parts_.destination.queue, alert.sequences.back());
  });
}

// Reads on only as fast as alerts are delivered: the backlog belongs on disk.
bool AlertmanagerSender::read_queue() {
  const auto unsent = std::ranges::count_if(alerts_, [](const auto& entry) { return entry.second.news; });
  if (static_cast<std::size_t>(unsent) >= kAlertsPerRequest) return true;
  const auto entries = parts_.outbox.read(parts_.destination.queue, read_, kAlertsPerRequest);
  for (const QueuedAlert& entry : entries) {
    take(entry);
    read_ = entry.sequence;
  }
  return entries.size() == kAlertsPerRequest;
}

void AlertmanagerSender::take(const QueuedAlert& queued) {
  Incident incident = queued.incident;
  incident.severity = severity_to_people(incident);
  const auto mildest = alerts_.lower_bound({incident.id, Severity::info});
  const auto end = alerts_.upper_bound({incident.id, incident.severity});
  if (incident.resolved) {
    // We may never have heard of its rise, or of it at all.
    if (mildest == end) return superseded_.push_back(queued.sequence);
    incident.severity = std::prev(end)->first.second;
  }
  for (auto milder = mildest; milder != end && milder->first.second < incident.severity; ++milder) {
    if (!std::exchange(milder->second.over, true)) milder->second.due = parts_.clock.steady();
  }

  Alert& alert = alerts_[{incident.id, incident.severity}];
  if (alert.resolutions_sent > 0 && !incident.resolved) alert = {};
  if (alert.sequences.empty()) alert.starts = std::min(queued.queued, parts_.clock.wall());
  if (alert.sequences.size() == 2) {
    superseded_.push_back(std::exchange(alert.sequences.back(), queued.sequence));
  } else {
    alert.sequences.push_back(queued.sequence);
  }
  alert.episode = incident.episode_id();
  const Told told = settle_cause(queued);
  // Alertmanager calls every end "resolved", so the summary must say when that is not so.
  const bool unrecovered = incident.resolved && incident.episode.ending != Ending::recovered;
  json::object body = body_of({.type = unrecovered ? queued.type : IncidentEvent::Type::opened,
                               .incident = incident,
                               .link = link_to(parts_.destination.external_url, incident),
                               .told = told},
                              sink_);
  if (!alert.body.empty()) body["labels"] = alert.body.at("labels");
  alert.body = std::move(body);
  // If the route has stopped matching, the resolution will never be queued here.
  alert.over = incident.resolved || !matches(parts_.destination.sink, incident);
  alert.movable = !partitioned_stream(incident.stream).empty();
  alert.news = true;
  alert.due = parts_.clock.steady();
  share_story(incident, told.causes.back());
}

Told AlertmanagerSender::settle_cause(const QueuedAlert& queued) {
  const Incident& incident = queued.incident;
  const Told* known = ledger_.find(incident.episode_id());
  Told told = known != nullptr ? *known : first_told(incident, queued.queued);
  const std::string cause =
      incident.episode.cause.empty() ? incident.episode_id() : printable(incident.episode.cause);
  if (told.causes.empty() ||
      (queued.queued - told.first < kCauseSettles && std::ranges::count(told.causes, cause) == 0))
    told.causes.push_back(cause);
  ledger_.put(incident.episode_id(), told);
  return told;
}

// A notification for a group shows the annotations that all its alerts have in common.
void AlertmanagerSender::share_story(const Incident& incident, const std::string& cause) {
  const std::string& own = incident.episode.headline;
  const std::string headline = shorten(own.empty() ? summary({.incident = incident}) : printable(own), 1000);
  const Instant now = parts_.clock.steady();
  for (auto& [key, alert] : alerts_) {
    if (alert.episode != incident.episode_id()) continue;
    json::object body = alert.body;
    body["annotations"].as_object()["headline"] = headline;
    if (alert.resolutions_sent == 0) label_with_cause(body["labels"].as_object(), cause, sink_);
    if (body == alert.body) continue;
    // New labels make a new alert. The old one ends without a hold, so that its group is never sent.
    if (body.at("labels") != alert.body.at("labels")) {
      alerts_[{key.first + '/' + cause, key.second}] = {.body = alert.body,
                                                        .starts = alert.starts,
                                                        .over = true,
                                                        .news = false,
                                                        .held_until = now,
                                                        .due = now};
    }
    alert.body = std::move(body);
    alert.due = now;
  }
}

void AlertmanagerSender::post_due(const std::stop_token& cancel) {
  const Instant now = parts_.clock.steady();
  std::vector<Alert*> due;
  for (auto& [key, alert] : alerts_) {
    if (alert.due <= now) due.push_back(&alert);
  }
  if (due.empty()) return;
  std::ranges::sort(due, {}, [](const Alert* alert) { return std::pair(!alert->news, alert->due); });
  due.resize(std::min({due.size(), kAlertsPerRequest, per_request_}));

  json::array request;
  for (const Alert* alert : due) request.emplace_back(with_times(*alert, now));
  Outcome outcome = poster_.post(serialize(request), cancel);
  // What we send is valid, so a refusal is a fault of the address or a proxy, and the alerts must wait.
  if (outcome.result == Outcome::Result::rejected) outcome.result = Outcome::Result::failed;
  // Behind a proxy with a limit on size, fewer at a time may pass.
  if (outcome.shorter_may_do) per_request_ = std::max<std::size_t>(due.size() / 2, 1);
  parts_.health.record(outcome, std::ranges::count_if(due, &Alert::news));

  if (!outcome.failed()) {
    for (Alert* alert : due) mark_sent(*alert, now);
    return;
  }
  // It may have gone down before notifying anyone, so unfinished holds start over.
  for (auto& [key, alert] : alerts_) {
    if (alert.held_until > now) alert.held_until.reset();
  }
}

// Times come from the wall clock, never from the log. A firing alert outlives a restart of ours, and ends by
// itself if we stay away.
json::object AlertmanagerSender::with_times(const Alert& alert, Instant now) const {
  const Time wall = parts_.clock.wall();
  const Time ends =
      alert.ends_by(now) ? wall - kResolutionBackdating : wall + std::max(4 * sink_.resend, sink_.hold);
  json::object body = alert.body;
  body["startsAt"] = format_time(alert.starts);
  body["endsAt"] = format_time(std::max(ends, alert.starts));
  return body;
}

void AlertmanagerSender::mark_sent(Alert& alert, Instant now) {
  alert.news = false;
  alert.due = now + sink_.resend;
  if (alert.ends_by(now)) {
    ++alert.resolutions_sent;
    release(alert);
    return;
  }
  if (!alert.held_until) alert.held_until = parts_.clock.steady() + sink_.hold;
  if (alert.over) alert.due = std::min(alert.due, *alert.held_until);
}

void AlertmanagerSender::release(Alert& alert) {
  std::ranges::copy(alert.sequences, std::back_inserter(superseded_));
  alert.sequences.clear();
}

void AlertmanagerSender::forget_finished() {
  std::set<std::string> episodes;
  std::erase_if(alerts_, [&](const auto& entry) {
    const bool finished = entry.second.resolutions_sent >= kResolutionsSent;
    if (finished) episodes.insert(entry.second.episode);
    return finished;
  });
  for (const auto& [key, alert] : alerts_) episodes.erase(alert.episode);
  for (const std::string& episode : episodes) ledger_.erase(episode);
  // Past the limit the oldest delivered alerts are no longer repeated, and run out by themselves.
  while (alerts_.size() > kMaxAlerts) {
    const auto oldest = std::ranges::min_element(
        alerts_, {}, [](const auto& entry) { return std::pair(entry.second.news, entry.second.starts); });
    release(oldest->second);
    alerts_.erase(oldest);
  }
  if (!superseded_.empty()) parts_.outbox.remove(parts_.destination.queue, std::exchange(superseded_, {}));
}

}  // namespace oddline
