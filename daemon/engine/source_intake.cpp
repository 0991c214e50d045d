#include "daemon/engine/source_intake.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <optional>
#include <utility>

namespace oddline {
namespace {

// What a batch costs beside its bytes, so that tiny batches cannot queue without bound.
constexpr std::size_t kBatchOverhead = 512;

}  // namespace

void log_change_of_problem(const SourceStatus& source, const std::string& problem) {
  if (problem == source.problem) return;
  if (problem.empty()) {
    spdlog::info("source {} is healthy again", source.name);
  } else {
    spdlog::warn("source {}: {:?}", source.name, problem);
  }
}

class SourceIntake::QueueChannel : public Channel {
 public:
  QueueChannel(std::shared_ptr<SourceIntake> intake, OriginSpec spec)
      : intake_(std::move(intake)), load_(spec.load), id_(intake_->worker_->open(std::move(spec))) {}

  ~QueueChannel() override {
    stop_waiting();
    intake_->worker_->close(id_);
  }

  void push(Batch batch) override {
    const std::size_t cost = batch.bytes.capacity() + kBatchOverhead;
    load_->queued_bytes += cost;
    intake_->queued_.add(cost);
    intake_->total_bytes_ += batch.bytes.size();
    if (batch.on_stored) batch.on_stored = on_io_thread(std::move(batch.on_stored));
    intake_->worker_->push(id_, std::move(batch), [intake = intake_, load = load_, cost] {
      intake->queued_.remove(cost);
      // Waiting until most is free saves wake-ups.
      const std::size_t left = load->queued_bytes -= cost;
      if (left <= kChannelBytes / 4 && intake->wants_progress_.exchange(false)) intake->resume_soon();
    });
  }

  bool has_room() const override {
    const MemoryShare::Claim& source = intake_->queued_;
    return load_->queued_bytes < kChannelBytes && source.bytes() < kSourceBytes &&
           (source.bytes() == 0 || !source.is_over()) && intake_->worker_->accepts_input();
  }

  void when_room(std::function<void()> resume) override {
    resume_ = std::move(resume);
    load_->paused = true;
    if (!place_) place_ = intake_->waiting_.insert(intake_->waiting_.end(), this);
    intake_->worker_->note_held_back();
    intake_->wants_progress_ = true;
    if (has_room()) intake_->resume_soon();  // The worker may have caught up before it saw the wish.
  }

  // The backlog stands for a full queue until it runs dry. A source has one at most, or many connections
  // together could keep the worker from everything else.
  void after_backlog(BacklogReader backlog, std::function<void()> resume) override {
    const MemoryShare& queues = *intake_->worker_->memory().queues;
    if (load_->queued_bytes < kChannelBytes || queues.used() > queues.size() / 2 ||
        intake_->has_backlog_.exchange(true))
      return when_room(std::move(resume));
    load_->queued_bytes += kChannelBytes;
    when_room(std::move(resume));
    const auto counted = [intake = intake_, backlog = std::move(backlog)](std::span<char> buffer) {
      const std::size_t size = backlog(buffer);
      intake->total_bytes_ += size;
      return size;
    };
    intake_->worker_->fetch(id_, counted, [intake = intake_, load = load_] {
      intake->has_backlog_ = false;
      load->queued_bytes -= kChannelBytes;
      intake->resume_soon();
    });
  }

  // The result may own this channel.
  std::function<void()> stop_waiting() {
    if (place_) intake_->waiting_.erase(*std::exchange(place_, std::nullopt));
    load_->paused = false;
    return std::exchange(resume_, nullptr);
  }

 private:
  // The source's callback is also destroyed there.
  StoredReply on_io_thread(StoredReply reply) const {
    return [post = intake_->post_to_io_, reply = std::move(reply)](bool stored) mutable {
      post([reply = std::exchange(reply, nullptr), stored] { reply(stored); });
    };
  }

  std::shared_ptr<SourceIntake> intake_;
  std::shared_ptr<ChannelLoad> load_;
  ChannelId id_;
  std::function<void()> resume_;
  std::optional<std::list<QueueChannel*>::iterator> place_;
};

SourceIntake::SourceIntake(const SourceConfig& config, std::shared_ptr<StreamWorker> worker,
                           std::function<void(Task)> post_to_io)
    : context_(std::make_shared<SourceContext>(config.name, config.reader)),
      worker_(std::move(worker)),
      post_to_io_(std::move(post_to_io)),
      stored_positions_(worker_->positions(config.name)),
      queued_(worker_->memory().queues),
      status_{.name = config.name, .stream = config.stream} {}

std::unique_ptr<Channel> SourceIntake::open(std::string origin, std::string key) {
  return std::make_unique<QueueChannel>(shared_from_this(),
                                        OriginSpec{context_, std::move(origin), std::move(key)});
}

void SourceIntake::forget(const std::string& key) { worker_->forget({context_, context_->name(), key}); }

void SourceIntake::set_problem(std::string text, bool is_partial) {
  const std::lock_guard lock(status_mutex_);
  log_change_of_problem(status_, text);
  status_.problem = std::move(text);
  status_.problem_is_partial = is_partial;
}

void SourceIntake::count(const char* event, std::uint64_t amount) {
  const std::lock_guard lock(status_mutex_);
  status_.events[event] += amount;
}

void SourceIntake::resume_soon() {
  post_to_io_([self = shared_from_this()] { self->resume_waiting(); });
}

// A resumed channel may close others or wait again, so each round takes the list afresh.
void SourceIntake::resume_waiting() {
  wants_progress_ = !waiting_.empty();
  for (std::size_t turns = waiting_.size(); turns > 0; --turns) {
    const auto next = std::ranges::find_if(waiting_, &QueueChannel::has_room);
    if (next == waiting_.end()) return;
    (*next)->stop_waiting()();
  }
}

SourceStatus SourceIntake::status() const {
  const std::lock_guard lock(status_mutex_);
  SourceStatus status = status_;
  status.bytes = total_bytes_;
  status.read = context_->totals();
  return status;
}

}  // namespace oddline
