#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "daemon/sinks/digest.h"
#include "daemon/sinks/sender.h"
#include "daemon/sinks/transport.h"

namespace oddline {

// Turns queued alerts into messages. A program gets one for each alert, in order. A person gets one when an
// episode opens, has news, or ends. Alerts over the budget, and a chat's `info` alerts, go into digests.
// An alert leaves the outbox only when the message that holds it has been taken or rejected, or it needs
// none.
class MessageSender final : public Sender {
 public:
  MessageSender(const SenderParts& parts, std::unique_ptr<Transport> transport);

  Instant step(const std::stop_token& cancel) override;

 private:
  // An episode's updates, gathered into one for a receiver that heard of it a moment ago.
  struct Waiting {
    QueuedAlert alert;  // The latest, with the news of all.
    std::vector<std::uint64_t> sequences;
    Instant due;
  };

  struct Ended {
    std::string episode;
    bool told = false;
  };

  Instant next_due() const;
  void send_due(const std::stop_token& cancel);

  // Each returns false if a delivery failed.
  bool handle(QueuedAlert alert, const std::stop_token& cancel);
  bool handle_late(QueuedAlert alert, Ended& ended, const std::stop_token& cancel);
  bool tell(const QueuedAlert& alert, const std::stop_token& cancel);
  bool send(Digest& digest, const std::string& id, const std::stop_token& cancel);

  bool end_storm(const std::stop_token& cancel);
  Outcome deliver(Notice& notice, const std::stop_token& cancel);
  Notice notice_of(const QueuedAlert& alert);
  const std::string& subject_of(const QueuedAlert& alert) const;
  Told told_of(const QueuedAlert& alert);
  bool needs_end(const QueuedAlert& alert);
  std::optional<Instant> when_to_tell(const QueuedAlert& alert);
  bool is_free(const QueuedAlert& alert);
  bool budget_has_room();
  void add_news(const QueuedAlert& alert);
  void condense(const QueuedAlert& alert);
  void remember(const QueuedAlert& alert, const Notice* sent);
  void note(const Outcome& outcome, std::uint64_t alerts);
  void settle();

  SenderParts parts_;
  const SinkConfig& sink_;
  const bool by_episode_;
  std::unique_ptr<Transport> transport_;
  std::uint64_t handled_ = 0;            // The newest sequence that was sent or set aside.
  std::vector<std::uint64_t> finished_;  // To remove from the outbox once settled.
  std::uint64_t unsettled_ = 0;          // Messages sent since then.
  std::optional<std::pair<Outcome, std::uint64_t>> setback_;  // What went wrong, for how many alerts.

  std::deque<Instant> interruptions_;  // Those within the budget's period.
  Ledger ledger_;
  std::unordered_map<std::string, Instant> last_told_;  // Of episodes whose updates are spaced out.
  std::map<std::string, Waiting> waiting_;
  std::deque<Ended> ended_;  // The latest few.
  Digest news_{Digest::Of::news};
  Digest storm_{Digest::Of::storm};
  std::optional<Instant> last_storm_digest_;
  std::string storm_id_;  // Shared by one storm's digests, so that they page once.
};

}  // namespace oddline
