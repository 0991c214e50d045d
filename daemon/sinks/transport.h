#pragma once

#include <memory>
#include <stop_token>

#include "config/sink_config.h"
#include "daemon/sinks/notice.h"
#include "daemon/sinks/sender.h"

namespace oddline {

// Puts notices into one receiver's form and hands them over. Used by one thread at a time.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual Outcome send(const Notice& notice, const std::stop_token& cancel) = 0;

  // Up to batch_size() notices are sent, then settle() makes them final. If it fails, they are sent again.
  virtual std::size_t batch_size() const { return 1; }
  virtual Outcome settle() { return {}; }

  // For what a part of the receivers has yet to take. The outcome is empty if nothing has changed.
  virtual Instant next_retry() const { return Sender::kNever; }
  virtual std::optional<Outcome> retry(const std::stop_token&) { return std::nullopt; }

  // Whether the receiver keeps an incident open under its id until told otherwise. Then an update
  // interrupts nobody, and a resolution must not be left out.
  virtual bool tracks_incidents() const { return false; }
};

// For a service that takes our form of message: what it rejects must be the log's text, or its size.
inline Outcome blaming_the_text(Outcome outcome) {
  outcome.shorter_may_do = outcome.result == Outcome::Result::rejected;
  return outcome;
}

// Secrets must have been revealed. These throw a message for the operator.
std::unique_ptr<Transport> make_transport(const StdoutSink& sink);
std::unique_ptr<Transport> make_transport(const FileSink& sink);
std::unique_ptr<Transport> make_transport(const WebhookSink& sink);
std::unique_ptr<Transport> make_transport(const SlackSink& sink);
std::unique_ptr<Transport> make_transport(const PagerDutySink& sink);
std::unique_ptr<Transport> make_transport(const SyslogSink& sink);
std::unique_ptr<Transport> make_transport(const KafkaSink& sink);
std::unique_ptr<Transport> make_transport(const MailSink& sink, const SenderParts& parts);

}  // namespace oddline
