#pragma once

#include <gmock/gmock.h>

#include <boost/json/value.hpp>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "daemon/sinks/memory_outbox.h"
#include "daemon/sinks/routing.h"
#include "daemon/sinks/sender.h"
#include "tests/sinks/receiver.h"

namespace oddline {

inline const std::string kPage = "https://oddline.example";
inline const std::string kRoutingKey = "0123456789abcdef0123456789abcdef";

IncidentEvent opened(const std::string& id, const std::string& stream = "app",
                     const std::string& text = "disk is read-only");
IncidentEvent joined(IncidentEvent event);
IncidentEvent critical(IncidentEvent event);
IncidentEvent resolved(IncidentEvent event);
IncidentEvent info(IncidentEvent event);

// One outage as the engine would route it: "db" fails, "app" follows, and they recover in that order.
struct Outage {
  Outage();

  IncidentEvent cause;
  IncidentEvent effect;
  IncidentEvent no_news;
  IncidentEvent cause_ends;
  IncidentEvent effect_ends;
};

std::vector<SinkConfig> sinks_from(const std::string& yaml);

// One sender on the test's own thread, with a clock that the test moves.
class SenderRig : private DeliveryClock {
 public:
  // With `tells_real_time`, its messages bear the real time, for a receiver that compares that with its own.
  explicit SenderRig(const std::string& sink_yaml, bool tells_real_time = false);

  void queue(const IncidentEvent& event) { outbox_.add(destination_.queue, event, wall()); }
  void route(const IncidentEvent& event) {
    if (wants(destination_.sink, event)) queue(event);
  }
  void run(Duration length = Duration(0));  // Does all that falls due within `length`.
  void restart();                           // Keeps only the outbox and its notes.

  // As when a partition moves to another machine.
  void withdraw_all() {
    for (const QueuedAlert& alert : outbox_.read(destination_.queue, 0, SIZE_MAX))
      outbox_.remove(destination_.queue, {alert.sequence});
  }

  std::size_t queued() { return outbox_.read(destination_.queue, 0, SIZE_MAX).size(); }
  std::size_t notes() { return outbox_.notes(destination_.queue, "").size(); }
  DestinationStatus status() const { return health_->status(); }
  Time wall() const override {
    return tells_real_time_ ? DeliveryClock::wall() : Time(std::chrono::days(20'000)) + elapsed_;
  }

 private:
  Instant steady() const override { return Instant(std::chrono::days(1)) + elapsed_; }

  bool tells_real_time_;
  Duration elapsed_{0};
  Destination destination_;
  MemoryOutbox outbox_;
  std::unique_ptr<DeliveryHealth> health_;
  std::unique_ptr<Sender> sender_;
};

}  // namespace oddline
