#include "daemon/sources/file/rotated_history.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "daemon/sources/file/finder.h"
#include "daemon/sources/file/names.h"
#include "daemon/sources/past/merge.h"

namespace oddline::tail {
namespace {

constexpr std::uint64_t kMostBytes = 1 << 30;
constexpr std::uint64_t kUsualPacking = 10;
constexpr std::size_t kMostLogs = 32;             // Each has a decoder open, which may take 10 MiB.
constexpr std::uint64_t kBytesPerTurn = 8 << 20;  // The stream's other work waits for a turn's end.

Time wall_clock() { return floor<Duration>(std::chrono::system_clock::now()); }

// The newest of the files that had been rotated by the first start, within the bounds.
std::vector<LogSpec> chosen_from(const Listing& listing, const SourceConfig& config, Time first_start) {
  std::vector<FoundFile> files = all_newest_first(listing);
  std::erase_if(files, [&](const FoundFile& file) { return file.status.modified_at() > first_start; });
  std::vector<LogSpec> chosen;
  std::set<std::string> logs;
  std::uint64_t bytes = 0;
  for (const FoundFile& file : files) {
    if (files.front().status.modified_at() - file.status.modified_at() >= config.tail.history) break;
    const std::string log = unrotated(file.real_path);
    if (file.matched || (logs.size() == kMostLogs && !logs.contains(log))) continue;
    bytes += file.status.size * (is_archive(file.path) ? kUsualPacking : 1);
    if (bytes > kMostBytes) break;
    logs.insert(log);
    chosen.push_back({.path = file.path, .reader = config.reader});
  }
  return chosen;
}

}  // namespace

// Its position has the time of the last record learned as the cursor, and that of the first start as the
// offset. Time::max() means that all has been learned.
class RotatedHistory::Lesson final : RecordConsumer {
 public:
  Lesson(std::string source, std::vector<LogSpec> logs, Time first_start, Time learned)
      : source_(std::move(source)),
        logs_(std::move(logs)),
        first_start_(first_start),
        resumed_after_(learned),
        learned_(learned) {}

  bool is_over() const { return learned_ == Time::max(); }

  Position position() const {
    return {std::to_string(learned_.time_since_epoch().count()),
            static_cast<std::uint64_t>(first_start_.time_since_epoch().count())};
  }

  Position take_turn(RecordConsumer& stream) {
    stream_ = &stream;
    now_ = wall_clock();
    if (!merge_) open();
    // An archive may hold far more than its size suggests.
    bool has_more = bytes_ < 2 * kMostBytes;
    for (const std::uint64_t goal = bytes_ + kBytesPerTurn; has_more && bytes_ < goal;)
      has_more = merge_->read(*this);
    if (!has_more) {
      spdlog::info("source {} has learned {} records from {} rotated files", source_, records_, logs_.size());
      learned_ = Time::max();
      merge_.reset();
    }
    return position();
  }

 private:
  void open() {
    for (LogSpec& log : logs_) log.begins = first_time_of(log, now_);
    std::erase_if(logs_, [](const LogSpec& log) { return log.begins == Time::min(); });
    merge_ = std::make_unique<Merge>(logs_, ReadingOptions{.now = now_});
    merge_->on_end = [this](const PastLog::Progress& log) {
      if (!log.failure.empty()) spdlog::warn("source {}: {}", source_, log.failure);
    };
  }

  void consume(const Record& record) override {
    bytes_ += record.text.size() + 1;
    if (record.time && *record.time > resumed_after_) learned_ = *record.time;
    if (learned_ == resumed_after_) return;
    ++records_;
    Record arriving = record;
    arriving.arrival = now_;
    stream_->consume(arriving);
  }

  const std::string source_;
  std::vector<LogSpec> logs_;
  const Time first_start_;
  const Time resumed_after_;
  Time learned_;
  Time now_;
  std::unique_ptr<Merge> merge_;
  RecordConsumer* stream_ = nullptr;
  std::uint64_t bytes_ = 0;
  std::uint64_t records_ = 0;
};

RotatedHistory::RotatedHistory(SourceConfig config, SourceEnvironment environment, Intake& intake,
                               Callback wake)
    : config_(std::move(config)),
      environment_(std::move(environment)),
      intake_(intake),
      wake_(std::make_shared<Callback>([this, wake = std::move(wake)] {
        is_waiting_ = false;
        wake();
      })) {}

void RotatedHistory::begin() {
  const std::vector<StoredPosition> stored = intake_.stored_positions();
  Time first_start = wall_clock();
  Duration::rep learned = 0;
  if (!stored.empty()) {
    const auto own = std::ranges::find(stored, kKey, &StoredPosition::key);
    if (own == stored.end()) return;
    const auto& [cursor, offset] = own->position;
    std::from_chars(cursor.data(), cursor.data() + cursor.size(), learned);
    first_start = Time(Duration(offset));
    if (Time(Duration(learned)) == Time::max()) return;
  }
  std::vector<LogSpec> logs = chosen_from(find_files(config_.tail, environment_), config_, first_start);
  if (logs.empty() && stored.empty()) return;
  lesson_ = std::make_shared<Lesson>(config_.name, std::move(logs), first_start, Time(Duration(learned)));
  channel_ = intake_.open("", std::string(kKey));
  channel_->push({.position = lesson_->position()});
}

bool RotatedHistory::keep_learning() {
  // The first turn comes after the tailer's first scan, so that what is history is stored without delay.
  if (!std::exchange(has_begun_, true)) {
    begin();
    if (lesson_) channel_->when_room(*wake_);
    return is_waiting_ = lesson_ != nullptr;
  }
  if (is_waiting_ || !lesson_) return is_waiting_;
  if (lesson_->is_over()) {
    lesson_.reset();
    channel_.reset();
    return false;
  }
  is_waiting_ = true;
  if (!channel_->has_room()) {
    channel_->when_room(*wake_);
    return true;
  }
  channel_->push(
      {.merged = true,
       .position = lesson_->position(),
       .on_stored =
           [wake = std::weak_ptr(wake_)](bool) {
             if (const auto alive = wake.lock()) (*alive)();
           },
       .read_history = [lesson = lesson_](RecordConsumer& stream) { return lesson->take_turn(stream); }});
  return true;
}

}  // namespace oddline::tail
