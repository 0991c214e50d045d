#include "daemon/sinks/router.h"

#include <algorithm>

#include "daemon/sinks/routing.h"
#include "daemon/sinks/sender_thread.h"

namespace oddline {
namespace {

constexpr Duration kDrainTime = std::chrono::seconds(1);
// A log whose clock is behind would look like a replay for as long as it is behind, were there no limit.
constexpr Duration kReplayTime = std::chrono::minutes(2);
const DeliveryClock kClock;

// All at once, so that slow receivers do not add up.
template <typename Routes>
void stop_threads(const Routes& routes) {
  const Instant deadline = kClock.steady() + kDrainTime;
  for (const auto& route : routes) route->thread.drain();
  for (const auto& route : routes) route->thread.cancel_at(deadline);
  for (const auto& route : routes) route->thread.join();
}

}  // namespace

struct AlertRouter::Route {
  Route(Destination where, std::shared_ptr<DeliveryHealth> counters, Outbox& outbox)
      : destination(std::move(where)),
        health(std::move(counters)),
        sender(make_sender({destination, outbox, *health, kClock})),
        thread(*sender, *health) {}

  const Destination destination;
  const std::shared_ptr<DeliveryHealth> health;  // Passes to the route that replaces this one.
  const std::unique_ptr<Sender> sender;
  SenderThread thread;
};

AlertRouter::AlertRouter(const std::vector<SinkConfig>& sinks, const std::string& external_url,
                         Outbox& outbox)
    : outbox_(outbox) {
  reconfigure(sinks, external_url);
}

AlertRouter::~AlertRouter() { stop(); }

std::vector<std::string> AlertRouter::queues_for(const IncidentEvent& event) const {
  if (!event.muted && kClock.steady() < replay_ends_ && event.incident.last_seen <= sent_until_)
    return queues_for({event.type, event.incident, /*muted=*/true});
  std::vector<std::string> queues;
  for (const auto& route : routes()) {
    if (wants(route->destination.sink, event)) queues.push_back(route->destination.queue);
  }
  return queues;
}

void AlertRouter::pass_over_replay(Time sent_until) {
  sent_until_ = sent_until;
  replay_ends_ = kClock.steady() + kReplayTime;
}

void AlertRouter::wake() {
  for (const auto& route : routes()) route->thread.wake();
}

std::vector<DestinationStatus> AlertRouter::status() const {
  std::vector<DestinationStatus> statuses;
  for (const auto& route : routes()) statuses.push_back(route->health->status());
  return statuses;
}

bool AlertRouter::note_test(const std::string& queue, const std::string& problem) const {
  const Routes all = routes();
  const auto route = std::ranges::find(all, queue, [](const auto& each) { return each->destination.queue; });
  if (route != all.end()) (*route)->health->note_test(problem);
  return route != all.end();
}

void AlertRouter::reconfigure(const std::vector<SinkConfig>& sinks, const std::string& external_url) {
  Routes retired = routes();
  Routes wanted;
  Routes added;
  const bool starting = retired.empty();
  for (const SinkConfig& sink : sinks) {
    for (const Destination& destination : destinations_of(sink, external_url)) {
      const auto old = std::ranges::find_if(retired, [&](const auto& route) {
        return route->destination.queue == destination.queue && route->destination.sink.type() == sink.type();
      });
      if (old != retired.end() && (*old)->destination == destination) {
        wanted.push_back(*old);
        retired.erase(old);
        continue;
      }
      auto health = old != retired.end() ? (*old)->health
                                         : std::make_shared<DeliveryHealth>(
                                               destination.queue, std::string(sink.type()), kClock, &outbox_);
      wanted.push_back(added.emplace_back(std::make_shared<Route>(destination, std::move(health), outbox_)));
    }
  }

  {
    const std::lock_guard lock(mutex_);
    routes_ = wanted;
  }
  stop_threads(retired);  // A queue has one reader at a time.
  for (const auto& route : added) {
    if (!starting) route->health->forget_problem();
    route->thread.start();
  }
}

void AlertRouter::stop() { stop_threads(routes()); }

AlertRouter::Routes AlertRouter::routes() const {
  const std::lock_guard lock(mutex_);
  return routes_;
}

}  // namespace oddline
