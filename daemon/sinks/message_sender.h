#pragma once

#include <deque>
#include <unordered_map>

#include "daemon/sinks/digest.h"
#include "daemon/sinks/sender.h"
#include "daemon/sinks/transport.h"

namespace oddline {

// Sends each queued alert as one message, in order, and condenses those over the budget into digests.
// An alert leaves the outbox only when it, or the digest that holds it, has been taken or rejected.
class MessageSender final : public Sender {
 public:
  MessageSender(const SenderParts& parts, std::unique_ptr<Transport> transport);

  Instant step(const std::stop_token& cancel) override;

 private:
  enum class Told { singly, in_digest };

  // Each returns false if a delivery failed.
  bool handle(const QueuedAlert& alert, const std::stop_token& cancel);
  bool send_singly(const QueuedAlert& alert, const std::stop_token& cancel);

  void send_digest(const std::stop_token& cancel);
  bool is_free(const QueuedAlert& alert) const;
  bool budget_has_room();
  void condense(const QueuedAlert& alert);
  void remember(const QueuedAlert& alert, Told how);
  void note(const Outcome& outcome, std::uint64_t alerts);
  void settle();

  SenderParts parts_;
  const std::optional<AlertBudget>& budget_;
  std::unique_ptr<Transport> transport_;
  std::uint64_t handled_ = 0;            // The newest sequence that was sent or put into the digest.
  std::vector<std::uint64_t> finished_;  // To remove from the outbox once settled.
  std::uint64_t unsettled_ = 0;          // Messages sent since then.
  std::optional<std::pair<Outcome, std::uint64_t>> setback_;  // What went wrong, for how many alerts.

  std::deque<Instant> interruptions_;           // Those within the budget's period.
  std::unordered_map<std::string, Told> open_;  // How the receiver heard of each open incident.
  Digest digest_;
  Instant digest_due_;
  std::optional<Instant> last_digest_;
  std::string storm_id_;  // Shared by one storm's digests, so that they page once.
};

}  // namespace oddline
