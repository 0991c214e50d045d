#include "daemon/engine/stream_worker.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <future>
#include <utility>

#include "daemon/engine/arrival_clock.h"
#include "daemon/engine/clock.h"
#include "daemon/engine/stream_loading.h"
#include "daemon/sources/bulk_read.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;

constexpr Duration kAlertCommitGap = 100ms;  // So that a storm of alerts is not a storm of syncs.
constexpr Duration kBacklogPeriod = 10ms;
constexpr Duration kReleasePeriod = 100ms;
// TCP spends much less on a window that opens in large steps.
constexpr std::size_t kBacklogReadBytes = 4 << 20;
constexpr Duration kMemoryCheckPeriod = 5ms;
// A commit takes about three times the memory of the patterns and events in it. Small ones use the same
// memory again and again, and their alerts are delivered before the store writes them to a table.
constexpr std::size_t kMostGrowthPerCommit = 2 << 20;

ArrivalClock arrivals;

void log_phase(const StreamStatus& stream) {
  if (stream.learning) {
    spdlog::info(
        "stream {:?} is learning what is routine ({} records so far), and reports only plain failures "
        "meanwhile",
        stream.name, stream.records);
  } else {
    spdlog::info("stream {:?} is watching for anomalies, having learned {} patterns from {} records",
                 stream.name, stream.patterns, stream.records);
  }
}

}  // namespace

StreamWorker::StreamWorker(std::string name, const StreamSettings& settings, const Store& store,
                           Services services)
    : name_(std::move(name)),
      services_(std::move(services)),
      pipeline_(name_, settings, UntimedRecords::arrival, services_.episodes),
      origins_(pipeline_, store.read_positions(name_), services_.memory->lines),
      next_changes_(load_stream(store, name_, settings.key, pipeline_)) {
  learned_.set(pipeline_.memory_bytes());
  publish_status();
}

// Every task ends in attend(), so none can leave an alert or a held record waiting.
template <typename Work>
void StreamWorker::post(Work work) {
  services_.tasks->post([self = shared_from_this(), work = std::move(work)]() mutable {
    work();
    self->attend();
  });
}

template <typename Work>
void StreamWorker::post_after(Duration delay, Work work) {
  if (delay <= 0ms) return post(std::move(work));
  services_.tasks->post_after(delay,
                              [self = shared_from_this(), work = std::move(work)] { self->post(work); });
}

void StreamWorker::wait_for(const Task& task) {
  const auto packaged = std::make_shared<std::packaged_task<void()>>(task);
  std::future<void> done = packaged->get_future();
  post([packaged] { (*packaged)(); });
  done.get();
}

ChannelId StreamWorker::open(OriginSpec spec) {
  const ChannelId id = ++last_channel_;
  post([this, id, spec = std::move(spec)] { origins_.open(id, spec, arrivals.on_input()); });
  return id;
}

void StreamWorker::push(ChannelId id, Batch batch, Task taken) {
  post([this, id, batch = std::move(batch), taken = std::move(taken)]() mutable {
    feed(id, std::move(batch));
    taken();
  });
}

void StreamWorker::fetch(ChannelId id, BacklogReader backlog, Task done) {
  post([this, id, backlog = std::move(backlog), done = std::move(done)] {
    if (origins_.is_open(id) && accepts_input() && feed_backlog(id, backlog)) return fetch(id, backlog, done);
    backlog_buffer_.reset();
    backlog_claim_.set(0);
    done();
  });
}

void StreamWorker::close(ChannelId id) {
  post([this, id] { origins_.close(id, arrivals.on_input()); });
}

void StreamWorker::forget(OriginSpec spec) {
  post([this, spec = std::move(spec)] { origins_.forget(spec, arrivals.on_input()); });
}

void StreamWorker::depart(std::string container) {
  post([this, container = std::move(container)] { pipeline_.depart(container); });
}

bool StreamWorker::tick() {
  if (tick_waiting_.exchange(true)) return false;
  post([this] {
    tick_waiting_ = false;
    pass_time();
    swap_in_new_model();
    origins_.keep_buffers_within_share(arrivals.on_tick());
    claim_learned();
    commit();
    publish_status();
  });
  return true;
}

void StreamWorker::reconfigure(StreamSettings settings) {
  post([this, settings = std::move(settings)] { pipeline_.reconfigure(settings); });
}

void StreamWorker::set_model(std::shared_ptr<ModelFile> model) {
  post([this, model = std::move(model)] {
    model_ = model;
    if (model_->path().empty()) pipeline_.set_classifier(nullptr);
    swap_in_new_model();
  });
}

WorkerStatus StreamWorker::status() const {
  const std::lock_guard lock(status_mutex_);
  WorkerStatus status = status_;
  status.lines = lines_;
  return status;
}

void StreamWorker::refresh_status() {
  wait_for([this] { publish_status(); });
}

std::vector<StoredPosition> StreamWorker::positions(const std::string& source) {
  std::vector<StoredPosition> positions;
  wait_for([&] { positions = origins_.positions(source); });
  return positions;
}

void StreamWorker::call(const std::function<void(Pipeline&)>& use) {
  wait_for([&] { use(pipeline_); });
}

bool StreamWorker::sync() {
  const auto stored = std::make_shared<std::promise<bool>>();
  std::future<bool> outcome = stored->get_future();
  post([this, stored] { replies_.emplace_back([stored](bool durable) { stored->set_value(durable); }); });
  return outcome.get();
}

void StreamWorker::abandon() {
  wait_for([this] { abandoned_ = true; });
}

void StreamWorker::feed(ChannelId id, Batch batch) {
  // The sender will repeat a refused batch, so it must not be counted now.
  const bool repeatable = batch.on_stored && !batch.position;
  // The file system is asked once for each commit.
  if (repeatable && !(replies_.empty() ? services_.committer.has_room() : accepts_input()))
    return batch.on_stored(false);
  if (origins_.has_receipt(id, batch.receipt)) return acknowledge_when_stored(std::move(batch.on_stored));
  const std::unique_lock turn = batch.decode ? batch.decode(batch) : std::unique_lock<std::mutex>();
  if (batch.decode && batch.bytes.empty()) return batch.on_stored(true);
  // A commit must hold a batch's receipt together with all of its records.
  origins_.feed(id, batch, arrivals.on_input(),
                [&] { batch.receipt != 0 ? claim_learned() : mind_memory(); });
  recycle(std::move(batch.bytes));
  if (batch.tick) pipeline_.tick(*batch.tick);
  if (repeatable) {
    acknowledge_when_stored(std::move(batch.on_stored));
  } else if (batch.on_stored) {
    replies_.push_back(std::move(batch.on_stored));
  }
  mind_memory();
}

// What is taken in will be stored however often the commit fails first, so refusing it would double it.
void StreamWorker::acknowledge_when_stored(StoredReply reply) {
  replies_.emplace_back([this, reply = std::move(reply)](bool durable) mutable {
    if (durable || services_.committer.is_hurried()) return reply(durable);
    post([this, reply = std::move(reply)]() mutable { acknowledge_when_stored(std::move(reply)); });
  });
}

bool StreamWorker::feed_backlog(ChannelId id, const BacklogReader& backlog) {
  if (!backlog_buffer_) backlog_buffer_ = std::make_unique_for_overwrite<char[]>(kBacklogReadBytes);
  backlog_claim_.set(kBacklogReadBytes);
  const std::size_t size = backlog({backlog_buffer_.get(), kBacklogReadBytes});
  if (size == 0) return false;
  origins_.feed_lines(id, {backlog_buffer_.get(), size}, arrivals.on_input(), [this] { mind_memory(); });
  note_held_back();
  return true;
}

// A backlog can raise incidents faster than they are stored. Then scoring waits for the disk.
void StreamWorker::mind_memory() {
  if (Clock::now() < next_memory_check_) return;
  arrivals.on_input();  // A long batch is no pause.
  claim_learned();
  if (grown_since_commit_ < kMostGrowthPerCommit) return;
  if (submitted_ && !abandoned_ && first_attempt_.get()) after_attempt(true);
  commit();
}

void StreamWorker::claim_learned() {
  const std::size_t bytes = pipeline_.memory_bytes();
  grown_since_commit_ += bytes - std::min(bytes, learned_.bytes());
  learned_.set(bytes);
  const std::size_t allowance = learned_.allowance();
  pipeline_.limit_memory(allowance);
  if (bytes > allowance) learned_.set(pipeline_.memory_bytes());
  next_memory_check_ = Clock::now() + kMemoryCheckPeriod;
}

void StreamWorker::pass_time() {
  if (services_.follower) return;
  if (!accepts_input()) {
    pipeline_.interrupt();
  } else if (!held_back_within(1s)) {
    pipeline_.tick(arrivals.on_tick());
  }
}

void StreamWorker::attend() {
  lines_ = origins_.lines();
  if (origins_.holds_records() && !std::exchange(release_scheduled_, true)) {
    post_after(kReleasePeriod, [this] {
      release_scheduled_ = false;
      if (accepts_input()) origins_.release_idle(wall_time());
    });
  }

  if (submitted_ || commit_scheduled_ || (replies_.empty() && !pipeline_.has_alerts())) return;
  // It queues behind the batches that have arrived, so one commit covers them all.
  commit_scheduled_ = true;
  const auto wait = std::chrono::ceil<Duration>(next_alert_commit_ - Clock::now());
  post_after(replies_.empty() ? wait : 0ms, [this] {
    commit_scheduled_ = false;
    if (!replies_.empty() || !held_back_within(kBacklogPeriod)) return commit();
    // Input is coming faster than it is scored. Extra commits would only slow that, so leave it to the tick.
    next_alert_commit_ = Clock::now() + 2 * kBacklogPeriod;
  });
}

void StreamWorker::commit() {
  if (submitted_) return;
  if (pipeline_.has_alerts()) next_alert_commit_ = Clock::now() + kAlertCommitGap;
  Changes changes = std::exchange(next_changes_, Changes(name_));
  for (IncidentEvent& event : pipeline_.take_events()) {
    if (event.type == IncidentEvent::Type::opened && !event.muted) ++incidents_opened_[event.incident.kind];
    std::vector<std::string> queues = services_.queues_for(event);
    changes.events.push_back({std::move(event), std::move(queues)});
  }
  pipeline_.save(changes);
  origins_.save(changes);
  grown_since_commit_ = 0;
  if (!changes.events.empty()) learned_.set(pipeline_.memory_bytes());
  if (changes.empty() && replies_.empty()) return;

  if (abandoned_) return after_attempt(false);
  if (services_.follower) {
    const bool awaited =
        !replies_.empty() ||
        std::ranges::any_of(changes.events, [](const RoutedEvent& event) { return !event.queues.empty(); });
    tell_follower_ = [this, writes = changes.writes(), awaited]() mutable {
      services_.follower(std::move(writes), awaited);
    };
  }

  submitted_ = true;
  auto attempt = std::make_shared<std::promise<bool>>();
  first_attempt_ = attempt->get_future();
  const auto on_attempt = [self = shared_from_this(), attempt, number = submission_](bool durable) mutable {
    if (attempt) std::exchange(attempt, nullptr)->set_value(durable);
    self->post([&worker = *self, number, durable] {
      if (number == worker.submission_) worker.after_attempt(durable);  // Unless it has waited for this one.
    });
  };
  services_.committer.submit(
      {.changes = std::move(changes), .replies = std::exchange(replies_, {}), .on_attempt = on_attempt});
}

void StreamWorker::after_attempt(bool durable) {
  submitted_ = !durable && !abandoned_;
  if (!submitted_) ++submission_;
  if (durable && tell_follower_) std::exchange(tell_follower_, nullptr)();
  if (durable) return;
  for (const StoredReply& reply : std::exchange(replies_, {})) reply(false);
}

void StreamWorker::publish_status() {
  WorkerStatus status{.model = model_->path(),
                      .problem = model_->problem(),
                      .incidents_opened = incidents_opened_,
                      .format = std::string(origins_.format())};
  for (const Stream* stream : pipeline_.streams()) {
    const StreamStatus& now = status.streams.emplace_back(stream->status());
    const auto [known, is_new] = was_learning_.try_emplace(now.name, now.learning);
    if (std::exchange(known->second, now.learning) != now.learning || is_new) log_phase(now);
  }
  const std::lock_guard lock(status_mutex_);
  status_ = std::move(status);
}

void StreamWorker::swap_in_new_model() {
  std::unique_ptr<Classifier> classifier = model_->take_new();
  if (!classifier) return;
  pipeline_.set_classifier(std::move(classifier));
  spdlog::info("stream {:?} uses the trained model {}", name_, model_->path());
}

}  // namespace oddline
