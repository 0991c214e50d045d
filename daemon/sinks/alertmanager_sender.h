#pragma once

#include <boost/json/object.hpp>
#include <map>

#include "daemon/sinks/json_poster.h"
#include "daemon/sinks/ledger.h"
#include "daemon/sinks/sender.h"

namespace oddline {

// Keeps one Alertmanager's picture of our incidents current.
//
// Alertmanager forgets its alerts when it restarts, and tells nobody of one that ends before its group is
// sent. So an alert is repeated while its incident is open, and its resolution waits out the hold time.
// The incident's first and newest outbox entries stay until then, which lets a new process carry on.
class AlertmanagerSender final : public Sender {
 public:
  // `sink` has one URL.
  AlertmanagerSender(const SenderParts& parts, const AlertmanagerSink& sink);

  Instant step(const std::stop_token& cancel) override;

 private:
  // The labels that vary. An incident that turns critical ends one alert and starts another.
  using Key = std::pair<std::string, Severity>;

  struct Alert {
    boost::json::object body;  // Without its times.
    std::string episode;
    Time starts;
    std::vector<std::uint64_t> sequences;  // Its entries in the outbox.
    bool over = false;                     // The incident has resolved, or left this severity.
    bool movable = false;                  // Its stream may pass to another machine, which then repeats it.
    bool news = true;                      // Alertmanager has not had this body yet.
    std::optional<Instant> held_until;     // Set by the first delivery.
    int resolutions_sent = 0;
    Instant due;

    bool ends_by(Instant now) const { return over && held_until && *held_until <= now; }
  };

  void forget_moved();
  bool read_queue();
  void take(const QueuedAlert& queued);
  Told settle_cause(const QueuedAlert& queued);
  void share_story(const Incident& incident, const std::string& cause);
  void post_due(const std::stop_token& cancel);
  boost::json::object with_times(const Alert& alert, Instant now) const;
  void mark_sent(Alert& alert, Instant now);
  void release(Alert& alert);
  void forget_finished();

  SenderParts parts_;
  const AlertmanagerSink& sink_;
  JsonPoster poster_;
  Ledger ledger_;
  std::uint64_t read_ = 0;  // The newest sequence read.
  std::size_t per_request_ = SIZE_MAX;
  std::map<Key, Alert> alerts_;
  std::vector<std::uint64_t> superseded_;  // To remove from the outbox.
};

}  // namespace oddline
