#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pipeline/time.h"

// The contract between sources and the engine. Everything here is called, and calls back, on the I/O thread,
// except where noted.
namespace oddline {

class RecordConsumer;

// Where a resumable origin stands. It is stored in the same atomic batch as the counts that it covers.
struct Position {
  std::string cursor;        // The source's own: a file's identity, a journal cursor.
  std::uint64_t offset = 0;  // Bytes read. The engine takes off those of an unterminated line.
};

// A broker's message within a batch's bytes: its key, then one or more whole records.
struct Envelope {
  std::uint32_t key_end = 0;
  std::uint32_t end = 0;
  Time arrival;
};

struct Batch {
  std::string bytes;
  // Empty: `bytes` continue a newline-separated stream and may be cut anywhere.
  // Otherwise they are whole messages, one record each, which end at these offsets.
  std::vector<std::uint32_t> message_ends;
  std::vector<Envelope> envelopes;   // If there are any, they divide the bytes instead.
  std::optional<Time> tick;          // From a source that keeps its own time: what that is after these bytes.
  bool history = false;              // Learn without alerting.
  bool merged = false;               // No other origin of this source has earlier records yet to come.
  bool flush = false;                // Afterwards release all that is held, an unterminated line too.
  std::optional<Position> position;  // After these bytes.
  // If not zero, a batch of this source that has the receipt of a recent one is only acknowledged.
  std::uint64_t receipt = 0;
  // Called once: with true when the batch is durable, with false if it could not be stored.
  std::function<void(bool)> on_stored;
  // If set, `bytes` are still as they were sent. It is called first, on the stream's thread, to turn them
  // into lines or messages. The lock that it returns, if any, is held until they have been scored. If it
  // leaves no bytes, `on_stored` is called at once.
  std::function<std::unique_lock<std::mutex>(Batch&)> decode;
  // If set, it is called on the stream's thread to pass on history that the source parses itself. It returns
  // the position after that.
  std::function<Position(RecordConsumer&)> read_history;
};

// Fills the start of a buffer with more of a newline-separated stream and returns how much, or zero if too
// little is waiting. It is called, and destroyed, on another thread.
using BacklogReader = std::function<std::size_t(std::span<char>)>;

// One origin (a file, a connection) feeding one stream, in order. Destroying it releases what is held,
// unless it is resumable: then that stays with its stored position.
class Channel {
 public:
  virtual ~Channel() = default;

  // Always accepts. A source that can wait checks has_room() first.
  virtual void push(Batch batch) = 0;
  virtual bool has_room() const = 0;
  // Calls back once, later, when there is room. Destroying the channel cancels it.
  virtual void when_room(std::function<void()> resume) = 0;
  // The same, but first the worker may fetch the backlog for itself, so that a flood's bytes do not have to
  // cross from one core to another.
  virtual void after_backlog(BacklogReader backlog, std::function<void()> resume) = 0;
};

struct StoredPosition {
  std::string key;
  Position position;
};

// What the engine offers one configured source. It outlives the source and its channels.
class Intake {
 public:
  virtual ~Intake() = default;

  // `origin` is shown in alerts. With a `key`, unique within this source, the channel is resumable: it
  // carries on from that key's stored position, if there is one.
  virtual std::unique_ptr<Channel> open(std::string origin, std::string key = {}) = 0;

  // What was stored when this source started.
  virtual std::vector<StoredPosition> stored_positions() const = 0;
  // Releases what a closed channel left held, and deletes its position.
  virtual void forget(const std::string& key) = 0;
  // The last log of this container has been removed, or with an empty name, the source's last of all.
  virtual void depart(const std::string& /*container*/) {}

  // Shown by `status`; an empty text means healthy again.
  virtual void set_problem(std::string text) = 0;
  // The same, while other origins are being read as usual.
  virtual void set_partial_problem(std::string text) { set_problem(std::move(text)); }
  // Adds to oddline_source_events_total{source, event}, for drops, truncations, refusals and pauses.
  // `event` is a fixed word of ours, never log text.
  virtual void count(const char* event, std::uint64_t amount = 1) = 0;
};

// A running source. Its constructor binds or opens, and throws a message for the operator if it cannot.
class Source {
 public:
  virtual ~Source() = default;

  // Stops accepting, pushes what has already arrived, closes its channels, then calls `done`.
  virtual void stop(std::function<void()> done) = 0;

  // The port that it listens on, which the kernel chooses if 0 was configured. Otherwise 0.
  virtual std::uint16_t port() const { return 0; }
};

}  // namespace oddline
