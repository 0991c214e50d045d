#include "daemon/sinks/dry_run.h"

#include <algorithm>

#include "daemon/sinks/memory_outbox.h"
#include "daemon/sinks/message_sender.h"
#include "daemon/sinks/routing.h"

namespace oddline {
namespace {

struct LogClock final : DeliveryClock {
  Instant steady() const override { return Instant(now.time_since_epoch()); }
  Time wall() const override { return now; }

  Time now;
};

class Recorder final : public Transport {
 public:
  Recorder(DryRun::Inbox& inbox, const DeliveryClock& clock) : inbox_(inbox), clock_(clock) {}

  Outcome send(const Notice& notice, const std::stop_token& /*cancel*/) override {
    inbox_.messages.push_back({clock_.wall(), notice.severity(), notice.type, summary(notice)});
    return {};
  }

  bool tracks_incidents() const override {
    const Audience audience = inbox_.sink.audience();
    return audience == Audience::pager || audience == Audience::alertmanager ||
           (audience == Audience::program && std::holds_alternative<WebhookSink>(inbox_.sink.target));
  }

 private:
  DryRun::Inbox& inbox_;
  const DeliveryClock& clock_;
};

}  // namespace

// An Alertmanager gets a MessageSender too, which stands in for its grouping of alerts by episode.
class DryRun::Route {
 public:
  explicit Route(const SinkConfig& sink)
      : inbox{sink},
        destination_{.queue = sink.name, .sink = sink},
        health_(sink.name, std::string(sink.type()), clock_),
        sender_({destination_, outbox_, health_, clock_}, std::make_unique<Recorder>(inbox, clock_)) {}

  void add(const IncidentEvent& event, Time now) {
    if (!wants(inbox.sink, event)) return;
    send_until(now);
    clock_.now = std::max(clock_.now, now);
    outbox_.add(destination_.queue, event, clock_.now);
    due_ = clock_.now;
  }

  void send_until(Time end) {
    while (due_ && *due_ <= end) {
      clock_.now = std::max(clock_.now, *due_);
      const Instant next = sender_.step({});
      due_ = next == Sender::kNever ? std::nullopt
                                    : std::optional(Time(ceil<Duration>(next.time_since_epoch())));
    }
  }

  Inbox inbox;

 private:
  LogClock clock_;
  Destination destination_;
  MemoryOutbox outbox_;
  DeliveryHealth health_;
  MessageSender sender_;
  std::optional<Time> due_;
};

DryRun::DryRun(const std::vector<SinkConfig>& sinks) {
  for (const SinkConfig& sink : sinks) routes_.push_back(std::make_unique<Route>(sink));
}

DryRun::~DryRun() = default;

void DryRun::add(const IncidentEvent& event, Time now) {
  // The steady clock counts nanoseconds, which a log's times may be too far off for.
  now = std::clamp(now, Time(), Time(std::chrono::years(200)));
  for (const auto& route : routes_) route->add(event, now);
}

std::vector<DryRun::Inbox> DryRun::finish() {
  std::vector<Inbox> inboxes;
  for (const auto& route : routes_) {
    route->send_until(Time::max());
    inboxes.push_back(route->inbox);
  }
  return inboxes;
}

}  // namespace oddline
