#include "daemon/sources/past/merge.h"

#include <algorithm>
#include <boost/asio/packaged_task.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <future>
#include <utility>

#include "daemon/sources/past/record_block.h"

namespace oddline {
namespace {

constexpr std::size_t kRecordsPerRead = 1024;
constexpr std::size_t kCopiesPerByte = 4;  // With the fields.

constexpr auto is_later = [](const auto& one, const auto& other) { return one->place() > other->place(); };

boost::asio::thread_pool& parser() {
  static boost::asio::thread_pool thread(1);
  return thread;
}

}  // namespace

// A log whose next records can be looked at before they are taken.
class Merge::Lookahead {
 public:
  // The time of a record, or of the last before it that had one, and the order of opening.
  using Place = std::pair<Time, std::size_t>;

  Lookahead(const LogSpec& spec, const ReadingOptions& options, std::size_t order, std::size_t block_bytes)
      : log_(PastLog::make(spec, options)),
        reads_ahead_(options.reads_ahead),
        block_bytes_(block_bytes),
        place_(spec.begins, order) {}
  ~Lookahead() {
    if (filling_.valid()) filling_.wait();
  }

  Place place() const { return place_; }
  const PastLog::Progress& progress() const { return current_->progress; }

  // Passes on a few records that do not come after `limit`, and returns how many. 0 means the end.
  std::size_t pass_on(RecordConsumer& consumer, Place limit) {
    const std::span<const Record> rest = untaken();
    if (rest.empty()) return 0;
    std::size_t count = 1;
    for (; count < std::min(rest.size(), RecordConsumer::kMostAtOnce); ++count) {
      place_.first = rest[count].time.value_or(place_.first);
      if (place_ > limit) break;
    }
    consumer.consume_all(rest.first(count));
    taken_ += count;
    if (const auto next = untaken(); !next.empty()) place_.first = next.front().time.value_or(place_.first);
    return count;
  }

 private:
  struct Block : RecordBlock {
    PastLog::Progress progress;  // Up to its end.
    bool is_last = false;
  };

  std::span<const Record> untaken() {
    while (taken_ == current_->records().size() && !current_->is_last) {
      filling_.valid() ? filling_.get() : fill_coming();
      std::swap(current_, coming_);
      taken_ = 0;
      // Only a file knows its size. A pipe could hold the thread up for good, and a journal cannot move.
      if (reads_ahead_ && !current_->is_last && progress().share >= 0)
        filling_ = boost::asio::post(parser(), std::packaged_task<void()>([this] { fill_coming(); }));
    }
    return current_->records().subspan(taken_);
  }

  void fill_coming() {
    coming_->clear(kCopiesPerByte * block_bytes_);
    coming_->is_last = !log_->read(*coming_, block_bytes_);
    coming_->progress = log_->progress();
  }

  std::unique_ptr<PastLog> log_;
  bool reads_ahead_;
  std::size_t block_bytes_;
  Place place_;
  std::size_t taken_ = 0;
  std::unique_ptr<Block> current_ = std::make_unique<Block>();
  std::unique_ptr<Block> coming_ = std::make_unique<Block>();
  std::future<void> filling_;  // While it is valid, `log_` and `coming_` are the other thread's.
};

Merge::Merge(std::vector<LogSpec> logs, ReadingOptions options)
    : logs_(std::move(logs)), options_(std::move(options)) {
  std::ranges::stable_sort(logs_, {}, &LogSpec::begins);
}

Merge::~Merge() = default;

bool Merge::read(RecordConsumer& consumer) {
  if (logs_.size() == 1) return read_only_log(consumer);
  for (std::size_t records = 0; records < kRecordsPerRead;) {
    open_due_logs();
    if (open_.empty()) return false;
    std::ranges::pop_heap(open_, is_later);
    Lookahead::Place limit{opened_ < logs_.size() ? logs_[opened_].begins : Time::max(), opened_};
    if (open_.size() > 1) limit = std::min(limit, open_.front()->place());
    if (const std::size_t passed = open_.back()->pass_on(consumer, limit); passed > 0) {
      records += passed;
      std::ranges::push_heap(open_, is_later);
    } else {
      on_end(open_.back()->progress());
      open_.pop_back();
    }
  }
  on_progress(open_.front()->progress());
  return true;
}

bool Merge::read_only_log(RecordConsumer& consumer) {
  if (!only_) {
    only_ = PastLog::make(logs_.front(), options_);
    on_break();
  }
  const bool has_more = only_->read(consumer);
  (has_more ? on_progress : on_end)(only_->progress());
  return has_more;
}

void Merge::open_due_logs() {
  while (opened_ < logs_.size() && (open_.empty() || logs_[opened_].begins <= open_.front()->place().first)) {
    if (open_.empty()) on_break();
    // The more logs overlap, the smaller their blocks, so that all stay in the cache.
    const std::size_t block_bytes =
        std::clamp<std::size_t>((1 << 20) / (open_.size() + 1), 16 << 10, 128 << 10);
    open_.push_back(std::make_unique<Lookahead>(logs_[opened_], options_, opened_, block_bytes));
    std::ranges::push_heap(open_, is_later);
    ++opened_;
  }
}

}  // namespace oddline
