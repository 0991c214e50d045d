#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "config/source_config.h"
#include "pipeline/records/reader.h"

// Logs that have been written already, read once from start to end: by `scan`, and by a daemon's first start.
namespace oddline {

struct LogSpec {
  std::string
      path;  // Of a file, which may be compressed, or "-" for standard input. For a journal, its name.
  ReaderSettings reader;
  std::optional<JournalConfig> journal;
  Time journal_since;  // A journal begins `history_entries` before this.
  // Of its first dated record: see first_time_of().
  Time begins = Time::min();
};

struct ReadingOptions {
  Time now;  // Every record's arrival, which supplies the year for times that lack one.
  // Whether threads of their own unpack and parse. That pays only while a core would be idle.
  bool reads_ahead = false;
  // Called whenever a pipe has said nothing for a while, after its last record has been passed on.
  std::function<void()> on_idle = [] {};
};

// One log as records. A journal must stay on the thread that first reads it.
class PastLog {
 public:
  static std::unique_ptr<PastLog> make(const LogSpec& spec, const ReadingOptions& options);
  virtual ~PastLog() = default;

  // Passes on some more records. False once there are no more, or the rest cannot be read.
  bool read(RecordConsumer& consumer, std::size_t most_bytes = SIZE_MAX);

  struct Progress {
    std::string name;
    ReaderCounts counts;
    double share = -1;    // From 0 to 1, or negative if the size is not known.
    std::string failure;  // Why the rest cannot be read, in a message that names the log.
  };
  const Progress& progress() const { return progress_; }

 protected:
  PastLog(const LogSpec& spec, ReadingOptions options);

  // Gives `reader` some more. False at the end, or after setting the failure.
  virtual bool feed(RecordConsumer& consumer, std::size_t most_bytes) = 0;

  const LogSpec spec_;
  const ReadingOptions options_;
  Progress progress_;
  Reader reader_;
};

// The time of the first dated record, if one comes near the start. Time::max() for an empty log, and
// Time::min() for any other, such as a pipe, which is not looked into.
Time first_time_of(const LogSpec& spec, Time now);

}  // namespace oddline
