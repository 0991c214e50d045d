#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "pipeline/record.h"
#include "pipeline/settings.h"

namespace oddline {

struct ReaderCounts {
  std::uint64_t lines = 0;        // Physical lines, blank ones included.
  std::uint64_t truncated = 0;    // Lines cut at the size limit.
  std::uint64_t undecodable = 0;  // Lines with bytes that were replaced by U+FFFD.
  // These two are literals, or empty.
  std::string_view format;        // Of the last record.
  std::string_view time_problem;  // Why the origin's times cannot be trusted. It is given only once.
};

// Turns the bytes of one origin (a file, a connection) into records: decodes, splits lines, removes
// container wrappers, joins continuations and parses headers. Any bytes are accepted, cut anywhere.
//
// Not thread-safe. `now` is the arrival time; it also supplies the year for times that lack one.
class Reader {
 public:
  // The settings must have passed the checks in settings.h.
  Reader(const ReaderSettings& settings, std::string_view origin);
  ~Reader();
  Reader(Reader&&) noexcept;
  Reader& operator=(Reader&&) noexcept;

  // Takes more of a newline-separated byte stream. The last record is held for its continuations.
  void feed(std::string_view bytes, Time now, RecordConsumer& consumer);

  // For a file that is replayed, with its first bytes, before they are fed. The records above its first dated
  // one then get that one's time.
  void look_ahead(std::string_view bytes, Time now);

  // Takes one framed message (a datagram, a syslog frame) as one record, newlines included. Nothing is held.
  void feed_message(std::string_view message, Time now, RecordConsumer& consumer);

  // Likewise for a source that may send each line of a stack trace by itself, such as the journal. An entry
  // that such lines may follow is held for them, and the entries after it wait too.
  void feed_entry(std::string_view entry, Time now, RecordConsumer& consumer);
  // The same for many, which is quicker. They lie in `bytes` from `begin` on, and end at these offsets.
  void feed_entries(std::string_view bytes, std::size_t begin, std::span<const std::uint32_t> ends, Time now,
                    RecordConsumer& consumer);

  // Releases a held record once nothing has been fed for `multiline_timeout`.
  void release_if_idle(Time now, RecordConsumer& consumer);

  // Releases everything, an unterminated last line included. More may be fed afterwards.
  void finish(Time now, RecordConsumer& consumer);

  bool holds_record() const;

  // An estimate of its buffers, which stay as large as its longest record has made them.
  std::size_t buffer_bytes() const;
  // Frees those buffers, but keeps what is held.
  void free_buffers();
  // Releases everything, like finish(), but an unterminated line counts as truncated and its rest is dropped.
  void cut(Time now, RecordConsumer& consumer);

  // To resume exactly after a restart, store save() with the offset of the bytes fed so far minus
  // unterminated_bytes(), then restore() a new reader and feed it from that offset.
  std::size_t unterminated_bytes() const;
  std::string save() const;
  void restore(std::string_view saved);

  // The counts since the last call.
  ReaderCounts take_counts();

 private:
  class Stages;
  std::unique_ptr<Stages> stages_;
};

}  // namespace oddline
