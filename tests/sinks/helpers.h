#pragma once

#include <gmock/gmock.h>

#include <boost/json/value.hpp>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "daemon/http/message.h"
#include "daemon/sinks/memory_outbox.h"
#include "daemon/sinks/sender.h"

namespace oddline {

inline const std::string kPage = "https://oddline.example";

IncidentEvent opened(const std::string& id, const std::string& stream = "app",
                     const std::string& text = "disk is read-only");
IncidentEvent joined(IncidentEvent event);
IncidentEvent critical(IncidentEvent event);
IncidentEvent resolved(IncidentEvent event);

std::vector<SinkConfig> sinks_from(const std::string& yaml);

// The text at a JSON pointer such as "/labels/stream".
std::string text_at(const boost::json::value& value, std::string_view pointer);

// An HTTP server on loopback that notes each request.
class Receiver {
 public:
  Receiver();
  ~Receiver();

  std::string url(const std::string& path = "/hook") const;

  void answer(http::Response response);  // From now on; at first it is 200.
  void never_answer();

  std::vector<http::Request> requests() const;
  std::vector<boost::json::value> bodies() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// One sender on the test's own thread, with a clock that the test moves.
class SenderRig : private DeliveryClock {
 public:
  explicit SenderRig(const std::string& sink_yaml);

  void queue(const IncidentEvent& event) { outbox_.add(destination_.queue, event, wall()); }
  void run(Duration length = Duration(0));  // Does all that falls due within `length`.
  void restart();                           // Keeps only the outbox.

  // As when a partition moves to another machine.
  void withdraw_all() {
    for (const QueuedAlert& alert : outbox_.read(destination_.queue, 0, SIZE_MAX))
      outbox_.remove(destination_.queue, {alert.sequence});
  }

  std::size_t queued() { return outbox_.read(destination_.queue, 0, SIZE_MAX).size(); }
  DestinationStatus status() const { return health_->status(); }
  Time wall() const override { return Time(std::chrono::days(20'000)) + elapsed_; }

 private:
  Instant steady() const override { return Instant(std::chrono::days(1)) + elapsed_; }

  Duration elapsed_{0};
  Destination destination_;
  MemoryOutbox outbox_;
  std::unique_ptr<DeliveryHealth> health_;
  std::unique_ptr<Sender> sender_;
};

}  // namespace oddline
