#include "daemon/sources/past/past_log.h"

#include <filesystem>
#include <utility>

#include "daemon/sources/journal/entry.h"
#include "daemon/sources/past/log_bytes.h"

namespace oddline {
namespace {

class FileLog final : public PastLog {
 public:
  FileLog(const LogSpec& spec, const ReadingOptions& options) : PastLog(spec, options) {}

 private:
  bool feed(RecordConsumer& consumer, std::size_t most_bytes) override {
    consumer_ = &consumer;
    if (unfed_.empty()) unfed_ = read_bytes();
    if (unfed_.empty()) return false;
    if (progress_.counts.lines == 0) reader_.look_ahead(unfed_, options_.now);
    const std::string_view bytes = unfed_.substr(0, most_bytes);
    unfed_.remove_prefix(bytes.size());
    reader_.feed(bytes, options_.now, consumer);
    progress_.share = bytes_->share_read();
    return true;
  }

  std::string_view read_bytes() {
    const auto on_idle = [this] {
      reader_.release_if_idle(Time::max(), *consumer_);
      options_.on_idle();
    };
    try {
      if (!bytes_) bytes_.emplace(spec_.path, on_idle, options_.reads_ahead);
      return bytes_->read();
    } catch (const std::runtime_error& error) {
      progress_.failure = error.what();
      return {};
    }
  }

  std::optional<LogBytes> bytes_;
  std::string_view unfed_;
  RecordConsumer* consumer_ = nullptr;
};

class JournalLog final : public PastLog {
 public:
  JournalLog(const LogSpec& spec, const ReadingOptions& options)
      : PastLog(spec, options), config_(spec.journal.value_or(JournalConfig())) {}

 private:
  bool feed(RecordConsumer& consumer, std::size_t most_bytes) override {
    for (std::size_t fed = 0; fed < std::min<std::size_t>(most_bytes, 128 << 10);) {
      if (!next_entry()) return false;
      const std::string entry = wanted_entry(*journal_, config_);
      if (!entry.empty()) reader_.feed_entry(entry, options_.now, consumer);
      fed += entry.size() + 1;
    }
    return true;
  }

  bool next_entry() {
    try {
      if (!journal_) {
        progress_.failure = journal_problem(config_.directory);
        journal_ = std::make_unique<Journal>(config_.directory);
        journal_->seek_before(std::chrono::microseconds(spec_.journal_since.time_since_epoch()).count(),
                              config_.history_entries);
      }
      return journal_->next();
    } catch (const std::runtime_error& error) {
      progress_.failure = error.what();
      return false;
    }
  }

  const JournalConfig config_;
  std::unique_ptr<Journal> journal_;
};

class FirstTime final : public RecordConsumer {
 public:
  void consume(const Record& record) override {
    if (!time) time = record.time;
  }

  std::optional<Time> time;
};

}  // namespace

std::unique_ptr<PastLog> PastLog::make(const LogSpec& spec, const ReadingOptions& options) {
  if (spec.journal) return std::make_unique<JournalLog>(spec, options);
  return std::make_unique<FileLog>(spec, options);
}

PastLog::PastLog(const LogSpec& spec, ReadingOptions options)
    : spec_(spec),
      options_(std::move(options)),
      progress_{.name = spec.path == "-" ? "stdin" : spec.path},
      reader_(spec.reader, progress_.name) {}

bool PastLog::read(RecordConsumer& consumer, std::size_t most_bytes) {
  const bool has_more = feed(consumer, most_bytes);
  if (!has_more) reader_.finish(options_.now, consumer);
  const ReaderCounts more = reader_.take_counts();
  ReaderCounts& counts = progress_.counts;
  counts.lines += more.lines;
  counts.truncated += more.truncated;
  counts.undecodable += more.undecodable;
  if (!more.time_problem.empty()) counts.time_problem = more.time_problem;
  return has_more;
}

Time first_time_of(const LogSpec& spec, Time now) {
  constexpr std::size_t kStepBytes = 8 << 10;
  constexpr int kSteps = 32;
  std::error_code unknown;
  if (!spec.journal && !std::filesystem::is_regular_file(spec.path, unknown)) return Time::min();
  const std::unique_ptr<PastLog> log = PastLog::make(spec, {.now = now});
  FirstTime first;
  bool has_more = true;
  for (int step = 0; step < kSteps && has_more && !first.time; ++step)
    has_more = log->read(first, kStepBytes);
  const bool is_empty = !has_more && log->progress().counts.lines == 0 && log->progress().failure.empty();
  return first.time.value_or(is_empty ? Time::max() : Time::min());
}

}  // namespace oddline
