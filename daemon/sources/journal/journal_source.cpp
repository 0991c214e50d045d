#include "daemon/sources/journal/journal_source.h"

#include <spdlog/spdlog.h>

#include <optional>

#include "daemon/sources/batch.h"
#include "daemon/sources/journal/entry.h"

namespace oddline {
namespace {

constexpr const char* kKey = "journal";
constexpr std::size_t kEntriesPerTurn = 500;
constexpr std::size_t kBytesPerTurn = 256 * 1024;
constexpr std::size_t kMaxFallbackEntries = 200'000;
constexpr Duration kGatherDelay{20};
constexpr std::chrono::seconds kPollInterval{2};

// The stored position is the journal's cursor and, as the offset, the time at which history ends.
class JournalSource : public Source {
 public:
  JournalSource(IoContext& io, const SourceConfig& config, Intake& intake)
      : io_(io), config_(config), intake_(intake), next_turn_(io) {
    next_turn_.start({}, [this] { start(); });
  }

  void stop(Callback done) override {
    next_turn_.cancel();
    events_.reset();
    channel_.reset();
    run_later(io_, std::move(done));
  }

 private:
  void start() {
    for (const auto& [key, position] : intake_.stored_positions()) {
      if (key == kKey) position_ = position;
    }
    channel_ = intake_.open("journal", kKey);
    turn();
  }

  void turn() {
    if (!channel_->has_room()) {
      intake_.count("paused");
      paused_ = true;
      return channel_->when_room([this] {
        paused_ = false;
        turn_after({});
      });
    }
    try {
      if (!journal_ || (!problem_.empty() && journal_problem(config_.journal.directory) != problem_)) open();
      journal_->acknowledge();
      if (push_entries()) return turn_after({});
      wait_for_entries();
    } catch (const std::exception& error) {
      events_.reset();
      journal_.reset();
      set_problem(error.what());
      turn_after(kPollInterval);
    }
  }

  void turn_after(Duration delay) {
    if (!paused_) next_turn_.start(delay, [this] { turn(); });
  }

  void wait_for_entries() {
    turn_after(kPollInterval);
    if (events_) events_->when_readable([this] { turn_after(kGatherDelay); });
  }

  void open() {
    events_.reset();
    std::string problem = journal_problem(config_.journal.directory);
    journal_.emplace(config_.journal.directory);
    if (journal_->events_fd() >= 0) events_.emplace(io_, journal_->events_fd());
    set_problem(std::move(problem));

    if (position_ && !position_->cursor.empty()) return resume();
    history_end_ = position_ ? position_->offset : journal_->newest_time();
    journal_->seek_newest(history_end_ > 0 ? config_.journal.history_entries : kMaxFallbackEntries);
    // Of a journal that cannot be read nothing is stored, so that it is still history when it can.
    if (problem_.empty()) push({}, "");
  }

  void resume() {
    history_end_ = position_->offset;
    if (journal_->seek_after(position_->cursor, kMaxFallbackEntries) || !problem_.empty()) return;
    intake_.count("journal_gap");
    spdlog::warn("{}: the last entry read is no longer in the journal; entries may have been missed",
                 config_.name);
  }

  // Returns whether more may be waiting.
  bool push_entries() {
    Batch batch{.history = history_end_ > 0};
    std::size_t entries = 0;
    std::string cursor;
    bool more = true;
    while (entries < kEntriesPerTurn && batch.bytes.size() < kBytesPerTurn && (more = journal_->next())) {
      if (batch.history && journal_->time() > history_end_) {
        history_end_ = 0;
        if (entries > 0) push(std::move(batch), cursor);
        batch = {};
      }
      if (const std::string entry = wanted_entry(*journal_, config_.journal); !entry.empty())
        add_message(batch, entry);
      ++entries;
      if (batch.history) cursor = journal_->cursor();
    }
    if (!more) history_end_ = 0;  // From here on all is live, even if the clock is set back.
    if (entries > 0) push(std::move(batch), journal_->cursor());
    return more;
  }

  void push(Batch batch, std::string cursor) {
    position_ = Position{std::move(cursor), history_end_};
    batch.position = position_;
    channel_->push(std::move(batch));
  }

  void set_problem(std::string problem) {
    if (problem != problem_) intake_.set_problem(problem);
    problem_ = std::move(problem);
  }

  IoContext& io_;
  SourceConfig config_;
  Intake& intake_;
  std::unique_ptr<Channel> channel_;
  std::optional<Journal> journal_;
  std::optional<Readiness> events_;
  Timer next_turn_;
  std::optional<Position> position_;
  std::uint64_t history_end_ = 0;  // The time of the newest entry at the first start; 0 once that is passed.
  std::string problem_;
  bool paused_ = false;
};

}  // namespace

std::unique_ptr<Source> make_journal_source(IoContext& io, const SourceConfig& config, Intake& intake) {
  return std::make_unique<JournalSource>(io, config, intake);
}

}  // namespace oddline
